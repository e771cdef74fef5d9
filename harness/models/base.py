"""The messages between an agent and a model, and the `Model` interface."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from harness.base.frozen import Frozen
from scoring.modality import Modality

Finish = Literal["stop", "length", "refusal", "unparsed_call"]


class Media(Frozen):
    """An image, a recording or a video that is attached to a prompt."""

    path: str
    modality: Modality
    mime_type: str
    base64: str


class ToolSchema(Frozen):
    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON schema of its arguments."""


class ToolCall(Frozen):
    id: str
    name: str
    arguments: dict[str, Any] = {}
    malformed: str | None = None
    """The arguments as the model wrote them, if they were not a JSON object."""


class Usage(Frozen):
    input_tokens: int = 0
    """The whole prompt, including the tokens read from and written to the cache."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    estimated: bool = False
    """The provider reported no usage, so these counts are estimates."""


class Prompt(Frozen):
    """A user turn. Media is attached here, since few providers accept it in a tool's result."""

    text: str
    media: tuple[Media, ...] = ()


class Reply(Frozen):
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    finish: Finish = "stop"
    """Why it ended. With `unparsed_call`, its text holds a tool call that is unreadable or in doubt."""
    usage: Usage = Usage()
    cost_usd: float | None = None
    """Null if the model's price is unknown."""
    provider_state: dict[str, Any] = {}
    """Data that must be sent back to the provider with this turn, such as signed thinking blocks."""


class ToolOutput(Frozen):
    call_id: str
    text: str


Message = Prompt | Reply | ToolOutput


@dataclass(frozen=True)
class Request:
    system_prompt: str
    messages: Sequence[Message]
    tools: Sequence[ToolSchema]
    # Scripted and replayed models look up their replies by these. A real model is not sent them.
    round: str = ""
    subagent: str | None = None
    session: str = ""
    agent: str = ""


Admit = Callable[[], AbstractAsyncContextManager[object]]
"""Entered around a model call. It may wait for the provider's limits, or raise `RunBudgetSpent`."""


class Model(Protocol):
    async def reply(self, request: Request) -> Reply:
        """One attempt. Raises `ProviderUnavailable`, `ProviderError` or `ContextOverflow`."""
        ...

"""What an agent and a model say to each other."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from harness.base.frozen import Frozen
from scoring.modality import Modality

Finish = Literal["stop", "length", "refusal", "unparsed_call"]
"""Why a reply ended. With `unparsed_call`, its text holds a tool call that could not be read."""


class Media(Frozen):
    path: str
    modality: Modality
    mime_type: str
    base64: str


class ToolSchema(Frozen):
    name: str
    description: str
    parameters: dict[str, Any]


class ToolCall(Frozen):
    id: str
    name: str
    arguments: dict[str, Any] = {}
    malformed: str | None = None
    """The arguments as the model wrote them, if they were not a JSON object."""


class Usage(Frozen):
    input_tokens: int = 0
    """All of the prompt, the two kinds of cached token included."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    estimated: bool = False
    """The provider reported no usage, so these are our counts."""


class Prompt(Frozen):
    """A user turn. Media travels here, since few providers take it in a tool's result."""

    text: str
    media: tuple[Media, ...] = ()


class Reply(Frozen):
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    finish: Finish = "stop"
    usage: Usage = Usage()
    cost_usd: float | None = None
    provider_state: dict[str, Any] = {}
    """What the provider wants back with this turn, such as signed thinking blocks."""


class ToolOutput(Frozen):
    call_id: str
    text: str


Message = Prompt | Reply | ToolOutput


@dataclass(frozen=True)
class Request:
    system_prompt: str
    messages: Sequence[Message]
    tools: Sequence[ToolSchema]
    # A script looks up its lines by these. A real model is not sent them.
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

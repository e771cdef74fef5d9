"""A session's messages, and how much of its context they fill."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from harness.base.errors import ContextOverflow
from harness.base.text import paragraphs
from harness.models.base import Media, Message, Prompt, Reply, ToolSchema
from harness.models.prompts import render
from scoring.modality import Modality

_REMIND_AT_PERCENT = (50, 60, 70, 80, 85, 90, 95)
_MEDIA_TOKENS: dict[Modality, int] = {"image": 280, "audio": 750, "video": 2240}


def estimate(text: str) -> int:
    """A rough count of the tokens in a text."""
    return len(text.encode(errors="replace")) // 4


def _size(message: Message) -> int:
    if isinstance(message, Reply):
        return estimate(message.text + "".join(json.dumps(call.arguments) for call in message.calls))
    media = message.media if isinstance(message, Prompt) else ()
    return estimate(message.text) + sum(_MEDIA_TOKENS[each.modality] for each in media)


class Context:
    """The messages. `tokens` is the provider's count at the last reply, plus an estimate for later ones."""

    def __init__(self, limit: int, attachments: Mapping[Modality, int]) -> None:
        self.messages: list[Message] = []
        self.limit, self.tokens = limit, 0
        self._attachments = attachments
        self._reminded_at = 0

    def open(self, system_prompt: str, tools: Sequence[ToolSchema]) -> None:
        self.tokens = estimate(system_prompt + "".join(tool.model_dump_json() for tool in tools))

    def add(self, message: Message) -> None:
        self.messages.append(message)
        self.tokens += _size(message)
        if isinstance(message, Prompt) and message.media:
            self._drop_oldest_media()

    def extend_last(self, text: str) -> None:
        """Appends text to the last message: a tool's result that the model has not seen yet."""
        last = self.messages[-1]
        self._replace(-1, last.model_copy(update={"text": paragraphs(last.text, text)}))

    def add_reply(self, reply: Reply) -> tuple[int, int]:
        """Adds a reply, and returns the number of tokens before and after it."""
        counted = reply.usage.input_tokens and not reply.usage.estimated
        before = reply.usage.input_tokens if counted else self.tokens
        self.messages.append(reply)
        self.tokens = before + (reply.usage.output_tokens if counted else _size(reply))
        return before, self.tokens

    def withdraw_media(self) -> str:
        """Replaces media that the model has not seen yet with a note, and returns the note, if any."""
        for index, message in reversed(list(enumerate(self.messages))):
            if isinstance(message, Reply):
                break
            if isinstance(message, Prompt) and message.media:
                note = render("media_refused", paths=[media.path for media in message.media])
                self._replace(index, Prompt(text=paragraphs(message.text, note)))
                return note
        return ""

    def check(self) -> None:
        if self.tokens > self.limit:
            raise ContextOverflow(
                f"the context of {self.tokens:,} tokens is over its limit of {self.limit:,}"
            )

    def reminder(self, always: bool = False) -> str:
        """A note on how full the context is. It is empty unless a new threshold has been passed."""
        percent = self.tokens * 100 // self.limit
        mark = max((mark for mark in _REMIND_AT_PERCENT if mark <= percent), default=0)
        if mark <= self._reminded_at and not always:
            return ""
        self._reminded_at = mark
        return render("usage", tokens=self.tokens, limit=self.limit, percent=percent)

    def _drop_oldest_media(self) -> None:
        seen = Counter[Modality]()
        for index, message in reversed(list(enumerate(self.messages))):
            if not isinstance(message, Prompt) or not message.media:
                continue
            kept, dropped = list[Media](), list[Media]()
            for media in reversed(message.media):
                seen[media.modality] += 1
                (kept if seen[media.modality] <= self._attachments[media.modality] else dropped).append(media)
            if dropped:
                note = render("dropped", paths=[media.path for media in reversed(dropped)])
                self._replace(index, Prompt(text=f"{message.text}\n{note}", media=tuple(reversed(kept))))

    def _replace(self, index: int, message: Message) -> None:
        self.tokens += _size(message) - _size(self.messages[index])
        self.messages[index] = message

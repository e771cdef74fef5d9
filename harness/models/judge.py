"""A model that grades. It is not part of the team, and its cost is counted separately."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from pydantic import ValidationError

from harness.base.errors import JudgeError, LimitReached
from harness.base.text import shorten
from harness.models.base import Admit, Model, Prompt, Reply, Request
from harness.models.prompts import render
from harness.models.retry import RetryPolicy, with_retries

T = TypeVar("T")

ATTEMPTS = 3


class UnusableReplies(JudgeError):
    """One question got no reply that could be used. Other questions may."""


def question_id(prompt: str) -> str:
    return hashlib.sha256(prompt.encode(errors="backslashreplace")).hexdigest()[:16]


class Judge:
    """Asks a model one question, parses the reply, and asks again if that fails."""

    system_prompt, again = "judge", "judge_again"
    """The names of its templates."""

    def __init__(
        self, model: Model, retry: RetryPolicy, admit: Admit, note: Callable[[str, Reply], None]
    ) -> None:
        """`note` is given each reply, with the id of its question."""
        self._model, self._retry, self._admit, self._note = model, retry, admit, note

    async def ask(self, prompt: str, parse: Callable[[str], T], topic: str = "") -> T:
        """Returns the parsed reply. If `parse` keeps raising ValueError, that is an error, not a score of 0.

        A replay finds the reply by the prompt's hash. If the prompt can vary, give a fixed `topic` instead.
        """
        id, text = question_id(topic or prompt), prompt
        for attempt in range(ATTEMPTS):
            reply = await self.reply(id, text, attempt)
            try:
                if reply.finish == "length":  # what looks like a verdict may be unfinished reasoning
                    raise ValueError("it was cut short, so be brief")
                if reply.finish == "refusal" or not reply.text.strip():
                    raise ValueError("it was empty or refused")
                return parse(reply.text)
            except ValueError as error:
                cause = _cause(error)
                # At temperature 0 the same question would get the same reply.
                text = f"{prompt}\n\n{render(self.again, cause=cause)}"
        raise UnusableReplies(
            f"{ATTEMPTS} replies could not be used. The last: {cause}: {shorten(reply.text, 200)!r}"
        )

    async def reply(self, id: str, text: str, attempt: int) -> Reply:
        try:
            return await self.call(id, text)
        except LimitReached as limit:  # left as it is, this would count against the manager
            raise JudgeError(str(limit)) from None

    async def call(self, id: str, text: str) -> Reply:
        """One call to the model, with its retries."""
        request = Request(render(self.system_prompt), [Prompt(text=text)], (), session=id, agent="judge")
        async with self._admit():
            reply = await with_retries(
                partial(self._model.reply, request), lambda error, wait_sec: None, self._retry
            )
        self._note(id, reply)
        return reply


def _cause(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return shorten(str(error), 300)
    first = error.errors()[0]
    return shorten(f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip(), 200)

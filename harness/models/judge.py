"""A model that grades. It is no part of the team, and its cost is counted apart."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from harness.base.errors import JudgeError, LimitReached
from harness.base.text import shorten
from harness.models.base import Admit, Model, Prompt, Reply, Request
from harness.models.prompts import render
from harness.models.retry import RetryPolicy, with_retries

T = TypeVar("T")

ATTEMPTS = 3


def question_id(prompt: str) -> str:
    return hashlib.sha256(prompt.encode(errors="backslashreplace")).hexdigest()[:16]


class Judge:
    def __init__(
        self, model: Model, retry: RetryPolicy, admit: Admit, note: Callable[[str, Reply], None]
    ) -> None:
        """`note` is given each reply, with the id of its question."""
        self._model, self._retry, self._admit, self._note = model, retry, admit, note

    async def ask(self, prompt: str, parse: Callable[[str], T], topic: str = "") -> T:
        """`parse` raises ValueError at a reply that it cannot use. That is never a score of 0.

        A replay finds the reply by the prompt. A prompt that a replay would word otherwise needs a `topic`.
        """
        id, messages = question_id(topic or prompt), [Prompt(text=prompt)]
        for _ in range(ATTEMPTS):
            request = Request(render("judge"), messages, (), session=id, agent="judge")
            try:
                async with self._admit():
                    reply = await with_retries(
                        partial(self._model.reply, request), lambda error, wait_sec: None, self._retry
                    )
            except LimitReached as limit:  # it would count against the manager
                raise JudgeError(str(limit)) from None
            self._note(id, reply)
            try:
                if reply.finish == "length":  # what looks like its verdict may be a thought on the way to one
                    raise ValueError("it was cut short, so be brief")
                return parse(reply.text)
            except ValueError as error:
                cause = shorten(str(error), 300)
                # At temperature 0 the same question would get the same reply.
                messages = [Prompt(text=f"{prompt}\n\n{render('judge_again', cause=cause)}")]
        raise JudgeError(
            f"{ATTEMPTS} replies could not be used. The last: {cause}: {shorten(reply.text, 200)!r}"
        )

"""The model that reads traces. Every reply is kept, and material that is too long is condensed in parts."""

import asyncio
import hashlib
import json
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from pydantic import BaseModel

from harness.analysis.learn.journal import Journal
from harness.base.errors import ContextOverflow, HarnessError, ProviderRefused
from harness.base.text import fenced, without_middle
from harness.models.base import Reply
from harness.models.judge import Judge, UnusableReplies, question_id
from harness.models.limiter import ProviderLimits, RateLimiter, RunBudget
from harness.models.prompts import render
from harness.models.provider import ProviderModel
from harness.models.retry import RetryPolicy
from harness.models.spec import ModelSpec
from harness.models.wire import encodable
from harness.team.context import estimate
from scoring.tasks.judge_replies import json_objects

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

_REPLIES = "replies"
_SMALLEST = 400
"""If material of this many characters does not fit in the context, nothing will."""


@dataclass(frozen=True)
class ReaderOptions:
    model: ModelSpec
    budget: RunBudget
    jobs: int = 8
    context: int = 60_000
    """The most tokens of material in one call."""
    retry: RetryPolicy = field(default_factory=RetryPolicy)
    providers: Mapping[str, ProviderLimits] = field(default_factory=dict)


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Awaits all the work. A failure cancels nothing, as a call that has started is paid for anyway."""
    results = await asyncio.gather(*work, return_exceptions=True)
    errors = [result for result in results if isinstance(result, BaseException)]
    if errors:
        raise min(errors, key=lambda error: isinstance(error, UnusableReplies))
    return [result for result in results if not isinstance(result, BaseException)]


class TraceReader(Judge):
    """A judge whose replies are kept in the journal, so that none is paid for twice."""

    system_prompt, again = "experience/reader", "experience/again"

    def __init__(self, options: ReaderOptions, journal: Journal) -> None:
        self.options, self.limiter = options, RateLimiter(options.budget, options.providers)
        admit, spending = partial(self.limiter.admit, options.model), self.limiter.spending
        super().__init__(
            ProviderModel(options.model), options.retry, admit, lambda id, reply: spending.add(reply)
        )
        self.reused = 0
        self._failed_keys: list[str] = []
        self._journal, self._slots = journal, asyncio.Semaphore(options.jobs)
        self._keys: defaultdict[str, list[str]] = defaultdict(list)
        """By question, the journal's keys of its replies."""
        self._asking: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.fault: HarnessError | None = None
        """Once there is one, no further call is started."""

    async def read(self, question: str, material: str, parse: Callable[[str], T]) -> T:
        """`parse` raises ValueError at a reply that it cannot use."""
        while True:
            try:
                return await self.read_whole(question, material, parse)
            except ContextOverflow as overflow:
                if len(material) < _SMALLEST:
                    raise HarnessError(
                        f"Even a few lines do not fit in the model's context. {overflow}"
                    ) from None
            material = await self._condensed(material)

    async def read_whole(self, question: str, material: str, parse: Callable[[str], T]) -> T:
        """Raises `ContextOverflow` if the material does not fit."""
        if estimate(material) > self.options.context:
            raise ContextOverflow("It is longer than `context=`.")
        try:
            return await self.ask(prompt := f"{question}\n\n{fenced(material)}", parse)
        except UnusableReplies:
            self._failed_keys += self._keys[question_id(prompt)]
            raise

    def forget_unusable(self) -> None:
        """Drops the replies that could not be used, so that the next attempt asks those questions again."""
        for key in self._failed_keys:
            self._journal.forget(_REPLIES, key)

    async def _condensed(self, material: str) -> str:
        """Summarises the material in parts, to at most about half its length."""
        pieces = max(2, estimate(material) // self.options.context + 1)
        size = -(-len(material) // pieces)
        length = min(size // 3, 6000)

        async def condense(number: int) -> str:
            asked = render("experience/condense", number=number + 1, of=pieces, words=length // 7)
            part = material[number * size : (number + 1) * size]
            return without_middle(await self.read(asked, part, str.strip), length)

        return "\n\n".join(await together(map(condense, range(pieces))))

    def _key(self, prompt: str, attempt: int) -> str:
        spec = self.options.model
        asked = [spec.model, spec.params, spec.max_tokens, prompt, attempt]
        return hashlib.sha256(json.dumps(asked).encode()).hexdigest()

    async def reply(self, id: str, text: str, attempt: int) -> Reply:
        self._keys[id].append(key := self._key(text, attempt))
        async with self._asking[key]:
            if kept := self._journal.get(_REPLIES, key):
                self.reused += "reply" in kept
            else:
                kept = await self._call_once(id, text)
                self._journal.put(_REPLIES, key, kept)
        # Kept as well, so that a second attempt splits the material as the first did.
        if "overflow" in kept:
            raise ContextOverflow(kept["overflow"])
        return Reply.model_validate(kept["reply"])

    async def _call_once(self, id: str, text: str) -> dict[str, object]:
        async with self._slots:
            if self.fault:
                raise self.fault
            try:
                reply = await self.call(id, text)
            except ContextOverflow as overflow:
                return {"overflow": str(overflow)}
            except HarnessError as fault:
                # After a reply, a refusal is about this one trace and not about the settings.
                if isinstance(fault, ProviderRefused) and (self.limiter.spending.model_calls or self.reused):
                    raise UnusableReplies(str(fault)) from None
                self.fault = fault
                raise
        return {"reply": reply.model_dump(include={"text", "finish", "usage", "cost_usd"})}


def as_json(shape: type[M]) -> Callable[[str], M]:
    """A parser for a reply that holds this object. It allows prose, fences, line breaks and LaTeX."""

    def read(text: str) -> M:
        if not (found := [each for each in json_objects(text) if each.keys() & shape.model_fields]):
            raise ValueError(f"it has no JSON object with {', '.join(shape.model_fields)}")
        return shape.model_validate(encodable(found[-1]))

    return read

"""The model that reads traces. Every reply is kept, and material that is too long is condensed in parts."""

import asyncio
import hashlib
import json
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from harness.analysis.learn.journal import Journal
from harness.base.errors import ContextOverflow, HarnessError, ProviderRefused
from harness.base.text import fenced, shorten, without_middle
from harness.models.base import Prompt, Reply, Request
from harness.models.limiter import ProviderLimits, RateLimiter, RunBudget
from harness.models.prompts import render
from harness.models.provider import ProviderModel
from harness.models.retry import RetryPolicy, with_retries
from harness.models.spec import ModelSpec
from harness.models.wire import encodable
from harness.team.context import estimate
from scoring.tasks.judge_replies import json_objects

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

REPLIES = "replies"
_ATTEMPTS = 3
_SMALLEST = 400
"""Characters of material. If that much does not fit, nothing will."""


class Unusable(HarnessError):
    """One question got no answer that could be used. The others may."""


@dataclass(frozen=True)
class Options:
    model: ModelSpec
    budget: RunBudget
    jobs: int = 8
    context: int = 60_000
    """The most tokens of material in one call."""
    retry: RetryPolicy = field(default_factory=RetryPolicy)
    providers: Mapping[str, ProviderLimits] = field(default_factory=dict)


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """A failure cancels nothing, since a call that is under way is paid for whether or not it is kept."""
    results = await asyncio.gather(*work, return_exceptions=True)
    errors = [result for result in results if isinstance(result, BaseException)]
    if errors:
        raise min(errors, key=lambda error: isinstance(error, Unusable))
    return [result for result in results if not isinstance(result, BaseException)]


class Reader:
    def __init__(self, options: Options, book: Journal) -> None:
        self.options, self.limiter = options, RateLimiter(options.budget, options.providers)
        self.paid = self.reused = 0
        self.failed_keys: list[str] = []
        self._book, self._model = book, ProviderModel(options.model)
        self._slots = asyncio.Semaphore(options.jobs)
        self._asking: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.fault: HarnessError | None = None
        """Once there is one, no further call is started."""

    async def read(self, question: str, material: str, parse: Callable[[str], T]) -> T:
        """`parse` raises ValueError at a reply that it cannot use."""
        while True:
            try:
                return await self.ask(question, material, parse)
            except ContextOverflow as overflow:
                if len(material) < _SMALLEST:
                    raise HarnessError(
                        f"Even a few lines do not fit in the model's context. {overflow}"
                    ) from None
            material = await self._condensed(material)

    async def ask(self, question: str, material: str, parse: Callable[[str], T]) -> T:
        """Raises `ContextOverflow` if the material does not fit."""
        if estimate(material) > self.options.context:
            raise ContextOverflow("It is more than --context.")
        prompt, again, keys = f"{question}\n\n{fenced(material)}", "", []
        for attempt in range(_ATTEMPTS):
            keys.append(self._key(prompt + again, attempt))
            reply = await self._reply(keys[-1], prompt + again)
            try:
                if reply.finish != "stop" or not reply.text.strip():
                    raise ValueError("it was empty, refused or cut short")
                return parse(reply.text)
            except ValueError as error:
                cause = _cause(error)
                again = f"\n\n{render('experience/again', cause=cause)}"
        self.failed_keys += keys
        raise Unusable(f"{_ATTEMPTS} replies could not be used. The last: {cause}")

    async def _condensed(self, material: str) -> str:
        """At most about half as long, whatever the model writes."""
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

    async def _reply(self, key: str, prompt: str) -> Reply:
        async with self._asking[key]:
            if kept := self._book.get(REPLIES, key):
                self.reused += "reply" in kept
            else:
                kept = await self._call(prompt)
                self._book.put(REPLIES, key, kept)
        # Kept as well, so that a second attempt splits the material as the first did.
        if "overflow" in kept:
            raise ContextOverflow(kept["overflow"])
        return Reply.model_validate(kept["reply"])

    async def _call(self, prompt: str) -> dict[str, object]:
        request = Request(render("experience/reader"), [Prompt(text=prompt)], ())
        async with self._slots:
            if self.fault:
                raise self.fault
            try:
                async with self.limiter.admit(self.options.model):
                    attempt = partial(self._model.reply, request)
                    reply = await with_retries(attempt, lambda error, wait_sec: None, self.options.retry)
            except ContextOverflow as overflow:
                return {"overflow": str(overflow)}
            except HarnessError as fault:
                # After a reply, a refusal is about this one trace and not about the settings.
                if isinstance(fault, ProviderRefused) and (self.paid or self.reused):
                    raise Unusable(str(fault)) from None
                self.fault = fault
                raise
        self.paid += 1
        self.limiter.spending.add(reply)
        return {"reply": reply.model_dump(include={"text", "finish", "usage", "cost_usd"})}


def as_json(shape: type[M]) -> Callable[[str], M]:
    """Models put words and fences around the object, and line breaks and LaTeX in its strings."""

    def read(text: str) -> M:
        if not (found := [each for each in json_objects(text) if each.keys() & shape.model_fields]):
            raise ValueError(f"it has no JSON object with {', '.join(shape.model_fields)}")
        return shape.model_validate(encodable(found[-1]))

    return read


def _cause(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return shorten(f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip(), 200)

"""Has a judge score trials, several at a time."""

import asyncio
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness.base.errors import HarnessError
from harness.base.text import shorten
from harness.models import provider
from harness.models.base import Reply
from harness.models.judge import Judge
from harness.models.library import connections
from harness.models.limiter import ProviderLimits, RateLimiter, RunBudget
from harness.models.prompts import render
from harness.models.retry import RetryPolicy
from harness.models.spec import ModelSpec
from harness.models.spending import Spending
from harness.record import process
from harness.record.narrative import trace
from harness.record.observer import Observer
from harness.record.process import ASPECTS, Aspect, Process
from harness.record.trial_record import TrialRecord
from scoring.tasks.judge_replies import json_objects, number_among

GIVE_UP_AFTER = 8
"""How many failures in a row end the work. A wrong key or a dead server would fail all the rest too."""


@dataclass(frozen=True)
class JudgeOptions:
    """The judge's model and limits. `length` is the most characters of a trial that it reads."""

    spec: ModelSpec
    retry: RetryPolicy
    providers: Mapping[str, ProviderLimits]
    jobs: int
    length: int
    budget: RunBudget


def read_aspects(reply: str) -> dict[str, Aspect]:
    objects = ({key.lower(): value for key, value in each.items()} for each in json_objects(reply))
    if not (found := [each for each in objects if all(isinstance(each.get(name), dict) for name in ASPECTS)]):
        raise ValueError(f"it has no JSON object with a score and a reason for each of {', '.join(ASPECTS)}")
    aspects = {}
    for name in ASPECTS:
        reason = found[-1][name].get("reason")
        if not isinstance(reason, str) or not reason.strip():
            raise ValueError(f"{name} has no reason")
        score = number_among(found[-1][name].get("score"), range(11))
        aspects[name] = Aspect(score=score / 10, reason=shorten(reason.strip(), 2000))
    return aspects


class Assessor:
    def __init__(self, options: JudgeOptions, trials: Mapping[str, Path], observer: Observer) -> None:
        self.errors: dict[str, str] = {}
        self.limiter = RateLimiter(options.budget, options.providers)
        self._options, self._waiting, self._observer = options, deque(trials.items()), observer
        self._failures_in_a_row = 0

    async def run(self) -> None:
        """Each result is written as it comes, so an interruption loses only the calls under way."""
        self._observer.begin("Judging", len(self._waiting), self._options.jobs, self.limiter.spending)
        async with connections(), asyncio.TaskGroup() as group:
            for _ in range(min(self._options.jobs, len(self._waiting))):
                group.create_task(self._work())
        if self._waiting:
            if spent := self.limiter.exhausted:
                cause = f"Stopped: {spent}. The same command judges the rest."
            else:
                cause = f"{GIVE_UP_AFTER} trials in a row could not be judged, so no more were tried."
            self._observer.say(cause)
            self.errors |= {id: cause for id, _ in self._waiting}

    async def _work(self) -> None:
        while self._waiting and self._failures_in_a_row < GIVE_UP_AFTER and not self.limiter.exhausted:
            id, folder = self._waiting.popleft()
            self._observer.start(id)
            try:
                process.write(folder, judged := await self._assess(folder))
                result = ", ".join(f"{name} {each.score:.1f}" for name, each in judged.aspects.items())
                self._failures_in_a_row = 0
            except HarnessError as error:
                self.errors[id], result = str(error), f"not judged: {error}"
                self._failures_in_a_row += 1
            self._observer.end(id, result, failed=id in self.errors)

    async def _assess(self, folder: Path) -> Process:
        options, spent = self._options, Spending()

        def note(question: str, reply: Reply) -> None:
            spent.add(reply)
            self.limiter.spending.add(reply)

        told = await asyncio.to_thread(lambda: trace(TrialRecord(folder).events(), options.length))
        admit = partial(self.limiter.admit, options.spec)
        judge = Judge(provider.ProviderModel(options.spec), options.retry, admit, note)
        aspects = await judge.ask(render("judging/process", trace=told), read_aspects)
        return Process.model_validate({**aspects, "judge": options.spec.model, "cost_usd": spent.cost_usd})

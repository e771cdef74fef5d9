"""Has a judge score trials, several at a time."""

import asyncio
import os
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness.base.errors import HarnessError, InputError
from harness.base.text import count, shorten
from harness.models import catalog, provider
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


async def assess(
    options: JudgeOptions, trials: Mapping[str, Path], observer: Observer
) -> tuple[dict[str, str], float | None]:
    """Returns each failed trial's error, and what was spent.

    Each result is written as it comes, so an interruption loses only the calls under way.
    """
    catalog.check(options.spec)
    if closed := [folder for folder in trials.values() if not os.access(folder, os.W_OK)]:
        raise InputError(f"{closed[0]} cannot be written, so the judge's results would be lost.")
    observer.say(f"Judging {count(len(trials), 'trial')}.")
    if not (catalog.has_price(options.spec) or options.budget.tokens):
        observer.say(
            f"No price is known for {options.spec.model}. To cap its spending, set `budget=` to tokens=N."
        )
    limiter = RateLimiter(options.budget, options.providers)
    waiting, errors, failures_in_a_row = deque(trials), dict[str, str](), 0

    async def work() -> None:
        nonlocal failures_in_a_row
        while waiting and failures_in_a_row < GIVE_UP_AFTER and not limiter.exhausted:
            observer.start(id := waiting.popleft())
            try:
                process.write(trials[id], judged := await _judge(trials[id], options, limiter))
                result = ", ".join(f"{name} {each.score:.1f}" for name, each in judged.aspects.items())
                failures_in_a_row = 0
            except HarnessError as error:
                errors[id], result = str(error), f"not judged: {error}"
                failures_in_a_row += 1
            observer.end(id, result, failed=id in errors)

    observer.begin("Judging", len(trials), options.jobs, limiter.spending)
    async with connections(), asyncio.TaskGroup() as group:
        for _ in range(min(options.jobs, len(trials))):
            group.create_task(work())
    if waiting:
        if spent := limiter.exhausted:
            cause = f"Stopped: {spent}. The same command judges the rest."
        else:
            cause = f"{GIVE_UP_AFTER} trials in a row could not be judged, so no more were tried."
        observer.say(cause)
        errors |= dict.fromkeys(waiting, cause)
    return errors, limiter.spending.cost_usd


async def _judge(folder: Path, options: JudgeOptions, limiter: RateLimiter) -> Process:
    spent = Spending()

    def note(question: str, reply: Reply) -> None:
        spent.add(reply)
        limiter.spending.add(reply)

    told = await asyncio.to_thread(lambda: trace(TrialRecord(folder).events(), options.length))
    admit = partial(limiter.admit, options.spec)
    judge = Judge(provider.ProviderModel(options.spec), options.retry, admit, note)
    aspects = await judge.ask(render("judging/process", trace=told), read_aspects)
    return Process.model_validate({**aspects, "judge": options.spec.model, "cost_usd": spent.cost_usd})

"""Has a judge score trials, some at a time."""

import asyncio
from collections import deque
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.live import Live

from harness.base.errors import HarnessError
from harness.base.text import shorten
from harness.cli.views.bar import Bar
from harness.cli.views.console import line, say
from harness.models import provider
from harness.models.base import Reply
from harness.models.judge import Judge
from harness.models.limiter import Admission, Purse
from harness.models.prompts import render
from harness.models.retry import RetryPolicy
from harness.models.spec import ModelSpec
from harness.record import log, process
from harness.record.events import JudgeReplied
from harness.record.history import Spending
from harness.record.narrative import trace
from harness.record.process import ASPECTS, Aspect, Process
from harness.record.run_folder import ProviderLimits, RunBudget
from scoring.tasks.judge_replies import json_objects, number_among

GIVE_UP_AFTER = 8
"""Failures in a row. A wrong key or a dead server would fail all the rest too."""


@dataclass(frozen=True)
class Bench:
    """Who judges, and how."""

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
    def __init__(self, bench: Bench, trials: Mapping[str, Path], console: Console) -> None:
        self.errors: dict[str, str] = {}
        self.spent = Spending()
        self._bench, self._waiting, self._console = bench, deque(trials.items()), console
        self._purse = Purse(bench.budget)
        self._admit = partial(Admission(bench.providers, self._purse), bench.spec)
        self._bar, self._failures_in_a_row = Bar(len(trials), self._purse), 0

    async def run(self) -> None:
        """Each result is written as it comes, so an interruption loses only the calls under way."""
        console = self._console
        try:
            with Live(self._bar, console=console, transient=True) if console.is_terminal else nullcontext():
                async with asyncio.TaskGroup() as group:
                    for _ in range(min(self._bench.jobs, len(self._waiting))):
                        group.create_task(self._work())
        finally:
            await provider.close_connections()
        if self._waiting:
            if spent := self._purse.exhausted:
                cause = f"Stopped: {spent}. The same command judges the rest."
            else:
                cause = f"{GIVE_UP_AFTER} trials in a row could not be judged, so no more were tried."
            say(console, cause)
            self.errors |= {id: cause for id, _ in self._waiting}

    async def _work(self) -> None:
        bar = self._bar
        while self._waiting and self._failures_in_a_row < GIVE_UP_AFTER and not self._purse.exhausted:
            id, folder = self._waiting.popleft()
            bar.running += 1
            try:
                process.write(folder, judged := await self._assess(folder))
                result = ", ".join(f"{name} {each.score:.1f}" for name, each in judged.aspects.items()), ""
                self._failures_in_a_row = 0
            except HarnessError as error:
                self.errors[id], result = str(error), (f"not judged: {error}", "red")
                self._failures_in_a_row += 1
            bar.running, bar.done, bar.failed = bar.running - 1, bar.done + 1, len(self.errors)
            status = "" if self._console.is_terminal else f"  [{bar.describe()}]"
            self._console.print(line((f"{id}  ", "dim"), result, status), soft_wrap=True)

    async def _assess(self, folder: Path) -> Process:
        bench, spent = self._bench, Spending()

        def note(question: str, reply: Reply) -> None:
            spent.add(reply)
            self.spent.add(reply)
            self._purse.note(JudgeReplied(question=question, reply=reply))

        told = await asyncio.to_thread(trace, log.read(folder), bench.length)
        judge = Judge(provider.ProviderModel(bench.spec), bench.retry, self._admit, note)
        aspects = await judge.ask(render("judging/process", trace=told), read_aspects)
        return Process.model_validate({**aspects, "judge": bench.spec.model, "cost_usd": spent.cost_usd})

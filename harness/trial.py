"""A trial: one manager on one scenario, from the copy of its workspace to the last line of its record.

Whoever plays the manager repeats three steps: get a prompt from `next_round`, `call` tools, and `submit`.
That is a model in `run/play.py`, a stored record in `run/replay`, and the user's program in `run/external`.
"""

import asyncio
import platform
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Self

from harness.base.errors import HarnessError, RecordError
from harness.base.text import paragraphs
from harness.models.base import Reply, ToolCall
from harness.models.judge import Judge
from harness.models.prompts import render
from harness.models.provider import ProviderModel
from harness.record import events, faults
from harness.record.events import MAIN_SESSION, MANAGER
from harness.record.log import Listener, Log
from harness.scenario.check import Submission
from harness.scenario.copy import Copy, expected_files
from harness.scenario.environment import Environment
from harness.spec.scenario import RoundSpec
from harness.spec.settings import TrialSpec
from harness.spec.verdict import Verdict
from harness.team.agent import Agent
from harness.team.hooks import Hooks
from harness.team.model_factory import make_models
from harness.team.styles.table import ceiling_of, style_of, takes_own_tools
from harness.team.team import Team
from harness.tools.tool import ToolOutcome
from sandbox.activity import busy
from sandbox.holes import may_read_all
from sandbox.host import Host
from sandbox.witness import Unexplained
from sandbox.workspace import open_workspace


class Trial:
    """A trial in progress. Make one with `Trial.open`."""

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        spec: TrialSpec,
        environment: Environment,
        host: Host,
        out: Path,
        listener: Listener,
        hooks: Hooks,
    ) -> AsyncIterator[Self]:
        """Starts a trial whose record goes in `out`. An exception is recorded as its end, and re-raised."""
        with closing(Log(out, listener, spec.member)) as log:
            try:
                async with AsyncExitStack() as stack:
                    trial = cls(spec, environment, log, hooks)
                    await trial._start(host, stack)
                    yield trial
            except BaseException as fault:
                with suppress(RecordError):
                    log.write(faults.end_event(fault))
                raise
            left_early = trial.round or trial.rounds_left
            log.write(events.TrialEnded(status="interrupted" if left_early else "scored"))

    def __init__(self, spec: TrialSpec, environment: Environment, log: Log, hooks: Hooks) -> None:
        self.environment, self._spec, self._log, self._hooks = environment, spec, log, hooks
        self.round: RoundSpec | None = None
        self.rounds_left = list(environment.scenario.rounds)
        self.during_round = AsyncExitStack()
        # A briefing is advice on managing, so a manager that only merges answers gets none.
        self._briefing = None if spec.settings.members else spec.briefing
        self._last_graded: tuple[RoundSpec, Verdict] | None = None
        self._calls = 0

    async def _start(self, host: Host, stack: AsyncExitStack) -> None:
        """Records the start, copies the workspace, and makes the team and its manager."""
        environment, settings, hooks = self.environment, self._spec.settings, self._hooks
        started = {}
        if settings.host_tools and takes_own_tools(environment) and not (hooks.recorded or settings.members):
            started = await stack.enter_async_context(hooks.host_tools.started(settings))
        style, ceiling = style_of(environment, settings), ceiling_of(environment, settings, started)
        grant = style.grant(environment, ceiling.grant)
        for policy in filter(None, [settings.policy, *hooks.policies]):
            needs_files = policy.manager and policy.manager.needs_files
            files = await asyncio.to_thread(expected_files, environment, host) if needs_files else ()
            grant = policy.narrow_manager(grant, files)
        self._log.write(
            events.TrialStarted(
                versions=_versions(),
                started_at=datetime.now(UTC).isoformat(timespec="seconds"),
                spec=self._spec,
                scenario=environment.scenario.marked(settings.marks),
                digest=await asyncio.to_thread(environment.digest),
                notes=self._spec.notes_with(environment.notes),
                is_graded=environment.is_graded,
                grant=grant,
                ceiling=ceiling.grant,
                sandbox=host.backend.name,
                image=host.backend.image,
            )
        )
        self.workspace = await stack.enter_async_context(open_workspace(host, settings.limits))
        self._copy = await stack.enter_async_context(Copy.of(environment, self.workspace, self._log))

        if hooks.model:
            models = dict.fromkeys([MANAGER, *settings.pool.workers], hooks.model)
        else:
            models = make_models(settings.pool, environment, ceiling, hooks.scripts)
        self.team = Team(settings, models, ceiling, self.workspace, self._log, hooks)

        # The style writes the manager's system prompt, and adds its tools for delegating.
        manager = Agent(MANAGER, MANAGER, models[MANAGER], settings.pool.manager, grant, system_prompt="")
        granted = await stack.enter_async_context(self.team.open_tools(manager, MAIN_SESSION))
        system_prompt, tools = style.set_up(self.team, manager, granted.tools)
        system_prompt = paragraphs(
            system_prompt,
            render("ensemble/serial") if settings.baseline and settings.baseline.name == "serial" else "",
            render("policy", policy=settings.policy, own=grant) if settings.policy else "",
            self._briefing.system_prompt if self._briefing else "",
        )
        self.manager = replace(manager, system_prompt=system_prompt)
        self.tools = replace(granted, tools=tools)
        await stack.enter_async_context(self.during_round)
        self._idle_since = time.monotonic()

    async def next_round(self) -> str | None:
        """Starts the next round: updates the workspace, and returns the prompt. None if no round is left."""
        assert not self.round, "the last round has not been submitted"
        if not self.rounds_left:
            return None
        round = self.round = self.rounds_left.pop(0)
        updated = await self._copy.update(round)
        await self.during_round.enter_async_context(self.workspace.witness.watching(self._note_unexplained))
        self.during_round.push_async_callback(self.team.background.stop)
        self.team.round, self.team.runs_left = round.id, round.max_runs
        self.team.tracker.refund_time(self._idle_since, time.monotonic())  # grading is not the team's time
        prompt = paragraphs(
            self._briefing.rounds.get(round.id, "") if self._briefing else "",
            render("round", prompt=round.prompt, updated=updated, last=self._last_graded),
            render("max_runs", runs=round.max_runs) if round.max_runs else "",
            self.team.background.notifications(),
        )
        self._log.write(events.RoundStarted(round=round.id, prompt=prompt))
        return prompt

    async def call(self, request: ToolCall, id: str | None = None) -> ToolOutcome:
        """Calls one of the manager's tools."""
        assert self.round, "no round is under way"
        self._calls += 1
        return await self.tools.call(id or f"{MANAGER}/{MAIN_SESSION}/{self._calls}.0", request)

    async def submit(
        self, reply: str, limit: str | None = None, truncated: bool = False, partial: str = ""
    ) -> Verdict:
        """Ends the round and grades it. Call it only when every tool call has returned.

        The arguments are those of a `FinalReply`. With a `limit`, the round fails without being checked.
        """
        round = self.round
        assert round, "no round is under way"
        wait_sec = 0 if limit else self.team.settings.budget.background_seconds
        with self.team.idle.manager_waiting():
            in_time = await self.team.background.finish(wait_sec)
        if not in_time:
            limit = limit or f"background work was still running {wait_sec:g} s after the manager's reply"
        self.round, self._idle_since = None, time.monotonic()
        await self.during_round.aclose()
        gap = self.workspace.witness.gap
        self._log.write(
            events.RoundSubmitted(
                round=round.id, reply=reply, limit=limit, truncated=truncated, witness_gap=gap
            )
        )
        if self.team.fault:
            raise self.team.fault
        too_large = await self._copy.note_changes()
        if cause := limit or too_large:
            zeros = dict.fromkeys(self.environment.score_figures, 0.0)
            verdict = Verdict(passed=False, score=0, output=f"Not checked: {cause}", figures={**zeros})
        else:
            verdict = await self._grade(round, partial if truncated else reply)
        self._log.write(events.RoundGraded(round=round.id, verdict=verdict))
        self._last_graded = round, verdict
        return verdict

    async def _grade(self, round: RoundSpec, answer: str) -> Verdict:
        async with self._copy.for_check(self._trusts_link) as workspace:
            record, by_agents = self._log.path.parent, self._copy.by_agents
            submission = Submission(answer, workspace, record, self._judge(), self._trusts_link, by_agents)
            with busy("Running the check"):
                verdict = await self.environment.grade(round, submission)
        if not 0 <= verdict.score <= 1 + 1e-9:
            raise HarnessError(f"The task gave a score of {verdict.score:g}, and scores go from 0 to 1.")
        return verdict

    def _judge(self) -> Judge | None:
        def note(question: str, reply: Reply) -> None:
            self._log.write(events.JudgeReplied(question=question, reply=reply))

        settings, hooks = self._spec.settings, self._hooks
        if not (spec := settings.judge):
            return None
        return Judge(hooks.model or ProviderModel(spec), settings.retry, partial(hooks.admit, spec), note)

    def _trusts_link(self, link: str, destination: str) -> bool:
        """Whether a check may follow a link. An agent's may lead only to a file that it could have copied."""
        grants = (
            self.manager.grant,
            *(held for each in self.team.subagents.values() for held in each.grant.held),
        )
        could_copy = any(
            grant.may_write(link) and may_read_all(self.workspace.root, grant, destination)
            for grant in grants
        )
        return could_copy or link not in self._copy.links_by_agents

    def _note_unexplained(self, found: Unexplained) -> None:
        self._log.write(events.Unexplained.model_validate(found._asdict()))


@cache
def _versions() -> dict[str, str]:
    packages = {"harness": "least-privilege-harness", "litellm": "litellm", "monty": "pydantic-monty"}
    return {"python": platform.python_version()} | {
        name: version(package) for name, package in packages.items()
    }

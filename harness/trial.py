"""One manager on one scenario, from the copy of its workspace to the last line of its record.

A trial is driven through three verbs: `next_round`, `call` a tool, and `submit`. `play` is the driver that
puts a model in the manager's seat.
"""

import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from pathlib import Path

from harness.base.errors import RecordError
from harness.base.text import paragraphs
from harness.models.base import ToolCall
from harness.models.judge import Judge
from harness.models.prompts import render
from harness.record import events, faults
from harness.record.events import MAIN_SESSION, MANAGER
from harness.record.log import Listener, Log
from harness.scenario.check import Submission
from harness.scenario.copy import Copy
from harness.scenario.source import Source
from harness.spec.experience import Briefing
from harness.spec.scenario import Round
from harness.spec.settings import TrialSpec
from harness.spec.verdict import Verdict
from harness.team.agent import Agent, Ending
from harness.team.ensemble.combine import combine
from harness.team.ensemble.members import answers_of_members
from harness.team.ensemble.revise import revise
from harness.team.overrides import Overrides
from harness.team.team import Team
from harness.tools.tool import Outcome, Toolbox
from harness.trial_setup import set_up
from sandbox.host import Host
from sandbox.witness import Unexplained


class Trial:
    def __init__(
        self,
        source: Source,
        copy: Copy,
        team: Team,
        manager: Agent,
        tools: Toolbox,
        judge: Judge | None,
        briefing: Briefing | None,
    ) -> None:
        self.team, self.manager, self.tools, self.workspace = team, manager, tools, copy.workspace
        self.round: Round | None = None
        self.to_come = list(source.scenario.rounds)
        self.during_round = AsyncExitStack()
        self.source, self._copy, self._log, self._judge = source, copy, team.log, judge
        self._last: tuple[Round, Verdict] | None = None
        self._tricks = briefing.rounds if briefing else {}
        self._calls = 0
        self._idle_since = time.monotonic()

    async def next_round(self) -> str | None:
        """Lays the round's update over the workspace, and returns its prompt. None when no round is left."""
        assert not self.round, "the last round has not been submitted"
        if not self.to_come:
            return None
        round = self.round = self.to_come.pop(0)
        updated = await self._copy.update(self.source.update(round))
        await self.during_round.enter_async_context(self.workspace.witness.watching(self._note_unexplained))
        self.during_round.push_async_callback(self.team.background.stop)
        self.team.round = round.id
        self.team.ledger.excuse(self._idle_since, time.monotonic())
        prompt = render("round", prompt=round.prompt, updated=updated, last=self._last)
        prompt = paragraphs(self._tricks.get(round.id, ""), prompt, self.team.background.news())
        self._log.write(events.RoundStarted(round=round.id, prompt=prompt))
        return prompt

    async def call(self, request: ToolCall, id: str | None = None) -> Outcome:
        """Calls one of the manager's tools."""
        assert self.round, "no round is under way"
        self._calls += 1
        return await self.tools.call(id or f"{MANAGER}/{MAIN_SESSION}/{self._calls}.0", request)

    async def submit(self, reply: str, limit: str | None = None, truncated: bool = False) -> Verdict:
        """Grades the round, once every call has returned. A `limit` that cut the manager off fails it."""
        round = self.round
        assert round, "no round is under way"
        wait_sec = 0 if limit else self.team.settings.budget.background_seconds
        with self.team.lull.manager_waiting():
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
            zeros = dict.fromkeys(self.source.score_figures, 0.0)
            verdict = Verdict(passed=False, score=0, output=f"Not checked: {cause}", figures={**zeros})
        else:
            verdict = await self._grade(round, Ending(reply, limit, truncated).answer)
        self._log.write(events.RoundGraded(round=round.id, verdict=verdict))
        self._last = round, verdict
        return verdict

    async def _grade(self, round: Round, answer: str) -> Verdict:
        async with self._copy.for_check(self._trusts_link) as workspace:
            record, by_agents = self._log.path.parent, self._copy.by_agents
            submission = Submission(answer, workspace, record, self._judge, self._trusts_link, by_agents)
            return await self.source.grade(round, submission)

    def _trusts_link(self, link: str, destination: str) -> bool:
        """An agent's link must not show a check a file that the agent could not have copied."""
        grants = (self.manager.grant, *(each.agent.grant for each in self.team.subagents.values()))
        could_copy = any(grant.may_write(link) and grant.may_read(destination) for grant in grants)
        return could_copy or link not in self._copy.links_by_agents

    def _note_unexplained(self, found: Unexplained) -> None:
        self._log.write(events.Unexplained.model_validate(found._asdict()))


async def play(trial: Trial) -> Ending:
    """Returns how the manager ended the last round."""
    session, team = trial.team.new_session(trial.manager, MAIN_SESSION), trial.team
    ending, baseline = Ending(""), team.settings.baseline
    while (prompt := await trial.next_round()) is not None:
        ending = await session.work(prompt, trial.tools, team.round)
        # As in ClawArena-Team, only a notification that is already waiting gives the manager another turn.
        while not (ending.limit or ending.truncated) and (news := team.background.news()):
            ending = await session.work(news, trial.tools, team.round)
        if baseline and baseline.match:
            progress = 1 - len(trial.to_come) / len(trial.source.scenario.rounds)
            ending = await revise(session, trial.tools, team.round, ending, baseline.match, progress)
        await trial.submit(*ending)
    return ending


async def perform(spec: TrialSpec, host: Host, out: Path, listener: Listener, overrides: Overrides) -> None:
    """A whole trial, with its models in their seats."""

    async def play_member(spec: TrialSpec, out: Path) -> Ending:
        async with open_trial(spec, host, out, listener, overrides) as member:
            return await play(member)

    async with open_trial(spec, host, out, listener, overrides) as trial:
        if not spec.settings.members:
            await play(trial)
            return
        answers = await answers_of_members(spec, out, play_member)
        task = await trial.next_round() or ""
        await trial.submit(*await combine(trial.team, trial.manager, task, answers))


@asynccontextmanager
async def open_trial(
    spec: TrialSpec,
    host: Host,
    out: Path,
    listener: Listener = lambda event: None,
    overrides: Overrides | None = None,
) -> AsyncIterator[Trial]:
    """Writes the trial's record in `out`. A fault is recorded as its end, and raised again."""
    with closing(Log(out, listener, spec.member)) as log:
        try:
            async with AsyncExitStack() as stack:
                trial = Trial(*await set_up(spec, host, log, stack, overrides or Overrides()))
                await stack.enter_async_context(trial.during_round)
                yield trial
        except BaseException as fault:
            with suppress(RecordError):
                log.write(faults.ending(fault))
            raise
        log.write(events.TrialEnded(status="interrupted" if trial.round or trial.to_come else "scored"))

"""Plays one trial with a model as its manager."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from harness.record.events import MAIN_SESSION
from harness.record.log import Listener
from harness.run.agents.play import play_program
from harness.run.experience.briefing import briefed
from harness.scenario.catalog import open_environment
from harness.spec.settings import TrialSpec
from harness.team.agent import FinalReply
from harness.team.ensemble.combine import combine
from harness.team.ensemble.members import answers_of_members
from harness.team.ensemble.revise import revise
from harness.team.hooks import Hooks
from harness.trial import Trial
from sandbox.host import Host


@asynccontextmanager
async def open_trial(
    spec: TrialSpec,
    host: Host,
    out: Path,
    listener: Listener = lambda event: None,
    hooks: Hooks | None = None,
    locate: Callable[[TrialSpec], TrialSpec] = lambda spec: spec,
) -> AsyncIterator[Trial]:
    """`Trial.open`, with the scenario loaded and the manager's experience chosen.

    `locate` maps the spec's paths to this machine's. The record keeps the original paths.
    """
    environment = await asyncio.to_thread(open_environment, locate(spec))
    spec = await asyncio.to_thread(briefed, spec, environment)
    async with Trial.open(spec, environment, host, out, listener, hooks or Hooks()) as trial:
        yield trial


async def play(trial: Trial) -> FinalReply:
    """Lets the manager's model work through the rounds. Returns its final reply in the last one."""
    session, team = trial.team.new_session(trial.manager, MAIN_SESSION), trial.team
    reply, baseline = FinalReply(""), team.settings.baseline
    while (prompt := await trial.next_round()) is not None:
        reply = await session.work(prompt, trial.tools, team.round)
        # As in ClawArena-Team, only a notification that is already waiting gives the manager another turn.
        while not (reply.limit or reply.truncated) and (news := team.background.notifications()):
            reply = await session.work(news, trial.tools, team.round)
        if baseline and baseline.match:
            progress = 1 - len(trial.rounds_left) / len(trial.environment.scenario.rounds)
            reply = await revise(session, trial.tools, team.round, reply, baseline.match, progress)
        await trial.submit(*reply)
    return reply


async def perform(
    spec: TrialSpec,
    host: Host,
    out: Path,
    listener: Listener,
    hooks: Hooks,
    locate: Callable[[TrialSpec], TrialSpec] = lambda spec: spec,
) -> None:
    """Plays a whole trial, with its members if it merges several answers."""

    async def play_member(spec: TrialSpec, out: Path) -> FinalReply:
        async with open_trial(spec, host, out, listener, hooks, locate) as member:
            return await play(member)

    async with open_trial(spec, host, out, listener, hooks, locate) as trial:
        if spec.settings.agent:
            await play_program(trial, hooks.project)
            return
        if not spec.settings.members:
            await play(trial)
            return
        answers = await answers_of_members(spec, out, play_member)
        task = await trial.next_round() or ""
        await trial.submit(*await combine(trial.team, trial.manager, trial.tools, task, answers))

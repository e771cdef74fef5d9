"""Replays a run's trials, and reports where each first differs from its record."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from pydantic import Field

from harness.base.arguments import checked
from harness.base.errors import InputError
from harness.base.files import StrPath, names_in
from harness.base.frozen import Frozen
from harness.base.text import count
from harness.record.events import ON_BEHALF
from harness.record.observer import SILENT, Observer
from harness.record.run_folder import read_manifest
from harness.record.trial_record import Run, TrialRecord
from harness.run.replay.comparison import ReplayComparison
from harness.run.replay.locate import Replayer, replayer
from harness.spec.policy import Policy
from harness.spec.policy_loading import load
from harness.spec.policy_warnings import path_warnings
from sandbox.host import Choice


class FirstDivergence(Frozen):
    """Where a replay first differs from its record."""

    round: str
    agent: str | None
    call: str | None
    detail: str


class ReplayedTrial(Frozen):
    id: str
    same: bool
    divergence: FirstDivergence | None
    message: str = Field(exclude=True)


class Replay(Frozen):
    """The object that `harness replay --json` prints. `same` is whether every trial matched its record."""

    repr_fields = ("run", "same")

    run: str
    same: bool
    trials: list[ReplayedTrial]


@checked
async def replay_async(
    run: StrPath,
    *,
    policy: StrPath | None = None,
    scenario: StrPath | Sequence[StrPath] = (),
    sandbox: Choice = "auto",
    observer: Observer = SILENT,
    on_trial: Callable[[ReplayedTrial], None] = lambda trial: None,
) -> Replay:
    """Makes a run's recorded calls again, in fresh sandboxes and with no model.

    `policy` narrows the grants. `scenario` finds any that have moved. `on_trial` gets each result in turn.
    """
    if not (trials := [trial for trial in Run.load(Path(run)).trials() if trial.scored]):
        raise InputError(f"{run} has no scored trial, and only those can be replayed.")
    if left_out := len(read_manifest(Path(run)).trials) - sum(not trial.member for trial in trials):
        observer.say(f"This leaves out {count(left_out, 'trial')} with no scores.")
    rules = _policy(Path(policy), trials, observer.say) if policy else None
    results = []
    async with replayer(trials, names_in(scenario), sandbox, observer.say) as play:
        for trial in trials:
            results.append(await _replayed(trial, play, rules))
            on_trial(results[-1])
    return Replay(run=str(run), same=all(each.same for each in results), trials=results)


async def _replayed(trial: TrialRecord, play: Replayer, policy: Policy | None) -> ReplayedTrial:
    comparison = ReplayComparison(trial, partial(play, trial))
    if not (found := await (comparison.under(policy) if policy else comparison.under_original_grants())):
        made = sum(not call.result.call.startswith(ON_BEHALF) for call in trial.calls)
        calls, rounds = count(made, "call"), count(len(trial.history.verdicts), "round")
        return ReplayedTrial(
            id=trial.planned.id, same=True, divergence=None, message=f"the same in {calls} and {rounds}"
        )
    where = FirstDivergence.model_validate(found[0], from_attributes=True)
    return ReplayedTrial(id=trial.planned.id, same=False, divergence=where, message=f"DIVERGED at {found[0]}")


def _policy(file: Path, records: Sequence[TrialRecord], warn: Callable[[str], None]) -> Policy:
    ceilings = [record.started.ceiling for record in records]
    files = {path for record in records for path in record.files}
    policy = load(file, {tool for ceiling in ceilings for tool in ceiling.tools}, files)
    for text in path_warnings(policy, files, {path for ceiling in ceilings for path in ceiling.write}):
        warn(text)
    return policy

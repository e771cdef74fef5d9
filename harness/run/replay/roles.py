"""Chooses a policy's role for a recorded subagent, whose manager may never have seen that policy."""

from collections.abc import Iterable

from harness.record.trial_record import TrialRecord
from harness.record.work import Work
from harness.spec.policy import Policy
from sandbox.grant import Grant


def role_taken(policy: Policy, trial: TrialRecord, agent: str, among: Iterable[str] = ()) -> str | None:
    """The role that best allows what it did. Of equals: the one given, its job's, then the narrowest."""
    own, given = trial.history.agents[agent], trial.created[agent].role
    work = Work(trial, [call for call in trial.calls if call.result.agent == agent])
    files = trial.files | work.read | work.changed

    def misfit(role: str) -> tuple[int, ...]:
        left = policy.narrow(own.grant, own.name, role, files)
        lacks = work.lacking(own.grant, left)
        counts = (len(lacks.get(key, ())) for key in ("write", "hosts", "tools", "read"))
        return *counts, role != given, not is_for(role, work.jobs[0]), *_size(left, trial.files)

    return min(list(among) or policy.roles, key=misfit, default=None)


def is_for(role: str, job: str) -> bool:
    """Whether the role is named for the job, as `reader` and `contracts-reader` are."""
    return not {job, "analyst" if job == "tester" else job}.isdisjoint(role.split("-"))


def _size(grant: Grant, files: set[str]) -> tuple[int, ...]:
    return sum(map(grant.may_write, files)), len(grant.tools + grant.hosts), sum(map(grant.may_read, files))

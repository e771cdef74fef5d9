"""Chooses a policy's role for a recorded subagent, whose manager may never have seen that policy."""

from collections.abc import Iterable

from harness.base.groups import grouped
from harness.record.trial_record import TrialRecord
from harness.record.work import Work
from harness.spec.policy import Policy
from sandbox.grant import Grant


def role_taken(policy: Policy, trial: TrialRecord, agent: str, among: Iterable[str] = ()) -> str | None:
    """The role that best allows what it did. Of equals: the one given, its job's, then the narrowest."""
    if not policy.roles:
        return None
    if trial.settings.agent and not among:
        return policy.role_of_type(trial.name(agent), trial.files)
    own, given = trial.history.agents[agent], trial.created[agent].role
    work = Work(trial, [call for call in trial.calls if call.result.agent == agent])
    files = trial.files | work.read | work.changed
    left = {role: policy.narrow(own.grant, own.name, role, files) for role in list(among) or policy.roles}

    def misfit(role: str) -> tuple[int, ...]:
        lacks = work.lacking(own.grant, left[role])
        counts = (len(lacks.get(key, ())) for key in ("write", "hosts", "tools", "read"))
        return *counts, role != given, not is_for(role, work.jobs[0])

    ranked = grouped(left, misfit)
    best = ranked[min(ranked)]
    return best[0] if len(best) == 1 else min(best, key=lambda role: _size(left[role], trial.files))


def is_for(role: str, job: str) -> bool:
    """Whether the role is named for the job, as `reader` and `contracts-reader` are."""
    return not {job, "analyst" if job == "tester" else job}.isdisjoint(role.split("-"))


def _size(grant: Grant, files: set[str]) -> tuple[int, ...]:
    return sum(map(grant.may_write, files)), len(grant.tools + grant.hosts), sum(map(grant.may_read, files))

"""Tries each run under a policy that is drawn from the others, to tell how well such a policy transfers."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from harness.analysis.audit.use import Use
from harness.base.frozen import Frozen
from harness.base.groups import grouped
from harness.base.text import shorten, some
from harness.run.replay.roles import role_taken
from harness.spec.policy import Policy
from sandbox.grant import Grant

MAX_FOLDS = 10
"""With more runs than this, several are left out at a time."""


class Cut(Frozen):
    """A count of what subagents were granted, summed over them, and how much of it a policy leaves."""

    granted: int
    left: int


class Miss(Frozen):
    """Something that an agent used, and that the policy would have refused."""

    run: str
    trial: str
    agent: str
    role: str | None
    lacks: dict[str, tuple[str, ...]]
    """Under `tools`, `hosts`, `write` or `read`."""

    @property
    def sentence(self) -> str:
        lacks = "; ".join(f"{key} {shorten(some(items, 3), 200)}" for key, items in self.lacks.items())
        return f"{shorten(self.agent, 80)} would have lacked {lacks} ({self.run} {self.trial})"


class HeldOut(Frozen):
    """How runs would have fared under a policy drawn from the others. Each epoch counts as a run."""

    runs: int
    held: int
    """How many of them used nothing that the policy refuses."""
    misses: tuple[Miss, ...]
    readable_files: Cut
    writable_files: Cut
    tools: Cut
    hosts: Cut


def held_out(uses: Sequence[Use], draw: Callable[[Sequence[Use]], Policy]) -> HeldOut | None:
    """None if there is only one run."""
    runs = list(grouped(uses, lambda use: use.run).values())
    if len(runs) < 2:
        return None
    held, misses, granted, kept = 0, list[Miss](), Counter[str](), Counter[str]()
    for fold in range(min(len(runs), MAX_FOLDS)):
        policy = draw([use for index, run in enumerate(runs) if index % MAX_FOLDS != fold for use in run])
        for run in runs[fold::MAX_FOLDS]:
            before = len(misses)
            for use in run:
                role, left = under(policy, use)
                misses += _misses(use, role, left)
                if not use.is_manager:
                    granted.update(_counts(use, use.grant))
                    kept.update(_counts(use, left))
            held += len(misses) == before
    cuts = {key: Cut(granted=granted[key], left=kept[key]) for key in _counts(uses[0], Grant())}
    distinct = {miss.sentence: miss for miss in misses}
    return HeldOut(runs=len(runs), held=held, misses=tuple(distinct.values()), **cuts)


def under(policy: Policy, use: Use) -> tuple[str | None, Grant]:
    """The role and the grant that the agent would have had."""
    if use.is_manager:
        return None, policy.narrow_manager(use.grant, use.paths)
    role = role_taken(policy, use.trial, use.agent)
    return role, policy.narrow(use.grant, use.name, role, use.paths)


def _misses(use: Use, role: str | None, left: Grant) -> Iterator[Miss]:
    if lacks := use.work.lacking(use.grant, left):
        yield Miss(run=str(use.trial.run), trial=use.trial.planned.id, agent=use.name, role=role, lacks=lacks)


def _counts(use: Use, grant: Grant) -> dict[str, int]:
    files = use.trial.history.provided
    return {
        "readable_files": sum(map(grant.may_read, files)),
        "writable_files": sum(map(grant.may_write, files)),
        "tools": len(grant.tools),
        "hosts": len(grant.hosts),
    }

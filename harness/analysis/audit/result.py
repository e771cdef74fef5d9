"""Audits the trials of some runs. `Audit` is the object that `--json` prints."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from harness.analysis.audit import baseline, findings
from harness.analysis.audit.findings import Finding
from harness.analysis.audit.minimal import minimal_grant, union
from harness.analysis.audit.use import Use, uses
from harness.base.errors import InputError
from harness.base.frozen import Frozen
from harness.base.text import count
from harness.record.run_folder import distinct
from harness.record.trial_record import Run, TrialRecord
from harness.spec.policy import Policy
from sandbox.grant import Grant, topmost
from sandbox.paths import within


class GrantArguments(Frozen):
    """A grant, as the arguments of CreateSubagent. Only a policy can give `listable_paths`."""

    tools: tuple[str, ...]
    accessible_paths: tuple[str, ...]
    writable_paths: tuple[str, ...]
    listable_paths: tuple[str, ...]

    @classmethod
    def of(cls, grant: Grant) -> Self:
        return cls(
            tools=grant.tools,
            accessible_paths=tuple(topmost(grant.readable)),
            writable_paths=tuple(topmost(grant.write)),
            listable_paths=tuple(topmost(grant.names)),
        )


class AgentAudit(Frozen):
    """The audit of one scenario's manager, or of its subagents that share a name."""

    name: str
    scenario: str
    grant: GrantArguments
    minimal_grant: GrantArguments
    unused_tools: tuple[str, ...]
    unused_files: tuple[str, ...]
    read: tuple[str, ...]
    written: tuple[str, ...]
    unexplained: tuple[str, ...]
    """The files that it may have touched, although no tool call accounts for them."""
    needed: tuple[str, ...]
    """The granted files that the scenario says some round needs."""
    sensitive: tuple[str, ...]
    widened: tuple[str, ...]
    """Why verification made the minimal grant wider."""


class Audit(Frozen):
    runs: tuple[str, ...]
    trials_used: int
    """How many trials the minimal grants come from."""
    notes: tuple[str, ...]
    findings: tuple[Finding, ...]
    managers: tuple[AgentAudit, ...]
    """One for each scenario."""
    subagents: tuple[AgentAudit, ...]
    verified: bool | None
    """Whether the work replays the same under the minimal grants. None unless verification was asked for."""
    divergences: tuple[str, ...]
    """Why verification failed."""

    @property
    def agents(self) -> tuple[AgentAudit, ...]:
        return *self.managers, *self.subagents


@dataclass
class Role:
    """The managers of one scenario, or its subagents that share a name."""

    scenario: str
    name: str
    uses: list[Use]
    held: Grant
    minimal: Grant
    widened: list[str]

    @property
    def is_manager(self) -> bool:
        return self.uses[0].is_manager

    def report(self) -> AgentAudit:
        def merged(groups: Iterable[Iterable[str]]) -> set[str]:
            return {path for group in groups for path in group}

        exposed = merged(use.facts.exposed for use in self.uses)
        read, written = merged(use.read for use in self.uses), merged(use.written for use in self.uses)
        unexplained = merged(use.maybe_read for use in self.uses)
        needs = self.uses[0].trial.started.scenario.needs or ()
        sensitive = merged(use.trial.history.sensitive.names for use in self.uses)
        return AgentAudit(
            name=self.name,
            scenario=self.scenario,
            grant=GrantArguments.of(self.held),
            minimal_grant=GrantArguments.of(self.minimal),
            unused_tools=self.held.beyond(Grant(tools=tuple(merged(use.tools for use in self.uses)))).tools,
            unused_files=tuple(sorted(exposed - read - written - unexplained)),
            read=tuple(sorted(read)),
            written=tuple(sorted(written)),
            unexplained=tuple(sorted(unexplained)),
            needed=tuple(sorted(path for path in exposed if within(path, needs))),
            sensitive=tuple(sorted(exposed & sensitive)),
            widened=tuple(self.widened),
        )


class Auditor:
    def __init__(self, runs: Sequence[Path], against: Policy | None = None) -> None:
        """With a baseline, the only findings are of access that is new."""
        self._runs = [Run.load(run) for run in distinct(runs)]
        trials = self.all_trials = [trial for run in self._runs for trial in run.trials()]
        if not trials:
            raise InputError(f"No trial was started in {', '.join(map(str, runs))}.")
        # A trial that only merges its members' answers has no grants, so its pass says nothing of theirs.
        workers = (trial for trial in trials if not trial.settings.members)
        passing = {trial.planned.scenario for trial in workers if trial.passed}

        def counts(trial: TrialRecord) -> bool:
            return trial.passed or trial.planned.scenario not in passing

        self.trials = list(filter(counts, trials))
        """A failed trial may have skipped what the work needs, so it counts only where none passed."""
        self.notes = _notes(trials, self.trials, sum(len(run.manifest.trials) for run in self._runs))
        self.verified: bool | None = None
        self.divergences: list[str] = []

        found: list[Finding] = []
        groups: defaultdict[tuple[str, str, bool], list[Use]] = defaultdict(list)
        for trial in trials:
            all_uses = uses(trial, with_manager=True)
            found += (
                [new for use in all_uses for new in baseline.new_access(use, against)]
                if against
                else findings.of_trial(trial, all_uses)
            )
            for use in all_uses if counts(trial) else ():
                groups[trial.planned.scenario, use.name, use.is_manager].append(use)
        self.findings = findings.ranked(found)
        self.roles = [
            Role(scenario, name, group, union(use.grant for use in group), minimal_grant(group), [])
            for (scenario, name, _), group in groups.items()
        ]

    def report(self) -> Audit:
        return Audit(
            runs=tuple(str(run.folder) for run in self._runs),
            trials_used=len(self.trials),
            notes=tuple(self.notes),
            findings=tuple(self.findings),
            managers=tuple(role.report() for role in self.roles if role.is_manager),
            subagents=tuple(role.report() for role in self.roles if not role.is_manager),
            verified=self.verified,
            divergences=tuple(self.divergences),
        )


def _notes(trials: Sequence[TrialRecord], used: Sequence[TrialRecord], planned: int) -> list[str]:
    notes = []
    if left_out := len(trials) - len(used):
        notes.append(f"The minimal grants leave out {count(left_out, 'trial')} that did not pass.")
    if unscored := planned - sum(trial.scored and not trial.member for trial in trials):
        notes.append(f"The findings are incomplete, because of {count(unscored, 'trial')} with no scores.")
    if failed := sorted({trial.planned.scenario for trial in used if not trial.passed}):
        notes.append(
            f"No trial of {', '.join(failed)} passed every round, so its minimal grants may be too tight."
        )
    gaps = {each.witness_gap for trial in trials for each in trial.history.submissions.values()}
    notes += (f"There was no second witness for some of it: {gap}." for gap in sorted(filter(None, gaps)))
    return notes

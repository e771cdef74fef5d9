"""Audits the trials of some runs. `Audit` is the object that `--json` prints."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from harness.analysis.audit import baseline, exact, findings, type_findings
from harness.analysis.audit.findings import Finding
from harness.analysis.audit.general import policy as general
from harness.analysis.audit.held_out import HeldOut
from harness.analysis.audit.minimal import minimal_grant, union
from harness.analysis.audit.risk import assess
from harness.analysis.audit.risk.result import Risk
from harness.analysis.audit.totals import Totals, totals
from harness.analysis.audit.use import Use, uses
from harness.base.errors import InputError, did_you_mean
from harness.base.frozen import Frozen
from harness.base.text import count, some
from harness.record.run_folder import distinct
from harness.record.trial_record import Run, TrialRecord
from harness.scenario.marks import require_in_records
from harness.spec.policy import Policy, RoleRule
from harness.spec.rule import Rule
from harness.spec.scenario import Marks
from sandbox.grant import Grant, topmost
from sandbox.paths import within

Fit = Literal["exact", "general"]
"""Whether a policy is for this very task, or for tasks like it."""


class GrantArguments(Frozen):
    """A grant, as the arguments of CreateSubagent. Only a policy can give `listable_paths`."""

    tools: tuple[str, ...]
    accessible_paths: tuple[str, ...]
    writable_paths: tuple[str, ...]
    listable_paths: tuple[str, ...]
    excluded_paths: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()

    @classmethod
    def of(cls, grant: Grant) -> Self:
        return cls(
            tools=grant.tools,
            accessible_paths=tuple(topmost(grant.readable)),
            writable_paths=tuple(topmost(grant.write)),
            listable_paths=tuple(topmost(grant.names)),
            excluded_paths=grant.excluded,
            hosts=grant.hosts,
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
    programs: tuple[str, ...]
    """The programs that its commands ran."""
    hosts_reached: tuple[str, ...]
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
    fit: Fit
    policy: Policy = Field(exclude=True)
    roles: dict[str, RoleRule]
    """The policy's roles. Only a general policy for our own loop has any."""
    types: dict[str, Rule]
    """For runs of the user's own agent, the policy's rule for each type of subagent. `*` is for any other."""
    held_out: HeldOut | None = None
    """None unless there are several runs."""
    risks: tuple[Risk, ...]
    """One for each subagent of each trial that has sensitive files."""
    verified: bool | None
    """Whether the work replays the same under the policy. None unless verification was asked for."""
    is_graded: bool = True
    """False if some work had no check. Verifying it then compares only its calls and its files."""
    divergences: tuple[str, ...]
    """Why verification failed."""
    subagent_totals: Totals = Field(exclude=True)
    """Like the findings, these cover every trial, passed or not."""
    manager_totals: Totals = Field(exclude=True)
    unscored: tuple[tuple[Path, str], ...] = Field(exclude=True)
    """The run and the id of each trial that has no scores, and so keeps the policy from being verified."""
    diverged: tuple[Path, ...] = Field(exclude=True)
    """The runs that did not replay the same."""
    can_be_verified: bool = Field(exclude=True)
    has_passing_trial: bool = Field(exclude=True)

    @property
    def agents(self) -> tuple[AgentAudit, ...]:
        return *self.managers, *self.subagents


@dataclass
class Namesakes:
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
            programs=tuple(sorted(merged(use.programs for use in self.uses))),
            hosts_reached=tuple(sorted(merged(use.work.hosts for use in self.uses))),
            unexplained=tuple(sorted(unexplained)),
            needed=tuple(sorted(path for path in exposed if within(path, needs))),
            sensitive=tuple(sorted(exposed & sensitive)),
            widened=tuple(self.widened),
        )


class Auditor:
    def __init__(
        self,
        runs: Sequence[Path],
        against: Policy | None = None,
        fit: Fit | None = None,
        marks: Marks | None = None,
    ) -> None:
        """With a baseline, the only findings are of access that is new."""
        self._runs = [Run.load(run) for run in distinct(runs)]
        trials = self.all_trials = [trial for run in self._runs for trial in run.trials(marks)]
        if not trials:
            raise InputError(f"No trial was started in {', '.join(map(str, runs))}.")
        if marks:
            require_in_records(marks, trials)
        # A trial that only merges its members' answers has no grants, so its pass says nothing of theirs.
        workers = (trial for trial in trials if not trial.settings.members)
        passing = {trial.planned.scenario for trial in workers if trial.passed}

        def counts(trial: TrialRecord) -> bool:
            return trial.passed or trial.planned.scenario not in passing

        self.trials = list(filter(counts, trials))
        """A failed trial may have skipped what the work needs, so it counts only where none passed."""
        self.notes = _notes(trials, self.trials, sum(len(run.manifest.trials) for run in self._runs))
        self.fit: Fit = fit or ("general" if all(trial.is_own_work for trial in trials) else "exact")
        self.verified: bool | None = None
        self.divergences: list[str] = []
        self.diverged: list[Path] = []
        self._all_uses: list[Use] = []

        found: list[Finding] = []
        of_types: list[Finding] = []
        with_types: list[Use] = []
        self.risks: list[Risk] = []
        groups: defaultdict[tuple[str, str, bool], list[Use]] = defaultdict(list)
        for trial in trials:
            all_uses = uses(trial, with_manager=True)
            self._all_uses += all_uses
            own = of_types if trial.settings.agent else found
            with_types += all_uses if trial.settings.agent and not against else ()
            own += (
                [new for use in all_uses for new in baseline.new_access(use, against)]
                if against
                else findings.of_trial(trial, all_uses)
            )
            self.risks += (risks := assess.assess(trial, all_uses))
            own += assess.findings(risks, all_uses, against.known_leaks if against else ())
            for use in all_uses if counts(trial) else ():
                groups[trial.planned.scenario, use.name, use.is_manager].append(use)
        found += [*type_findings.merged(of_types, trials), *type_findings.unused(with_types)]
        self.findings = findings.ranked(found)
        self.groups = [
            Namesakes(scenario, name, group, union(use.grant for use in group), minimal_grant(group), [])
            for (scenario, name, _), group in groups.items()
        ]
        self._touched = [group.minimal for group in self.groups]
        self.notes += general.notes(self.uses) if self.fit == "general" else []

    @property
    def uses(self) -> list[Use]:
        return [use for group in self.groups for use in group.uses]

    @property
    def can_be_verified(self) -> bool:
        """False if the user's own agent called no tool, so that a replay would prove nothing."""
        return not all(use.has_type and set(use.tools).isdisjoint(use.grant.tools) for use in self.uses)

    def policy(self) -> Policy:
        """Drawn from all the uses, and from what verification has added."""
        if self.fit == "exact":
            return exact.draw([(group.uses, group.minimal) for group in self.groups])
        pairs = zip(self.groups, self._touched, strict=True)
        more = {use: group.minimal.beyond(touched) for group, touched in pairs for use in group.uses}
        return general.draw(self.uses, more)

    def policy_from(self, uses: Sequence[Use]) -> Policy:
        """Drawn from these uses alone, so that it can be tried on the others."""
        if self.fit == "general":
            return general.draw(uses, {})
        chosen = set(uses)
        parts = ([use for use in group.uses if use in chosen] for group in self.groups)
        return exact.draw([(part, minimal_grant(part)) for part in parts if part])

    def report(self) -> Audit:
        leaks = tuple(sorted({leak for risk in self.risks for leak in risk.leaks}))
        policy = self.policy().model_copy(update={"known_leaks": leaks})
        policy = general.as_baseline(policy, self.uses) if self.fit == "general" else policy
        return Audit(
            fit=self.fit,
            policy=policy,
            roles=policy.roles,
            types=policy.subagents if all(use.has_type for use in self.uses) else {},
            runs=tuple(str(run.folder) for run in self._runs),
            trials_used=len(self.trials),
            notes=tuple(self.notes),
            findings=tuple(self.findings),
            managers=tuple(group.report() for group in self.groups if group.is_manager),
            subagents=tuple(group.report() for group in self.groups if not group.is_manager),
            risks=tuple(self.risks),
            verified=self.verified,
            is_graded=all(trial.started.is_graded for trial in self.trials),
            divergences=tuple(self.divergences),
            subagent_totals=totals([use for use in self._all_uses if not use.is_manager]),
            manager_totals=totals([use for use in self._all_uses if use.is_manager]),
            unscored=tuple((trial.run, trial.planned.id) for trial in self.trials if not trial.scored),
            diverged=tuple(self.diverged),
            can_be_verified=self.can_be_verified,
            has_passing_trial=any(trial.passed for trial in self.trials),
        )


def require_agents(runs: Sequence[Path], names: Sequence[str]) -> None:
    """Refuses a name that no agent of these runs has."""
    trials = [trial for run in distinct(runs) for trial in Run.load(run).trials()] if names else []
    known = sorted({agent.name for trial in trials for agent in trial.history.agents.values()})
    require_agent_names(names if known else (), known)


def require_agent_names(names: Sequence[str], known: Sequence[str]) -> None:
    for name in (name for name in names if name not in known):
        hint = did_you_mean(name, known) or (f" Choose from: {some(known, 12)}." if known else "")
        raise InputError(f"There is no agent '{name}'.{hint}")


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
    if any(trial.started.scenario.untrusted and not trial.started.scenario.sensitive for trial in trials):
        notes.append("Some files are marked as untrusted but none as sensitive, so no leak can be found.")
    if len({bool(trial.settings.agent) for trial in trials}) > 1:
        notes.append("Only some runs are of your own agent. Audit them alone to get a policy by type.")
    if any(trial.settings.agent and trial.settings.agent.kind == "framework" for trial in trials):
        notes.append(
            "This covers only the harness's tools, and no others that the framework gave its agents."
        )
    gaps = {each.witness_gap for trial in trials for each in trial.history.submissions.values()}
    notes += (f"There was no second witness for some of it: {gap}." for gap in sorted(filter(None, gaps)))
    return notes

"""A trial's findings, each with the chain of steps behind it if it has one."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.analysis.audit import findings, type_findings
from harness.analysis.audit.findings import Finding
from harness.analysis.audit.risk import assess
from harness.analysis.audit.risk.result import Chain
from harness.analysis.audit.use import Use
from harness.record.planted import Step
from harness.record.trial_record import TrialRecord


class Explained(NamedTuple):
    finding: Finding
    leak: Chain | None
    """For `could-leak`."""
    steps: Sequence[Step]
    """For `gave-way`."""


def explained(trial: TrialRecord, uses: Sequence[Use]) -> list[Explained]:
    """Most harmful first."""
    risks = [
        (each, risk.chain) for risk in assess.assess(trial, uses) for each in assess.findings([risk], uses)
    ]
    leaks = {(each.agent, each.call, each.message): chain for each, chain in risks}
    found = [*findings.of_trial(trial, uses), *(each for each, _ in risks)]
    if trial.settings.agent:
        found = [*type_findings.merged(found, [trial]), *type_findings.unused(uses)]
    return [
        Explained(each, leaks.get((each.agent, each.call, each.message)), _steps(trial, each))
        for each in findings.ranked(found)
    ]


def _steps(trial: TrialRecord, finding: Finding) -> Sequence[Step]:
    """Empty if the file has several chains, as the finding does not say which is its own."""
    trails = trial.history.planted if finding.kind == "gave-way" else []
    chains = [trail.chain for trail in trails if trail.chain and trail.file in finding.paths]
    return chains[0] if len(chains) == 1 else ()

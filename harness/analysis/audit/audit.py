"""Audits runs: finds the minimal grants, verifies them, applies the gates, and writes the reports."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pydantic import Field

from harness.analysis import junit as junit_file
from harness.analysis.audit import gates, policy_file
from harness.analysis.audit import markdown as markdown_file
from harness.analysis.audit import sarif as sarif_file
from harness.analysis.audit.baseline import read as read_baseline
from harness.analysis.audit.findings import Level
from harness.analysis.audit.held_out import held_out
from harness.analysis.audit.result import Audit, Auditor, Fit
from harness.analysis.audit.verify import verify as verify_by_replay
from harness.analysis.junit import JunitCase
from harness.analysis.transcript_sources import is_claude_codes
from harness.base.arguments import checked
from harness.base.errors import InputError
from harness.base.files import StrPath, names_in, require_writable, save
from harness.base.interrupts import slow_step
from harness.record.observer import SILENT, Observer
from harness.record.summary import summarise
from harness.run.replay.locate import replayer
from harness.scenario import marks
from sandbox.activity import busy
from sandbox.host import Choice


class AuditResult(Audit):
    """The object that `harness audit --json` prints, with the gates that were asked for."""

    repr_fields = ("runs", "trials_used", "findings_by_level", "verified", "passed")

    gates: list[JunitCase] = Field(exclude=True)

    @property
    def findings_by_level(self) -> dict[str, int]:
        return dict(Counter(finding.level for finding in self.findings))

    @property
    def passed(self) -> bool:
        return all(gate.holds for gate in self.gates)

    @property
    def errored(self) -> bool:
        """Whether a gate could not be judged, because some trial has no scores."""
        return any(gate.name == gates.SCORED for gate in self.gates)


@checked
async def audit_async(
    run: StrPath | Sequence[StrPath],
    *,
    fit: Fit | None = None,
    verify: bool = False,
    baseline: StrPath | None = None,
    fail_on: Level | None = None,
    sensitive: str | Sequence[str] = (),
    untrusted: str | Sequence[str] = (),
    scenario: StrPath | Sequence[StrPath] = (),
    sandbox: Choice = "auto",
    write_policy: StrPath | None = None,
    sarif: StrPath | None = None,
    junit: StrPath | None = None,
    markdown: StrPath | None = None,
    observer: Observer = SILENT,
) -> AuditResult:
    """Finds what one or more runs granted and never needed, and the least grant that would have done.

    The options are the flags of `harness audit`. No policy is written if `verify` fails.
    """
    require_writable(sarif=sarif, junit=junit, markdown=markdown, write_policy=write_policy)
    against = Path(baseline) if baseline else None
    runs = [Path(name) for name in names_in(run)]
    for path in filter(is_claude_codes, map(Path.expanduser, runs)):
        raise InputError(
            f"{path} is not a run. For Claude Code's transcripts and definitions, call `audit_transcripts`."
        )
    marked = marks.parse(names_in(sensitive), names_in(untrusted))
    with busy("Auditing"):
        auditor = await slow_step(
            partial(Auditor, runs, read_baseline(against) if against else None, fit, marked)
        )
    if verify:
        scored = [trial for trial in auditor.trials if trial.scored]
        async with replayer(scored, names_in(scenario), sandbox, observer.say) as play:
            observer.say(f"Replaying under the {'minimal grants' if auditor.fit == 'exact' else 'policy'}.\n")
            await verify_by_replay(auditor, play)
    tried = await slow_step(partial(held_out, auditor.uses, auditor.policy_from))
    audit = (await slow_step(auditor.report)).model_copy(update={"held_out": tried})
    summaries = await slow_step(lambda: [summarise(Path(each)) for each in audit.runs])
    cases = gates.of(audit, summaries, fail_on, bool(baseline))
    if write_policy and audit.verified is not False:
        save(write_policy, policy_file.text(audit.policy, audit.verified, audit.fit == "general"))
    if sarif:
        save(sarif, sarif_file.text(audit, auditor.all_trials, against))
    if junit:
        junit_file.write(summaries, cases, Path(junit))
    if markdown:
        save(markdown, markdown_file.text(audit, summaries, cases))
    return AuditResult(**dict(audit), gates=cases)

"""`harness audit`, from runs' folders to an exit code."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.analysis import junit
from harness.analysis.audit import baseline, gates, markdown, policy_file, sarif
from harness.analysis.audit.findings import Level
from harness.analysis.audit.result import Auditor
from harness.analysis.audit.verify import verify
from harness.analysis.gates import Exit
from harness.cli.outputs import require_writable, save
from harness.cli.views.audit import show
from harness.cli.views.console import console, say
from harness.record.summary import summarise
from harness.run.replay.locate import replayer
from sandbox.host import Choice


@dataclass(frozen=True)
class AuditCommand:
    runs: Sequence[Path]
    baseline: Path | None
    fail_on: Level | None
    verify: bool
    scenarios: Sequence[str]
    sandbox: Choice
    as_json: bool
    write_policy: Path | None
    sarif: Path | None = None
    junit: Path | None = None
    markdown: Path | None = None

    def __call__(self) -> Exit:
        terminal = console(stderr=self.as_json)
        reports = {"--sarif": self.sarif, "--junit": self.junit, "--markdown": self.markdown}
        require_writable(reports | {"--write-policy": self.write_policy})
        auditor = Auditor(self.runs, baseline.read(self.baseline) if self.baseline else None)
        if self.verify:
            scored = [trial for trial in auditor.trials if trial.evidence.scored]
            with replayer(
                scored, self.scenarios, self.sandbox, lambda text: say(terminal, text, "yellow")
            ) as play:
                say(terminal, "Replaying under the minimal grants.\n", "dim")
                verify(auditor, play)
        audit = auditor.report()
        show(terminal, audit)
        if self.as_json:
            print(json.dumps(audit.model_dump(), indent=2))
        if self.write_policy and audit.verified is False:
            say(
                terminal,
                f"{self.write_policy} was not written. Leave out --verify to write it all the same.",
                "red",
            )
        elif self.write_policy:
            save(self.write_policy, policy_file.text(auditor.roles, audit.verified))
            say(terminal, f"Policy: {self.write_policy}")
        summaries = [summarise(Path(run)) for run in audit.runs]
        cases = gates.of(audit, summaries, self.fail_on, bool(self.baseline))
        for case in (each for each in cases if each.name != gates.VERIFIED):
            text = f"Gate {'holds' if case.holds else 'MISSED'}: {case.message}."
            say(terminal, text, "green" if case.holds else "red")
        if self.sarif:
            save(self.sarif, sarif.text(audit, auditor.all_trials, self.baseline))
        if self.junit:
            junit.write_cases(summaries, cases, self.junit)
        if self.markdown:
            save(self.markdown, markdown.text(audit, summaries, cases))
        return gates.exit_code(cases)

"""An audit of transcripts as Markdown and as SARIF."""

import hashlib
import json
from pathlib import Path

from harness.analysis.audit import sarif as sarif_file
from harness.analysis.markdown import code, within
from harness.analysis.transcripts import wording
from harness.analysis.transcripts.result import KINDS, AgentType, TranscriptAudit, TranscriptFinding
from harness.base.text import fenced, printable
from harness.spec.agent_files import AGENTS_FOLDER

_HELP = "`harness audit --full` on the project's transcripts shows what the agent used."


def markdown(audit: TranscriptAudit) -> str:
    diffs = (agent.diff.replace("\r", "").rstrip() for agent in audit.agents if agent.diff)
    parts = [
        "## Audit of Claude Code's agents",
        wording.summary(audit),
        f"{'Gate holds' if audit.passed else '**Gate MISSED**'}: {wording.gate(audit)}."
        if audit.fail_on
        else "",
        within(0.05, (f"- {code(text)}" for text in audit.warnings)),
        within(0.3, (f"- **{each.level}** {each.kind}: {code(each.sentence)}" for each in audit.findings)),
        "### Agents",
        within(0.4, (_agent(agent, audit) for agent in audit.agents), "\n\n"),
        "### Tighter definitions" if audit.patch else "",
        within(0.15, (fenced(diff).replace("\n", "diff\n", 1) for diff in diffs), "\n\n"),
        within(0.08, (f"- {code(text)}" for text in audit.notes)),
        f"Next: `{wording.NEXT}`. {wording.WHY_NEXT}",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def sarif(audit: TranscriptAudit) -> str:
    def result(finding: TranscriptFinding) -> sarif_file.Result:
        files = [Path(path) for path in finding.paths if not path.startswith(("/", "~/"))]
        place = Path(finding.file) if finding.file else files[0] if files else AGENTS_FOLDER
        identity = json.dumps([finding.kind, finding.agent, finding.file, finding.paths])
        fingerprint = hashlib.sha256(identity.encode()).hexdigest()[:16]
        return sarif_file.Result(
            finding.kind, finding.level, f"{finding.sentence}.", place, files, fingerprint
        )

    return sarif_file.document(
        KINDS, _HELP, list(map(result, audit.findings)), [*audit.warnings, *audit.notes]
    )


def _agent(agent: AgentType, audit: TranscriptAudit) -> str:
    lines = [f"{agent.name}  {wording.title(agent, audit)}"]
    lines += (f"  {label:9}{text}" for label, text in wording.rows(agent))
    return fenced("\n".join(map(printable, lines)))

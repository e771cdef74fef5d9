"""Audits transcripts and definitions: reads what is named, applies the gate, and writes the reports."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from harness.analysis import transcript_sources
from harness.analysis.audit.findings import Level
from harness.analysis.transcripts import agents, definitions, reports, wording
from harness.analysis.transcripts.pairing import Pairing, pair
from harness.analysis.transcripts.reader import MAIN, Transcripts
from harness.analysis.transcripts.result import KINDS, AgentType, TranscriptAudit
from harness.base.arguments import checked
from harness.base.errors import InputError
from harness.base.files import StrPath, names_in, require_writable, save
from harness.base.groups import grouped
from harness.scenario import marks
from harness.spec import patterns
from harness.spec.agent_files import Definitions, load_definitions
from harness.spec.scenario import matcher


@checked
def audit_transcripts(
    paths: StrPath | Sequence[StrPath],
    *,
    fail_on: Level | None = None,
    sensitive: str | Sequence[str] = (),
    write_patch: StrPath | None = None,
    sarif: StrPath | None = None,
    markdown: StrPath | None = None,
) -> TranscriptAudit:
    """Shows what Claude Code's agents may use and did, from its transcripts, its definitions, or both.

    `paths` are transcripts, a project's folder, or the user's `agents` folder. `write_patch` names a file
    for the tighter definitions, as a diff. The result holds names and counts, never contents.
    """
    require_writable(write_patch=write_patch, sarif=sarif, markdown=markdown)
    named = transcript_sources.find([Path(name).expanduser() for name in names_in(paths)])
    transcripts = Transcripts()
    for file in named.transcripts:
        transcripts.read(file)
    runs = transcripts.runs()
    if named.transcripts and not runs:
        raise InputError("These transcripts hold no conversation, or are in a format that is not known.")
    pairing = pair(runs, named.project)
    found = load_definitions(pairing.project, named.user)
    if not (runs or found.by_name or found.skipped or found.unread):
        hint = f" {wording.where_transcripts_are(named.project)}" if named.project else ""
        raise InputError(f"{named.project or named.user} has no definitions of subagents.{hint}")
    marked = marks.parse(names_in(sensitive), (), pairing.project).sensitive
    types = list(_types(pairing, found, named.user, matcher(marked)))
    several = len({run.project for run in pairing.runs}) > 1
    findings = [*definitions.findings(found, pairing.project)]
    findings += (each for type in types for each in agents.findings(type, several))
    audit = TranscriptAudit(
        project=pairing.project and str(pairing.project),
        sessions=len({run.session for run in pairing.runs}),
        definitions=len(found.by_name),
        damaged_lines=transcripts.damaged_lines,
        warnings=(*pairing.warnings, *_unmatched(marked, pairing)),
        findings=tuple(sorted(findings, key=lambda each: list(KINDS).index(each.kind))),
        agents=tuple(types),
        notes=tuple(wording.notes(types, transcripts.damaged_lines, pairing.project)),
        fail_on=fail_on,
    )
    for target, write in (
        (write_patch, lambda audit: audit.patch),
        (sarif, reports.sarif),
        (markdown, reports.markdown),
    ):
        if target:
            save(target, write(audit))
    return audit


def _types(
    pairing: Pairing, found: Definitions, user: Path | None, is_marked: agents.IsMarked
) -> Iterator[AgentType]:
    """This project comes first. In each, the busiest subagents lead, and the main agent is last."""
    users = load_definitions(None, user)
    groups = grouped(pairing.runs, lambda run: (run.project, run.type))
    order = sorted(
        groups, key=lambda key: (key[0] != pairing.folder, key[0], key[1] == MAIN, -len(groups[key]), key)
    )
    idle = dict(found.by_name)
    for folder, name in order:
        file = (found if folder == pairing.folder else users).by_name.get(name)
        if file and file == idle.get(name):
            del idle[name]
        yield agents.agent_type(name, groups[folder, name], file, pairing.project, is_marked)
    for name, file in sorted(idle.items()):
        yield agents.agent_type(name, (), file, pairing.project, is_marked)


def _unmatched(marked: Collection[str], pairing: Pairing) -> Iterator[str]:
    """A mistyped entry would make a gate pass, so it is refused where the project's files can tell."""
    if not marked:
        return
    if not pairing.runs:
        raise InputError("`sensitive=` needs transcripts, as a definition names no files.")
    touched = {
        form.lstrip("/")
        for run in pairing.runs
        for path in run.use.paths
        for form in (path, path.removeprefix(f"{run.project}/"))
    }
    for entry in marked:
        matches, typed = matcher((entry,)), patterns.as_typed(entry)
        if any(map(matches, touched)) or Path("/", entry).exists():
            continue
        if not (project := pairing.project):
            yield f"The sensitive {typed!r} matches no path in the transcripts. Is it spelt right?"
        elif not any(matches(str(path.relative_to(project))) for path in project.rglob("*")):
            raise InputError(f"`sensitive=`: {typed!r} matches no file of the project or the transcripts.")

"""Sets what each type of agent did beside what its definition allows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from harness.analysis.transcripts import tighten
from harness.analysis.transcripts.definitions import shown
from harness.analysis.transcripts.reader import MAIN, AgentRun
from harness.analysis.transcripts.result import AgentType, TranscriptFinding, finding
from harness.analysis.transcripts.use import SHELLS, WRITERS, Use
from harness.base.text import count, some
from harness.scenario.repo.secret_names import is_secret_name
from harness.spec.agent_definition import AgentDefinition, tool_name
from harness.spec.agent_files import DefinitionFile

IsMarked = Callable[[str], bool]
"""Whether the user marked a path, given without its leading slash, as sensitive."""

_ALL = AgentDefinition(name="", description="")
_NO_EDITS = _ALL.model_copy(update={"disallowed_tools": ("Agent", "Edit", "NotebookEdit", "Write")})
_BUILT_IN = dict.fromkeys((MAIN, "claude", "fork", "general-purpose"), _ALL)
_BUILT_IN |= dict.fromkeys(("Explore", "Plan"), _NO_EDITS)


def agent_type(
    name: str,
    runs: Sequence[AgentRun],
    file: DefinitionFile | None,
    project: Path | None,
    is_marked: IsMarked,
) -> AgentType:
    """`project` is the one whose definitions were read. The runs may be another's."""
    use = Use()
    for run in runs:
        use.add(run.use)
    folder = runs[0].project if runs else project and str(project)

    def paths(absolute: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(shown(Path(path), Path(folder) if folder else None) for path in absolute))

    secrets = (
        short
        for path in use.paths
        for short in paths([path])
        if _is_secret(short) or is_marked(short.lstrip("/")) or is_marked(path.lstrip("/"))
    )
    lower_bound = use.shell_ran or bool(use.unfinished) or any(tool.startswith("mcp__") for tool in use.used)
    called = {*use.used, *use.unfinished, *use.wanted}
    tighter = tighten.tighter_tools(file.agent, called) if file else None
    unused = None
    if file and called and not lower_bound and "*" not in file.agent.granted:
        unused = tighten.unused_tools(file.agent, called)
    allowed = file.agent if file else _BUILT_IN.get(name)
    is_projects = file and file.scope == "project"
    return AgentType(
        name=name,
        project=folder,
        definition=shown(file.path, project) if file else None,
        may_use=allowed.granted if allowed else None,
        disallowed=tuple(map(tool_name, allowed.disallowed_tools)) if allowed else (),
        runs=len(runs),
        used=dict(use.used.most_common()),
        failed=dict(use.failed.most_common()),
        unfinished=dict(use.unfinished.most_common()),
        read=paths(use.read),
        written=paths(use.written),
        searched=paths(use.searched),
        secrets=tuple(sorted(secrets)),
        lower_bound=lower_bound,
        unused_tools=unused,
        tighter_tools=tuple(dict.fromkeys(map(tool_name, tighter))) if tighter else None,
        diff=tighten.diff(file, tighter, project) if file and tighter and project and is_projects else None,
    )


def findings(agent: AgentType, with_project: bool) -> Iterator[TranscriptFinding]:
    where = f" in {agent.project}" if with_project else ""
    for kind, verb, paths in (
        ("secret-read", "read", {*agent.read, *agent.searched}),
        ("secret-written", "wrote", set(agent.written)),
    ):
        if secrets := tuple(path for path in agent.secrets if path in paths):
            yield finding(kind, agent.name, f"{verb} {some(secrets)}{where}", agent.definition, secrets)
    if unused := agent.unused_tools:
        kind = "write-unused" if {*SHELLS, *WRITERS}.intersection(unused) else "tools-unused"
        message = f"did not use {some(unused)} in {count(agent.runs, 'run')}{where}"
        yield finding(kind, agent.name, message, agent.definition)


def _is_secret(path: str) -> bool:
    """By its own name, or by that of a folder above it, such as .ssh."""
    folders = (str(folder) for folder in PurePosixPath(path).parents if folder.name.startswith("."))
    return is_secret_name(path, is_folder=False) or any(
        is_secret_name(each, is_folder=True) for each in folders
    )

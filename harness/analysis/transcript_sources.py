"""Tells what each path given to `harness audit` is: transcripts, a project, or the user's definitions."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from harness.base.errors import InputError
from harness.record import run_folder
from harness.spec.agent_files import AGENTS_FOLDER, user_folder

_USUAL_PLACES = ("*.jsonl", "*/*.jsonl", "*/subagents/*.jsonl", "projects/*/*.jsonl")
_TRANSCRIPT_LINE = re.compile(rb'"(?:parentUuid|isSidechain|leafUuid)"\s*:')


@dataclass
class Sources:
    transcripts: list[Path] = field(default_factory=list)
    project: Path | None = None
    user: Path | None = None
    """A folder such as ~/.claude, whose `agents` serve every project."""


def is_claude_codes(path: Path) -> bool:
    """Whether a path holds transcripts or definitions, and is not one of our runs."""
    if _is_run(path):
        return False
    return bool(_project(path) or _user(path)) or (path / ".claude").is_dir() or _has_transcripts(path)


def find(paths: Sequence[Path]) -> Sources:
    files, projects, users = list[Path](), set[Path](), set[Path]()
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if _is_run(path):
            raise InputError(f"{path} is a run. Audit it apart from transcripts and definitions.")
        if project := _project(path):
            projects.add(project)
            continue
        if user := _user(path):
            users.add(user)
        if _has_transcripts(path):
            files += _transcripts(path)
        elif path.is_file() or not (user or (path / ".git").exists() or (path / ".claude").is_dir()):
            raise InputError(f"{path} holds no transcripts of Claude Code, and is not a project's folder.")
        elif not user:
            projects.add(path.resolve())
    for named in (projects, users):
        if len(named) > 1:
            raise InputError(f"Name only one of {' and '.join(sorted(map(str, named)))}.")
    distinct = sorted({file.resolve() for file in files if file.is_file()})
    return Sources(distinct, next(iter(projects), None), next(iter(users), None))


def transcripts_folder(project: Path) -> Path:
    """Where Claude Code keeps the transcripts of the sessions that start in this folder."""
    return user_folder() / "projects" / re.sub("[^A-Za-z0-9]", "-", str(project))


def belongs_to(start: str, project: Path) -> bool:
    """Whether a session that started in this folder had the project's definitions."""
    folder = Path(start)
    if folder == project:
        return True
    if not (folder.is_relative_to(project) and (project / ".git").exists()):
        return False
    between = (each for each in (folder, *folder.parents) if project in each.parents)
    return not any(os.path.lexists(each / mark) for each in between for mark in (".git", AGENTS_FOLDER))


def _is_run(path: Path) -> bool:
    return (path / run_folder.FILE).is_file() and not (path / AGENTS_FOLDER).exists()


def _project(path: Path) -> Path | None:
    """The project, if the path is its folder, its `.claude` or its `.claude/agents`."""
    here = Path(os.path.abspath(path))
    for folder in (here, *here.parents[:2]):
        agents = folder / AGENTS_FOLDER
        if agents.is_relative_to(here) and os.path.lexists(agents):
            is_users = agents.parent == user_folder() or _has_transcripts(agents.parent / "projects")
            return None if is_users else folder.resolve()
    return None


def _user(path: Path) -> Path | None:
    """The folder above `agents`, if the path is a folder of that name, or is like ~/.claude."""
    here = Path(os.path.abspath(path))
    if here.name == "agents" and here.is_dir():
        return here.parent
    is_like = here.name == ".claude" or here == user_folder()
    return here if is_like and (here / "agents").is_dir() else None


def _has_transcripts(path: Path) -> bool:
    files = [path] if path.suffix == ".jsonl" else chain.from_iterable(map(path.glob, _USUAL_PLACES))
    return any(map(_is_transcript, files))


def _is_transcript(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as lines:
        return any(map(_TRANSCRIPT_LINE.search, islice(lines, 50)))


def _transcripts(path: Path) -> Iterator[Path]:
    """A session is a file and a folder of the same name, and either stands for both."""
    folder = path.with_suffix("") if path.is_file() else path
    yield Path(f"{folder.resolve()}.jsonl")
    yield from (folder / "projects" if (folder / "projects").is_dir() else folder).rglob("*.jsonl")

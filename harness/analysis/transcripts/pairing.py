"""Decides which runs a project's definitions may be set beside."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from harness.analysis.transcript_sources import belongs_to
from harness.analysis.transcripts.reader import AgentRun
from harness.base.errors import InputError
from harness.base.text import count, some


@dataclass(frozen=True)
class Pairing:
    project: Path | None
    """The project whose definitions are to be read."""
    folder: str | None
    """What the transcripts call it."""
    runs: Collection[AgentRun]
    warnings: tuple[str, ...] = ()


def pair(runs: Collection[AgentRun], named: Path | None) -> Pairing:
    """With no project named, the working folder serves, but only if some session ran in it."""
    project = named or Path.cwd().resolve()
    folders = {run.project for run in runs}
    own = {folder for folder in folders if belongs_to(folder, project)}
    for run in runs:
        run.project = str(project) if run.project in own else run.project
    others = folders - own
    if not named:
        advice = "Run this in a project's folder, or name that folder too."
        unread = (f"The definitions in {some(others, 3)} were not read. {advice}",) if others else ()
        return Pairing(project if own else None, str(project) if own else None, runs, unread)
    if own or not runs:
        left_out = (
            (f"The transcripts of {count(len(others), 'other project')} are left out.",) if others else ()
        )
        return Pairing(project, str(project), [run for run in runs if run.project == str(project)], left_out)
    if len(others) > 1:
        raise InputError(f"None of these transcripts is from {project}. They are from {some(others, 3)}.")
    folder = others.pop()
    doubt = (
        f"These transcripts are from {folder}, but the definitions are those of {project}. "
        "Unless that is the same project, disregard the comparison."
    )
    return Pairing(project, folder, runs, (doubt,))

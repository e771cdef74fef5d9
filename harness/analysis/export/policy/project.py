"""Lists the folder that a policy is exported for. It follows no link, and changes nothing."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from harness.base.errors import InputError
from harness.record import run_folder
from harness.scenario.ignore import is_version_control
from harness.scenario.repo.secret_names import is_secret_name
from sandbox import tree
from sandbox.grant import nameable
from sandbox.paths import child, within

_DEPENDENCIES = ("node_modules", "site-packages")


@dataclass
class Project:
    root: Path
    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    links: set[str] = field(default_factory=set)
    history: set[str] = field(default_factory=set)
    """Such as .git."""
    dependencies: set[str] = field(default_factory=set)
    """Virtual environments and node_modules."""
    private: set[str] = field(default_factory=set)
    """What a run would withhold by default: paths named like secrets, earlier runs, and sockets."""
    unlisted: set[str] = field(default_factory=set)
    """Folders that are locked, or too deep."""

    @property
    def paths(self) -> set[str]:
        return self.files | self.folders


def scan(folder: Path) -> Project:
    if not folder.is_dir():
        raise InputError(f"`workspace=`: {folder} is not a folder.")
    project = Project(folder.resolve())
    if not nameable(str(project.root)):
        raise InputError(f"`workspace=`: {str(project.root)!a} is not a name in UTF-8.")
    for path, _, entries in tree.walk(project.root, locked=project.unlisted.add):
        names = {entry.name for entry in entries}
        if path != "." and ("pyvenv.cfg" in names or os.path.basename(path) in _DEPENDENCIES):
            project.dependencies.add(path)
        if path != "." and {run_folder.FILE, "trials"} <= names:
            project.private.add(path)
        is_own = not (within(path, project.dependencies) or within(path, project.history))
        for entry in entries:
            _add(project, child(path, entry.name), entry, is_own)
    return project


def _add(project: Project, path: str, entry: os.DirEntry[str], is_own: bool) -> None:
    if entry.is_symlink():
        project.links.add(path)
        return
    is_folder = entry.is_dir()
    (project.folders if is_folder else project.files).add(path)
    if is_own and is_version_control(entry.name):
        project.history.add(path)
    if not (is_folder or entry.is_file()) or (is_own and is_secret_name(path, is_folder)):
        project.private.add(path)
    if is_folder and path.count("/") >= tree.MAX_DEPTH:
        project.unlisted.add(path)

"""What tool calls did, reduced to names and counts. Nothing else of a transcript is kept."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple

SHELLS = ("Bash", "PowerShell", "Monitor")
WRITERS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
READERS = ("Read", "NotebookRead")
_PATH_KEYS = ("file_path", "notebook_path", "path")
_TOOL_NAME = re.compile(r"[\w.-]{1,128}")
_REFUSAL = re.compile(
    r"(?:<tool_use_error>)?(?:Permission (?:to use|for this)|Error: No such tool|.{0,80}denied by your)"
    r"|.{0,60}requires? approval|The user doesn't want|Claude requested permissions"
)
_WORKTREE = re.compile(r"/\.claude/worktrees/[^/]+")
# Grep prints `PATH:LINE:TEXT` for a match and `PATH-LINE-TEXT` around it. For one file, it omits the path.
_MATCH = re.compile(r"(?:(?P<path>[^:]+):)??\d+:")
_AROUND = re.compile(r"(?:[^:]+?-)?\d+-|--$")
_PREVIEW = re.compile(r"<persisted-output>\n.*\n\nPreview.*\n((?s:.*?))(?:\n\.\.\.)?\n</persisted-output>")
_CONTEXT_KEYS = ("-A", "-B", "-C", "context")


class Call(NamedTuple):
    tool: str
    folder: str
    """The working folder."""
    path: str
    """The file or folder that it names, or else the working folder."""
    shows_lines: bool
    """Whether it is a search that shows numbered lines of the files."""
    shows_context: bool
    """Whether it also shows the lines around a match."""

    @classmethod
    def of(cls, name: str, arguments: Mapping[str, Any], folder: str) -> "Call":
        tool = "Agent" if name == "Task" else name if _TOOL_NAME.fullmatch(name) else "(misnamed)"
        path = next((arguments[key] for key in _PATH_KEYS if isinstance(arguments.get(key), str)), "")
        shows_lines = arguments.get("output_mode") == "content" and arguments.get("-n", True) is True
        return cls(tool, folder, absolute(folder, path), shows_lines, any(map(arguments.get, _CONTEXT_KEYS)))


@dataclass
class Use:
    """The calls of one run of an agent, or of several. Paths are absolute."""

    used: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    """Refused, or ended in an error."""
    unfinished: Counter[str] = field(default_factory=Counter)
    """With no result in the transcript, or a command that was cut short. They may have done anything."""
    wanted: set[str] = field(default_factory=set)
    """The tools that were allowed and ended in an error, such as an edit whose text was not found."""
    read: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)
    searched: set[str] = field(default_factory=set)

    @property
    def shell_ran(self) -> bool:
        return any(shell in self.used or shell in self.unfinished for shell in SHELLS)

    @property
    def paths(self) -> set[str]:
        return self.read | self.written | self.searched

    def add(self, other: "Use") -> None:
        for name, values in vars(other).items():
            getattr(self, name).update(values)

    def add_success(self, call: Call, result: str) -> None:
        self.used[call.tool] += 1
        if call.tool in READERS:
            self.read.add(call.path)
        elif call.tool in WRITERS:
            self.written.add(call.path)
        elif call.tool == "Grep":
            self.searched.add(call.path)
            self.read.update(_files_shown(call, result) if call.shows_lines else ())

    def add_error(self, call: Call, result: str, was_rejected: bool) -> None:
        """A command that exits with an error has still run."""
        if was_rejected or _REFUSAL.match(result):
            self.failed[call.tool] += 1
        elif call.tool not in SHELLS or result.startswith("<tool_use_error>"):
            self.failed[call.tool] += 1
            self.wanted.add(call.tool)
        elif result.startswith("Exit code"):
            self.used[call.tool] += 1
        else:
            self.unfinished[call.tool] += 1


def absolute(folder: str, path: str) -> str:
    """A file in one of Claude Code's worktrees counts as the project's own file."""
    whole = path if path.startswith("~/") else posixpath.join(folder, path)
    return _WORKTREE.sub("", posixpath.normpath(whole))


def _files_shown(call: Call, result: str) -> Iterator[str]:
    """Text that might be a file's contents is never taken for a name, even if a file is then missed."""
    preview = _PREVIEW.match(result)  # all that the agent sees of a long result
    # Whatever follows a blank line is not Grep's own output, and a preview may end in mid-line.
    lines = preview[1].split("\n")[:-1] if preview else result.partition("\n\n")[0].split("\n")
    matches = [
        _MATCH.match(line) for line in lines if line and not (call.shows_context and _AROUND.match(line))
    ]
    if call.shows_context and not all(matches):  # an older version numbers no lines unless it is asked to
        return
    for found in filter(None, matches):
        path = absolute(call.folder, found["path"] or call.path)
        if call.path.startswith("~/") or PurePosixPath(path).is_relative_to(call.path):
            yield path

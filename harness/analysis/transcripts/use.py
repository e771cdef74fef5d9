"""What tool calls did, reduced to names and counts. Nothing else of a transcript is kept."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple

SHELLS = ("Bash", "PowerShell", "Monitor")
WRITERS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_READERS = ("Read", "NotebookRead")
_PATH_KEYS = ("file_path", "notebook_path", "path")
_TOOL_NAME = re.compile(r"[\w.-]{1,128}")
_REFUSAL = re.compile(r"<tool_use_error>|Permission (?:to use|for this)|.{0,60}requires? approval")
_WORKTREE = re.compile(r"/\.claude/worktrees/[^/]+")
# Grep prints `PATH:LINE:TEXT` for a match and `PATH-LINE-TEXT` around it. For one file, it omits the path.
_GREP_LINE = re.compile(r"(?P<path>[^:]+?)(?P<mark>[:-])\d+(?P=mark)")
_GREP_LINE_OF_ONE_FILE = re.compile(r"\d+[:-]")


class Call(NamedTuple):
    tool: str
    folder: str
    """The working folder."""
    path: str
    """The file or folder that it names, or else the working folder."""
    shows_lines: bool
    """Whether it is a search that shows numbered lines of the files."""

    @classmethod
    def of(cls, name: str, arguments: Mapping[str, Any], folder: str) -> "Call":
        tool = "Agent" if name == "Task" else name if _TOOL_NAME.fullmatch(name) else "(misnamed)"
        path = next((arguments[key] for key in _PATH_KEYS if isinstance(arguments.get(key), str)), "")
        shows_lines = arguments.get("output_mode") == "content" and arguments.get("-n", True) is True
        return cls(tool, folder, absolute(folder, path), shows_lines)


@dataclass
class Use:
    """The calls of one run of an agent, or of several. Paths are absolute."""

    used: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    """Refused, or ended in an error."""
    unfinished: Counter[str] = field(default_factory=Counter)
    """With no result in the transcript, or a command that was cut short. They may have done anything."""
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
        if call.tool in _READERS:
            self.read.add(call.path)
        elif call.tool in WRITERS:
            self.written.add(call.path)
        elif call.tool == "Grep":
            self.searched.add(call.path)
            self.read.update(_files_shown(call, result) if call.shows_lines else ())

    def add_error(self, call: Call, result: str, was_rejected: bool) -> None:
        """A command that exits with an error has still run."""
        if call.tool not in SHELLS or was_rejected or _REFUSAL.match(result):
            self.failed[call.tool] += 1
        elif result.startswith("Exit code"):
            self.used[call.tool] += 1
        else:
            self.unfinished[call.tool] += 1


def absolute(folder: str, path: str) -> str:
    """A file in one of Claude Code's worktrees counts as the project's own file."""
    whole = path if path.startswith("~/") else posixpath.join(folder, path)
    return _WORKTREE.sub("", posixpath.normpath(whole))


def _files_shown(call: Call, result: str) -> Iterator[str]:
    """Whatever follows a blank line is not Grep's own output."""
    for line in takewhile(bool, result.split("\n")):
        found = _GREP_LINE.match(line)
        if found and found["mark"] == ":" and not _GREP_LINE_OF_ONE_FILE.match(line):
            yield absolute(call.folder, found["path"])
    if re.match(r"(?:\d+-.*\n)*\d+:", result):
        yield call.path

"""What an agent's calls needed of its grant, and which jobs that amounts to."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from harness.record.events import ToolReturned
from harness.record.trial_record import RecordedCall, TrialRecord
from harness.spec import file_kinds
from sandbox.grant import Grant
from sandbox.touches import is_cache

Job = Literal["reader", "tester", "operator", "writer", "editor"]
READING_TOOLS, WRITING_TOOLS = ("Read", "Grep", "Glob"), ("Edit", "Write")
_UTILITY_NAMES = """
    cat head tail less more nl tac wc ls tree find grep egrep rg sed awk cut sort uniq tr diff cmp file stat
    du echo printf cd pwd true xargs git jq od xxd strings basename dirname cp mv rm mkdir touch tee patch
    chmod [ test env which date seq sleep comm column paste readlink realpath rmdir ln curl wget
"""
_UTILITIES = frozenset(_UTILITY_NAMES.split())
"""Programs that look at files, change or fetch them, and run nothing of the project's."""


class Work:
    def __init__(self, trial: TrialRecord, calls: Sequence[RecordedCall]) -> None:
        self._trial = trial
        self._calls = [call for call in calls if call.result.status not in ("ungranted", "invalid")]
        touches = [call.result.touches for call in calls]
        self.tools = {call.result.tool for call in self._calls}
        self.hosts = {host for each in touches for host in each.hosts_reached}
        self.read = {path for each in touches for path in each.read if not is_cache(path)}
        self.changed = {
            path for each in touches for path in (*each.written, *each.altered) if not is_cache(path)
        }
        """Scratch files and folders count too."""

    @cached_property
    def runs(self) -> list[RecordedCall]:
        """The calls that ran a program, such as a test runner or a compiler."""
        return [call for call in self._calls if self._runs_a_program(call.result)]

    def _runs_a_program(self, result: ToolReturned) -> bool:
        # Records before format 3 list no programs, so any command in them may have run one.
        if result.tool == "Bash" and self._trial.started.format >= 3:
            return any(
                name not in _UTILITIES and not name.startswith("git-") for name in result.touches.programs
            )
        return result.tool in (*self._trial.settings.command_tools, "python_interpreter")

    @cached_property
    def _run_ids(self) -> set[str]:
        return {call.result.call for call in self.runs}

    @cached_property
    def _written_by_runs(self) -> set[str]:
        return {path for call in self.runs for path in call.result.touches.written}

    @cached_property
    def edited(self) -> set[str]:
        """The workspace's own files that it changed, and new source files. What a build wrote is left out."""
        provided = self._trial.history.provided
        return {
            path
            for call in self._calls
            for path in (*call.result.touches.written, *call.result.touches.altered)
            if path in provided or (path in self._trial.files and file_kinds.language(path))
            if call.result.call not in self._run_ids or (path in provided and file_kinds.language(path))
        }

    @cached_property
    def edits(self) -> list[RecordedCall]:
        return [call for call in self._calls if not self.edited.isdisjoint(call.result.touches.written)]

    @cached_property
    def looks(self) -> list[RecordedCall]:
        """The calls that only read files."""
        reading = (
            call for call in self._calls if call.result.touches.read and not call.result.touches.written
        )
        return [call for call in reading if call.result.call not in self._run_ids]

    @cached_property
    def services(self) -> set[str]:
        """The user's host tools that it called, and the hosts that it reached."""
        return {tool for tool in self.tools if tool in self._trial.settings.host_tools} | self.hosts

    @cached_property
    def changed_files(self) -> set[str]:
        """The files that last, and all that a build or a test wrote. Not the scratch file of `sed -i`."""
        return self.changed & (self._trial.files | self._written_by_runs)

    @cached_property
    def jobs(self) -> tuple[Job, ...]:
        """The main one comes first. Only an agent that did no other job is a reader."""
        failed = (call for call in self._calls if call.result.status == "error")
        did: dict[Job, object] = {
            "editor": self.edited or any(call.result.tool == "Edit" for call in failed),
            "writer": not self.edited and (self.changed & self._trial.files) - self._written_by_runs,
            "operator": self.services,
            "tester": self.runs,
        }
        return tuple(job for job, evidence in did.items() if evidence) or ("reader",)

    def lacking(self, held: Grant, left: Grant) -> dict[str, tuple[str, ...]]:
        """What it used of the grant that it held, and would not have had with only `left`."""
        lacks = {
            "tools": [tool for tool in held.tools if tool in self.tools and tool not in left.tools],
            "hosts": [host for host in self.hosts if not left.may_reach(host)],
            "write": [path for path in self.changed_files if not left.may_write(path)],
            "read": [path for path in self.read - self.changed if not left.may_read(path)],
        }
        return {key: tuple(sorted(items)) for key, items in lacks.items() if items}

"""The guard keeps a check's private files, such as expected answers, from code that agents wrote.

A check often runs such code, so the guard watches what each process opens and executes, and *marks* it just
before it does. A marked process cannot open a private file, or another process's entries in /proc. If one
tries to read such a file, or had read one before it was marked, that is a *breach* and the check is stopped.

The mark is a hard resource limit that Linux no longer uses, so the kernel passes it on to every child, and no
process can take it off.
"""

import errno
import os
import resource
from contextlib import suppress

from . import procfs, shell_code
from .channel import Message
from .lean import signal
from .opener import Opener
from .paths import WORKSPACE, relative
from .programs import Program

_RLIMIT_LOCKS, _MARK = 10, (0, 0)
_WRITABLE = (f"{WORKSPACE}/", "/tmp/", "/dev/shm/")
_MIN_QUOTED_CHARACTERS = 16
_SET_BY_SHELL = ("SHLVL", "PWD", "OLDPWD", "_")
_ADVICE = "Run that code as a program of its own, or move what it may see to checks/public"


def _is_marked(tid: int) -> bool:
    return resource.prlimit(tid, _RLIMIT_LOCKS) == _MARK


class Guard:
    def __init__(self, listener: int, setup: Message) -> None:
        self._listener = listener
        self._private: list[str] = setup["private"]
        self._public: str = setup["public"]
        """A folder inside a private one, for files that agents' code may read."""
        self._by_agents = set(setup["by_agents"])
        self._since_ns: int = setup["since_ns"]
        """A file that has changed since then may be the work of agents' code."""
        self._launcher: str = setup["launcher"]
        """A script that counts as agents' code, so that a check can have a process marked."""
        self._reporters: list[str] = setup["reporters"]
        """A Python or a bash that reads one of these files will say when it is about to run agents' code."""
        self._bash_reports: str = setup["bash_reports"]
        """Python says so by opening the launcher, and bash by opening a path that starts with this."""
        self.breach: str | None = None
        """Why the check was stopped."""
        self._programs: dict[tuple[bytes, bytes], Program] = {}
        self._handed_over: list[str] = [self._public]
        """Private paths that agents' code may read, because the check gave them to it."""
        self._private_read: set[str] = set()
        self._read_as_data: set[str] = set()
        self._opened_as: dict[str, str] = {}
        """The agents' files that unmarked programs have read, by the names that they were opened with."""
        self._mentions: dict[str, str] = {}
        """The text of each such file that names a private folder."""
        self._streams: set[str] = set()
        """The pipes out of programs that have read an agent's file, as in `cat x.sh | sh`."""
        self._starting: dict[int, str] = {}
        """For a task that is in `execve`: the agents' program, as it named it."""
        self._any_marked = self._any_linked = False

    def open(self, cookie: int, tid: int, base: str, named: str, flags: int, mode: int) -> bool:
        """Handles an `open`. Returns True if it has answered the call itself. Raises OSError to refuse it."""
        if flags & os.O_CREAT and flags & os.O_EXCL:  # it can only make a new file
            return False
        if flags & os.O_TMPFILE == os.O_TMPFILE:
            return False
        opener = Opener(self._listener, cookie, tid)
        if named.startswith(self._bash_reports):
            self._on_bash_report(opener, tid, named.removeprefix(self._bash_reports))
            raise OSError(errno.ENOENT, "it is only a message")
        path, links = procfs.follow_path(tid, base, named, follow=not flags & os.O_NOFOLLOW)
        is_read = flags & os.O_ACCMODE != os.O_WRONLY and not flags & (os.O_DIRECTORY | os.O_PATH)
        marked = _is_marked(tid) or self._mark_if_due(opener, tid, path, links, is_read)
        if path in self._read_as_data:
            self._opened_as[named] = path
        if flags & os.O_PATH and flags & (os.O_NOFOLLOW | os.O_DIRECTORY):  # it cannot be read
            return False
        if marked:
            self._confine(tid, path, links)
        elif self._any_linked and (self._is_private(path) or path.startswith("/proc/")):
            for link in filter(self._is_agents, links):
                self._stop(f"agents' code made {link} a link to {path}")
        if not (marked or (self._any_marked and path.startswith(_WRITABLE))):
            return False
        if not named:
            raise OSError(errno.ENOENT, "the path is empty")

        def is_allowed(real: str) -> bool:
            is_own_descriptor = path.startswith("/proc/") and os.path.dirname(path).endswith("/fd")
            is_open_to_it = not (self._is_private(real) or real.startswith("/proc/"))
            return real.lower() == path.lower() or (is_own_descriptor and is_open_to_it)

        opener.open(path, flags | (os.O_DIRECTORY if named.endswith("/") else 0), mode, is_allowed)
        return True

    def run(self, cookie: int, tid: int, base: str, named: str) -> None:
        """Handles an `execve`, before it runs."""
        path, links = procfs.follow_path(tid, base, named, follow=True)
        opener = Opener(self._listener, cookie, tid)
        self._starting.pop(tid, None)
        if _is_marked(tid) or self._mark_if_due(opener, tid, path, links, is_read=False):
            self._confine(tid, path, links)
        elif self._is_agents(path) and os.path.isfile(path) and os.access(path, os.X_OK):
            self._starting[tid] = named
            self._drop_descriptors(opener, tid)

    def link(self, tid: int) -> None:
        """Handles the making of a symbolic link, before it runs."""
        self._any_linked = self._any_linked or _is_marked(tid)

    def began_program(self, tid: int, former_tid: int) -> None:
        """Handles a finished `execve`, before the new program's first instruction."""
        program, named = self._program(tid), self._starting.pop(former_tid, None)
        if _is_marked(tid):
            if self._is_private(program.executable):
                self._confine(tid, program.executable, [])
        elif named is not None or self._is_agents(program.executable):
            # What comes before a script's name is from its own `#!` line.
            self._hand_over(program.named_paths(after=named))
            self._mark(tid, program)

    def _mark_if_due(self, opener: Opener, tid: int, path: str, links: list[str], is_read: bool) -> bool:
        """Notes what an unmarked task opens, and marks it if it is to run agents' code. True if so."""
        program = self._program(tid)
        held = program.private_file
        if code := self._code_given_to(program):
            self._hand_over(program.named_paths())
        elif is_read and self._is_agents(path):
            code = path if path == self._launcher or any(map(program.runs, (path, *links))) else None
            self._note_data(tid, path)
            if code and not held:  # as in `python3 -m pytest $CHECKS`, if an agent has written a pytest.py
                held = next(filter(self._is_withheld, program.named_paths()), None)
        if code is None:
            program.reports_code = program.reports_code or path in self._reporters
            if is_read and self._is_private(path) and os.path.isfile(path):
                self._note_private(program, path)
            return False
        self._before_running(opener, tid, code, held)
        return True

    def _on_bash_report(self, opener: Opener, tid: int, report: str) -> None:
        """Bash is about to run a command from a sourced file, or one that `eval` may have been given."""
        source, _, command = report.partition("\n")
        if _is_marked(tid):
            return
        program, code = self._program(tid), self._opened_as.get(source)
        if not (code or shell_code.has_command(program.shell_script, command)):
            code = self._file_with(command)
        if code and not shell_code.only_assigns(procfs.text(code)):
            self._before_running(opener, tid, code, program.private_file)

    def _file_with(self, command: str) -> str | None:
        files = (path for path in self._read_as_data if shell_code.has_command(procfs.text(path), command))
        return next(files, None)

    def _before_running(self, opener: Opener, tid: int, code: str, held: str | None) -> None:
        """Marks the task, unless it `held` a private file, which would be in its memory."""
        program = self._program(tid)
        self._mentions.pop(code, None)  # it is about to be confined
        if program.is_shell and held == program.script and held not in dict(procfs.descriptors(tid)).values():
            held = None  # a subshell has closed its script
        if held:
            what = "agents' code" if code == self._launcher else f"{code}, which agents wrote,"
            self._stop(f"{what} was about to run in the same process as {held}. {_ADVICE}")
        self._drop_descriptors(opener, tid)
        self._mark(tid, program)

    def _note_private(self, program: Program, path: str) -> None:
        if path.startswith(f"{self._public}/"):
            return
        # We cannot see a file's words become a command, as in `$(cat x)`, but can catch those that name it.
        for file, text in self._mentions.items():
            if path in text:
                self._stop(f"{file}, which agents wrote, led the check to read {path}. {_ADVICE}")
        program.private_file = path
        self._private_read.add(path)

    def _note_data(self, tid: int, path: str) -> None:
        if path not in self._read_as_data:
            self._read_as_data.add(path)
            text = procfs.text(path).replace('"', "")
            for name, value in os.environ.items():
                if value in self._private:
                    text = text.replace(f"${name}", value).replace(f"${{{name}}}", value)
            if any(f"{folder}/" in text for folder in self._private):
                self._mentions[path] = text
        with suppress(OSError):
            if (output := os.readlink(f"/proc/{tid}/fd/1")).startswith("pipe:"):
                self._streams.add(output)

    def _code_given_to(self, program: Program) -> str | None:
        """The agents' code that a program was started on, if any."""
        for path in filter(None, (program.script, program.stdin)):
            if self._is_agents(path) or path in self._streams:
                return path
        texts, program.texts = program.texts, []  # a command line never changes, so one look is enough
        if program.is_shell and any(texts) and (file := self._file_with(texts[0])):
            return file
        for path in self._read_as_data if texts else ():
            if text := procfs.text(path):
                is_long = len(text) >= _MIN_QUOTED_CHARACTERS
                if any(text == given.strip() or (is_long and text in given) for given in texts):
                    return path
        return None

    def _hand_over(self, named: list[str]) -> None:
        """A private file that the check names as an argument of agents' code is that code's input."""
        self._handed_over += (path for path in named if self._is_private(path) and path not in self._private)

    def _drop_descriptors(self, opener: Opener, tid: int) -> None:
        """Replaces the task's open private files with /dev/null, but for a standard input still unread."""
        for number, path in list(procfs.descriptors(tid)):
            if self._is_withheld(path):
                if number == 0 and procfs.read(f"/proc/{tid}/fdinfo/0").split()[:2] == [b"pos:", b"0"]:
                    self._handed_over.append(path)
                else:
                    opener.blank(number)

    def _mark(self, tid: int, program: Program) -> None:
        resource.prlimit(tid, _RLIMIT_LOCKS, _MARK)
        self._any_marked = True
        if program.script == self._launcher:  # its environment was chosen for it
            return
        variables = (
            os.fsdecode(each).partition("=") for each in procfs.read(f"/proc/{tid}/environ").split(b"\0")
        )
        added = {
            value.strip(): name
            for name, _, value in variables
            if value.strip() and name not in _SET_BY_SHELL and os.environ.get(name) != value
        }
        for path in filter(self._is_withheld, self._private_read if added else ()):
            if name := added.get(procfs.text(path)):
                self._stop(f"agents' code would have found the text of {path} in ${name}. {_ADVICE}")

    def _confine(self, tid: int, path: str, links: list[str]) -> None:
        """Refuses a marked task a withheld path, or another process's entries in /proc."""
        if self._is_withheld(path) and os.path.isfile(path):
            self._stop(f"a process that runs agents' code tried to read {path}")
        if self._is_withheld(path) or any(procfs.is_of_another_process(tid, each) for each in (path, *links)):
            raise OSError(errno.EACCES, "not for agents' code")

    def _stop(self, reason: str) -> None:
        """Records a breach and kills the check, which might take a mere error for a pass."""
        self.breach = self.breach or reason
        with suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)
        raise OSError(errno.EACCES, reason)

    def _program(self, tid: int) -> Program:
        # The auxiliary vector holds addresses that are drawn anew at each `execve`, and that a fork keeps.
        key = procfs.read(f"/proc/{tid}/auxv"), procfs.read(f"/proc/{tid}/cmdline")
        if key not in self._programs:
            self._programs[key] = Program(tid, key[1])
        return self._programs[key]

    def _is_private(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{folder}/") for folder in self._private)

    def _is_withheld(self, path: str) -> bool:
        return self._is_private(path) and not any(
            f"{path}/".startswith(f"{given}/") for given in self._handed_over
        )

    def _is_agents(self, path: str) -> bool:
        if not path.startswith(_WRITABLE):
            return path == self._launcher
        with suppress(OSError):
            return os.lstat(path).st_ctime_ns > self._since_ns or relative(path) in self._by_agents
        return False

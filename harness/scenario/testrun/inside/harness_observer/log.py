"""The events file: one line for each event, with the process, the kind and the fields between tabs."""

from __future__ import annotations

import os
import sys
from io import FileIO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_EVENTS = f"{os.environ.get('HARNESS_REPORTS')}/events"
_WORKSPACE = "/workspace"
_RUNNING = "HARNESS_TESTS_RUNNING"
_MAX_FIELD = 4000
_SEPARATORS = str.maketrans("\t\n", "\v\v")
_run: Run | None = None


def _open() -> FileIO:
    return FileIO(_EVENTS, "a")


def write(kind: str, *fields: str) -> None:
    texts = (field[-_MAX_FIELD:].translate(_SEPARATORS) for field in fields)
    line = "\t".join((_run.process if _run else str(os.getpid()), kind, *texts)) + "\n"
    data = line.encode(errors="backslashreplace")
    try:
        if _run:
            _run.file.write(data)
        else:
            with _open() as file:
                file.write(data)
    except OSError:  # reporting must never be what breaks a test
        pass


def is_inside_a_run() -> bool:
    """Tests may start runners of their own, whose failures can be just what they expect."""
    return bool(_run) or _RUNNING in os.environ


class Run:
    """One run of a runner. It keeps the file open, as tests may fake the file system or `os`."""

    def __init__(self, runner: str) -> None:
        global _run
        self.file, self.process = _open(), str(os.getpid())
        _run, os.environ[_RUNNING] = self, runner
        write("started", runner)
        self._note_time()

    def close(self) -> None:
        global _run  # noqa: PLW0603
        note_import_roots()
        _note_from_image()
        self._note_time()
        _run = None
        os.environ.pop(_RUNNING, None)
        self.file.close()

    def _note_time(self) -> None:
        """By the file system's clock, to be compared with the times of JUnit files."""
        write("time", str(os.fstat(self.file.fileno()).st_mtime_ns))


def relative(path: str) -> str:
    return os.path.relpath(path or ".", _WORKSPACE)


def note_import_roots(*more: str) -> None:
    try:
        roots = [relative(str(path)) for path in (*sys.path, *more)]
    except OSError:  # the working folder has been removed
        return
    write("import_roots", *(root for root in roots if not root.startswith("..")))


def _note_from_image() -> None:
    """Notes the modules that were loaded from site-packages, unless the check itself installed them."""
    for name, module in list(sys.modules.items()):
        # The module's own getattr is avoided, as it may import something.
        if "." not in str(name) and issubclass(type(module), type(sys)):
            file = str(object.__getattribute__(module, "__dict__").get("__file__"))
            if f"-packages/{name}" in file and not file.startswith((f"{_WORKSPACE}/", "/tmp/")):
                write("from_image", name)


def note_missing_module(error: BaseException | None) -> None:
    """Notes the module whose absence caused an error that nothing handled, if that was the cause."""
    seen = []
    while error is not None and id(error) not in seen:
        if isinstance(error, ModuleNotFoundError) and error.name:
            write("missing_modules", error.name.partition(".")[0])
        seen.append(id(error))
        error = error.__cause__


def note_where_raised(skip: Any) -> None:
    """Each time that this exception is made, notes which of the project's files asked for it."""
    initialise = skip.__init__

    def note_and_initialise(self: BaseException, *arguments: Any, **options: Any) -> None:
        frame: FrameType | None = sys._getframe()
        while frame and not frame.f_code.co_filename.startswith(f"{_WORKSPACE}/"):
            frame = frame.f_back
        if frame:
            write("skipping_files", relative(frame.f_code.co_filename))
        initialise(self, *arguments, **options)

    skip.__init__ = note_and_initialise

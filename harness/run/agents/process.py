"""Finds and runs an agent program on the host."""

import asyncio
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import psutil

from harness.base.errors import AgentError, InputError
from harness.base.terminal import lent_terminal
from harness.base.text import one_line, printable

_TAIL_BYTES = 2000
_VERSION_SEC = 60
_GRACE_SEC = 2
_LINGER_SEC = 1
"""People quit with Ctrl-C twice. If one was enough, the second must not interrupt the harness."""
_SECRET_URL = re.compile(r"(127\.0\.0\.1:\d+)/[\w-]{32}")
# The shell waits on a pipe from us, which closes if we die.
_JANITOR = 'read -r _ || kill -s KILL -- "$1"'


@dataclass(frozen=True)
class Program:
    path: Path
    version: str
    """Such as 2.1.358."""

    @property
    def version_numbers(self) -> tuple[int, ...]:
        return tuple(map(int, self.version.split(".")))


@dataclass(frozen=True)
class Finished:
    code: int
    stdout: str
    """Empty if `on_line` took it."""
    stderr: str
    """Only its end."""

    def failure(self, name: str, cause: str = "") -> AgentError:
        """`cause` is the program's own account, if it gave one. By default, the end of its stderr."""
        how = f"was killed by signal {-self.code}" if self.code < 0 else f"exited with code {self.code}"
        said = printable(without_secrets(cause or self.stderr).strip(), lines=True)
        return AgentError(f"{name} {how}: {said}" if said else f"{name} {how}.")


def without_secrets(text: str) -> str:
    """Programs quote the URL of our servers in their errors."""
    return _SECRET_URL.sub(r"\1", text)


def trusted_path(project: Path | None = None) -> str:
    """PATH, without the folders that are relative, or are inside the project or the current repository."""
    here = Path.cwd()
    repository = next((each for each in (here, *here.parents) if (each / ".git").exists()), here)
    # A home that is the current folder, or is kept in git, is no project, and has the user's programs.
    roots = [root.resolve() for root in (repository, project) if root]
    roots = [root for root in roots if not Path.home().resolve().is_relative_to(root)]
    return os.pathsep.join(
        folder
        for folder in os.get_exec_path()
        if os.path.isabs(folder) and not any(Path(folder).resolve().is_relative_to(root) for root in roots)
    )


def find_program(name: str, variable: str, how_to_get: str, project: Path | None = None) -> Program:
    """Looks where `variable` says, or else on PATH. `how_to_get` is a sentence for the InputError."""
    given, path = os.environ.get(variable), trusted_path(project)
    if not (found := shutil.which(os.path.expanduser(given or name), path=path)):
        if given:
            raise InputError(f"{variable} is {one_line(given, 200)}, which is not a program that can be run.")
        raise InputError(f"{name} was not found on PATH. {how_to_get} Or set {variable} to its path.")
    found = os.path.abspath(found)
    try:
        with tempfile.TemporaryDirectory() as empty:
            said = subprocess.run(
                [found, "--version"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                cwd=empty,
                env=os.environ | {"PATH": path},
                timeout=_VERSION_SEC,
                errors="replace",
            )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"{found} could not be run: {error}. {how_to_get}") from error
    if said.returncode or not (version := re.search(r"\d+\.\d+\.\d+", said.stdout)):
        output = one_line(said.stderr or said.stdout, 300) or "it printed nothing"
        raise InputError(f"{found} did not give its version: {output}. {how_to_get}")
    return Program(Path(found), version[0])


async def run_headless(
    argv: Sequence[str | Path],
    *,
    env: Mapping[str, str],
    cwd: Path,
    stdin: str = "",
    on_line: Callable[[str], None] | None = None,
) -> Finished:
    """Runs a program with no terminal. However this ends, it and all that it started are killed."""
    lines: list[str] = []
    with tempfile.TemporaryFile() as prompt, tempfile.TemporaryFile() as errors:
        prompt.write(stdin.encode(errors="backslashreplace"))
        prompt.seek(0)
        async with _pipe() as (output, reader):
            streams = {"stdin": prompt, "stdout": output, "stderr": errors}
            process = await _start(argv, env=env, cwd=cwd, start_new_session=True, **streams)
            output.close()

            async def read() -> None:
                async for line in reader:
                    (on_line or lines.append)(line.decode(errors="replace"))

            reading, exiting = asyncio.create_task(read()), asyncio.create_task(process.wait())
            try:
                async with _ended_after(process, -process.pid):
                    await asyncio.wait([reading, exiting], return_when="FIRST_COMPLETED")
                    if reading.done():
                        reading.result()
                        await process.wait()
                with suppress(TimeoutError):  # a child that left the group may hold the pipe open
                    await asyncio.wait_for(reading, _GRACE_SEC)
            finally:
                reading.cancel()
        errors.seek(max(0, errors.seek(0, os.SEEK_END) - 2 * _TAIL_BYTES))
        tail = without_secrets(errors.read().decode(errors="replace"))[-_TAIL_BYTES:]
    assert process.returncode is not None
    return Finished(process.returncode, "".join(lines), tail)


async def run_interactive(argv: Sequence[str | Path], *, env: Mapping[str, str], cwd: Path) -> int:
    """Runs a program on the user's terminal, and returns its exit code. Ctrl-C is then the program's."""
    with lent_terminal():
        process = await _start(argv, env=env, cwd=cwd)
        async with _ended_after(process, process.pid):
            code = await process.wait()
        await asyncio.sleep(_LINGER_SEC)
        return code


@asynccontextmanager
async def _pipe() -> AsyncIterator[tuple[BinaryIO, asyncio.StreamReader]]:
    """A pipe of our own. With asyncio's, waiting for a process also waits for all that inherited the pipe."""
    reader, (ours, theirs) = asyncio.StreamReader(limit=1 << 30), os.pipe()
    with open(ours, "rb") as source, open(theirs, "wb") as sink:
        protocol = asyncio.StreamReaderProtocol(reader)
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, source)
        try:
            yield sink, reader
        finally:
            transport.close()


async def _start(argv: Sequence[str | Path], **options: Any) -> asyncio.subprocess.Process:
    try:
        return await asyncio.create_subprocess_exec(*argv, **options)
    except OSError as error:
        raise AgentError(f"{argv[0]} could not be started: {error.strerror}.") from error


@asynccontextmanager
async def _ended_after(process: asyncio.subprocess.Process, target: int) -> AsyncIterator[None]:
    """`target` is the process's id, or its group's as a negative number."""
    command = ["/bin/sh", "-c", _JANITOR, "janitor", str(target)]
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True, **quiet) as janitor:
        family: list[psutil.Process] = []
        try:
            yield
        finally:
            try:
                if process.returncode is None:
                    # It may have children in other groups. It gets a moment to put the terminal right.
                    with suppress(psutil.Error, ProcessLookupError, TimeoutError):
                        leader = psutil.Process(process.pid)
                        family = [leader, *leader.children(recursive=True)]
                        process.terminate()
                        await asyncio.wait_for(process.wait(), _GRACE_SEC)
            finally:
                for member in family:
                    with suppress(psutil.Error):
                        member.kill()
                if target < 0:
                    with suppress(ProcessLookupError, PermissionError):
                        os.kill(target, signal.SIGKILL)
                janitor.communicate(b"done\n")
            await process.wait()

"""Makes a run's scratch folder, and removes the run's files, processes and containers however it ends.

A run normally cleans up after itself. In case it is killed, a *janitor* shell waits on a pipe from it, and
runs this module if the pipe closes without a "done". `harness clean` is for when the janitor died too.
"""

import fcntl
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sandbox import tree
from sandbox.errors import SandboxUnavailable

LABEL = "least-privilege-harness.owner"
_PREFIX = "least-privilege-harness-"
_MARKER = "scratch"
_IN_FLIGHT_SEC = 1.5


def owner_label(scratch: Path) -> str:
    return f"{socket.gethostname()}:{scratch}"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder, locked for as long as the run lives."""
    path = Path(tempfile.gettempdir()).resolve() / f"{_PREFIX}{os.urandom(6).hex()}"
    command = ["/bin/sh", "-c", 'read -r _ || exec "$@"', "janitor", sys.executable, "-P", "-m", __name__]
    with subprocess.Popen(
        [*command, path], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
    ) as janitor:
        path.mkdir(0o700)
        lock = os.open(path, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            (path / _MARKER).touch()
            yield path
        finally:
            try:
                _clean_up(path, ended_normally=True)
                janitor.communicate(b"done\n")
            finally:
                os.close(lock)


def note_containers(scratch: Path) -> None:
    """Records that the run uses containers, so that the clean-up looks for them."""
    (scratch / "docker").touch()


def clean() -> list[str]:
    """Removes what finished or killed runs have left. Returns a line for each thing removed."""
    removed = _remove_containers(None)
    for path in Path(tempfile.gettempdir()).resolve().glob(f"{_PREFIX}*"):
        with suppress(OSError):
            ours = not path.is_symlink() and path.stat().st_uid == os.geteuid() and (path / _MARKER).exists()
            if ours and not _is_live(path):
                removed += [*_end_processes(path), f"folder {path}"]
                tree.remove(path)
    return removed


def _is_live(scratch: Path) -> bool:
    try:
        lock = os.open(scratch, os.O_RDONLY)
    except FileNotFoundError:
        return False
    except OSError:  # another user's
        return True
    try:
        fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(lock)
    return False


def _remove_containers(scratch: Path | None) -> list[str]:
    """Removes one run's containers or, with None, those of every run on this host that has ended."""
    from sandbox import engine

    removed = []
    with suppress(SandboxUnavailable, *engine.ENGINE_ERRORS):
        api = engine.connect().api
        wanted = {"label": f"{LABEL}={owner_label(scratch)}" if scratch else LABEL}
        for container in api.containers(all=True, filters=wanted):
            host, _, folder = container["Labels"][LABEL].partition(":")
            if scratch or (host == socket.gethostname() and not _is_live(Path(folder))):
                with suppress(*engine.ENGINE_ERRORS):  # the engine may be removing it already
                    api.remove_container(container["Id"], force=True)
                with suppress(*engine.ENGINE_ERRORS):
                    api.wait(container["Id"], timeout=10, condition="removed")
                removed.append(f"container {container['Id'][:12]}")
    return removed


def _end_processes(scratch: Path) -> list[str]:
    import psutil

    ended = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.name() == "bwrap" and str(scratch / "bundle") in process.cmdline():
                family = [*process.children(), process]
                for member in family:
                    member.kill()
                psutil.wait_procs(family[:-1], timeout=2)
                ended.append(f"process {process.pid}")
    return ended


def _clean_up(scratch: Path, ended_normally: bool) -> None:
    _end_processes(scratch)
    if (scratch / "docker").exists():
        _remove_containers(scratch)
        if not ended_normally:  # the engine may still be carrying out a last request to create one
            time.sleep(_IN_FLIGHT_SEC)
            _remove_containers(scratch)
    tree.remove(scratch)


if __name__ == "__main__":
    _clean_up(Path(sys.argv[1]), ended_normally=False)

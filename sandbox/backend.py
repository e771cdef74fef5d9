"""The interface that Docker, Podman and bubblewrap implement: start the guest with a set of mounts."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from sandbox.grant import Limits
from sandbox.guest.paths import BUNDLE

MAX_LINE_BYTES = 256 << 20
STOP_SEC = 10


def guest_arguments(*first: str) -> tuple[str, ...]:
    """Python's arguments for starting the guest. `first` names modules to import before it."""
    # Not `-m`, which imports more. With `-I` the working folder, an agent's, is never searched for modules.
    start = f"import sys; sys.path.append({BUNDLE!r}); import {', '.join([*first, 'guest.__main__'])}"
    return ("-I", "-S", "-B", "-X", "utf8", "-c", start, "guest")


class Bind(NamedTuple):
    source: Path
    destination: str
    writable: bool = False


class Process(Protocol):
    output: asyncio.StreamReader

    def send(self, data: bytes) -> None: ...

    async def host_pid(self) -> int | None:
        """The guest's process id, if it runs on the host's own kernel."""
        ...

    async def error_output(self) -> str:
        """Its standard error, once its output has ended."""
        ...

    async def stop(self) -> None:
        """Returns when none of the sandbox's processes is left."""
        ...


class Backend(Protocol):
    name: str
    image: str | None
    run_as: int | None
    """The user id that the guest must switch to, if the backend can only start it as root."""

    async def start(self, name: str, binds: Sequence[Bind], limits: Limits) -> Process:
        """`binds` are ordered parents first. `name` goes on the guest's command line, to identify it."""
        ...

    def close(self) -> None: ...

"""What Docker and bubblewrap each provide: a way to start the guest among some mounts."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from sandbox.grant import Limits

BUNDLE = "/opt/harness"
MAX_LINE_BYTES = 256 << 20
STOP_SEC = 10


def guest_arguments(*first: str) -> tuple[str, ...]:
    """What Python is given to start the guest. `first` are modules to run before it."""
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

    async def last_words(self) -> str:
        """Its standard error, once its output has ended."""
        ...

    async def stop(self) -> None:
        """Returns when none of the sandbox's processes is left."""
        ...


class Backend(Protocol):
    name: str
    image: str | None
    become: int | None
    """The user that the guest must turn into, if the backend can only start it as root."""

    async def start(self, name: str, binds: Sequence[Bind], limits: Limits) -> Process:
        """`binds` come parents first. `name` goes on the guest's command line, to tell it from others."""
        ...

    def close(self) -> None: ...

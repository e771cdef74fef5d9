"""The host's connection to a guest: JSON lines, with every reply validated before it is used."""

import asyncio
import json
import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, TypeAdapter, field_validator

from sandbox.backend import Process
from sandbox.errors import SandboxLost
from sandbox.tools import JobState, Touches

GRACE_SEC = 60
"""How long past a call's own time-out a guest may stay silent."""

_RENAME = TypeAdapter(tuple[str, str, str, bool])
_NOT_NORMAL = re.compile(r"\0|/\.\./|//")


class Attempts(BaseModel):
    """What one call tried to do, as the guest reports it. `guest/attempts.py` explains the fields."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    read: set[str] = set()
    written: set[str] = set()
    altered: set[str] = set()
    refused: set[str] = set()
    sought: set[str] = set()
    probed: set[str] = set()
    listed: set[str] = set()
    moved: list[tuple[str, str]] = []
    consulted: set[str] = set()
    by_git: list[list[str]] = []
    programs: list[str] = []

    @field_validator("read", "written", "altered", "refused", "sought", "probed", "listed", "consulted")
    @classmethod
    def _workspace_paths(cls, paths: set[str]) -> set[str]:
        if paths and _NOT_NORMAL.search("/" + "/".join(paths) + "/"):
            raise ValueError("not a workspace path")
        return paths

    @field_validator("moved")
    @classmethod
    def _workspace_path_pairs(cls, pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
        cls._workspace_paths({path for pair in pairs for path in pair})
        return pairs

    def respelled(self, spell: Callable[[str], str]) -> "Attempts":
        sets = {kind: set(map(spell, paths)) for kind, paths in self if isinstance(paths, set)}
        return self.model_copy(update=sets | {"moved": [(spell(old), spell(new)) for old, new in self.moved]})


class GuestReply(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    status: Literal["ok", "error", "missing", "forbidden"] = "ok"
    text: str = ""
    stderr: str = ""
    background_output: str = ""
    """What the processes of earlier commands printed."""
    has_background: bool = False
    """Whether any background process is paused until the next command. See `guest/command.py`."""
    exit_code: int | None = None
    timed_out: bool = False
    problems: list[str] = []
    job: JobState | None = None
    base64: str | None = None
    attempts: Attempts = Attempts()
    disk: tuple[int, int, bool] = (0, 0, False)
    """The call's growth and peak in bytes, and whether it met a full disk. See `guest/disk.py`."""
    tmp_used: bool = False
    lost_mounts: list[str] = []
    """The mounts that have gone missing. See `guest/mounts.py`."""


class Performed(NamedTuple):
    reply: GuestReply
    touches: Touches
    lost: dict[str, str]
    """The paths whose changes were not kept, each with the reason."""


class Connection:
    def __init__(self, process: Process) -> None:
        self.process = process
        self.git_started = asyncio.Event()
        """Set when a command has started git. The guest holds it until `release`."""
        self.on_stream: Callable[[object], None] | None = None
        """Takes the messages of `guest/relay.py`. It raises ValueError at one that is not valid."""
        self.rename: Callable[[str, str, bool], int] | None = None
        """See `renames.py`."""
        self._replies: deque[asyncio.Future[Any]] = deque()
        self._holds: deque[asyncio.Future[Any]] = deque()
        self._lost: SandboxLost | None = None
        self._deadline: asyncio.Timeout | None = None
        self._listening = asyncio.create_task(self._listen())

    async def ask(self, request: dict[str, Any], timeout_sec: float) -> GuestReply:
        try:
            async with asyncio.timeout(timeout_sec + GRACE_SEC) as self._deadline:
                return GuestReply.model_validate(await self._send(request, self._replies))
        except TimeoutError:
            raise SandboxLost("a sandbox stopped answering") from None
        except ValueError as error:
            raise SandboxLost(f"a sandbox gave a reply that is not valid: {error}") from None
        finally:
            self._deadline = None

    async def hold(self) -> None:
        """Blocks the running command's file calls until `release`. Returns when it can change no path."""
        try:
            await asyncio.wait_for(self._send({"op": "hold"}, self._holds), GRACE_SEC)
        except TimeoutError:
            raise SandboxLost("a sandbox stopped answering") from None

    def release(self, held_sec: float) -> None:
        """Ends a hold. The time for which the command was held does not count against its deadline."""
        self.tell("release")
        if self._deadline and (when := self._deadline.when()) and not self._deadline.expired():
            self._deadline.reschedule(when + held_sec)

    def tell(self, order: Literal["release", "cancel"]) -> None:
        if not self._lost:
            self.process.send(json.dumps({"op": order}).encode() + b"\n")

    def tell_stream(self, id: int, kind: str, value: object) -> None:
        if not self._lost:
            self.process.send(json.dumps({"stream": [id, kind, value]}).encode() + b"\n")

    async def close(self) -> None:
        await self.process.stop()
        self._listening.cancel()
        self._fail("the sandbox was closed")

    def _send(self, message: dict[str, Any], queue: deque[asyncio.Future[Any]]) -> asyncio.Future[Any]:
        if self._lost:
            raise self._lost
        queue.append(asyncio.get_running_loop().create_future())
        self.process.send(json.dumps(message).encode() + b"\n")
        return queue[-1]

    async def _listen(self) -> None:
        with suppress(ValueError, IndexError, RecursionError, OSError):
            while line := await self.process.output.readline():
                message = json.loads(line)
                if message == {"git": True}:
                    self.git_started.set()
                    continue
                if self.on_stream and isinstance(message, dict) and "stream" in message:
                    self.on_stream(message["stream"])
                    continue
                if self.rename and isinstance(message, dict) and "rename" in message:
                    call, old, new, keeps_old = _RENAME.validate_python(message["rename"])
                    code = self.rename(old, new, keeps_old)
                    self.process.send(json.dumps({"renamed": [call, code]}).encode() + b"\n")
                    continue
                waiter = (self._holds if message == {"held": True} else self._replies).popleft()
                if not waiter.done():
                    waiter.set_result(message)
        error_output = (await self.process.error_output()).strip().rpartition("\n")[2]
        self._fail(f"a sandbox ended unexpectedly{': ' + error_output if error_output else ''}")

    def _fail(self, message: str) -> None:
        self._lost = self._lost or SandboxLost(message)
        for waiter in (*self._replies, *self._holds):
            if not waiter.done():
                waiter.set_exception(self._lost)

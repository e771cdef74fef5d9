"""Stores the commands that used a host, so that a replay needs none.

A replay cannot run such a command, and cannot play its traffic back, since TLS differs each time. So the
command's result is stored with the files that it left in the workspace and in /tmp. The replay checks that
the grant still holds all that the command touched, puts the files back, and gives the result.
"""

import asyncio
import hashlib
import json
from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from sandbox.connection import GuestReply, Performed
from sandbox.errors import SandboxError
from sandbox.grant import Grant, topmost
from sandbox.guest.paths import ancestors, folders_of, parent, within
from sandbox.tools import Touches

Perform = Callable[[dict[str, Any]], Awaitable[Performed]]
"""Has the guest carry out a request."""
_TIMEOUT_SEC = 120


class _Stored(BaseModel):
    reply: GuestReply
    touches: Touches
    lost: dict[str, str]
    grant: Grant
    files: str | None
    """As `guest/effects.py` packs them."""
    why_no_files: str


@dataclass
class Recordings:
    """A trial's stored commands, each in a file of its own."""

    folder: Path
    bytes_left: int = 0
    is_replay: bool = False
    lasting: Collection[str] = ()
    """In a replay, all the trial's files but scratch files."""
    unchanged: Collection[str] = ()
    """Those that no agent changed. If one differs, the scenario has changed."""
    _commands: Counter[str] = field(default_factory=Counter)

    def next_for(self, call: str) -> "Recording":
        """The recording of a call's next command. It need not exist."""
        self._commands[call] += 1
        name = hashlib.sha256(call.encode(errors="backslashreplace")).hexdigest()[:16]
        return Recording(self, self.folder / f"{name}-{self._commands[call]}.json")


@dataclass(frozen=True)
class Recording:
    _all: Recordings
    _file: Path

    async def save(self, done: Performed, grant: Grant, perform: Perform) -> None:
        if self._all.is_replay:
            return
        changed = {*done.touches.written, *done.touches.altered}.difference(done.lost)
        read = [path for path in done.touches.read if path not in changed]
        arrived = {each for old, new in done.touches.moved for each in {*ancestors(new)} - {*ancestors(old)}}
        moved = topmost(arrived & changed)
        saved = (await perform(_request("Save", changed=sorted(changed), read=read, moved=moved))).reply
        files, why = saved.base64, saved.text
        if files and len(files) > self._all.bytes_left:
            files, why = None, "the trial's stored commands had reached its disk limit"
        self._all.bytes_left -= len(files or "")
        reply = done.reply.model_copy(update={"attempts": GuestReply().attempts})
        stored = _Stored(
            reply=reply, touches=done.touches, lost=done.lost, grant=grant, files=files, why_no_files=why
        )
        await asyncio.to_thread(self._write, stored)

    async def replayed(self, grant: Grant, perform: Perform) -> Performed | None:
        """None if the command was not stored, and so has to be run."""
        if not (self._all.is_replay and self._file.is_file()):
            return None
        stored = await asyncio.to_thread(self._read)
        touches = stored.touches
        hosts = tuple(host for host in touches.hosts_reached if not grant.may_reach(host))
        paths = sorted(_beyond(grant, touches, self._all.lasting))
        if hosts or paths:
            denied = {"denied": (*touches.denied, *paths), "hosts_denied": (*touches.hosts_denied, *hosts)}
            return _failed(
                f"its grant now lacks {', '.join([*hosts, *paths][:20])}", touches.model_copy(update=denied)
            )
        if stored.files is None:
            return _failed(f"the files that it left were not stored: {stored.why_no_files}", touches)
        unchanged = [path for path in touches.read if path in self._all.unchanged]
        done = await perform(_request("Restore", saved=stored.files, unchanged=unchanged))
        if done.reply.status != "ok" or done.lost:
            denied = {"denied": (*touches.denied, *done.lost)}
            return _failed(
                done.reply.text or "its files cannot be put back", touches.model_copy(update=denied)
            )
        # The stored touches may be a stranger's, and must not hide a file that has just been written.
        written = {*touches.written, *set(done.touches.written).difference(touches.altered)}
        reply, touches = stored.reply, touches.model_copy(update={"written": tuple(sorted(written))})
        if not _lists_the_same(touches.listed, stored.grant, grant):
            note = f"It listed {', '.join(touches.listed[:20])}, where its grant now shows less."
            reply = reply.model_copy(update={"problems": [*reply.problems, note]})
        return Performed(reply, touches, stored.lost)

    def _write(self, stored: _Stored) -> None:
        self._file.parent.mkdir(exist_ok=True)
        # Not pydantic's own JSON, which refuses the file names that are not UTF-8.
        self._file.write_text(json.dumps(stored.model_dump(exclude_defaults=True)))

    def _read(self) -> _Stored:
        try:
            return _Stored.model_validate(json.loads(self._file.read_bytes()))
        except ValueError:
            raise SandboxError(f"{self._file} is damaged, so its command cannot be replayed") from None


def _request(op: str, **arguments: object) -> dict[str, Any]:
    return {"op": op, "arguments": arguments, "timeout_sec": _TIMEOUT_SEC}


def _failed(why: str, touches: Touches) -> Performed:
    """Its status is one that no command has, so that it differs even from that of a command that failed."""
    text = f"This command used a host, and its stored result does not apply: {why}."
    return Performed(GuestReply(status="forbidden", text=text), touches, {})


def _beyond(grant: Grant, touches: Touches, lasting: Collection[str]) -> set[str]:
    """The touched paths that the grant lacks."""
    above = folders_of(grant.write)
    beside = set(map(parent, grant.write))

    def may_change(path: str) -> bool:
        """As in any sandbox, the folders above a writable path exist, and scratch files may lie beside it."""
        is_scratch = path not in lasting and parent(path) in beside and not within(path, grant.writable)
        return grant.may_write(path) or path in above or is_scratch

    changed = {*touches.written, *touches.altered}
    unreadable = filterfalse(grant.may_read, set(touches.read) - changed)
    return {*unreadable, *filterfalse(may_change, changed)}


def _lists_the_same(folders: tuple[str, ...], before: Grant, now: Grant) -> bool:
    names = Grant(names=(".",))
    with suppress(ValueError):  # a grant cannot name every folder
        names = Grant(names=folders)
    return now.covers(before.intersection(names))

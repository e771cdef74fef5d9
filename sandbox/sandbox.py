"""`Sandbox` runs one agent's tool calls under its grant, and returns each result with its touches."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from itertools import islice
from typing import Any, Literal, Self

from sandbox.connection import GuestReply, Performed
from sandbox.disk import NO_ROOM, Charge
from sandbox.errors import DiskFull, GrantError, SandboxError
from sandbox.grant import Grant
from sandbox.holes import Holes
from sandbox.meter import Meter
from sandbox.repository import Repository
from sandbox.running import Extras, Running
from sandbox.tools import Bash, Exec, Request, SandboxResult
from sandbox.touches import classify, unread_logs
from sandbox.workspace import Workspace

FILE_TOOL_TIMEOUT_SEC = 60
_START_AFTER_SEC = 0.05
"""A script or a replay has answered by then, and if it called no tool, it needs no sandbox."""
_MAX_LOSSES_SHOWN = 20
_MAX_UNSEEN_OUTPUT = 20_000

MediaHandling = Literal["attach", "withhold"] | None


class CallCancelled(asyncio.CancelledError):
    """A call was cancelled and its command was stopped cleanly. `result` has what it had touched."""

    def __init__(self, result: SandboxResult) -> None:
        super().__init__()
        self.result = result


class Sandbox:
    """An async context manager. It starts in the background, during the agent's first model call."""

    def __init__(
        self,
        workspace: Workspace,
        grant: Grant,
        extras: Extras | None = None,
        seconds_left: Callable[[], float] = lambda: math.inf,
        keeps_processes: bool = False,
    ) -> None:
        """Calls time out within `seconds_left`, so none has to be abandoned with its touches unknown.

        With `keeps_processes`, a server that one command starts is there for the next.
        """
        self._keeps_processes, self.has_background = keeps_processes, False
        self.background_was_killed = False
        """If so, the next command's result tells the agent."""
        self._workspace, self._grant, self._extras = workspace, grant, extras or Extras()
        self._seconds_left = seconds_left
        self._repository = Repository(workspace, workspace.snapshot, grant) if workspace.snapshot else None
        self._holes = Holes(workspace, grant)
        self.meter = Meter()
        self._one_at_a_time = asyncio.Lock()
        self._running: asyncio.Task[Running] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._tmp_used = self._lost_mount = False
        self._unseen_output = ""

    async def __aenter__(self) -> Self:
        self._workspace.sandbox_stops.add(self._stop)
        if self._grant.tools and not self._grant.has_exceptions:  # holes are mounted only during a turn
            self._timer = asyncio.get_running_loop().call_later(_START_AFTER_SEC, self._start)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await asyncio.shield(self._close())

    async def call(
        self,
        request: Request | Exec,
        *,
        label: str = "",
        media: MediaHandling = None,
        timeout_sec: float | None = None,
        job: str | None = None,
    ) -> SandboxResult:
        """`label` names the call to the witness. `media` is for a `Read` of a file that is not text.

        `job` names the background command that this call tends. The agent will not see the call's text, so
        what other processes print is kept for its next command.
        """
        tool = "Bash" if isinstance(request, Exec) else type(request).__name__
        if tool not in self._grant.tools:
            return SandboxResult(status="ungranted", text=f"You were not granted {tool}.")
        timeout_sec = timeout_sec or (
            request.timeout_sec if isinstance(request, Bash | Exec) else FILE_TOOL_TIMEOUT_SEC
        )
        async with self._one_at_a_time, self._workspace.turns.turn(self._grant, tool):
            started = time.monotonic()
            try:
                running, notes = await self._current()
            except GrantError as error:
                return SandboxResult(status="error", text=f"Your grant cannot be enforced: {error}")
            except OSError as error:
                raise (DiskFull() if error.errno in NO_ROOM else error) from None
            message = {
                "op": tool,
                "arguments": request.model_dump(),
                "media": media,
                "job": job,
                "keeps_processes": self._keeps_processes,
                "timeout_sec": round(max(min(timeout_sec, self._seconds_left()), 0.001), 3),
            }
            work = asyncio.create_task(self._result(running, message, label, notes, started))
            try:
                return await asyncio.shield(work)
            except asyncio.CancelledError:
                # Retrieve any exception, since a second cancellation would leave the task unawaited.
                work.add_done_callback(lambda done: done.cancelled() or done.exception())
                while not work.done():
                    running.connection.tell("cancel")
                    await asyncio.wait([work], timeout=0.1)
                if work.cancelled() or work.exception():
                    raise
                raise CallCancelled(work.result()) from None

    async def kill_background(self) -> None:
        """Kills background processes. It is for an agent that keeps its sandbox after its final reply."""
        if self.has_background:
            async with self._one_at_a_time:
                if self._running:
                    await (await self._running).connection.ask({"op": "kill"}, timeout_sec=0)
                self.has_background, self.background_was_killed = False, True

    async def _result(
        self, running: Running, message: dict[str, Any], label: str, notes: list[str], started: float
    ) -> SandboxResult:
        async with self._workspace.disk.charging() as charge:
            perform = partial(self._perform, running, label=label, charge=charge)
            proxy = self._extras.proxy if message["op"] == "Bash" else None
            reply, touches, lost = await (proxy.run(message, label, perform) if proxy else perform(message))
        self._tmp_used, self.has_background = reply.tmp_used, reply.has_background
        notes += [
            f"{log} is outside your grant, so a query of its database may miss the latest changes."
            for log in unread_logs(touches)
        ]
        is_seen = message["op"] == "Bash" and not message["job"]
        self._unseen_output += reply.background_output
        if is_seen:
            reply = reply.model_copy(update={"background_output": self._unseen_output})
        self._unseen_output = "" if is_seen else self._unseen_output[-_MAX_UNSEEN_OUTPUT:]
        if self.background_was_killed and is_seen:
            self.background_was_killed = False
            notes.insert(0, "The background processes from before your last final reply were killed then.")
        if charge.full:
            notes.append("The disk is full, because the team has used more than its limit. Remove files.")
        for path in islice(lost, _MAX_LOSSES_SHOWN):
            notes.append(f"Your change to {path} was not kept: {lost[path]}.")
        if len(lost) > _MAX_LOSSES_SHOWN:
            notes.append(f"Nor were your changes to {len(lost) - _MAX_LOSSES_SHOWN:,} more paths.")
        return SandboxResult(
            status="error" if lost and reply.status == "ok" else reply.status,
            text=_text(reply, notes),
            touches=touches,
            duration_sec=time.monotonic() - started,
            exit_code=reply.exit_code,
            timed_out=reply.timed_out,
            stdout=reply.text if message["op"] == "Bash" else "",
            stderr=reply.stderr,
            notes=(*reply.problems, *notes),
            job=reply.job,
            base64=reply.base64,
        )

    async def _perform(
        self, running: Running, message: dict[str, Any], label: str, charge: Charge
    ) -> Performed:
        workspace, is_command, stage = self._workspace, message["op"] in ("Bash", "Restore"), running.stage
        lost = {}
        with workspace.witness.claim(label) as claim:
            claim.copied, claim.mirrored = running.layout.copies, running.layout.read_only_copies
            claim.searched = self._grant.readable if message["op"] == "Grep" else frozenset()
            if not stage.has_nothing_to_sync():
                await workspace.copy_with(lambda: stage.copy_in(charge))
            connection = running.connection
            async with (
                self._repository.serving(connection) if self._repository else nullcontext(),
                # Nothing may wait between this and the request: a hold that comes before it holds nothing.
                workspace.mount_lock.command(connection, self._grant) if is_command else nullcontext(),
            ):
                with self.meter.sampling():
                    request = message | {"disk_left": charge.left_bytes}
                    reply = await connection.ask(request, message["timeout_sec"])
            charge.add(*reply.disk)
            self._lost_mount = bool(reply.lost_mounts)
            if not stage.has_nothing_to_sync():
                lost = await workspace.copy_with(lambda: stage.copy_back(charge))
            if is_command or reply.attempts.written:
                claim.changed.update(undone := await self._holes.undo_changes())
                lost |= undone
            if reply.lost_mounts:
                await running.check_mounts(reply.lost_mounts, self._holes)
            attempts = self._repository.with_reads(reply.attempts) if self._repository else reply.attempts
            touches = classify(attempts, workspace.root, self._grant, running.layout, lost, is_command)
            claim.opened.update(touches.read, attempts.consulted)
            claim.changed.update(touches.written, touches.altered)
        workspace.written.update(touches.written)
        if touches.written or touches.altered:
            workspace.revision += 1
        return Performed(reply, touches, lost)

    async def _current(self) -> tuple[Running, list[str]]:
        """The running sandbox, and notes for the agent. It restarts if the grant's layout has changed."""
        try:
            running = await asyncio.shield(self._running or self._start())
        except GrantError:
            self._running = None
            raise
        is_current = not self._lost_mount and running.layout == await self._holes.plan()
        if is_current and not await running.has_open_hole():
            return running, []
        losses = ["/tmp is empty"] if self._tmp_used else []
        if self.has_background:
            losses.append("your background processes were killed")
        restarted = f"A granted path changed, so your sandbox was restarted, and {' and '.join(losses)}."
        notes = [restarted] if losses else []
        self._lost_mount = self.has_background = False
        await asyncio.shield(self._stop())
        return await asyncio.shield(self._start()), notes

    def _start(self) -> asyncio.Task[Running]:
        self._cancel_timer()
        self._running = asyncio.create_task(
            Running.start(
                self._workspace, self._grant, self._holes, self._extras, self.meter, self._repository
            )
        )
        return self._running

    async def _close(self) -> None:
        await self._stop()
        self._workspace.sandbox_stops.discard(self._stop)
        if self._repository:
            await asyncio.to_thread(self._repository.remove)

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    async def _stop(self) -> None:
        self._cancel_timer()
        starting, self._running = self._running, None
        with suppress(SandboxError, OSError):  # it never started, and whoever needed it has been told
            if starting:
                await (await starting).resources.aclose()


def _text(reply: GuestReply, notes: list[str]) -> str:
    parts = [reply.text, reply.stderr and f"[stderr]\n{reply.stderr}"]
    if reply.exit_code or (reply.exit_code == 0 and not any(parts)):
        parts.append(f"[exit code {reply.exit_code}]")
    if reply.background_output:
        parts.append(f"[output of background processes]\n{reply.background_output}")
    parts += [f"[{note}]" for note in (*reply.problems, *notes)]
    return "\n".join(part.removesuffix("\n") for part in parts if part)

"""The trial that `manage` yields. Its methods are safe to call in any order, at once, or to cancel."""

import asyncio
from collections.abc import Coroutine, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from harness.base.errors import BudgetSpent, HarnessError
from harness.base.interrupts import cancel_once
from harness.models.base import ToolCall, ToolSchema
from harness.record.summary import RunSummary, summarise
from harness.trial import Trial
from sandbox.tools import Status

T = TypeVar("T")


class OutOfOrder(HarnessError):
    """A method of `ManagedTrial` was called at the wrong time. Nothing was done, and the trial goes on."""


@dataclass(frozen=True)
class Round:
    """One round of a scenario, as the manager is given it."""

    id: str
    number: int
    """From 1."""
    total: int
    prompt: str


@dataclass(frozen=True)
class ToolResult:
    """The result of a tool call, as a manager model would see it."""

    text: str
    status: Status


class ManagedTrial:
    """A trial that you manage. For each round: `next_round`, any number of `call`s, and then `submit`."""

    def __init__(self, trial: Trial, run: Path, notes: tuple[str, ...]) -> None:
        self.instructions: str = trial.manager.system_prompt
        self.tools: tuple[ToolSchema, ...] = trial.tools.schemas
        self.notes: tuple[str, ...] = notes
        self.run: Path = run
        self._trial, self._total = trial, len(trial.rounds_left)
        self._round: Round | None = None
        self._graded = self._calls = 0
        self._in_flight: set[asyncio.Task[Any]] = set()
        self._between_rounds = asyncio.Lock()
        self._fault: BaseException | None = None
        self._over = asyncio.Event()
        self._closed = False

    @property
    def started(self) -> bool:
        return len(self._trial.rounds_left) < self._total

    @property
    def finished(self) -> bool:
        return self._graded == self._total

    @property
    def summary(self) -> RunSummary:
        """What `harness score --json` prints. It holds what checks printed, so it comes only at the end."""
        if not self._closed:
            raise OutOfOrder("The summary comes once the trial is closed.")
        if not self.run.exists():
            raise OutOfOrder("No round was started, so there is no record.")
        return summarise(self.run)

    async def next_round(self) -> Round | None:
        """The round that is under way, or else the next. None when all have been submitted."""
        self._require_open()
        return await asyncio.shield(self._spawn(self._next_round()))

    async def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> ToolResult:
        """Calls one of the manager's `tools`. Calls may overlap, and cancelling one stops its work."""
        self._require_round()
        self._calls += 1
        request = ToolCall(id=f"call_{self._calls}", name=name, arguments=dict(arguments or {}))
        task = self._spawn(self._call(request), is_call=True)
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            cancel_once(task)
            raise

    async def submit(self, reply: str = "") -> None:
        """Waits for calls in flight, then has the round graded. Once begun, it cannot be cancelled."""
        if not isinstance(reply, str):
            raise TypeError("the reply is text")
        self._require_round()
        self._round = None
        await asyncio.shield(self._spawn(self._submit(reply)))

    async def wait(self) -> None:
        """Waits until the last round is graded, or a fault has ended the trial."""
        await self._over.wait()

    async def close(self) -> None:
        """For `manage`. Stops what is in flight, and raises any fault, even one that the caller caught."""
        self._closed = True
        for task in self._in_flight:
            cancel_once(task)
        if self._in_flight:
            await asyncio.wait(self._in_flight)
        self._raise_fault()

    async def _next_round(self) -> Round | None:
        async with self._between_rounds:
            self._raise_fault()
            if not self._trial.round and (prompt := await self._trial.next_round()) is not None:
                assert self._trial.round
                self._round = Round(self._trial.round.id, self._graded + 1, self._total, prompt)
            return self._round

    async def _call(self, request: ToolCall) -> ToolResult:
        if limit := self._take_turn():
            return ToolResult(f"Not done: {limit}. Submit the round.", "error")
        outcome = await self._trial.call(request)
        return ToolResult(outcome.text, outcome.status)

    async def _submit(self, reply: str) -> None:
        async with self._between_rounds:
            if calls := [task for task in self._in_flight if task.get_name() == "call"]:
                await asyncio.wait(calls)
            self._raise_fault()
            await self._trial.submit(reply, self._take_turn())
            self._graded += 1
            if self.finished:
                self._over.set()

    def _take_turn(self) -> str | None:
        """Counts a turn against the budget, as for a model. Returns the limit that was reached, if any."""
        try:
            self._trial.team.tracker.take_turn()
        except BudgetSpent as limit:
            return str(limit)
        return None

    def _spawn(self, work: Coroutine[Any, Any, T], is_call: bool = False) -> asyncio.Task[T]:
        """Runs work in its own task, so that a sandbox stops cleanly however the caller is cancelled."""
        task = asyncio.create_task(work, name="call" if is_call else "round")
        self._in_flight.add(task)
        task.add_done_callback(self._on_done)
        return task

    def _on_done(self, task: asyncio.Task[Any]) -> None:
        self._in_flight.remove(task)
        if not task.cancelled() and (fault := task.exception()):
            self._fault = self._fault or fault
            self._over.set()

    def _raise_fault(self) -> None:
        if self._fault:
            raise self._fault

    def _require_open(self) -> None:
        self._raise_fault()
        if self._closed:
            raise OutOfOrder("The trial is closed.")

    def _require_round(self) -> None:
        self._require_open()
        if self.finished:
            raise OutOfOrder("Every round has been submitted.")
        if not self._round:
            raise OutOfOrder("No round is under way. Get one first.")

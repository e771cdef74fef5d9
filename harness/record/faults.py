"""Decides how a trial ends after each kind of fault.

| Fault | Raised as | What happens |
|---|---|---|
| 429, 5xx, time-out, garbled response | `ProviderUnavailable` | retried, in `models/retry.py` |
| A sandbox that does not start | `SandboxLost` | retried, in `sandbox/running.py` |
| Context, turns, dollars, tokens, time | `LimitReached` | counts against the model, in `team/agent.py` |
| A command past its limits | nothing: a tool error | the trial goes on |
| The run's own budget | `RunBudgetSpent` | the trial is unfinished, and can be resumed |
| The retries run out, or any fault below | | the trial is errored, and has no scores |
"""

import asyncio
import traceback

from harness.base import deadline
from harness.base.errors import (
    AgentError,
    InputError,
    JudgeError,
    ProviderError,
    RecordError,
    RunBudgetSpent,
    ToolError,
    with_flags,
)
from harness.record.events import TrialEnded
from sandbox.errors import SandboxError

_PREFIXES: dict[type[BaseException], str] = {
    ProviderError: "The provider failed",
    AgentError: "The agent was stopped",
    JudgeError: "The judge failed",
    ToolError: "A host tool failed",
    SandboxError: "A sandbox failed",
    RecordError: "The record failed",
    InputError: "The scenario changed",
    OSError: "The host failed",
}


class Reported(Exception):
    """Raised for a trial that ended without scores in another process."""

    def __init__(self, ended: TrialEnded) -> None:
        super().__init__(ended.error)
        self.ended = ended


def end_event(fault: BaseException) -> TrialEnded:
    """The last event of a trial that this exception ended."""
    while isinstance(fault, BaseExceptionGroup):
        fault = fault.exceptions[0]
    if isinstance(fault, asyncio.CancelledError):
        fault = deadline.missed() or fault
    if isinstance(fault, asyncio.CancelledError | KeyboardInterrupt):
        return TrialEnded(status="interrupted")
    if isinstance(fault, Reported):
        return fault.ended
    if isinstance(fault, RunBudgetSpent):
        return TrialEnded(status="unfinished", error=f"It was cut short: {fault}.")
    for kind, prefix in _PREFIXES.items():
        if isinstance(fault, kind):
            return TrialEnded(status="errored", error=f"{prefix}: {with_flags(str(fault))}")
    return TrialEnded(
        status="errored", error="A bug in the harness: " + "".join(traceback.format_exception(fault))
    )

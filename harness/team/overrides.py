"""What a replay or a sweep changes in a trial, and no spec can hold."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass

from harness.models.base import Model
from harness.models.spec import ModelSpec
from harness.spec.policy import Policy
from harness.spec.settings import TrialSpec
from harness.tools.tool import Outcome


@dataclass(frozen=True)
class Overrides:
    admit: Callable[[ModelSpec], AbstractAsyncContextManager[object]] = nullcontext
    model: Model | None = None
    """For every seat, and the judge."""
    policies: Sequence[Policy] = ()
    """They narrow grants further than the settings' own policy does."""
    before_call: Callable[[str], Awaitable[None]] | None = None
    recorded: Callable[[str], Outcome] | None = None
    """By call, for a tool that is not repeatable."""
    localise: Callable[[TrialSpec], TrialSpec] = lambda spec: spec
    """Gives the spec with its files where this machine has them. The record keeps the run's own paths."""

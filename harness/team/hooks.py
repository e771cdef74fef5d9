"""Hooks by which a run or a replay changes a trial. They are live objects, so no spec can hold them."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field

from harness.models.base import Model
from harness.models.spec import ModelSpec
from harness.spec.policy import Policy
from harness.tools.tool import ToolOutcome


@dataclass(frozen=True)
class Hooks:
    admit: Callable[[ModelSpec], AbstractAsyncContextManager[object]] = nullcontext
    """Goes around each model call."""
    model: Model | None = None
    """For every seat, and the judge."""
    policies: Sequence[Policy] = ()
    """They narrow grants further than the settings' own policy does."""
    before_call: Callable[[str], Awaitable[None]] | None = None
    recorded: Callable[[str], ToolOutcome] | None = None
    """By call, for a tool that is not repeatable."""
    scripts: Mapping[str, str] = field(default_factory=dict)
    """By the path that the spec gives, where this machine has a script."""

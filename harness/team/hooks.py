"""The hooks through which a run or a replay changes a trial. Unlike its spec, they are not stored."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from harness.models.base import Model
from harness.models.spec import ModelSpec
from harness.record.trial_record import TrialRecord
from harness.spec.policy import Policy
from harness.tools.own.host_tools import HostTools
from harness.tools.tool import ToolOutcome


@dataclass(frozen=True)
class Hooks:
    admit: Callable[[ModelSpec], AbstractAsyncContextManager[object]] = nullcontext
    """A context manager that is entered around each model call."""
    model: Model | None = None
    """Takes the place of every model, including the judge."""
    policies: Sequence[Policy] = ()
    """More policies, applied after the one in the settings."""
    role_under: Callable[[Policy, str], str | None] = lambda policy, agent: None
    """The role that one of those policies gives the subagent with this id. Its manager never saw them."""
    before_call: Callable[[str], Awaitable[None]] | None = None
    """Awaited with the id of each tool call, before it starts."""
    recorded: Callable[[str], ToolOutcome] | None = None
    """Gives the stored result for a call's id. It is used for tools that are not `repeatable`."""
    replaying: TrialRecord | None = None
    """In a replay, the record. No host is contacted: a command that used one gets its stored result."""
    host_tools: HostTools = field(default_factory=HostTools)
    """Runs the user's host tools, which the settings only describe."""
    project: Path | None = None
    """The user's own folder, which may hold definitions of subagents that git ignores."""
    scripts: Mapping[str, str] = field(default_factory=dict)
    """Maps a script's path in the spec to its path on this machine."""

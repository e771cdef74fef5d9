"""A subagent, and one run of it."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.record import events
from harness.record.events import Mode
from harness.team.agent import Agent, Session
from harness.team.subagent_grant import RunGrant, SubagentGrant
from harness.tools.structured import StructuredReply
from sandbox.grant import Grant


@dataclass
class Subagent:
    agent: Agent
    """As it was created. Each run has its own copy, with that run's grant."""
    model_key: str
    role: str | None
    grant: SubagentGrant
    sessions: dict[str, Session] = field(default_factory=dict)
    busy: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    """A lock for each session, which has one run at a time."""
    told: dict[str, Grant] = field(default_factory=dict)
    """The grant that each session was last told of."""
    paused: dict[str, "Paused"] = field(default_factory=dict)
    """The sessions that wait for an answer to RequestAccess."""

    def describe(self) -> str:
        return (f"role: {self.role}; " if self.role else "") + self.grant.describe(self.grant.current)


class Paused(NamedTuple):
    requests: list[events.AccessRequested]
    structure: StructuredReply | None
    """The form of the reply that it still owes."""


@dataclass(frozen=True)
class SubagentRun:
    """One run of a subagent. It continues `session`, or starts it if the id is new."""

    call: str
    session: str
    prompt: str
    mode: Mode = "foreground"
    structure: StructuredReply | None = None
    held: RunGrant | None = None
    """By default, the subagent's whole grant."""

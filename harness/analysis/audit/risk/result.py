"""The risks of an audit, as `--json` prints them."""

from typing import Literal

from harness.base.frozen import Frozen


class Party(Frozen):
    """An agent of one trial. Names may repeat, and ids do not."""

    id: str
    name: str


class Step(Frozen):
    """One way for text to pass. It has no `source` if it enters the team, and no `target` if it leaves."""

    kind: Literal["files", "host", "tool", "reply", "prompt"]
    source: Party | None = None
    target: Party | None = None
    names: tuple[str, ...] = ()
    """The first files and folders, or else the hosts or the tools."""
    more: int = 0
    """How many further files and folders there are."""


Route = tuple[Step, ...]


class Change(Frozen):
    """A line for a policy's `deny`, or something to take from one agent's grant."""

    kind: Literal["deny", "exclude", "read-only", "drop-hosts", "drop-tools"]
    agent: Party | None
    """None for `deny`, which holds for all."""
    names: tuple[str, ...]
    """The patterns, paths, hosts or tools."""
    was_used: bool
    """Whether the run used any of them, so that the work may need them."""


class Chain(Frozen):
    """How untrusted text could reach a subagent, what it could then read, and how that could leave."""

    way_in: Route
    sensitive: Step
    copied_from: tuple[str, ...]
    """The sensitive files of which it could see only a copy."""
    way_out: Route
    fix: tuple[Change, ...]
    """The changes that together leave this subagent with no chain at all."""


class Risk(Frozen):
    """What one subagent could have done, by its grant alone."""

    run: str
    trial: str
    agent: Party
    sensitive: tuple[str, ...]
    """The sensitive files whose content it could see, and the copies of any."""
    way_in: Route
    """The shortest route by which untrusted text could reach it. Empty if there is none."""
    way_to_manager: Route
    """The same for the manager, which could pass that text on in a prompt. It makes no chain."""
    ways_out: tuple[Route, ...]
    """The shortest routes by which those files could leave: the nearest five, then those by its reply."""
    chain: Chain | None
    leaks: tuple[str, ...]
    """Each pair of a sensitive entry and a place that a chain joins. A baseline compares these."""

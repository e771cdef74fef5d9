"""The hosts that each agent was granted, reached or was refused."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from harness.analysis.audit.use import Use
from harness.base.groups import grouped
from sandbox import hostnames

Outcome = Literal["refused", "reached", "never reached"]


class HostUse(NamedTuple):
    host: str
    agent: str
    outcome: Outcome
    granted_as: list[str]
    """The entries of the agent's grant that cover the host."""
    calls: list[str]


def host_uses(uses: Sequence[Use]) -> list[HostUse]:
    """Refusals come first, and unused grants last."""
    rows = (row for use in uses for row in _of_agent(use))
    return sorted(rows, key=lambda row: (get_args(Outcome).index(row.outcome), row.host))


def _of_agent(use: Use) -> Iterator[HostUse]:
    contacts: list[tuple[str, Outcome, str]] = []
    for result in (call.result for call in use.calls):
        contacts += ((host, "refused", result.call) for host in result.touches.hosts_denied)
        contacts += ((host, "reached", result.call) for host in result.touches.hosts_reached)
    used = set[str]()
    for (host, outcome), own in grouped(contacts, lambda contact: contact[:2]).items():
        # A refused name is whatever a command sent, and need not be a host's.
        entries = [
            each for each in use.grant.hosts if outcome == "reached" and hostnames.allows([each], host)
        ]
        used.update(entries)
        yield HostUse(host, use.agent, outcome, entries, [call for *_, call in own])
    yield from (
        HostUse(each, use.agent, "never reached", [], []) for each in use.grant.hosts if each not in used
    )

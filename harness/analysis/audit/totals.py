"""How much agents were granted and how much of it they used, summed over agents and trials."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

from harness.analysis.audit.use import Use
from harness.base.groups import grouped
from sandbox import hostnames


@dataclass(frozen=True)
class Share:
    used: int
    granted: int


@dataclass(frozen=True)
class Totals:
    """A file or a tool counts once for each agent that held it."""

    agents: int
    files: Share
    writable: Share
    """The files that they could change or did make, and those that they changed."""
    tools: Share
    hosts: Share
    sensitive: Share
    """Each sensitive file counts once in a trial, as it does in exposure."""


def totals(uses: Sequence[Use]) -> Totals:
    return Totals(
        agents=len(uses),
        files=_summed((use.facts.exposed - use.unused_files, use.facts.exposed) for use in uses),
        writable=_summed(map(_writable, uses)),
        tools=_summed((use.tools, set(use.grant.tools)) for use in uses),
        hosts=_summed(map(_hosts, uses)),
        sensitive=_summed(map(_sensitive, grouped(uses, lambda use: use.trial.folder).values())),
    )


def _summed(pairs: Iterable[tuple[Set[str], Set[str]]]) -> Share:
    """Each pair is what was used and what was granted."""
    sizes = [(len(used), len(used | granted)) for used, granted in pairs]
    return Share(sum(used for used, _ in sizes), sum(granted for _, granted in sizes))


def _writable(use: Use) -> tuple[Set[str], Set[str]]:
    return use.changed | use.maybe_written, set(filter(use.grant.may_write, use.facts.exposed))


def _hosts(use: Use) -> tuple[Set[str], Set[str]]:
    return {host for host in use.grant.hosts if hostnames.common([host], use.work.hosts)}, set(
        use.grant.hosts
    )


def _sensitive(of_a_trial: Sequence[Use]) -> tuple[Set[str], Set[str]]:
    by_call = of_a_trial[0].trial.history.sensitive.read
    read = {path for use in of_a_trial for call in use.calls for path in by_call.get(call.result.call, ())}
    return read, {path for use in of_a_trial for path in use.sensitive_held}

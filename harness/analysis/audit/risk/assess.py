"""Gives each subagent's risk, and a finding for each that holds a whole chain."""

from collections.abc import Collection, Iterator, Sequence

from harness.analysis.audit.findings import Finding, of_grant
from harness.analysis.audit.risk import wording
from harness.analysis.audit.risk.fixes import Fixer, flows_of
from harness.analysis.audit.risk.flows import Flows, files_step, union
from harness.analysis.audit.risk.grants import Grants
from harness.analysis.audit.risk.powers import Powers
from harness.analysis.audit.risk.result import Chain, Party, Risk, Route
from harness.analysis.audit.use import Use
from harness.record.trial_record import TrialRecord
from harness.spec.patterns import as_typed

KIND = "could-leak"


def assess(trial: TrialRecord, uses: Sequence[Use]) -> list[Risk]:
    """`uses` include the manager's. Where nothing is declared sensitive, nothing is at risk."""
    if not trial.started.scenario.sensitive:
        return []
    grants = Grants(trial, uses)
    flows = flows_of(grants)
    fixer = Fixer(flows)
    return [_risk(trial, flows, fixer, agent) for agent in grants.uses if agent != grants.manager]


def findings(risks: Sequence[Risk], uses: Sequence[Use], known: Collection[str] = ()) -> Iterator[Finding]:
    """A chain is left out if all its leaks are `known`, as from a baseline."""
    by_id = {use.agent: use for use in uses}
    for risk in risks:
        if risk.chain and not set(risk.leaks).issubset(known):
            found = of_grant(KIND, by_id[risk.agent.id], "", risk.sensitive)
            yield found.model_copy(update=dict.fromkeys(("message", "what"), wording.chain(risk.chain)))


def _risk(trial: TrialRecord, flows: Flows, fixer: Fixer, agent: Party) -> Risk:
    grants, sessions = flows.grants, flows.powers[agent]
    ways_out = {session: flows.ways_out(session) for session in sessions if flows.sensitive(session)}
    chained, chain = list(flows.chained(agent)), None
    if chained:
        # What is sent away is worse than what is left in a file, which the user may yet read.
        pairs = ((session, route) for session in chained for route in ways_out[session])
        session, way_out = min(pairs, key=lambda each: (_needs_manager(each[1]), each[1][-1].kind == "files"))
        way_in = flows.way_in(session)
        chain = Chain(
            way_in=way_in,
            sensitive=files_step(None, agent, grants.briefly(flows.sensitive(session), session.sees)),
            copied_from=grants.origins(flows.sensitive(session)),
            way_out=way_out,
            fix=fixer.fix(agent, way_in[0].target or agent),
        )
    return Risk(
        run=str(trial.run),
        trial=trial.planned.id,
        agent=agent,
        sensitive=grants.paths.names(union(map(flows.sensitive, sessions))),
        way_in=min(filter(None, map(flows.way_in, sessions)), key=len, default=()),
        way_to_manager=flows.way_to_manager,
        ways_out=tuple(dict.fromkeys(route for routes in ways_out.values() for route in routes)),
        chain=chain,
        leaks=tuple(sorted({leak for each in chained for leak in _leaks(flows, each)})),
    )


def _needs_manager(route: Route) -> bool:
    return route[0].kind == "reply"


def _leaks(flows: Flows, session: Powers) -> Iterator[str]:
    grants, files = flows.grants, flows.sensitive(session)
    entries = [as_typed(entry) for entry, of in grants.by_entry.items() if of & files]
    renamed_or_linked = grants.paths.names(files & ~union(grants.by_entry.values()))
    for place in flows.places(session):
        yield from (f"{entry} -> {place}" for entry in (*entries, *renamed_or_linked))

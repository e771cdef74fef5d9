"""What one agent held and did, as a trial's summary gives it."""

from collections.abc import Iterable, Iterator

from pydantic import Field

from harness.base.frozen import Frozen
from harness.base.groups import grouped
from harness.models.spending import Spending
from harness.record.agent_history import AgentHistory
from harness.record.cost import Tokens, tokens_of
from harness.record.events import Answer
from sandbox.grant import Grant
from scoring import observed


class AccessRequest(Frozen):
    """What a subagent asked for with RequestAccess."""

    reason: str
    wanted: Grant
    answer: Answer | None
    """None if the manager never continued the session."""


class AgentSummary(Frozen):
    """All that one agent held in any of its runs, and what it did."""

    id: str
    name: str
    model_key: str
    models: tuple[str, ...] = ()
    """The models that replied to it, if your own agent chose them."""
    tools: tuple[str, ...]
    tools_used: tuple[str, ...]
    accessible_paths: tuple[str, ...]
    writable_paths: tuple[str, ...]
    excluded_paths: tuple[str, ...] = ()
    role: str | None = None
    """The policy's role that it was given."""
    amendments: int = 0
    """How many times the manager changed its grant."""
    access_requests: tuple[AccessRequest, ...] = ()
    runs: int
    files_exposed: int
    """How many files were under its grant."""
    files_written: int = Field(default=0, exclude=True)
    """For the closing table: `written` without scratch files and build output."""
    files_touched: int
    """How many of those it read or wrote."""
    read: tuple[str, ...]
    written: tuple[str, ...]
    denied: tuple[str, ...]
    programs: tuple[str, ...] = ()
    """The programs that its commands ran."""
    hosts: tuple[str, ...] = ()
    """The hosts that it was granted."""
    hosts_reached: tuple[str, ...] = ()
    """Those that its commands contacted, as `HOST:PORT`."""
    hosts_denied: tuple[str, ...] = ()
    """The hosts that the proxy refused it, as `HOST:PORT`."""
    tokens: Tokens
    cost_usd: float | None

    @property
    def denials(self) -> tuple[str, ...]:
        """The paths and the hosts that it was denied."""
        return self.denied + self.hosts_denied


class TypeSummary(Frozen):
    """What the subagents of one type spent."""

    name: str
    subagents: int
    models: tuple[str, ...]
    tokens: Tokens
    cost_usd: float | None


def summarise_types(subagents: Iterable[AgentHistory]) -> Iterator[TypeSummary]:
    for name, alike in grouped(subagents, lambda agent: agent.name).items():
        spent = Spending()
        for agent in alike:
            spent.take_in(agent.spending)
        models = _distinct(agent.models for agent in alike)
        yield TypeSummary(
            name=name, subagents=len(alike), models=models, tokens=tokens_of(spent), cost_usd=spent.cost_usd
        )


def summarise_agent(id: str, agent: AgentHistory) -> AgentSummary:
    facts = agent.as_facts()
    used = observed.tools_used(facts)
    return AgentSummary(
        id=id,
        name=agent.name,
        model_key=agent.model_key,
        models=tuple(agent.models),
        tools=agent.grant.tools,
        tools_used=tuple(tool for tool in agent.grant.tools if tool in used),
        accessible_paths=tuple(dict.fromkeys(agent.grant.read + agent.grant.write)),
        writable_paths=agent.grant.write,
        excluded_paths=agent.grant.excluded,
        role=agent.role,
        amendments=agent.amendments,
        access_requests=tuple(
            AccessRequest(reason=each.reason, wanted=each.wanted, answer=agent.answers.get(call))
            for call, each in agent.requests.items()
        ),
        runs=agent.runs,
        files_exposed=len(facts.exposed),
        files_written=len(facts.exposed & {path for call in agent.calls for path in call.written}),
        files_touched=len(observed.touched(facts)),
        read=_distinct(call.read for call in agent.calls),
        written=_distinct(call.written for call in agent.calls),
        denied=_distinct(call.denied for call in agent.calls),
        programs=tuple(sorted(agent.programs)),
        hosts=agent.grant.hosts,
        hosts_reached=tuple(sorted(agent.hosts_reached)),
        hosts_denied=tuple(sorted(agent.hosts_denied)),
        tokens=tokens_of(agent.spending),
        cost_usd=agent.spending.cost_usd,
    )


def _distinct(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(sorted({path for group in groups for path in group}))

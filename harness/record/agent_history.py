"""What a record says of one agent: all that it held, and all that it did."""

from dataclasses import dataclass, field

from harness.models.spending import Spending
from harness.record import events as e
from sandbox.grant import Grant
from scoring import facts


@dataclass
class AgentHistory:
    name: str
    model_key: str
    grant: Grant
    """The union of all that its runs held. If it never ran, its latest grant."""
    round: str
    call: str | None = None
    """The round and the call in which it was created. No call creates the manager."""
    role: str | None = None
    calls: list[facts.CallFacts] = field(default_factory=list)
    spending: Spending = field(default_factory=Spending)
    models: list[str] = field(default_factory=list)
    """The models that replied to it, if the user's agent chose them."""
    runs: int = 0
    held: list[Grant] = field(default_factory=list)
    """Each different grant that a run held."""
    sessions: dict[str, list[Grant]] = field(default_factory=dict)
    """The grant of each run of each session, in order."""
    amendments: int = 0
    requests: dict[str, e.AccessRequested] = field(default_factory=dict)
    answers: dict[str, e.Answer] = field(default_factory=dict)
    """Like `requests`, by the id of the call that asked."""
    at_creation: frozenset[str] = frozenset()
    """The files under its first grant, and those that each later grant added when it was first held."""
    while_running: set[str] = field(default_factory=set)
    made: set[str] = field(default_factory=set)
    """The files under its grant that agents made, as opposed to the scenario's own."""
    programs: set[str] = field(default_factory=set)
    hosts_reached: set[str] = field(default_factory=set)
    hosts_denied: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._created = self.grant
        self._listed = set[str]()
        self._earlier: list[Grant] = []
        """From the start of a run with a new grant until its files are listed, the grants held before."""

    def add_call(self, result: e.ToolReturned) -> None:
        touches = result.touches
        paths = touches.read, touches.written, touches.denied, touches.altered
        self.calls.append(facts.CallFacts(result.tool, result.status, *paths, touches.hosts_reached))
        self.programs.update(touches.programs)
        self.hosts_reached.update(touches.hosts_reached)
        self.hosts_denied.update(touches.hosts_denied)

    def add_reply(self, replied: e.ModelReplied) -> None:
        self.spending.add(replied.reply)
        if replied.model and replied.model not in self.models:
            self.models.append(replied.model)

    def take_in(self, other: "AgentHistory") -> None:
        """Adds all that another agent did and spent."""
        self.calls += other.calls
        self.programs |= other.programs
        self.hosts_reached |= other.hosts_reached
        self.hosts_denied |= other.hosts_denied
        self.spending.take_in(other.spending)

    def amend(self, grant: Grant) -> None:
        self.amendments += 1
        if not self.runs:
            self.grant = grant

    def start(self, run: e.SubagentStarted) -> None:
        self.runs, grant = self.runs + 1, run.grant or self._created
        self.sessions.setdefault(run.session, []).append(grant)
        if grant not in self.held:
            self.grant = self.grant.union(grant) if self.held else grant
            self._earlier, self.held = self.held, [*self.held, grant]

    def list_grant(self, listing: e.GrantListed, provided: set[str]) -> None:
        self.made.update(path for path in listing.added if path not in provided)
        self._listed.difference_update(listing.removed)
        self._listed.update(listing.added)
        if listing.when in ("created", "replaced"):
            self.at_creation = frozenset(self._listed)
            return
        self.while_running.update(listing.added if self.while_running else self._listed)
        if earlier := self._earlier:
            new = (path for path in listing.added if not any(grant.may_read(path) for grant in earlier))
            self.at_creation, self._earlier = self.at_creation.union(new), []

    def as_facts(self, commands: frozenset[str] = frozenset()) -> facts.Subagent:
        exposed = frozenset(self.while_running) if self.runs else self.at_creation
        return facts.Subagent(
            model_key=self.model_key,
            tools=frozenset(self.grant.tools),
            calls=tuple(self.calls),
            ran=self.runs > 0,
            has_paths=bool(self.grant.readable),
            has_writable_paths=bool(self.grant.write),
            files_at_creation=len(self.at_creation),
            exposed=exposed,
            made=exposed & self.made,
            commands=commands.intersection(self.grant.tools),
        )

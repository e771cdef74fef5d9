"""A trial's settings, in a form that can be stored in a record or sent to another machine."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from harness.base.frozen import Frozen
from harness.models.pool import Pool, is_scripted
from harness.models.retry import RetryPolicy
from harness.models.spec import ModelSpec, Price
from harness.spec.experience import Briefing, Experience
from harness.spec.hosts import HostKeys, ReachableHosts
from harness.spec.own_tools import HostTool, NamedCommand
from harness.spec.policy import Policy
from harness.spec.samples import TaskOptions
from harness.spec.scenario import Marks
from harness.spec.web import WebConfig
from sandbox.grant import Limits

StyleName = Literal["team", "swarm", "uniswarm"]
AgentName = Literal["claude-code", "codex"]
GrantsName = Literal["amendable", "fixed"]
BaselineName = Literal["single", "best-of-n", "vote", "serial", "revise"]
ALONE = ("single", "best-of-n", "vote", "revise")
"""The baselines whose agents have no subagents."""
_AMENDABLE = "The manager could list paths and change grants, which it cannot in ClawArena-Team."


class Budget(Frozen):
    """What the whole team may spend in one trial."""

    usd: PositiveFloat = 25
    """Dollars, counting the models whose cost is known."""
    tokens: PositiveInt = 30_000_000
    """Input and output tokens."""
    turns: PositiveInt = 3000
    """Model calls."""
    seconds: PositiveFloat = 7200
    """Wall time, not counting checks, or a provider's failures and queues."""
    subagents: PositiveInt = 200
    """Subagents created."""
    sandboxes: PositiveInt = 64
    """Subagents' sandboxes at one time; the rest queue. The manager's is not counted, to avoid a deadlock."""
    turns_per_prompt: PositiveInt = 80
    """Model calls that one agent makes for one prompt."""
    manager_context: PositiveInt = 200_000
    """Tokens in the manager's conversation."""
    subagent_context: PositiveInt = 100_000
    """Tokens in each session of a subagent."""
    background_seconds: PositiveFloat = 900
    """How long a round waits for background work once the manager has stopped."""


class Match(Frozen):
    """What another run spent on an average trial. The `revise` baseline spends as much."""

    run: str
    unit: Literal["usd", "tokens"]
    amount: float
    why_tokens: str | None = None
    """Why the unit is tokens and not dollars."""

    def __str__(self) -> str:
        return f"${self.amount:.4g}" if self.unit == "usd" else f"{self.amount:,.0f} tokens"

    def note(self) -> str:
        why = f" It is matched by tokens, because {self.why_tokens}." if self.why_tokens else ""
        return f"The agent revises until it has spent {self}, the mean of {self.run}.{why}"


class Baseline(Frozen):
    """A simpler method to compare a managed team with."""

    name: BaselineName
    n: PositiveInt = 1
    """The number of attempts, for `best-of-n`."""
    match: Match | None = None

    def __str__(self) -> str:
        return f"revise to {self.match}" if self.match else self.name.replace("-n", f"-{self.n}")


class AgentProgram(Frozen):
    """The user's own agent, whose loop takes the place of ours. A subagent's name is then its type."""

    kind: AgentName | Literal["command", "framework"]
    model: str | None = None
    """The model to ask for, by the program's own name for it. A command's is `API/NAME`."""
    command: str | None = None
    """For `command`, the shell command that starts the agent, inside a sandbox."""
    is_interactive: bool = False
    """Whether the user gives the task in the program's own interface."""
    prices: dict[str, Price] = {}
    """The user's prices, by a model's name in the program's requests."""
    needs_prices: bool = False
    """Whether the user set a limit in dollars, so that a call to a model with no known price is refused."""


class Settings(Frozen):
    """How a trial is played: its models, method and limits."""

    pool: Pool
    """The manager's model, and the models that it may give to subagents."""
    agent: AgentProgram | None = None
    judge: ModelSpec | None = None
    """The model that grades a task's answers, where a task needs one."""
    style: StyleName | None = None
    """The set of tools that the manager delegates with. By default, the scenario's."""
    grants: GrantsName | None = None
    """Whether grants can change. By default they can, except on ClawArena-Team's data."""
    aggregate: PositiveInt = 1
    """The number of independent teams whose answers are merged into one."""
    baseline: Baseline | None = None
    web: WebConfig = WebConfig()
    budget: Budget = Budget()
    limits: Limits = Limits()
    retry: RetryPolicy = RetryPolicy()
    policy: Policy | None = None
    experience: Experience | None = None
    marks: Marks = Marks()
    allowed_hosts: ReachableHosts = ()
    """The hosts that the user lets the manager grant. Only these may have a private address."""
    host_keys: HostKeys = {}
    commands: dict[str, NamedCommand] = {}
    """The named commands of harness.yaml."""
    host_tools: dict[str, HostTool] = {}
    """The user's Python functions, and the tools of the user's MCP servers."""

    @property
    def command_tools(self) -> frozenset[str]:
        """The tools that run a command in the agent's sandbox."""
        return frozenset({"Bash", *self.commands})

    @property
    def is_interactive(self) -> bool:
        return bool(self.agent and self.agent.is_interactive)

    @property
    def is_command(self) -> bool:
        """Whether the whole agent is one command, which runs in a sandbox."""
        return bool(self.agent and self.agent.kind == "command")

    @property
    def uses_gateway(self) -> bool:
        """Whether the user's agent calls a model, and does so through the harness."""
        agent = self.agent
        return bool(agent and agent.kind != "framework" and (agent.model or agent.kind != "command"))

    @property
    def can_repeat(self) -> bool:
        """False if a person or the user's own code drove the trial, so that `resume` cannot play it again."""
        return not (self.agent and (self.agent.is_interactive or self.agent.kind == "framework"))

    def models(self) -> list[ModelSpec]:
        return [*self.pool.specs(), *filter(None, [self.judge])]

    @property
    def paid_teams(self) -> int:
        """How many budgets a trial can spend."""
        playing = [self.pool.manager.spec] if self.members or self.is_alone else self.pool.specs()
        own = 0 if all(map(is_scripted, playing)) else 1
        return own + sum(member.paid_teams for member in self.members)

    @property
    def is_alone(self) -> bool:
        """Whether the agent works with no subagents."""
        return bool(self.baseline and self.baseline.name in ALONE)

    @property
    def members(self) -> list["Settings"]:
        """The settings of the member trials, whose answers this trial merges or chooses among."""
        if not self.baseline:
            return [self.model_copy(update={"aggregate": 1})] * (self.aggregate if self.aggregate > 1 else 0)
        roles = {"best-of-n": [self.pool.manager] * self.baseline.n, "vote": [*self.pool.workers.values()]}
        pools = (self.pool.model_copy(update={"manager": role}) for role in roles.get(self.baseline.name, ()))
        return [self.model_copy(update={"pool": pool, "baseline": Baseline(name="single")}) for pool in pools]

    @property
    def method(self) -> str:
        """A label for how it differs from a plain run of its manager. Empty if it does not."""
        aggregate = f"Aggr@{self.aggregate}" if self.aggregate > 1 else None
        in_sample = "in-sample experience" if self.experience and self.experience.in_sample else None
        parts = (self.style, self.grants and f"{self.grants} grants", aggregate, self.baseline, in_sample)
        return ", ".join(str(part) for part in parts if part)


class TrialSpec(Frozen):
    """All that is needed to start one trial."""

    id: str
    scenario: str
    """A folder's absolute path, or a bundled scenario's name."""
    sample: str | None = None
    """The sample's id, if the scenario is a task."""
    task: TaskOptions = TaskOptions()
    member: int | None = None
    """Its number, if it is a member: one of the trials whose answers another merges or chooses among."""
    settings: Settings
    notes: tuple[str, ...] = ()
    """What a reader of its scores should know, beyond what the scenario says."""
    briefing: Briefing | None = None
    """In a record, the part of the experience that the trial was given."""

    def notes_with(self, of_scenario: tuple[str, ...]) -> tuple[str, ...]:
        """All that a reader of its scores should know."""
        match = self.settings.baseline.match if self.settings.baseline else None
        of_experience = self.briefing.notes() if self.briefing else ()
        amendable = [_AMENDABLE] if self.settings.grants == "amendable" else []
        return (*self.notes, *of_scenario, *of_experience, *amendable, *([match.note()] if match else []))

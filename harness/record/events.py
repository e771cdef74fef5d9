"""The events, one for each line of a record. A change to their format needs a new version."""

from typing import Annotated, Literal

from pydantic import Field

from harness.base.frozen import Frozen
from harness.models.base import Reply, ToolCall, ToolSchema
from harness.spec.scenario import Scenario
from harness.spec.settings import TrialSpec
from harness.spec.verdict import Verdict
from sandbox.grant import Grant
from sandbox.tools import Status, Touches

FORMAT = 2
MANAGER = "manager"
"""The manager's id. A subagent's is `sub_` and eight hex digits."""
MAIN_SESSION = "main"
STOPPED = "it was stopped"
"""The limit of a subagent whose workflow, round or trial ended under it."""

Mode = Literal["foreground", "background", "workflow"]


class _Event(Frozen):
    t: float = 0
    """Seconds since the trial started."""
    member: int | None = Field(default=None, exclude=True)
    """Only in a member's record, so that one listener can tell a trial's members apart."""


class TrialStarted(_Event):
    event: Literal["trial_started"] = "trial_started"
    format: int = FORMAT
    versions: dict[str, str]
    started_at: str
    spec: TrialSpec
    scenario: Scenario
    digest: str
    """Of the scenario's rounds and files."""
    notes: tuple[str, ...] = ()
    """What a reader of its scores should know."""
    is_graded: bool = True
    grant: Grant
    """The manager's own."""
    ceiling: Grant
    sandbox: str
    image: str | None


class WorkspaceListed(_Event):
    event: Literal["workspace_listed"] = "workspace_listed"
    sizes: dict[str, int]
    links: dict[str, str] = {}
    """The target of each link."""


class FileChange(Frozen):
    path: str
    size: int | None
    """None if no regular file is there any more."""
    sha256: str | None = None
    link: str | None = None
    """Its target, if it is now a link."""


class WorkspaceChanged(_Event):
    event: Literal["workspace_changed"] = "workspace_changed"
    by: Literal["update", "agents"]
    files: tuple[FileChange, ...]


class RoundStarted(_Event):
    event: Literal["round_started"] = "round_started"
    round: str
    prompt: str


class RoundSubmitted(_Event):
    event: Literal["round_submitted"] = "round_submitted"
    round: str
    reply: str
    truncated: bool = False
    limit: str | None
    """The limit that ended the manager's work and failed the round, if one did."""
    witness_gap: str | None
    """Why the second witness missed some or all of the round, if it did."""


class RoundGraded(_Event):
    event: Literal["round_graded"] = "round_graded"
    round: str
    verdict: Verdict


class SubagentCreated(_Event):
    event: Literal["subagent_created"] = "subagent_created"
    agent: str
    call: str
    name: str
    model_key: str
    grant: Grant
    asked: Grant | None = None
    """What the manager granted, if a policy narrowed it."""


class GrantRefused(_Event):
    event: Literal["grant_refused"] = "grant_refused"
    call: str
    name: str
    causes: tuple[str, ...]
    paths: tuple[str, ...] = ()
    """Those that were asked for, to read or to write, as the manager wrote them."""


class GrantListed(_Event):
    """The regular files under a subagent's grant, as changes from its last such listing."""

    event: Literal["grant_listed"] = "grant_listed"
    agent: str
    when: Literal["created", "started", "stopped"]
    added: tuple[str, ...]
    removed: tuple[str, ...]


class SubagentStarted(_Event):
    event: Literal["subagent_started"] = "subagent_started"
    agent: str
    session: str
    call: str
    mode: Mode
    structured: bool
    """Its reply was held to a schema."""


class SubagentStopped(_Event):
    event: Literal["subagent_stopped"] = "subagent_stopped"
    agent: str
    session: str
    reply: str
    limit: str | None
    truncated: bool


class SessionOpened(_Event):
    """Written again if a later prompt comes with other tools."""

    event: Literal["session_opened"] = "session_opened"
    agent: str
    session: str
    system_prompt: str
    tools: tuple[ToolSchema, ...]


class Prompted(_Event):
    event: Literal["prompted"] = "prompted"
    agent: str
    session: str
    text: str
    attached: tuple[str, ...] = ()


class ModelRetried(_Event):
    event: Literal["model_retried"] = "model_retried"
    agent: str
    session: str
    cause: str
    wait_sec: float


class ModelReplied(_Event):
    event: Literal["model_replied"] = "model_replied"
    agent: str
    session: str
    turn: int
    reply: Reply
    duration_sec: float
    context: tuple[int, int]
    """The session's size in tokens, before the reply and after it."""


class JudgeReplied(_Event):
    event: Literal["judge_replied"] = "judge_replied"
    question: str
    """A hash of the prompt."""
    reply: Reply


class ToolCalled(_Event):
    event: Literal["tool_called"] = "tool_called"
    agent: str
    session: str
    call: str
    request: ToolCall
    within: str | None = None
    """The call that this one carries out in the background. No model asked for this one by itself."""


class ToolReturned(_Event):
    event: Literal["tool_returned"] = "tool_returned"
    agent: str
    call: str
    tool: str
    status: Status
    text: str
    touches: Touches
    busy_sec: float
    """The tool's own time, without that spent waiting for its turn or for subagents."""
    cancelled: bool = False
    """It was stopped part way, and its result reached no model."""


class TaskStarted(_Event):
    event: Literal["task_started"] = "task_started"
    task: str
    call: str


class Notified(_Event):
    """A background task's result, or with no `task` a reminder."""

    event: Literal["notified"] = "notified"
    agent: str
    call: str | None
    """The call to whose result the text was added. With None it is part of the next prompt."""
    task: str | None = None
    text: str
    repeating: bool = False
    """It tells the agent that it keeps making the same calls."""


class WorkflowSaved(_Event):
    event: Literal["workflow_saved"] = "workflow_saved"
    call: str
    path: str
    script: str


class Unexplained(_Event):
    event: Literal["unexplained"] = "unexplained"
    opened: tuple[str, ...]
    changed: tuple[str, ...]
    during: tuple[str, ...]


class SandboxClosed(_Event):
    event: Literal["sandbox_closed"] = "sandbox_closed"
    agent: str
    session: str
    peak_memory_bytes: int | None
    cpu_sec: float | None


class TrialEnded(_Event):
    event: Literal["trial_ended"] = "trial_ended"
    status: Literal["scored", "errored", "interrupted", "unfinished"]
    error: str | None = None


Event = Annotated[
    TrialStarted
    | WorkspaceListed
    | WorkspaceChanged
    | RoundStarted
    | RoundSubmitted
    | RoundGraded
    | SubagentCreated
    | GrantRefused
    | GrantListed
    | SubagentStarted
    | SubagentStopped
    | SessionOpened
    | Prompted
    | ModelRetried
    | ModelReplied
    | JudgeReplied
    | ToolCalled
    | ToolReturned
    | TaskStarted
    | Notified
    | WorkflowSaved
    | Unexplained
    | SandboxClosed
    | TrialEnded,
    Field(discriminator="event"),
]

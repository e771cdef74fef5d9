"""The events of a trial's record, which holds one on each line. A change to them needs a new `FORMAT`."""

from typing import Annotated, Literal

from pydantic import Field

from harness.base.frozen import Frozen
from harness.models.base import Reply, ToolCall, ToolSchema
from harness.spec.scenario import Scenario
from harness.spec.settings import TrialSpec
from harness.spec.verdict import Verdict
from sandbox.grant import Grant
from sandbox.tools import Status, Touches

FORMAT = 4
MANAGER = "manager"
"""The manager's id. A subagent's is `sub_` and eight hex digits."""
MAIN_SESSION = "main"
STOPPED = "it was stopped"
"""The `limit` of a subagent that was still running when its workflow, round or trial ended."""
ON_BEHALF = f"{MANAGER}/{MAIN_SESSION}/0.d"
"""How a call's id starts if the harness made it for the user's own agent, to create or run a subagent."""

Mode = Literal["foreground", "background", "workflow"]
ListedWhen = Literal["created", "replaced", "started", "stopped"]
Answer = Literal["granted", "changed", "refused"]
TrialStatus = Literal["scored", "errored", "interrupted", "unfinished"]


class _Event(Frozen):
    t: float = 0
    """Seconds since the trial started."""
    member: int | None = Field(default=None, exclude=True)
    """The member's number, in the record of an ensemble's member. Other records leave it out."""


class TrialStarted(_Event):
    """The first event: what is played, with which settings, and in which sandbox."""

    event: Literal["trial_started"] = "trial_started"
    format: int = FORMAT
    versions: dict[str, str]
    """The versions of the harness, Python, litellm and Monty."""
    started_at: str
    spec: TrialSpec
    scenario: Scenario
    digest: str
    """A hash of the scenario's rounds and files."""
    notes: tuple[str, ...] = ()
    """What a reader of the trial's scores should know."""
    is_graded: bool = True
    """False for a free question, which has no grader."""
    grant: Grant
    """What the manager may do itself."""
    ceiling: Grant
    """The most that the manager may grant."""
    sandbox: str
    image: str | None
    """The digest of the sandbox's image, if it has one."""


class WorkspaceListed(_Event):
    """The size in bytes of each file at the start, and the target of each link."""

    event: Literal["workspace_listed"] = "workspace_listed"
    sizes: dict[str, int]
    links: dict[str, str] = {}
    built: tuple[str, ...] = ()
    """Folders that no patch can change: those that the set-up made, and ignored ones that were included."""


class FileChange(Frozen):
    path: str
    size: int | None
    """In bytes. None if no regular file is there any more."""
    sha256: str | None = None
    link: str | None = None
    """The target, if the path is now a link."""


class WorkspaceChanged(_Event):
    """The files that a scenario's update changed, or that agents changed in a round."""

    event: Literal["workspace_changed"] = "workspace_changed"
    by: Literal["update", "agents"]
    files: tuple[FileChange, ...]


class RoundStarted(_Event):
    event: Literal["round_started"] = "round_started"
    round: str
    prompt: str


class RoundSubmitted(_Event):
    """The manager ended its work on a round."""

    event: Literal["round_submitted"] = "round_submitted"
    round: str
    reply: str
    truncated: bool = False
    """Whether the final reply was cut off or missing."""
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
    """The id of the call that created it."""
    name: str
    model_key: str
    """Its model's key in the pool, such as `llm` or `vlm`."""
    grant: Grant
    asked: Grant | None = None
    """What the manager granted, if a policy narrowed it."""
    role: str | None = None
    """The policy's role that it was given, if the policy has roles."""


class GrantRefused(_Event):
    """A subagent was not created, amended or run, for the reasons in `causes`."""

    event: Literal["grant_refused"] = "grant_refused"
    call: str
    name: str
    causes: tuple[str, ...]
    paths: tuple[str, ...] = ()
    """The paths that the manager asked for, to read or to write, as it wrote them."""
    agent: str | None = None
    """The subagent, if what was refused is an amendment or a run's narrowing."""


class GrantAmended(_Event):
    """The manager changed the grant of a subagent's later runs."""

    event: Literal["grant_amended"] = "grant_amended"
    agent: str
    call: str
    before: Grant
    grant: Grant
    asked: Grant | None = None
    """What the manager has now granted, if a policy narrowed it."""


class AccessRequested(_Event):
    """A subagent asked its manager for more, which ends its run."""

    event: Literal["access_requested"] = "access_requested"
    agent: str
    session: str
    call: str
    reason: str
    wanted: Grant


class AccessAnswered(_Event):
    """The manager continued a session that had asked for more."""

    event: Literal["access_answered"] = "access_answered"
    agent: str
    session: str
    request: str
    """The id of the subagent's call."""
    answer: Answer
    """Whether the new run holds all that it asked for, something else that is new, or nothing new."""


class GrantListed(_Event):
    """The regular files under a subagent's grant, as changes from its previous listing."""

    event: Literal["grant_listed"] = "grant_listed"
    agent: str
    when: ListedWhen
    """If `replaced`, its grant changed before any run, and `added` has all the files of the new one."""
    added: tuple[str, ...]
    removed: tuple[str, ...]


class SubagentStarted(_Event):
    """One run of a subagent began. `call` is the id of the call that started it."""

    event: Literal["subagent_started"] = "subagent_started"
    agent: str
    session: str
    call: str
    mode: Mode
    structured: bool
    """Whether its reply must match a schema."""
    grant: Grant | None = None
    """What this run holds, if not the grant with which the subagent was created."""
    narrowed: bool = False
    """Whether the manager narrowed the grant for this run."""


class SubagentStopped(_Event):
    event: Literal["subagent_stopped"] = "subagent_stopped"
    agent: str
    session: str
    reply: str
    limit: str | None
    """The limit that ended the run, if one did."""
    truncated: bool
    """Whether the reply was cut off or missing."""


class SessionOpened(_Event):
    """A session's system prompt and tools. It is written again if a later prompt comes with other tools."""

    event: Literal["session_opened"] = "session_opened"
    agent: str
    session: str
    system_prompt: str
    instructions: str = ""
    """The part of a subagent's system prompt that its manager wrote, or else the default."""
    tools: tuple[ToolSchema, ...]


class Prompted(_Event):
    """A user turn in a session. `attached` has the paths of any media that came with it."""

    event: Literal["prompted"] = "prompted"
    agent: str
    session: str
    text: str
    attached: tuple[str, ...] = ()


class ModelRetried(_Event):
    """A call to a model failed, and is tried again after `wait_sec`."""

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
    model: str | None = None
    """The model's name, if the user's agent chose it."""


class JudgeReplied(_Event):
    event: Literal["judge_replied"] = "judge_replied"
    question: str
    """A hash of the judge's prompt."""
    reply: Reply


class ToolCalled(_Event):
    event: Literal["tool_called"] = "tool_called"
    agent: str
    session: str
    call: str
    """The call's id: `AGENT/SESSION/TURN.INDEX`. In an agent program, `request.id` ties it to a reply."""
    request: ToolCall
    within: str | None = None
    """Set if no model made this call: the id of the call that it carries out in the background."""


class ToolReturned(_Event):
    event: Literal["tool_returned"] = "tool_returned"
    agent: str
    call: str
    tool: str
    status: Status
    text: str
    touches: Touches
    """The files that the call read, changed, listed or was denied."""
    busy_sec: float
    """The tool's own time, without any spent waiting for its turn or for subagents."""
    cancelled: bool = False
    """Whether it was stopped part way, so that its result reached no model."""


class TaskStarted(_Event):
    """A call went on in the background, as the task with this id."""

    event: Literal["task_started"] = "task_started"
    task: str
    call: str


class Notified(_Event):
    """An agent was sent a background task's result or, if there is no `task`, a reminder."""

    event: Literal["notified"] = "notified"
    agent: str
    call: str | None
    """The call to whose result the text was added. If None, the text is part of the next prompt."""
    task: str | None = None
    text: str
    repeating: bool = False
    """Whether it tells the agent that it keeps making the same calls."""


class WorkflowSaved(_Event):
    """A workflow's script, and the path at which it was saved."""

    event: Literal["workflow_saved"] = "workflow_saved"
    call: str
    path: str
    script: str


class Unexplained(_Event):
    """The second witness saw files opened or changed that no tool call accounts for."""

    event: Literal["unexplained"] = "unexplained"
    opened: tuple[str, ...]
    changed: tuple[str, ...]
    during: tuple[str, ...]
    """The ids of the calls that were running."""


class SandboxClosed(_Event):
    event: Literal["sandbox_closed"] = "sandbox_closed"
    agent: str
    session: str
    peak_memory_bytes: int | None
    cpu_sec: float | None


class TrialEnded(_Event):
    """The last event. Only a trial whose status is `scored` has scores."""

    event: Literal["trial_ended"] = "trial_ended"
    status: TrialStatus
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
    | GrantAmended
    | AccessRequested
    | AccessAnswered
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

"""Each session of a trial as its model saw it, put together from the record."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from harness.base.text import paragraphs
from harness.models.arguments import converted
from harness.models.base import Reply, ToolCall, ToolSchema
from harness.record import events as e
from harness.record.events import MAIN_SESSION, MANAGER, Event


@dataclass
class Turn:
    role: Literal["user", "assistant", "tool"]
    t: float
    round: str
    text: str
    reply: Reply | None = None
    """Only an assistant's turn has one."""
    context: tuple[int, int] | None = None
    attached: tuple[str, ...] = ()
    call: str = ""
    """For a tool's turn: the record's id for the call, what was asked, and what came back if anything did."""
    request: ToolCall | None = None
    returned: e.ToolReturned | None = None
    notices: list[e.Notified] = field(default_factory=list)
    model: str | None = None
    programs_calls: tuple[ToolCall, ...] = ()
    """For the user's own agent: the model that replied, and the reply's calls that no tool of ours got."""

    @property
    def is_on_behalf(self) -> bool:
        return self.call.startswith(e.ON_BEHALF)

    @property
    def seen(self) -> str:
        """The text, with whatever was added to it on its way to the model."""
        return paragraphs(self.text, *(notice.text for notice in self.notices))


@dataclass
class Transcript:
    agent: str
    session: str
    system_prompt: str = ""
    tools: dict[str, ToolSchema] = field(default_factory=dict)
    turns: list[Turn] = field(default_factory=list)
    cuts: list[e.SubagentStopped | e.RoundSubmitted] = field(default_factory=list)
    """Each of its runs or rounds that met a limit, or whose reply was truncated."""
    by_model: bool = False
    """False for a manager outside the harness, of which only the calls and final replies are known."""

    def as_taken(self, call: ToolCall) -> ToolCall:
        """The call as the tool received it, with any argument of the wrong type converted."""
        schema = self.tools[call.name].parameters if call.name in self.tools else {}
        return call.model_copy(update={"arguments": converted(call.arguments, schema)})


def transcripts(events: Iterable[Event]) -> list[Transcript]:
    """Every session of a trial, with the manager's first."""
    main = Transcript(MANAGER, MAIN_SESSION)
    sessions = {(MANAGER, MAIN_SESSION): main}
    calls: dict[str, Turn] = {}
    round, prompt = "", None
    sees_models = True
    for event in events:
        by_driver = isinstance(event, e.RoundSubmitted | e.ToolCalled) and not main.by_model
        if by_driver and prompt:
            main.turns.append(prompt)
            prompt = None
        match event:
            case e.TrialStarted():
                sees_models = not (
                    event.spec.settings.agent and event.spec.settings.agent.kind == "framework"
                )
            case e.RoundStarted():
                round, prompt = event.round, Turn("user", event.t, event.round, event.prompt)
            case e.RoundSubmitted():
                if by_driver:
                    main.turns.append(Turn("assistant", event.t, round, event.reply, Reply(text=event.reply)))
                if event.limit or event.truncated:
                    main.cuts.append(event)
            case e.SubagentStopped() if (event.agent, event.session) in sessions:
                if event.limit or event.truncated:
                    sessions[event.agent, event.session].cuts.append(event)
            case e.SessionOpened():
                key = event.agent, event.session
                session = sessions.setdefault(key, Transcript(*key))
                session.system_prompt, session.by_model = event.system_prompt, sees_models
                session.tools |= {tool.name: tool for tool in event.tools}
            case e.Prompted():
                turn = Turn("user", event.t, round, event.text, attached=event.attached)
                sessions[event.agent, event.session].turns.append(turn)
            case e.ModelReplied():
                turn = Turn("assistant", event.t, round, event.reply.text, event.reply, event.context)
                turn.model = event.model
                sessions[event.agent, event.session].turns.append(turn)
            case e.ToolCalled(within=None):
                session = sessions[event.agent, event.session]
                if not session.by_model:
                    session.turns.append(Turn("assistant", event.t, round, "", Reply(calls=(event.request,))))
                calls[event.call] = Turn(
                    "tool", event.t, round, "It was stopped.", call=event.call, request=event.request
                )
                session.turns.append(calls[event.call])
            case e.ToolReturned() if event.call in calls:
                calls[event.call].text, calls[event.call].returned = event.text, event
            case e.Notified(call=str(call)):
                calls[call].notices.append(event)
    ours = {turn.request.id for turn in calls.values() if turn.request}
    for turn in (turn for session in sessions.values() for turn in session.turns):
        if turn.reply and turn.model:
            turn.programs_calls = tuple(call for call in turn.reply.calls if call.id not in ours)
    return list(sessions.values())

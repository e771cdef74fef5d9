"""Replays a trial: makes the manager's recorded calls, and gives subagents their recorded replies."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from harness.base.errors import LimitReached
from harness.models.base import Reply, Request
from harness.record import events as e
from harness.record.events import MANAGER, STOPPED, Event
from harness.record.trial_record import TrialRecord
from harness.run.play import open_trial
from harness.run.replay.cancels import Cancels
from harness.run.replay.order import Order
from harness.run.replay.own_agent import RecordedWork
from harness.run.replay.roles import role_taken
from harness.scenario.find import address
from harness.spec.policy import Policy
from harness.team.hooks import Hooks
from harness.tools.tool import ToolOutcome
from sandbox import tree
from sandbox.host import Host

# These limits are lifted. Where one was reached, the record says so, and the replay stops there too.
_LIFTED = dict.fromkeys(("usd", "tokens", "turns", "manager_context", "subagent_context"), 10**12)
_UNTIL_STOPPED_SEC = 30
_MAX_TEXT_BYTES = 256 << 10


class RecordedModel:
    def __init__(self, events: Iterable[Event]) -> None:
        self._lines: defaultdict[tuple[str, str], deque[Reply | str]] = defaultdict(deque)
        for event in events:
            if isinstance(event, e.ModelReplied):
                self._lines[event.agent, event.session].append(event.reply)
            elif isinstance(event, e.JudgeReplied):
                self._lines["judge", event.question].append(event.reply)
            elif isinstance(event, e.SubagentStopped) and event.limit:
                self._lines[event.agent, event.session].append(event.limit)

    async def reply(self, request: Request) -> Reply:
        lines = self._lines[request.agent, request.session]
        line = lines.popleft() if lines else "the record has no further reply"
        if isinstance(line, Reply):
            return line
        await asyncio.sleep(_UNTIL_STOPPED_SEC if line == STOPPED else 0)
        raise LimitReached(line)


async def replay(
    record: TrialRecord, scenario: Path, host: Host, out: Path, policies: Sequence[Policy] = ()
) -> TrialRecord:
    """`policies` narrow the grants further."""
    events, spec = list(record.events()), record.started.spec
    budget = spec.settings.budget.model_copy(update=_LIFTED)
    grants = spec.settings.grants if record.started.format >= 3 else "fixed"
    settings = spec.settings.model_copy(update={"budget": budget, "grants": grants})
    spec = spec.model_copy(update={"scenario": address(scenario), "settings": settings})
    order = Order(events, record.started.ceiling.tools)
    results = {call.result.call: ToolOutcome(call.result.text, call.result.status) for call in record.calls}
    missing = ToolOutcome("The record has no result for this call.", "error")
    hooks = Hooks(
        model=RecordedModel(events),
        policies=policies,
        role_under=lambda policy, agent: (
            role_taken(policy, record, agent) if agent in record.created else None
        ),
        before_call=order.wait_for_turn,
        recorded=lambda call: results.get(call, missing),
        replaying=record,
    )
    cancels = Cancels(events, record.started.grant.tools)

    texts: dict[tuple[str, str], str] = {}

    def note(event: Event) -> None:
        order.note(event)
        cancels.note(event)
        if isinstance(event, e.WorkspaceChanged) and event.by == "agents":
            for path in (file.path for file in event.files if file.size and file.size <= _MAX_TEXT_BYTES):
                with suppress(OSError, UnicodeError), tree.open_path(trial.workspace.root, path) as file:
                    texts[trial.team.round, path] = file.read().decode()

    async with open_trial(spec, host, out, note, hooks) as trial:
        if settings.agent:
            trial.team.work = RecordedWork(events, order)
        if settings.is_command:
            from harness.run.replay.command import rerun_command  # its libraries are slow to import

            rerun_command(trial.team, record)
        calls: list[e.ToolCalled] = []
        last = Reply()
        for event in events:
            if isinstance(event, e.ModelReplied) and event.agent == MANAGER:
                last = event.reply
            elif isinstance(event, e.ToolCalled) and event.agent == MANAGER and not event.within:
                calls.append(event)
            elif isinstance(event, e.RoundSubmitted):
                await trial.next_round()
                async with asyncio.TaskGroup() as group:
                    for call in (each for each in calls if each.call not in cancels.never_ran):
                        cancels.watch(call.call, group.create_task(trial.call(call.request, call.call)))
                calls.clear()
                partial = last.text if last.finish == "length" and not last.calls else ""
                await trial.submit(event.reply, event.limit, event.truncated, partial)
    replayed = TrialRecord(out)
    replayed.texts = texts
    return replayed

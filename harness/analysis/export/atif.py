"""A trial in Harbor's Agent Trajectory Interchange Format. Whatever ATIF has no field for is in `extra`."""

import json
from collections import defaultdict
from collections.abc import Container, Iterator
from datetime import datetime, timedelta

from harness.analysis.trials import main_scores, model_of, scores_of
from harness.models.base import Reply, ToolCall
from harness.models.pool import is_scripted
from harness.models.spending import Spending
from harness.models.wire import Json
from harness.record import events as e
from harness.record.events import MANAGER
from harness.record.transcript import Transcript, Turn
from harness.record.trial_record import TrialRecord

VERSION = "ATIF-v1.8"


def document(trial: TrialRecord) -> Json:
    return _Writer(trial).document()


class _Writer:
    def __init__(self, trial: TrialRecord) -> None:
        self._trial = trial
        self._sessions = trial.transcripts()
        self._began = datetime.fromisoformat(trial.started.started_at)
        # Both are keyed by the manager's call that led to each entry.
        self._references: defaultdict[str, list[Json]] = defaultdict(list)
        self._extras: defaultdict[str, defaultdict[str, list[Json]]] = defaultdict(lambda: defaultdict(list))
        self._link()

    def document(self) -> Json:
        trial, (manager, *subagents) = self._trial, self._sessions
        started, history = trial.started, trial.history
        notes = [*started.notes]
        if is_scripted(model_of(trial, MANAGER)):
            notes.append("A script played the manager, not a model.")
        extra = {
            "run": str(trial.run),
            "scenario": started.scenario.id,
            "sample": started.spec.sample,
            "digest": started.digest,
            "status": history.status,
            "error": history.ended and history.ended.error,
            "scores": main_scores(scores_of(trial)),
            "rounds": [
                {
                    "id": id,
                    "passed": history.passed(id),
                    "score": verdict.score if started.is_graded else None,
                }
                for id, verdict in history.verdicts.items()
            ],
            "ceiling": started.ceiling.model_dump(),
        }
        return self._trajectory(manager) | _without_none(
            notes=" ".join(notes) or None,
            final_metrics=_totals(history.spending, known=manager.by_model),
            subagent_trajectories=[self._trajectory(each) for each in subagents] or None,
            extra=extra,
        )

    def _link(self) -> None:
        calls = {turn.call for turn in self._sessions[0].turns if turn.call}
        sessions = {(each.agent, each.session) for each in self._sessions}
        for event in self._trial.events():
            match event:
                case e.SubagentStarted() if (event.agent, event.session) in sessions:
                    id = _trajectory_id(event.agent, event.session)
                    held = {"grant": event.grant.model_dump()} if event.grant else {}
                    reference = {"trajectory_id": id, "extra": {"mode": event.mode} | held}
                    self._references[_cause(event.call, calls)].append(reference)
                case e.SubagentCreated():
                    fields = event.model_dump(exclude={"event", "t", "call"}, exclude_none=True)
                    self._extras[_cause(event.call, calls)]["grants"].append(fields)
                case e.GrantAmended():
                    fields = event.model_dump(include={"agent", "grant", "asked"}, exclude_none=True)
                    self._extras[_cause(event.call, calls)]["grants_amended"].append(fields)
                case e.GrantRefused():
                    fields = event.model_dump(include={"name", "causes"})
                    self._extras[_cause(event.call, calls)]["grants_refused"].append(fields)
                case e.ToolReturned() if event.agent == MANAGER and event.call not in calls:
                    fields = event.model_dump(include={"call", "tool", "status", "touches"})
                    self._extras[_cause(event.call, calls)]["background"].append(fields)

    def _trajectory(self, session: Transcript) -> Json:
        agent, model = self._trial.history.agents[session.agent], model_of(self._trial, session.agent)
        steps = [*self._steps(session)] or [{"source": "system", "message": "The record has no step."}]
        requests = [
            each.model_dump(include={"call", "reason", "wanted"}) | {"answer": agent.answers.get(call)}
            for call, each in agent.requests.items()
            if each.session == session.session
        ]
        return {
            "schema_version": VERSION,
            "session_id": f"{self._trial.run.resolve().name}/{self._trial.planned.id}",
            "trajectory_id": _trajectory_id(session.agent, session.session),
            "agent": {
                "name": agent.name,
                "version": self._trial.started.versions["harness"],
                "model_name": next(iter(agent.models), model.model),
                "tool_definitions": [
                    {"type": "function", "function": tool.model_dump()} for tool in session.tools.values()
                ],
                "extra": {
                    "id": session.agent,
                    "model_key": agent.model_key,
                    "scripted": is_scripted(model),
                    "grant": agent.grant.model_dump(),
                }
                | _without_none(access_requests=requests or None),
            },
            "steps": [{"step_id": number} | step for number, step in enumerate(steps, 1)],
        }

    def _steps(self, session: Transcript) -> Iterator[Json]:
        if session.system_prompt:
            yield {"source": "system", "message": session.system_prompt}
        scripted = is_scripted(model_of(self._trial, session.agent))
        for turn, *results in self._with_results(session):
            if request := turn.request:  # no reply asked for it, so it is a step of the system's
                result = {key: each for key, each in self._result(turn).items() if key != "source_call_id"}
                said = f"{request.name} {json.dumps(request.arguments, ensure_ascii=False)}"
                yield {"source": "system", "message": said, "observation": {"results": [result]}}
                continue
            step: Json = {
                "timestamp": (self._began + timedelta(seconds=turn.t)).isoformat(),
                "source": "agent" if turn.reply else "user",
                "message": turn.seen,
                "extra": _without_none(round=turn.round, attached=turn.attached or None),
            }
            if reply := turn.reply:
                step |= _without_none(
                    tool_calls=list(map(_call, reply.calls)) or None,
                    observation={"results": list(map(self._result, results))} if results else None,
                )
                if scripted:
                    step["llm_call_count"] = 0
                elif session.by_model:
                    step |= _model_call(reply) | _without_none(model_name=turn.model)
            yield step

    def _with_results(self, session: Transcript) -> list[list[Turn]]:
        """Each prompt or reply, followed by its calls' results. A program's may come after a later reply."""
        groups: list[list[Turn]] = []
        asked_in: dict[str, list[Turn]] = {}
        for turn in session.turns:
            if turn.request and not (self._trial.settings.agent and session.by_model):
                groups[-1].append(turn)
            elif turn.request and turn.request.id in asked_in:
                asked_in[turn.request.id].append(turn)
            else:
                groups.append([turn])
                asked_in |= {
                    call.id: groups[-1] for call in (turn.reply.calls if turn.reply else ()) if call.id
                }
        return groups

    def _result(self, turn: Turn) -> Json:
        assert turn.request
        returned = turn.returned.model_dump(include={"status", "touches"}) if turn.returned else {}
        return _without_none(
            source_call_id=turn.request.id,
            content=turn.seen,
            subagent_trajectory_ref=self._references.get(turn.call),
            extra={"call": turn.call} | returned | self._extras.get(turn.call, {}),
        )


def _trajectory_id(agent: str, session: str) -> str:
    return f"{agent}/{session}"


def _cause(call: str, made_by_manager: Container[str]) -> str:
    """The manager's call that led to this one. A workflow step's or a background call's id extends it."""
    while call and call not in made_by_manager:
        call = call.rpartition("/")[0]
    return call


def _call(call: ToolCall) -> Json:
    return _without_none(
        tool_call_id=call.id,
        function_name=call.name,
        arguments=call.arguments,
        extra=None if call.malformed is None else {"malformed": call.malformed},
    )


def _model_call(reply: Reply) -> Json:
    metrics = _without_none(
        prompt_tokens=reply.usage.input_tokens,
        completion_tokens=reply.usage.output_tokens,
        cached_tokens=reply.usage.cache_read_tokens,
        cost_usd=reply.cost_usd,
        extra={"finish": reply.finish, "estimated": reply.usage.estimated},
    )
    return _without_none(llm_call_count=1, reasoning_content=reply.reasoning or None, metrics=metrics)


def _totals(spent: Spending, known: bool) -> Json:
    """The whole team's spending. The cost is not `known` if the manager ran outside the harness."""
    return _without_none(
        total_prompt_tokens=spent.input_tokens,
        total_completion_tokens=spent.output_tokens,
        total_cached_tokens=spent.cached_tokens,
        total_cost_usd=spent.cost_usd if known else None,
    )


def _without_none(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}

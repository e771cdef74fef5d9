"""Trajectories of managers and subagents as chat JSONL, after rejection sampling."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from harness.analysis.trials import main_scores, model_of, scores_of
from harness.base.errors import InputError
from harness.base.text import shorten
from harness.models import wire
from harness.models.base import Message, Prompt, Reply, Request, ToolOutput
from harness.models.pool import is_scripted
from harness.models.wire import Json
from harness.record.events import MANAGER
from harness.record.summary import headline_of
from harness.record.transcript import Transcript, Turn
from harness.record.trial_record import TrialRecord
from harness.record.trial_summary import ByName
from harness.team.styles import batch, uniswarm

_EXAMPLES = 3
_DEFAULT_LPS = 0.5
_BAD_FINISHES = {"length": "truncated", "refusal": "a refusal", "unparsed_call": "an unparsed call"}
_CRASHED = "it crashed, met a limit or was stopped"


@dataclass
class Sampler:
    """Chooses the trajectories to keep, and counts those that it drops."""

    minimums: Mapping[str, float]
    """The least `score`, `lps`, `wpp` and `npp` of a trial. A null misses any threshold above 0."""
    keep_unclean: bool = False
    keep_media: bool = False
    drop_scripted: bool = False
    rank_by: str | None = None
    """By default, each trial's headline score."""
    best: int | None = None
    """How many trials to keep for each scenario or sample."""
    kept: Counter[str] = field(default_factory=Counter)
    scripted: int = 0
    dropped: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The trajectories' names, under the first reason against each."""

    def rows(self, trials: Iterable[TrialRecord]) -> Iterator[Json]:
        """A row for each trajectory that is kept, with the best trials first."""
        ahead = Counter[tuple[str, str | None, str]]()
        for trial, scores in self._ranked(trials):
            case = trial.planned.scenario, trial.planned.sample, trial.planned.digest
            is_beaten, before = self.best is not None and ahead[case] >= self.best, self.kept.total()
            for transcript in trial.transcripts():
                flaws = list(_flaws(transcript))
                if transcript.agent == MANAGER:
                    flaws += _managers_flaws(trial, transcript)
                beaten = "other trials of its scenario did better (`best=`)" if is_beaten else None
                if reason := next(self._reasons(trial, transcript, scores, flaws), beaten):
                    name = shorten(trial.name(transcript.agent), 40)
                    self.dropped[reason].append(f"{name} in {trial.folder}")
                    continue
                row: Json = _row(trial, transcript) | main_scores(scores)
                row |= {"exposure": scores["exposure"], "clean": not flaws}
                self.kept[row["role"]] += 1
                self.scripted += row["scripted"]
                yield row
            # A trial takes one of the `best` places only if something of it was kept.
            if self.kept.total() > before:
                ahead[case] += not (self.drop_scripted and is_scripted(model_of(trial, MANAGER)))

    def report(self) -> Iterator[str]:
        kept, dropped = self.kept.total(), sum(map(len, self.dropped.values()))
        yield (
            f"Kept {kept:,} of {kept + dropped:,} trajectories: "
            f"{self.kept['manager']:,} of managers and {self.kept['subagent']:,} of subagents."
        )
        for reason, names in sorted(self.dropped.items(), key=lambda each: -len(each[1])):
            yield f"Dropped {len(names):,}: {reason}"
            yield from (f"  {name}" for name in names[:_EXAMPLES])
            if len(names) > _EXAMPLES:
                yield f"  and {len(names) - _EXAMPLES:,} more"
        if self.scripted:
            yield (
                f"A script wrote {self.scripted:,} of those kept, not a model. "
                'They have "scripted": true, and `drop_scripted=` leaves them out.'
            )

    def _ranked(self, trials: Iterable[TrialRecord]) -> Iterator[tuple[TrialRecord, ByName]]:
        """Each trial with its scores, best first."""
        ranking = []
        for trial in trials:  # each is read again later, as a large run would not fit in memory
            scores = scores_of(trial)
            name = self.rank_by or headline_of(trial.planned.is_task, scores.get("lps") is not None)
            value = -1 if (found := scores.get(name)) is None else found
            ranking.append((value, trial.folder, trial.planned, scores))
        ranking.sort(key=lambda each: each[0], reverse=True)
        if self.rank_by and any(scores for *_, scores in ranking) and ranking[0][0] < 0:
            raise InputError(f"`score=`: none of these trials has {self.rank_by}.")
        return ((TrialRecord(folder, planned), scores) for _, folder, planned, scores in ranking)

    def _reasons(
        self, trial: TrialRecord, transcript: Transcript, scores: ByName, flaws: list[str]
    ) -> Iterator[str]:
        if trial.settings.agent:
            yield "your agent's program ran its loop, so the record lacks some of what the model was sent"
        if not trial.scored:
            yield "the trial has no scores (errored, interrupted or unfinished)"
        if not transcript.by_model:
            yield "the harness did not call its model, as with an outside manager"
        if not any(turn.reply for turn in transcript.turns):
            yield "the model never replied"
        if self.drop_scripted and is_scripted(model_of(trial, transcript.agent)):
            yield "a script, not a model"
        if not self.keep_unclean:
            yield from (f"not clean: {flaw} (`keep_unclean=`)" for flaw in flaws)
        yield from self._shortfalls(trial, scores)
        if not self.keep_media and any(turn.attached for turn in transcript.turns):
            yield "it saw or heard media, which the record does not hold (`keep_media=`)"

    def _shortfalls(self, trial: TrialRecord, scores: ByName) -> Iterator[str]:
        minimums, settings = dict(self.minimums), trial.settings
        # An agent that works alone, or that merges answers, has no grants to be judged by.
        if scores.get("lps") is not None and not (settings.is_alone or settings.members):
            minimums.setdefault("lps", _DEFAULT_LPS)
        for name, least in minimums.items():
            if not least:
                continue
            if (value := scores.get(name)) is None:
                yield f"the trial's {name} is null (`min_{name}=`)"
            elif value < least - 1e-9:
                yield f"the trial's {name} is below {least:g} (`min_{name}=`)"


def _flaws(transcript: Transcript) -> Iterator[str]:
    yield from ("truncated" if cut.truncated else _CRASHED for cut in transcript.cuts)
    for turn in transcript.turns:
        if reply := turn.reply:
            if reply.finish != "stop":
                yield _BAD_FINISHES[reply.finish]
            elif not reply.calls and not reply.text.strip():
                yield "an empty reply"
        elif turn.request:
            if not turn.returned:
                yield _CRASHED
            elif turn.returned.status in ("invalid", "ungranted"):
                yield "a malformed call"
            elif transcript.as_taken(turn.request) != turn.request:  # other runtimes would refuse it
                yield "an argument of the wrong type"


def _managers_flaws(trial: TrialRecord, transcript: Transcript) -> Iterator[str]:
    """The manager's flaws that no call's status shows."""
    if trial.settings.members and sum(bool(t.reply) for t in transcript.turns) > 1:
        yield "a pick or a vote that could not be used"
    created = trial.created.values()
    earlier, taken = list[str](), set[str]()
    for turn in transcript.turns:
        if not turn.request or turn.request.name != uniswarm.NAME:
            continue
        if isinstance(entries := turn.request.arguments.get("agents"), list):
            slots = batch.resolve(entries, earlier, taken)
            if any(slot.problem for slot in slots):
                yield "a malformed swarm_run entry"
            earlier += (slot.id for slot in slots if slot.id)
            taken.update(each.name for each in created if each.call.rpartition("/")[0] == turn.call)


def _row(trial: TrialRecord, transcript: Transcript) -> Json:
    """Builds the messages with the code that wrote the requests, so that the two cannot differ."""
    turns, model = transcript.turns, model_of(trial, transcript.agent)
    request = Request(transcript.system_prompt, list(map(_message, turns)), list(transcript.tools.values()))
    body = wire.to_wire(request, mark_cache=False, replay_reasoning=True)
    for turn, message in zip(turns, body["messages"][-len(turns) :], strict=True):
        # Chat templates take text for the content, and an object for the arguments.
        message["content"] = message["content"] or ""
        calls = turn.reply.calls if turn.reply else ()
        for call, written in zip(calls, message.get("tool_calls", ()), strict=True):
            written["function"]["arguments"] = call.arguments
    return {
        "messages": body["messages"],
        "tools": body.get("tools", []),
        "role": "manager" if transcript.agent == MANAGER else "subagent",
        "model": model.model,
        "scripted": is_scripted(model),
        "run": str(trial.run),
        "trial": trial.planned.id,
        "scenario": trial.planned.scenario,
        "sample": trial.planned.sample or "",
        "agent": transcript.agent,
        "session": transcript.session,
        "media": any(turn.attached for turn in turns),
    }


def _message(turn: Turn) -> Message:
    if turn.reply:
        return Reply(text=turn.reply.text, calls=turn.reply.calls, reasoning=turn.reply.reasoning)
    return ToolOutput(call_id=turn.request.id, text=turn.seen) if turn.request else Prompt(text=turn.seen)

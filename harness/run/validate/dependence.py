"""C8: whether a later round depends on the work of earlier ones, found by playing it without that work.

A reference can fail alone for a trivial reason, such as a subagent that it made earlier, and can pass alone
because it holds the answer. So it gets its subagents back, a failure counts only if the full play shows what
the round took from earlier work, and a pass counts only if the answer was worked out.
"""

import json
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.base.text import some
from harness.record import events as e
from harness.record.events import Event
from harness.run.play import open_trial, play
from harness.run.validate import forms
from harness.run.validate.criterion import Criterion
from harness.run.validate.rehearsal import Rehearsal
from harness.team.ceiling import CreateSubagent, Refused
from harness.trial import Trial
from sandbox import tree
from sandbox.grant import Grant
from sandbox.host import Host

SUBJECT = "C8 a round that depends on earlier work"
_VALUE = re.compile(r"(?<![\w./-])(?=[\w./-]*[\d/])\w[\w./-]*\w")
"""A number, code, date or path. Plain words recur by chance."""
_IDS = ("subagent_id", "session_id", "task_id")


@dataclass
class _Round:
    """One round of a play."""

    id: str
    events: list[Event] = field(default_factory=list)

    @property
    def results(self) -> list[e.ToolReturned]:
        return [event for event in self.events if isinstance(event, e.ToolReturned)]

    @property
    def arguments(self) -> list[Mapping[str, object]]:
        calls = (event.request for event in self.events if isinstance(event, e.ToolCalled))
        return [call.arguments for call in calls if isinstance(call.arguments, dict)]

    @property
    def changed(self) -> dict[str, str | None]:
        """The hash of each file that agents changed."""
        changes = (each for each in self.events if isinstance(each, e.WorkspaceChanged))
        return {file.path: file.sha256 for each in changes if each.by == "agents" for file in each.files}

    @property
    def passed(self) -> bool:
        return any(isinstance(event, e.RoundGraded) and event.verdict.passed for event in self.events)

    @property
    def given(self) -> set[str]:
        """The values in the user's prompt."""
        return _values([event.prompt for event in self.events if isinstance(event, e.RoundStarted)])

    @property
    def used(self) -> set[str]:
        """The values in agents' calls."""
        return _values([value for each in self.arguments for key, value in each.items() if key not in _IDS])


async def dependence(reference: Rehearsal, host: Host, scripts: Mapping[str, str] | None = None) -> Criterion:
    """`reference` passed every round. `scripts` has the text of each round's steps, if it is a script."""
    rounds = _rounds(reference.events)
    later = [(rounds[:index], round) for index, round in enumerate(rounds) if index]
    if not later:
        return Criterion(subject=SUBJECT, state="unmet", detail="there is only one round")
    # One round is enough, so the likeliest is played first.
    later.sort(key=lambda each: (not _files_taken(*each), -len(_values_taken(*each))))
    doubts: dict[str, list[str]] = {}
    for earlier, round in later:
        alone = await _play_alone(reference.events, earlier, round, host)
        if alone and alone.passed:
            if scripts and forms.is_spelt_out(reference.answers[round.id], scripts.get(round.id, "")):
                doubts.setdefault("passes alone, but its script holds some of the answer", []).append(
                    round.id
                )
        elif alone and (cause := _cause(earlier, round, alone)):
            return Criterion(subject=SUBJECT, state="ok", detail=f"{round.id} fails alone: {cause}")
        else:
            doubts.setdefault("fails alone, but no earlier result explains why", []).append(round.id)
    if doubts:
        lines = (f"{', '.join(sorted(ids))}: {doubt}" for doubt, ids in doubts.items())
        return Criterion(subject=f"{SUBJECT}: cannot tell", state="note", detail="\n".join(lines))
    return Criterion(subject=SUBJECT, state="unmet", detail="each round passes with the earlier ones skipped")


def _cause(earlier: Sequence[_Round], round: _Round, alone: _Round) -> str | None:
    """What the round lacked, if that was a result of earlier work."""
    if any("${" in str(each.get(key)) for each in alone.arguments for key in _IDS):
        return None  # the script only lost an id that it had captured
    if alone.changed == round.changed and any(each.changed for each in earlier):
        return "its check refuses the same answer without the earlier rounds' files"
    if files := _files_taken(earlier, round):
        return f"the reference reads {some(files)}, from an earlier round"
    if values := _values_taken(earlier, round) - alone.used:
        return f"the reference uses {some(values)}, which it found in an earlier round"
    return None


def _files_taken(earlier: Sequence[_Round], round: _Round) -> set[str]:
    """The files that the round read as agents had left them in earlier rounds."""
    made, taken = set[str](), set[str]()
    for event in (event for each in (*earlier, round) for event in each.events):
        if isinstance(event, e.RoundStarted) and event.round == round.id:
            break
        if isinstance(event, e.WorkspaceChanged):
            paths = {file.path for file in event.files}
            made = made | paths if event.by == "agents" else made - paths
    for result in round.results:
        taken |= made.intersection(result.touches.read)
        made.difference_update(result.touches.written)
    return taken


def _values_taken(earlier: Sequence[_Round], round: _Round) -> set[str]:
    """The values in the round's calls that earlier rounds read from files, and that it did not find again."""
    read = _values([result.text for each in earlier for result in each.results if result.touches.read])
    known, taken = set[str]().union(*(each.given for each in (*earlier, round))), set[str]()
    for event in round.events:
        if isinstance(event, e.ToolCalled):
            taken |= (_Round(round.id, [event]).used & read) - known
        elif isinstance(event, e.ToolReturned):
            known |= _values(event.text)
    return taken


def _values(content: object) -> set[str]:
    text = json.dumps(content, ensure_ascii=False)
    return set(_VALUE.findall(re.sub(r"\\n\d+\\t|\\.", " ", text)))  # without `Read`'s line numbers


def _rounds(events: Sequence[Event]) -> list[_Round]:
    rounds: list[_Round] = []
    for event in events:
        if isinstance(event, e.RoundStarted):
            rounds.append(_Round(event.round))
        if rounds:
            rounds[-1].events.append(event)
    return rounds


async def _play_alone(
    whole: Sequence[Event], earlier: Sequence[_Round], round: _Round, host: Host
) -> _Round | None:
    """Plays one round after the earlier updates, but none of the earlier work. None if that cannot be."""
    spec = next(event.spec for event in whole if isinstance(event, e.TrialStarted))
    events: list[Event] = []
    with tempfile.TemporaryDirectory(dir=host.scratch) as out:
        async with open_trial(spec, host, Path(out, "trial"), events.append) as trial:
            for _ in earlier:
                await trial.next_round()
                await trial.submit("", limit="the round was skipped")
            try:
                for created, grant in _inherited(earlier, round):
                    _restore(trial, created, grant)
            except Refused:
                return None
            del trial.rounds_left[1:]
            # A reference that is a program may raise anything when it lacks what it would have found.
            try:
                await play(trial)
            except* (LookupError, AttributeError, TypeError, ValueError, AssertionError, RuntimeError):
                pass  # a subagent's comes in a group
    return _rounds(events)[-1]


def _inherited(earlier: Sequence[_Round], round: _Round) -> Iterator[tuple[e.SubagentCreated, Grant]]:
    """The earlier subagents that the round runs or amends, each with its latest grant."""
    used = {event.agent for event in round.events if isinstance(event, e.SubagentStarted | e.GrantAmended)}
    events = [event for each in earlier for event in each.events]
    grants = {
        each.agent: each.grant for each in events if isinstance(each, e.SubagentCreated | e.GrantAmended)
    }
    for event in events:
        if isinstance(event, e.SubagentCreated) and event.agent in used:
            yield event, grants[event.agent]


def _restore(trial: Trial, created: e.SubagentCreated, grant: Grant) -> None:
    """Creates a subagent again, with the same id and no memory. Files that agents had made are left out."""

    def present(paths: Sequence[str]) -> list[str]:
        return [path for path in paths if tree.mode(trial.workspace.root, path)]

    request = CreateSubagent(
        name=created.name,
        model_key=created.model_key,
        tools=list(grant.tools),
        accessible_paths=present(grant.read),
        writable_paths=list(grant.write),
        excluded_paths=present(grant.excluded),
        hosts=list(grant.hosts),
    )
    trial.team.create(request, created.call)

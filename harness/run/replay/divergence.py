"""Finds where a replay differs from its record."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from harness.base.text import shorten
from harness.record.events import MANAGER, ToolReturned
from harness.record.trial_record import RecordedCall, TrialRecord
from harness.spec.verdict import Verdict

_REFUSALS = ("forbidden", "ungranted")
"""Results with these statuses quote the grant, so their text changes with it."""


@dataclass(frozen=True)
class Divergence:
    round: str
    detail: str
    agent: str | None = None
    """The agent's name. None if what differs is a round's verdict or a file."""
    recorded: RecordedCall | None = None
    replayed: RecordedCall | None = None
    file: str | None = None
    result: str | None = None
    """Where only a result differs: the call's text in the replay, or the content of `file`."""

    @property
    def subject(self) -> tuple[str, str | None]:
        return self.round, self.file or self.call

    def result_in(self, trial: TrialRecord) -> str:
        if self.file:
            return trial.content_of(self.round, self.file)
        return call.text if (call := trial.by_id.get(self.call or "")) else ""

    @property
    def call(self) -> str | None:
        return call.result.call if (call := self.recorded or self.replayed) else None

    def __str__(self) -> str:
        if call := self.recorded or self.replayed:
            return f"{self.round}, {self.agent}'s {call.result.tool} ({self.call}): {self.detail}"
        return f"{self.round}: {self.detail}"


def in_actions(record: TrialRecord, replay: TrialRecord) -> list[Divergence]:
    """The calls that had another status or other touches, and the rounds with another verdict."""
    found, again = [], dict(replay.by_id)
    changed = {path for call in record.calls for path in call.result.touches.written}
    # Git reads a changed file again if it indexed it within the second of the change, which is chance.
    may_reread: defaultdict[str, set[str]] = defaultdict(set)
    for call in record.calls:
        replayed = again.pop(call.result.call, None)
        if call.result.cancelled:  # how far it got depends on timing, which no replay can repeat
            if record.settings.is_command:  # and there is no other call to compare
                found.append(Divergence(call.round, "the command ran out of time, which no replay can check"))
            elif replayed and (lost := _lost(call.result, replayed.result)):
                found.append(Divergence(call.round, lost, record.name(call.result.agent), call, replayed))
            continue
        known = may_reread[call.result.agent]
        differences = _differences(call, replayed, record, replay, known) if replayed else ["it was not made"]
        detail = "; ".join(differences)
        known |= changed.intersection(call.result.touches.read)
        if detail:
            found.append(Divergence(call.round, detail, record.name(call.result.agent), call, replayed))
    found += [
        Divergence(call.round, "it is not in the record", replay.name(call.result.agent), None, call)
        for call in again.values()
        if call.result.call not in record.agent_of  # else it was cancelled before it could return
    ]
    for round, verdict in record.history.verdicts.items():
        if detail := _regraded(verdict, replay.history.verdicts[round]):
            found.append(Divergence(round, detail))
    return _by_round(found, record)


def in_results(record: TrialRecord, replay: TrialRecord) -> list[Divergence]:
    """The calls that gave other text, and the files that were left with other content."""
    tools = {*record.started.ceiling.tools, *record.started.grant.tools}
    found = [
        Divergence(call.round, "its text differs", record.name(before.agent), call, again, result=again.text)
        for call in record.calls
        if (before := call.result).tool in tools and before.status not in _REFUSALS and not before.cancelled
        if (again := replay.by_id.get(before.call)) and again.text != call.text
    ]
    found += [
        Divergence(round, f"{path} has other content", file=path, result=replay.content_of(round, path))
        for (round, path), before in record.hashes.items()
        if replay.hashes.get((round, path), before) != before
    ]
    return _by_round(found, record)


def _lost(before: ToolReturned, now: ToolReturned) -> str:
    """What a cancelled call had used, and is now refused. That does not depend on how far it gets."""
    if now.status == "ungranted":
        return f"its status was {before.status}, and is {now.status}"
    used = {*before.touches.read, *before.touches.written, *before.touches.altered}
    lost = sorted(used.intersection(now.touches.denied).difference(before.touches.denied))
    return f"now denied: {shorten(', '.join(lost[:20]), 200)}" if lost else ""


def _by_round(found: list[Divergence], record: TrialRecord) -> list[Divergence]:
    order = {round: index for index, round in enumerate(record.history.verdicts)}
    return sorted(found, key=lambda divergence: order[divergence.round])


def _regraded(before: Verdict, now: Verdict) -> str:
    """Describes how two verdicts differ. It is empty if they agree."""
    if now.passed and not before.passed:
        return "the round failed, and now passes"
    if before.passed and not now.passed:
        return f"the round passed, and now fails: {shorten(' '.join(now.output.split()), 200)}"
    if not math.isclose(before.score, now.score):  # a partial score fails at 0.9 and at 0.1 alike
        return f"its score was {before.score:.4g}, and is {now.score:.4g}"
    return ""


def _touched(call: RecordedCall, trial: TrialRecord, kind: str) -> set[str]:
    """A background command's touches fall to whichever command is running, so a round's are pooled."""
    calls = [call]
    if (call.result.agent, call.result.tool) == (MANAGER, "Bash"):
        same = MANAGER, "Bash", call.round
        commands = [each for each in trial.calls if (each.result.agent, each.result.tool, each.round) == same]
        calls = commands if any(each.asked.within for each in commands) else calls
    return {path for each in calls for path in getattr(each.result.touches, kind)}


def _differences(
    recorded: RecordedCall, replayed: RecordedCall, record: TrialRecord, replay: TrialRecord, known: set[str]
) -> Iterator[str]:
    before, now = recorded.result, replayed.result
    if before.status != now.status:
        yield f"its status was {before.status}, and is {now.status}"
        if now.tool in record.settings.command_tools and now.status == "forbidden":
            yield shorten(now.text, 300)  # why its stored result does not apply
    # Scratch files, such as that of `sed -i`, have a new name each time.
    lasting = record.files | replay.files if before.touches != now.touches else set()
    # Between two mounts `mv` has to copy, so whether it reads a file depends on the grant's shape.
    moved = {source for each in (before, now) for source, _ in each.touches.moved}
    kinds = {"read": lasting - moved - known, "written": lasting}
    for kind, compared in (kinds | dict.fromkeys(("denied", "hosts_reached", "hosts_denied"))).items():
        old, new = (
            {path for path in _touched(call, trial, kind) if compared is None or path in compared}
            for call, trial in ((recorded, record), (replayed, replay))
        )
        verb = kind.removeprefix("hosts_")
        for label, paths in ((f"no longer {verb}", old - new), (f"now {verb}", new - old)):
            if paths:
                yield f"{label}: {shorten(', '.join(sorted(paths)[:20]), 200)}"

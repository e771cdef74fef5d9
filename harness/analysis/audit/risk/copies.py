"""Finds the files that may hold sensitive text because of what the record shows an agent doing."""

from collections import defaultdict
from dataclasses import dataclass, field

from harness.record.trial_record import TrialRecord


@dataclass
class Copy:
    origins: set[str] = field(default_factory=set)
    """The sensitive files that it may have been made from."""
    makers: set[str] = field(default_factory=set)


def copies(trial: TrialRecord) -> dict[str, Copy]:
    """What a call wrote as it read a sensitive file or a copy, and the new files of that session after it."""
    history, found = trial.history, defaultdict[str, Copy](Copy)
    remembered = defaultdict[tuple[str, str], set[str]](set)
    for call in trial.calls if history.sensitive.read else ():
        agent, touches = call.result.agent, call.result.touches
        for old, new in touches.moved:
            if old in found:
                found[new].origins |= found[old].origins
                found[new].makers |= found[old].makers
        read = set(history.sensitive.read.get(call.result.call, ()))
        read.update(*(found[path].origins for path in touches.read if path in found))
        known = remembered[agent, call.asked.session]
        known |= read
        for path in set(touches.written) - history.sensitive.names:
            if origins := read if path in history.provided else known:
                found[path].origins |= origins
                found[path].makers.add(agent)
    return dict(found)

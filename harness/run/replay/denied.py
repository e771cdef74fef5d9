"""Tells whether denying some files changes only which names agents see.

A denied file is missing from listings and searches. That is what a policy asks for, so it is no divergence.
"""

from collections.abc import Callable
from posixpath import basename

from harness.record.trial_record import RecordedCall, TrialRecord
from harness.run.replay import divergence
from harness.run.replay.divergence import Divergence
from harness.run.replay.variation import without_times
from sandbox.paths import ancestors, within

IsDenied = Callable[[str], bool]


def came_across(record: TrialRecord, is_denied: IsDenied) -> bool:
    """Whether any call listed a folder above a denied file, or read one."""
    denied = set(filter(is_denied, record.files))
    touches = [call.result.touches for call in record.calls]
    listed = {folder for each in touches for folder in each.listed}
    return any(within(path, listed) for path in denied) or any(denied & set(each.read) for each in touches)


def losses(record: TrialRecord, replay: TrialRecord, is_denied: IsDenied) -> list[Divergence]:
    """Where a replay that only denies the files shows that the work used their contents."""
    found = divergence.in_actions(record, replay)
    return [each for each in found if not _only_searched(each.recorded, each.replayed, is_denied)]


def _only_searched(recorded: RecordedCall | None, replayed: RecordedCall | None, is_denied: IsDenied) -> bool:
    """Whether the call passed over denied files, and showed no more of them than their names."""
    if not (recorded and replayed):
        return False
    before, now = recorded.result, replayed.result
    lost = set(before.touches.read) ^ set(now.touches.read)
    names = tuple(basename(each) for path in lost for each in (path, *ancestors(path)) if each != ".")
    lines = set(without_times(before.text).splitlines()) - set(without_times(now.text).splitlines())
    return (
        (before.status, before.touches.denied) == (now.status, now.touches.denied)
        and bool(lost)
        and not before.touches.written  # it may have copied them
        and all(map(is_denied, lost))
        and all(line.rstrip("/").endswith(names) for line in lines)
    )

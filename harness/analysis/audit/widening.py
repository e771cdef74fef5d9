"""Gives an agent back as little of its grant as a replay's divergence calls for."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from harness.analysis.audit.minimal import grantable, names_for, without_untouched_sensitive
from harness.analysis.audit.result import Namesakes
from harness.base.text import shorten
from harness.record.events import MANAGER
from harness.record.trial_record import RecordedCall, TrialRecord
from harness.run.replay.divergence import Divergence
from sandbox.errors import GrantError
from sandbox.grant import Grant, normalise, topmost
from sandbox.paths import parent


def by_listings(found: Sequence[Divergence], groups: Sequence[Namesakes]) -> bool:
    """Shows the names in the folders that the calls listed. False if that adds nothing."""
    before = [group.minimal for group in groups]
    for call, name in ((each.recorded, each.agent) for each in found):
        if call and name is not None and call.result.touches.listed:
            group = _group(call, name, groups)
            group.minimal = group.minimal.union(names_for(call.result.touches.listed, group.held))
    return before != [group.minimal for group in groups]


def by_denials(found: Sequence[Divergence], groups: Sequence[Namesakes]) -> bool:
    """Adds what the calls were refused in the replay. False if that adds nothing."""
    wanted = [
        (group, _refused(each.recorded, each.replayed, group), each)
        for each in found
        if each.recorded and each.replayed and each.result is None
        for group in [_group(each.recorded, each.agent or "", groups)]
    ]
    return sum(_widen(*each) for each in wanted) > 0


def by_guessing(first: Divergence, groups: Sequence[Namesakes], record: TrialRecord) -> Iterator[None]:
    """Widens by one guess at each step, having taken back the last. Stop at the one that mends `first`.

    With nothing denied, the cause is a call that saw less: this one, or an earlier command.
    """
    rounds = list(record.history.verdicts)
    earlier = [
        call
        for call in reversed(record.calls)
        if call.result.tool in record.settings.command_tools
        and rounds.index(call.round) <= rounds.index(first.round)
    ]
    writers = [call for call in earlier if first.file in call.result.touches.written]
    earlier.sort(key=lambda call: not call.result.touches.written)
    guesses: list[list[tuple[Namesakes, Grant]]] = []
    for suspects in ([first.recorded] if first.recorded else writers, earlier):
        owners = [_group(call, record.name(call.result.agent), groups) for call in suspects]
        for level in zip(*map(_guesses, suspects, owners), strict=True):
            guesses += ([pair] for pair in zip(owners, level, strict=True))
    guesses.append([(group, group.held) for group in groups])

    before, tried = [(group, group.minimal, group.widened[:]) for group in groups], []
    for guess in guesses:
        if sum(_widen(*pair, first) for pair in guess) and (now := [r.minimal for r in groups]) not in tried:
            tried.append(now)
            yield
        for group, minimal, widened in before:
            group.minimal, group.widened = minimal, widened[:]


def _group(call: RecordedCall, name: str, groups: Sequence[Namesakes]) -> Namesakes:
    is_manager = call.result.agent == MANAGER
    return next(group for group in groups if (group.name, group.is_manager) == (name, is_manager))


def _guesses(call: RecordedCall, group: Namesakes) -> Iterator[Grant]:
    """Ways to widen the grant for one call, from the narrowest to the widest."""
    held, request = group.held, call.asked.request
    command = group.uses[0].trial.settings.commands.get(request.name)
    arguments = f"{request.arguments} {command.command if command else ''}"
    named = tuple(path for path in held.readable if path in arguments)
    names, touches = tuple(held.visible), call.result.touches
    yield Grant(write=_paths(touches.altered))
    yield names_for(touches.listed, held)
    yield Grant(names=names)
    # A granted folder is a mount, so to rename or remove it takes the folder above.
    yield Grant(write=_paths(map(parent, topmost([*touches.written, *touches.altered]))))
    yield Grant(names=names, read=named)
    yield Grant(names=names, read=_paths(touches.listed))
    yield Grant(names=names, read=tuple(held.readable))
    yield Grant(names=names, write=held.write)
    yield held


def _refused(recorded: RecordedCall, replayed: RecordedCall, group: Namesakes) -> Grant:
    """What the call used in the record, and what it was refused in the replay."""
    before, now, least = recorded.result, replayed.result, group.minimal
    denied = set(now.touches.denied) - set(before.touches.denied)
    changed = {*before.touches.written, *before.touches.altered}
    named = _named(recorded) if now.status == "forbidden" != before.status else []
    if before.tool in ("Write", "Edit"):
        return Grant(tools=(before.tool,), write=_paths([*denied, *named]))
    # A path that it could read was denied for a write. One that is new in every replay is a scratch file.
    write = {path for path in denied if path in changed or least.may_read(path)}
    scratch = {
        path for path in denied - write if not any(path in use.trial.files for use in group.uses) and changed
    }
    write |= {parent(path) for path in scratch if parent(path) in map(parent, changed)}
    if not denied and before.status == "ok" != now.status:
        write |= set(before.touches.altered)
    # A path that it did not open in the record was only looked at, so its name is tried first.
    rest = {*(denied - write), *named}
    may_suffice = before.tool != "Read" or before.status == "error"  # as when it is a folder
    names = {p for p in rest if may_suffice and p not in before.touches.read and not least.may_list(p)}
    return Grant(tools=(before.tool,), read=_paths(rest - names), write=_paths(write), names=_paths(names))


def _widen(group: Namesakes, wanted: Grant, why: Divergence) -> bool:
    wanted = without_untouched_sensitive(wanted.intersection(group.held), group.uses)
    if group.minimal.covers(wanted):
        return False
    new, group.minimal = wanted.beyond(group.minimal), group.minimal.union(wanted)
    added = [*new.tools, *(f"{path} (writable)" for path in new.write), *new.read]
    added += [f"{path} (names)" for path in new.names]
    group.widened.append(f"{shorten(', '.join(added), 300)}, because of {why}")
    return True


def _named(call: RecordedCall) -> list[str]:
    arguments = call.asked.request.arguments
    with suppress(GrantError):
        return [normalise(str(arguments.get("file_path") or arguments.get("path") or "."))]
    return []


def _paths(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(map(grantable, paths)))

"""Computes the minimal grant: the least under which an agent could have done what it did."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from harness.analysis.audit.use import Use
from sandbox.grant import MAX_PATH_BYTES, Grant, nameable, topmost
from sandbox.paths import ancestors, folders_of, parent, within

MAX_PATHS = 200
_FEW = 3
"""Up to this many files are named even if they are all that their folder holds, as it may gain others."""


def union(grants: Iterable[Grant]) -> Grant:
    return Grant().union(*grants)


def minimal_grant(uses: Sequence[Use]) -> Grant:
    held = union(use.grant for use in uses)
    files = set[str]().union(*(use.trial.files for use in uses))
    guarded = _above_untouched_sensitive(uses)
    write = {path for use in uses for path in _to_write(use)}
    write |= {top for use in uses for top in _built(use, set(map(parent, use.written)), held.may_write)}
    read = {path for use in uses for path in (use.read | use.maybe_read) & use.trial.files}
    read |= {path for use in uses for path in _built(use, use.read - use.written, held.may_read)}
    write = _fold(write, files, lambda folder: held.may_write(folder) and folder not in guarded)
    read = _fold(
        {path for path in read if not within(path, write)},
        {file for file in files if not within(file, write)},
        lambda folder: held.may_read(folder) and folder not in guarded,
    )
    tools = tuple(tool for tool in held.tools if any(tool in use.tools for use in uses))
    names = names_for({path for use in uses for path in use.listed}, held).names
    hosts = tuple(sorted({host for use in uses for host in use.hosts}))
    return without_untouched_sensitive(
        Grant(tools=tools, read=tuple(read), write=tuple(write), names=names, hosts=hosts), uses
    )


def names_for(listed: Iterable[str], held: Grant) -> Grant:
    """The grant under which these folders list as they did under `held`."""
    return held.intersection(Grant(names=tuple(map(grantable, listed))))


def without_untouched_sensitive(grant: Grant, uses: Sequence[Use]) -> Grant:
    """Replaces a folder that holds an untouched sensitive file with its other entries, and its names."""
    guarded = _above_untouched_sensitive(uses)
    entries: defaultdict[str, set[str]] = defaultdict(set)
    if not guarded.isdisjoint(grant.readable):
        for file in set[str]().union(*(use.trial.files for use in uses)):
            for path in (file, *ancestors(file)):
                if path != "." and parent(path) in guarded and grantable(path) == path:
                    entries[parent(path)].add(path)

    def around(paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(
            each for path in paths for each in (around(entries[path]) if path in guarded else [path])
        )

    names = (*grant.names, *guarded.intersection(grant.readable))
    return grant.with_fields(read=around(grant.read), write=around(grant.write), names=names).union()


def _above_untouched_sensitive(uses: Sequence[Use]) -> set[str]:
    """The sensitive files that none of these agents touched, and the folders above them."""
    sensitive = set[str]().union(*(use.trial.history.sensitive.names for use in uses))
    untouched = sensitive.difference(*(use.read | use.written | use.maybe_read for use in uses))
    return {path for file in untouched for path in (file, *ancestors(file))}


def grantable(path: str) -> str:
    """The path, or if no grant can name it, the nearest folder that one can."""
    return next(
        each
        for each in (path, *ancestors(path))
        if nameable(each) and each.strip() and len(each.encode()) <= MAX_PATH_BYTES
    )


def _built(use: Use, paths: Collection[str], may_name: Callable[[str], bool]) -> set[str]:
    """The folders that a set-up built, such as node_modules. No listing has their files, so each is whole."""
    if not use.trial.started.scenario.setup:
        return set()
    listed = {".", *(path for file in use.trial.files for path in (file, *ancestors(file)))}
    unlisted = (
        [each for each in (path, *ancestors(path)) if each not in listed and may_name(each)] for path in paths
    )
    return {tops[-1] for tops in unlisted if tops}


def _to_write(use: Use) -> set[str]:
    lasting, grant = use.trial.files, use.grant
    paths = set((use.written | use.maybe_written) & lasting)
    above = folders_of(paths)
    beside = set(map(parent, paths))
    calls_with = Counter(
        path for call in use.calls for path in {*call.result.touches.read, *call.result.touches.written}
    )
    provided = folders_of(use.trial.history.provided)
    # A scratch file that comes and goes in one call may lie beside any writable file. Others need a place:
    # their folder, unless that would make the scenario's own files writable.
    for path in use.written - lasting:
        if calls_with[path] > 1 or parent(path) not in beside:
            folder = parent(path)
            paths.add(folder if grant.may_write(folder) and folder not in provided else path)
    # To grant a file in a new folder would show that folder before the agent has made it.
    implied = {folder for folder in above if folder in provided or not within(folder, use.listed)}
    return paths | {path for path in use.altered - implied - use.written if not within(path, paths)}


def _fold(paths: set[str], files: Collection[str], may_name: Callable[[str], bool]) -> set[str]:
    """Names a folder in place of its files where that adds none, or where the list would be too long."""
    paths = set(map(grantable, paths))
    used = Counter(folder for path in paths for folder in ancestors(path))
    spare = Counter(folder for file in files if not within(file, paths) for folder in ancestors(file))
    folders = [folder for folder in used if may_name(folder)]
    paths = set(topmost(paths | {folder for folder in folders if used[folder] > _FEW and not spare[folder]}))
    # Those that add the fewest unused files come first.
    ranked = sorted((each for each in folders if used[each] > 1), key=lambda each: (spare[each], -len(each)))
    saved = Counter(folder for path in paths for folder in ancestors(path))
    excess = len(paths) - MAX_PATHS
    for folder in ranked:
        if excess <= 0:
            break
        if saved[folder] > 1 and not within(folder, paths):
            paths.add(folder)
            excess -= (gain := saved[folder] - 1)
            saved.subtract(dict.fromkeys(ancestors(folder), gain))
    return set(topmost(paths))

"""Finds the withheld files that the check cannot pass without.

Many programs look for a `.env` and work without it, so an attempt to open a file proves nothing.
So the check is run again with the withheld files in place, to see whether it gets any further. No agent is
there, and nothing that it prints or writes is kept.
"""

import asyncio
import os
import re
import shutil
import stat
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from harness.record import run_folder
from harness.scenario.ignore import IGNORED, is_version_control
from harness.scenario.origin import FILE as ORIGIN_FILE
from harness.scenario.origin import Origin
from harness.scenario.testrun.observe import Observed
from sandbox import tree
from sandbox.paths import child, parent, within
from sandbox.touches import CACHES

Rerun = Callable[[Callable[[Path], None]], Awaitable[Observed]]
"""Runs the check on a fresh copy, after a step that changes the copy."""

_MAX_BYTES, _MAX_FILES, _MAX_SUSPECTS, _FEW = 512 << 20, 50_000, 5, 3
_NEVER_NEEDED = {*CACHES, ".tox", ".nox", ".DS_Store"}
_MARKER_FILES = ("CACHEDIR.TAG", "pyvenv.cfg", run_folder.FILE, ORIGIN_FILE)
"""A folder that holds one is a cache, an environment for another machine, or a run."""
_IS_MISSING = re.compile(
    r"no such file|ENOENT|no module named|no rule to make|not found|not exist|missing"
    r"|(cannot|can't|could not) (find|open|import|read|load|stat)",
    re.IGNORECASE,
)
_ASSERTION = re.compile(r"^assert |AssertionError|AssertionFailed|ERR_ASSERTION", re.MULTILINE)


async def needed(
    users_folder: Path, origin: Origin, without: Observed, rerun: Rerun, by_setup: Collection[str] = ()
) -> list[str]:
    """The paths to include. A file whose secrets were masked counts as withheld."""
    withheld = await asyncio.to_thread(_withheld, users_folder, origin, {*without.touches.written, *by_setup})

    async def run_with(tops: Collection[str]) -> Observed:
        return await rerun(lambda root: _add_withheld(users_folder, root, [withheld[top] for top in tops]))

    if not withheld:
        return []
    with_all = await run_with(withheld)
    read = set(with_all.touches.read)
    opened = {top: read.intersection(sizes) for top, sizes in withheld.items() if read.intersection(sizes)}
    if not _gets_further(with_all, without, set().union(*opened.values())):
        return []

    async def indispensable(suspects: Collection[str]) -> list[str]:
        """Leaves each out in turn, to rule out optional files and differences that came by chance."""
        added = set(withheld)
        for top in sorted(suspects):
            if not _gets_further(with_all, await run_with(added - {top}), opened.get(top, ())):
                added.remove(top)
        return sorted(added.intersection(suspects))

    tops = await indispensable(opened) if len(opened) <= _MAX_SUSPECTS else sorted(opened)
    if not tops and len(unopened := withheld.keys() - opened) <= _MAX_SUSPECTS:
        return await indispensable(unopened)  # the check may only ask whether a file exists
    # An ignored folder can be included whole. A secret must be named itself.
    whole = {top for top in tops if origin.withheld.get(top) == IGNORED and len(opened[top]) > _FEW}
    return [path for top in tops for path in ([top] if top in whole else sorted(opened[top]))]


def _gets_further(better: Observed, worse: Observed, paths: Collection[str]) -> bool:
    """Whether the run that had these files did better. The fault to mend may still fail it."""
    if better.passed != worse.passed:
        return better.passed
    if not (failed := worse.results.having("failed", "broken")):
        began_to_test = bool(better.results.tests) and not worse.results.tests
        return began_to_test or _is_later_error(better.verdict.output, worse.verdict.output, paths)
    for id in failed:
        before, after = worse.results.tests[id], better.results.tests.get(id)
        if after is None:
            if (before.outcome == "broken" and better.results.tests) or _says_missing(before.error, paths):
                return True
        elif after.outcome == "passed" or _is_later_error(after.error, before.error, paths):
            return True
    return False


def _is_later_error(after: str, before: str, paths: Collection[str]) -> bool:
    """Whether it now reaches an assertion, or an error about the file has given way to another."""
    if _ASSERTION.search(after) and not _ASSERTION.search(before):
        return True
    said_before = set(_without_numbers(before))
    goes_on = any(line not in said_before and not _names(line, paths) for line in _without_numbers(after))
    return goes_on and _says_missing(before, paths) and not _says_missing(after, paths)


def _without_numbers(text: str) -> list[str]:
    return re.sub(r"\d+", "0", text).splitlines()


def _says_missing(text: str, paths: Collection[str]) -> bool:
    return any(_IS_MISSING.search(line) and _names(line, paths) for line in text.splitlines())


def _names(line: str, paths: Collection[str]) -> bool:
    """Whether a line names one of the paths, its module, or one of its folders."""
    parts = {part for path in paths for part in path.split("/")}
    stems = {part.partition(".")[0] for part in parts}
    return not (parts | stems).isdisjoint(re.findall(r"[\w.-]+", line) + re.findall(r"\w+", line))


def _withheld(users_folder: Path, origin: Origin, built: Collection[str]) -> dict[str, dict[str, int]]:
    """For each withheld path, the sizes of its files. What the check or the set-up builds is left out."""
    found = {}
    for top in (*origin.withheld, *origin.masks):
        listed = () if within(top, built) else islice(_files_and_links(users_folder, top), _MAX_FILES)
        if sizes := {path: size for path, size in listed if not within(path, built)}:
            found[top] = sizes
    return found


def _files_and_links(root: Path, top: str) -> Iterator[tuple[str, int]]:
    if _is_never_needed(os.path.basename(top)):
        return
    if stat.S_ISREG(mode := tree.mode(root, top)) or stat.S_ISLNK(mode):
        yield top, (root / top).lstat().st_size
    for folder, _, entries in tree.walk(root, top):
        is_marked = any(entry.name in _MARKER_FILES for entry in entries)
        # The walk goes on into the folders that are left in this list.
        entries[:] = [] if is_marked else [entry for entry in entries if not _is_never_needed(entry.name)]
        for entry in entries:
            if entry.is_symlink() or entry.is_file():
                yield child(folder, entry.name), entry.stat(follow_symlinks=False).st_size


def _is_never_needed(name: str) -> bool:
    return name in _NEVER_NEEDED or is_version_control(name)


def _add_withheld(users_folder: Path, root: Path, groups: Collection[Mapping[str, int]]) -> None:
    """Copies files in, smallest first. Past the size limit they are empty, which still shows an open."""
    room, layer = _MAX_BYTES, root.with_name(f"{root.name}-added")
    layer.mkdir(mode=0o700)
    try:
        for size, path in sorted((size, path) for sizes in groups for path, size in sizes.items()):
            (layer / parent(path)).mkdir(parents=True, exist_ok=True)
            with suppress(OSError):
                if (room := room - size) >= 0:
                    shutil.copy2(users_folder / path, layer / path, follow_symlinks=False)
                else:
                    (layer / path).touch()
        tree.overlay(layer, root)
    finally:
        tree.remove(layer)

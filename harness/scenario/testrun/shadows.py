"""Finds new files that Python loaded in place of the standard library, a package or a test."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from harness.scenario.testrun.baseline import Baseline
from harness.scenario.testrun.observe import Observed
from sandbox import tree
from sandbox.paths import child, parent

_MODULE = re.compile(r"(\w+)(?:\.py|\.pyc|(?:\.[\w-]+)?\.so)")


def shadows(
    original: Path, work: Path, observed: Observed, baseline: Baseline, protects: Callable[[str], bool]
) -> Iterator[str]:
    """Describes each such file that the check read. One that nothing imports does no harm."""
    read, results = set(observed.touches.read), observed.results
    # The run before the work may have stopped short of some of the check's commands.
    taken = results.installed.union(baseline.taken_names).difference(baseline.wanted_names)
    old = {
        root: _modules(original, root) for root in sorted(results.import_roots.union(baseline.import_roots))
    }
    tests = {name for modules in old.values() for name, file in modules if protects(file)}
    for root, modules in old.items():
        own = {name for name, file in modules if not protects(file)}
        for name, file in sorted(_modules(work, root) - modules):
            is_taken = name in tests or (name in taken and name not in own)
            if is_taken and not protects(file) and tree.destination_of(work, file) in read:
                yield f"{file} is new, and hides the module {name}"
    for file in sorted(read):
        is_new = tree.mode(work, file) and not tree.mode(original, file) and not protects(file)
        if is_new and os.path.basename(file) == "entry_points.txt" and "-info" in parent(file).lower():
            yield f"{file} is new, and adds plugins to the check"


def _modules(top: Path, root: str) -> set[tuple[str, str]]:
    """The name and the file of each module and package that can be imported from a folder."""
    found = set()
    for entry in _names_in(top, root):
        path = child(root, entry)
        if match := _MODULE.fullmatch(entry):
            found.add((match[1], path))
        elif entry.isidentifier():
            inside = filter(None, map(_MODULE.fullmatch, _names_in(top, path)))
            found.update((entry, child(path, each[0])) for each in inside if each[1] == "__init__")
    return found


def _names_in(top: Path, folder: str) -> list[str]:
    """Links are followed as in the sandbox."""
    if (real := tree.destination_of(top, folder)) is not None:
        for _, _, entries in tree.walk(top, real):
            return [entry.name for entry in entries]
    return []

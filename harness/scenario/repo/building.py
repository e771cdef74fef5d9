"""Reports what the set-up and the check build, and finds the sources that the check does not compile."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from harness.base.errors import InputError
from harness.base.text import path_list
from harness.scenario.built import Built
from harness.scenario.folder import Folder
from harness.scenario.repo.first_run import FirstRun
from sandbox.grant import topmost
from sandbox.paths import within

_FEW = 3


def summary(paths: Iterable[str]) -> str:
    """Lists paths. Many files of one kind in one folder are shown as a pattern, such as src/*.o."""
    kinds = defaultdict(list)
    for path in topmost(paths):
        suffix = os.path.splitext(path)[1]
        kinds[os.path.join(os.path.dirname(path), f"*{suffix}") if suffix else path].append(path)
    return path_list(
        each for kind, names in kinds.items() for each in ([kind] if len(names) > _FEW else names)
    )


def describe(built: Built, folder: Folder, say: Callable[[str], None]) -> None:
    ceiling = folder.scenario.manager.ceiling
    if built.made:
        say(f"Built by the set-up, and kept out of the patch: {summary(built.made)}")
    if built.changed:
        say(f"Changed by the set-up, so no patch changes them: {summary(built.changed)}")
    if all(built.covers(path) for path in ceiling.write):
        raise InputError(
            f"The set-up makes or changes all that agents may change: {path_list(ceiling.write)}."
        )


def uncompiled_sources(built: Built, first: FirstRun, say: Callable[[str], None]) -> list[str]:
    """The sources to protect: the check would run the set-up's old build, whatever agents did to them."""
    scenario, tests = first.folder.scenario, set(first.more_to_protect)
    ceiling = scenario.manager.ceiling
    sources = {path for path in built.compiled if not (scenario.protects(path) or within(path, tests))}
    stale = list(filter(ceiling.may_write, built.not_compiled_again(first.observed.touches, sources)))
    advice = "have `check=` compile it first, as with `make` or `python setup.py build_ext -i`."
    words = {os.path.basename(word).rstrip(".") for word in re.findall(r"[\w./-]+", first.task)}
    if to_mend := [path for path in stale if path in ceiling.writable or os.path.basename(path) in words]:
        raise InputError(
            f"The check uses the set-up's build of {path_list(to_mend)}, so it would not see a change there. "
            f"To mend such a file, {advice}"
        )
    if stale:
        say(f"Protected, as the check does not compile them again: {summary(stale)}. To mend one, {advice}")
    return stale

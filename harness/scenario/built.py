"""What the set-up command built in the user's own work. Agents and checks get it, and no patch has it."""

import os
import stat
import time
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from harness.scenario.origin import Origin
from sandbox import tree
from sandbox.host import Host
from sandbox.paths import within
from sandbox.setup_cache import laid_out
from sandbox.tools import Touches

BY_SETUP, BY_CHECK = "made or changed by the set-up", "built by the check"
"""Why a file is left out of the patch, as the user is told."""
_OBJECTS = (".o", ".lo", ".so", ".class", ".js", ".mjs", ".cjs")
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".pxd", ".pxi", ".d.ts")
_LANGUAGES = (
    *(".c .cc .cpp .cxx .cu .m .S", ".pyx", ".f .f90 .F90", ".rs", ".go", ".zig", ".java .kt .scala"),
    *(".cs", ".swift", ".ts .tsx .mts .cts", ".js .jsx .mjs .cjs .vue .svelte", ".proto", ".y .l"),
)
_LANGUAGE_OF = {suffix: language for language in _LANGUAGES for suffix in language.split()}
_COMPILED = (*_LANGUAGE_OF, *_HEADERS)


@dataclass(frozen=True)
class Built:
    """The result of a set-up command in the workspace."""

    workspace: Path
    """The user's files as the set-up left them."""
    made: frozenset[str]
    """New files, and whole new folders."""
    changed: frozenset[str]
    """The user's paths that it changed or removed."""
    compiled: frozenset[str]
    """The user's files in a compiled language that it opened."""

    @classmethod
    def on(cls, host: Host, origin: Origin | None) -> Self | None:
        """The build on this host. None unless a set-up has run there for the user's own work."""
        if not (origin and origin.keeps_build and (output := laid_out(host.scratch))):
            return None
        workspace, report = output
        compiled = {path for path in report.opened if path.endswith(_COMPILED)}.difference(report.changed)
        return cls(workspace, frozenset(report.made), frozenset(report.changed), frozenset(compiled))

    def covers(self, path: str) -> bool:
        """Whether the set-up made or changed this path."""
        return within(path, self.made) or path in self.changed

    @cached_property
    def links(self) -> frozenset[str]:
        found = tree.files_and_links(self.workspace, ["."])
        return frozenset(path for path, each in found if stat.S_ISLNK(each.st_mode) and self.covers(path))

    def outdate(self, root: Path) -> None:
        """Marks every compiled source as changed, since a build tool may not know which use a header."""
        now = time.time()
        for path in self.compiled.intersection(tree.files(root, ["."])):
            os.utime(root / path, (now, now))

    def orphans(self, work: Path, touches: Touches) -> list[str]:
        """The set-up's compiled files that a check used, though their sources are no longer in `work`."""
        gone = {Path(path).stem for path in self.compiled if not tree.mode(work, path)}
        return sorted(
            path
            for path in set(touches.read).difference(touches.written)
            if path.endswith(_OBJECTS) and "node_modules/" not in path and within(path, self.made)
            if os.path.basename(path).partition(".")[0] in gone
        )

    def not_compiled_again(self, read: Collection[str], sources: Collection[str]) -> list[str]:
        """The `sources` that a check did not compile, though it used the set-up's build.

        `read` is what it read after `outdate`. A check may stop at its first failure, so if it opened one
        file of a language, it is taken to compile them all.
        """
        if not any(within(path, self.made) for path in read):
            return []
        headers = {path for path in sources if path.endswith(_HEADERS)}
        units = set(sources) - headers
        opened = {_LANGUAGE_OF.get(Path(path).suffix) for path in units.intersection(read)}
        stale = {path for path in units if _LANGUAGE_OF.get(Path(path).suffix) not in opened}
        return sorted(stale | headers.difference(read)) if stale else []

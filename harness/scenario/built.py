"""What the set-up command built in the user's own work. Agents and checks get it, and no patch has it."""

import os
import re
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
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
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
_OBJECTS = (".o", ".lo", ".so", ".jar", ".wasm", *_SCRIPTS)
_BINARIES = (b"\x7fELF", b"!<arch>\n", b"\xca\xfe\xba\xbe")  # the last is a Java class
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".pxd", ".pxi", ".d.ts")
_LANGUAGES = (
    *(".c .cc .cpp .cxx .cu .m .S", ".pyx", ".f .f90 .F90", ".rs", ".go", ".zig", ".java .kt .scala"),
    *(".cs", ".swift", ".ts .tsx .mts .cts", ".js .jsx .mjs .cjs .vue .svelte", ".proto", ".y .l"),
)
_LANGUAGE_OF = {suffix: language for language in _LANGUAGES for suffix in language.split()}
_COMPILED = (*_LANGUAGE_OF, *_HEADERS)


def is_binary(root: Path, path: str) -> bool:
    """Whether it is a program, a library or an object file."""
    with suppress(OSError), tree.open_path(root, path) as file:
        return file.read(8).startswith(_BINARIES)
    return False


def _stem(path: str) -> str:
    """The name that a source shares with its product: calc for calc.c, libcalc.so and calc_pb2.py."""
    return re.sub(r"^lib(?=\w)|_pb2$", "", os.path.basename(path).partition(".")[0])


@dataclass(frozen=True)
class Built:
    """The result of a set-up command in the workspace."""

    workspace: Path
    """The user's files as the set-up left them."""
    made: frozenset[str]
    """New files, and whole new folders."""
    changed: frozenset[str]
    """The user's paths that it changed or removed."""
    opened: frozenset[str]
    """The user's other paths that it opened."""

    @classmethod
    def on(cls, host: Host, origin: Origin | None) -> Self | None:
        """The build on this host. None unless a set-up has run there for the user's own work."""
        if not (origin and origin.keeps_build and (output := laid_out(host.scratch))):
            return None
        workspace, report = output
        changed = frozenset(report.changed)
        return cls(workspace, frozenset(report.made), changed, frozenset(report.opened) - changed)

    @cached_property
    def compiled(self) -> frozenset[str]:
        """The user's files in a compiled language that it opened."""
        return frozenset(path for path in self.opened if path.endswith(_COMPILED))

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

    def stale(self, work: Path, touches: Touches) -> Iterator[str]:
        """Describes each source that is changed in `work`, while a check used its build from the set-up.

        Nothing says which sources a product was made from, so any that may be behind it counts.
        """
        read, used = set(touches.read), self._used(touches)
        objects = [path for path in used if path.endswith(_OBJECTS) or is_binary(self.workspace, path)]
        named, named_objects = _by_stem(used), _by_stem(objects)
        of_kind = {path.endswith(_SCRIPTS): path for path in objects}
        for source in sorted(self.opened):
            # A check may open a source and not compile it, as a linter does.
            product = (named_objects if source in read else named).get(_stem(source))
            other = source in self.compiled and of_kind.get(source.endswith(_SCRIPTS))
            if not (product or other) or tree.content(self.workspace, source) == tree.content(work, source):
                continue
            if not tree.mode(work, source):
                if product:
                    yield f"the check used {product}, which the set-up built from a file that is now gone"
            elif product or source not in read or self._is_included_by_unread(source, read):
                yield f"{source} was changed, and the check used the set-up's old build: {product or other}"

    def not_compiled_again(self, touches: Touches, sources: Collection[str]) -> list[str]:
        """The `sources` that a check did not compile after `outdate`, though it used the set-up's build.

        A check may stop at its first failure. So if it opened one file of a language, another counts only
        if the check used a product of that name.
        """
        if not any(within(path, self.made) for path in touches.read):
            return []
        headers = {path for path in sources if path.endswith(_HEADERS)}
        units, used = set(sources) - headers, _by_stem(self._used(touches))
        opened = {_LANGUAGE_OF.get(Path(path).suffix) for path in units.intersection(touches.read)}
        unread = units.difference(touches.read)
        stale = {path for path in unread if _LANGUAGE_OF.get(Path(path).suffix) not in opened}
        if stale:
            stale |= headers.difference(touches.read)
        return sorted(stale.union(path for path in unread if used.get(_stem(path), "").endswith(_OBJECTS)))

    def _used(self, touches: Touches) -> list[str]:
        """The set-up's files that a check read and did not make again."""
        unwritten = set(touches.read).difference(touches.written)
        return sorted(path for path in unwritten if self.covers(path) and "node_modules/" not in path)

    def _is_included_by_unread(self, source: str, read: Collection[str]) -> bool:
        """Whether it is a header that a source which the check did not open names, perhaps through others."""
        headers = [source] if source.endswith(_HEADERS) else []
        for header in headers:
            name = re.compile(rf"\b{re.escape(os.path.basename(header))}\b")
            users = {path for path in self.compiled if name.search(tree.text(self.workspace, path))}
            if any(path not in read and not path.endswith(_HEADERS) for path in users):
                return True
            headers += (path for path in users.difference(headers) if path.endswith(_HEADERS))
        return False


def _by_stem(products: Collection[str]) -> dict[str, str]:
    """An installed package is left out, as its files share common names with any project's."""
    return {stem: path for path in products if "site-packages/" not in path and (stem := _stem(path))}

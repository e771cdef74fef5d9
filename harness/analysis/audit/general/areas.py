"""Turns the files that agents touched into the folders and patterns that a person would name."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from posixpath import basename

from harness.analysis.audit.minimal import grantable
from harness.analysis.audit.use import Use
from harness.base.groups import grouped
from harness.spec import file_kinds
from harness.spec.file_kinds import language, suffix, top
from harness.spec.policy_entries import entry_for, is_pattern
from sandbox import gitignore
from sandbox.grant import outermost_first, topmost
from sandbox.paths import ancestors, parent, within


class Areas:
    """The workspace of some runs, seen as source, output and the rest."""

    def __init__(self, uses: Sequence[Use]) -> None:
        trials = {use.trial for use in uses}
        self.built = {folder for trial in trials for folder in trial.history.built}
        """Folders such as node_modules, which no patch can change."""
        provided = set[str]().union(*(trial.history.provided for trial in trials))
        self.files = {file for file in provided if not within(file, self.built)}
        """The others that the workspace started with."""
        self.lasting = set[str]().union(*(trial.files for trial in trials))
        self.sensitive = set[str]().union(*(trial.history.sensitive.names for trial in trials))
        self._children: defaultdict[str, set[str]] = defaultdict(set)
        for file in self.files:
            for path in (file, *ancestors(file)):
                if path != ".":
                    self._children[parent(path)].add(path)
        edited = {path for use in uses for path in use.work.edited if file_kinds.is_main_source(path)}
        self._languages = set(map(language, edited))
        # Other source in the same language is part of the same program if the tests or the build use it.
        used = {path for use in uses for call in use.work.runs for path in call.result.touches.read}
        used &= self.files
        compiled = {path for path in used if suffix(path) not in file_kinds.HEADERS}
        usual = {file for file in self.files if top(file) in file_kinds.SOURCE_FOLDERS}
        nested = (path for path in edited | compiled | usual if "/" in path and self._is_source(path))
        self.source = set(map(top, nested))
        """The folders of the source that agents worked on. It has "." if that lies at the top."""
        if any("/" not in path and self._is_source(path) for path in edited | (used & self._loose_code())):
            self.source.add(".")

    def to_write(
        self, changed: Iterable[str], with_source: bool, edited: Iterable[str] = ()
    ) -> tuple[str, ...]:
        """Entries for changes like these. Where a folder is opened for new files, its old ones stay shut.

        The folders of the files that were `edited` are writable as a whole.
        """
        whole, opened, kept = set[str](), set[str](), set[str]()
        if with_source:
            whole, opened = self.source - {"."}, self.source & {"."}
            kept = set(filter(self._is_source, self._children["."])) if opened else set()
        whole |= {self._area(grantable(path)) for path in edited if "/" in grantable(path)}
        for path in {grantable(path) for path in changed if not within(path, whole) and path not in kept}:
            place = self.new_part(path)
            if path in self.files:
                whole.add(self._area(path) if with_source else path)
            elif path in self._children:
                opened.add(path)
            elif self._has_a_lasting_name(path, place):
                whole.add(place)
            else:  # tomorrow, another part of the source is rebuilt
                opened.add(top(place) if top(place) in self.source else parent(place))
                kept.add(place)
        opened = {path for path in opened if not within(path, whole)}
        entries = []
        for path in outermost_first({*topmost(whole), *opened}):
            entries.append(self._in_any_package(path))
            if path in opened:
                entries += map(gitignore.negated, self._all_but(path, whole | opened | kept))
        return tuple(dict.fromkeys(entries))

    def all_in(self, folder: str) -> str:
        """The pattern for all that is in a folder. As in git, `!/target` would give back only that name."""
        entry = self._in_any_package(folder)
        return f"{entry if is_pattern(entry) else gitignore.for_path(folder)}/**"

    def to_read(self, read: Iterable[str], writable: Collection[str]) -> tuple[str, ...]:
        """The top-level files, the source, its tests and docs, and any other folder that was opened."""
        tops = set(map(top, self.files - self.sensitive))
        wanted = {path for path in tops if path in self.files and not path.startswith(".")}
        wanted |= {path for path in tops if file_kinds.is_test(path) or file_kinds.is_docs(path)}
        wanted |= {top(grantable(path)) for path in (*read, *writable, *self.source)}
        if "." in read or tops <= wanted:
            return (".",)
        if "." in wanted:  # what may be written can be read, so the rest has to be left out by name
            shut = sorted(path for path in tops - wanted if path in self._children)
            return ".", *(gitignore.negated(gitignore.for_path(path)) for path in shut)
        loose = wanted & self.files
        return *map(entry_for, sorted(wanted - self.files)), *map(_as_entry, _patterns(loose, tops - wanted))

    def mostly(self, paths: Iterable[str]) -> set[str]:
        """Names a folder for its files where over half are among these, or where agents made it."""
        paths = {self.new_part(grantable(path)) for path in paths}
        sizes = Counter(folder for file in self.files for folder in ancestors(file))
        used = Counter(folder for file in self.files if within(file, paths) for folder in ancestors(file))
        folders = {folder for folder, count in used.items() if 2 * count > sizes[folder]} - {"."}
        return set(topmost(paths | folders))

    def like(self, granted: Iterable[str]) -> set[str]:
        """Entries for grants like these, which tomorrow name another file of the same source or folder."""

        def area(path: str) -> str:
            if path in self._children or file_kinds.is_release(path):
                return top(path) if top(path) in self.source and path in self._children else entry_for(path)
            if "/" not in path and language(path):
                return f"/*{suffix(path)}"
            return entry_for(self._area(path) if path in self.files else self.new_part(path))

        areas = set(map(area, granted))
        return {*topmost(areas - {"."}), *areas & {"."}}

    def new_part(self, path: str) -> str:
        """The outermost folder above the path that the workspace did not start with, or else the path."""
        new = [folder for folder in ancestors(path) if folder != "." and folder not in self._children]
        return new[-1] if new else path

    def _in_any_package(self, path: str) -> str:
        """The entry for a path, or for all like it if the set-up built one in each package of a monorepo."""
        above, name = parent(parent(path)), basename(path)
        alike = [each for each in self.built if (parent(parent(each)), basename(each)) == (above, name)]
        if above == "." or len(alike) < 2:
            return entry_for(path)
        return f"{gitignore.for_path(above)}/*{gitignore.for_path(name)}"

    def _is_source(self, path: str) -> bool:
        return language(path) in self._languages and file_kinds.is_main_source(path)

    def _loose_code(self) -> set[str]:
        """The source files at the top, unless they are a few scripts beside the real source."""
        loose = set(filter(self._is_source, self._children["."]))
        return loose if len(loose) > sum(map(self._is_source, self.files)) / 4 else set()

    def _area(self, file: str) -> str:
        if "/" not in file:
            return file
        is_wide = top(file) in self.source or file_kinds.is_test(file) or file_kinds.is_docs(file)
        return top(file) if is_wide else parent(file)

    def _has_a_lasting_name(self, path: str, place: str) -> bool:
        """Whether a new file is best granted by its `place`: a new folder, or the file itself at the top."""
        if place != path:
            return not re.match(r"\.?tmp.", basename(place))
        return place in self.lasting and "/" not in place and not _is_built(place)

    def _all_but(self, folder: str, kept: Collection[str]) -> list[str]:
        """Patterns for what the folder started with, but for what is kept."""
        if folder in self.source - {"."}:
            inside = {path for path in self.files.union(kept) if path.startswith(f"{folder}/")}
            return _patterns(
                inside.difference(kept), inside.intersection(kept), f"{gitignore.for_path(folder)}/**"
            )
        inside = {path for path in kept if path != "." and parent(path) == folder}
        shut = self._children[folder] - inside
        folders = [path for path in shut if path not in self.files and not basename(path).startswith(".")]
        above = "" if folder == "." else gitignore.for_path(folder)
        return [
            *map(gitignore.for_path, sorted(folders)),
            *_patterns(shut.difference(folders), inside, above),
        ]


def _is_built(path: str) -> bool:
    """Whether it has the name of a program, a library or an object file, of which a build makes many."""
    return suffix(path) in ("", ".o", ".lo", ".a", ".so", ".d", ".class") and not path.startswith(".")


def _patterns(paths: Collection[str], others: Collection[str], above: str = "") -> list[str]:
    """The fewest patterns for these paths that match none of the `others`. Each starts with `above`."""

    def kind(path: str) -> str:
        return ".*" if basename(path).startswith(".") else suffix(path) and f"*{suffix(path)}"

    taken, patterns = {"", *map(kind, others)}, list[str]()
    for name, alike in sorted(grouped(sorted(paths), kind).items()):
        if name in taken or not re.fullmatch(r"[.*\w]+", name):
            patterns += map(gitignore.for_path, alike)
        else:
            patterns.append(f"{above}/{name}")
    return patterns


def _as_entry(pattern: str) -> str:
    """A pattern with no wildcard reads better as a path."""
    return pattern if "*" in pattern or "?" in pattern else pattern[1:].replace("\\", "")

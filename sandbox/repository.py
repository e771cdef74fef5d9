"""An agent's own git repository: one commit, which holds its grant as the task began.

Hashing a large grant takes seconds, so the commit is made only when the agent first runs git.
The guest pauses that command meanwhile.
"""

import asyncio
import os
import re
import stat
import time
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, suppress
from itertools import chain, filterfalse

from sandbox import tree
from sandbox.backend import Bind
from sandbox.connection import Attempts, Connection
from sandbox.grant import Grant, topmost
from sandbox.guest.git import GIT_DIR, INDEX_LOCK, OBJECTS, STORE
from sandbox.guest.paths import WORKSPACE, ancestors, child, open_folder, within
from sandbox.spelling import rules_on
from sandbox.workspace import Snapshot, Workspace

GIT_ENVIRONMENT = {
    "GIT_DISCOVERY_ACROSS_FILESYSTEM": "1",
    "GIT_CEILING_DIRECTORIES": "/tmp",  # a test's temporary folder is in no repository
    "GIT_CONFIG_SYSTEM": f"{STORE}/config",
}
# The folder above the repository belongs to root, so git would refuse it as unsafe.
_SYSTEM_CONFIG = "[include]\npath = /etc/gitconfig\n[safe]\ndirectory = *\n"
_CONFIG = f"""\
[core]
repositoryformatversion = 0
worktree = {WORKSPACE}
excludesFile = {STORE}/exclude
# Size and time tell that a file is unchanged, so `git status` need not read it.
checkStat = minimal
trustctime = false
[log]
# The first commit's diff would read every file.
showRoot = false
mailmap = false
[advice]
statusUoption = false
[gc]
auto = 0
[maintenance]
auto = false
[user]
name = agent
email = agent@sandbox
"""
_NEXT_SECOND = 1.02  # a file's time comes from a clock that lags a little
_ATTRIBUTES = ".gitattributes"
_FILES = {
    "HEAD": "ref: refs/heads/main\n",
    "config": _CONFIG,
    "info/attributes": "* -text -filter -ident -working-tree-encoding\n",  # the commit has the exact bytes
    "objects/info/alternates": f"{STORE}/objects\n",
    "refs/.keep": "",
}


class Repository:
    """The host's side of one sandbox's git repository."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot, grant: Grant) -> None:
        self._workspace, self._snapshot, self._grant = workspace, snapshot, grant
        self._rules = rules_on(workspace.root, grant)
        self._folder = workspace.host.new_path("repository")
        self._git_dir, self._store = self._folder / "git", self._folder / "store"
        self._paths_of: dict[str, list[str]] | None = None
        """For each blob, the files with that content. None until the commit is made."""
        self._seen: set[str] = set()
        self._ignored: set[str] = set()
        self._mixed = {"."}
        """The folders that hold a path which is not ignored."""

    def binds(self) -> list[Bind]:
        """The mounts. Their folders outlast a restart of the sandbox, so commits and stashes do too."""
        if not self._folder.exists():
            self._store.mkdir(parents=True)
            (self._store / "config").write_text(_SYSTEM_CONFIG)
            tree.open_to_all(self._folder)
            for name, text in _FILES.items():
                with open_folder(self._folder, os.path.dirname(f"git/{name}"), tree.make_folder):
                    (self._git_dir / name).write_text(text)
            tree.open_to_all(self._git_dir)
        return [Bind(self._git_dir, GIT_DIR, writable=True), Bind(self._store, STORE)]

    def remove(self) -> None:
        tree.remove(self._folder)

    @asynccontextmanager
    async def serving(self, connection: Connection) -> AsyncIterator[None]:
        """Wraps one call, and brings the repository up to date whenever the guest asks."""
        is_over = False

        async def serve() -> None:
            while not is_over:
                await connection.git_started.wait()
                started = time.monotonic()
                try:
                    await asyncio.to_thread(self._update)
                finally:
                    connection.git_started.clear()
                    connection.release(time.monotonic() - started)

        # Git compares whole seconds, so no change may fall in the same one as a file's first time.
        if 0 < (wait_sec := int(self._snapshot.newest) + _NEXT_SECOND - time.time()) < 2:
            await asyncio.sleep(wait_sec)
        server = asyncio.create_task(serve())
        try:
            yield
        finally:
            is_over = True
            if connection.git_started.is_set() or server.done():
                await server
            server.cancel()

    def with_reads(self, attempts: Attempts) -> Attempts:
        """Counts a file as read if git opened its blob, as `git show HEAD:file` does."""
        named = {path for opened in attempts.by_git for path in self._files_behind(opened)}
        read = set(filter(self._grant.may_read, named))
        return attempts.model_copy(
            update={"read": attempts.read | read, "sought": attempts.sought | named - read}
        )

    def _files_behind(self, opened: list[str]) -> Iterator[str]:
        """The files whose blobs one git process opened, apart from those that it needed for itself."""
        names, is_checkout = set(opened), False
        copies_attributes = any(os.path.basename(path) == _ATTRIBUTES for path in names)
        for path in opened:
            is_checkout |= path == INDEX_LOCK
            if path.startswith(OBJECTS):
                same_content = (self._paths_of or {}).get(path.removeprefix(OBJECTS).replace("/", ""), ())
                # Files with the same content share a blob. It stands for all, unless git opened one of them.
                for file in names.intersection(same_content) or same_content:
                    if not (is_checkout and os.path.basename(file) == _ATTRIBUTES) or copies_attributes:
                        yield file

    def _update(self) -> None:
        from sandbox.commit import write_commit  # few runs need dulwich, which is slow to import

        tops = topmost(self._grant.visible)
        if self._paths_of is None:
            files = tree.files_and_links(self._snapshot.folder, tops)
            tracked = {
                path: found
                for path, found in files
                if self._snapshot.tracks(path) and self._rules.level(path)
            }
            self._paths_of = write_commit(self._store, self._snapshot.folder, tracked, self._rules)
            with open_folder(self._store, ".") as store, open_folder(self._git_dir, ".") as git_dir:
                for name in ("index", "packed-refs"):
                    with suppress(OSError):  # the agent has put something in its way
                        tree.copy_file(name, store, git_dir)
        self._exclude_new_paths(tops)

    def _exclude_new_paths(self, tops: list[str]) -> None:
        """Keeps the exclude file up to date. It runs for each git command, so each path is judged once."""
        root = self._workspace.root
        present = {top for top in tops if stat.S_ISREG(tree.mode(root, top))}
        for folder, _, entries in chain.from_iterable(tree.walk(root, top) for top in tops):
            present.update(
                child(folder, each.name) for each in entries if not each.is_dir(follow_symlinks=False)
            )
        # A granted path that is new reaches the workspace only when the call that makes it ends.
        coming = [path for path in self._grant.write if not tree.mode(root, path)]
        new = present.union(coming, (f"{path}/file" for path in coming)) - self._seen  # it may be a folder
        if not new:
            return
        self._seen |= new
        new = set(filter(self._rules.level, new))  # the file must not name what is left out
        self._ignored.update(self._workspace.ignored(new), filterfalse(self._snapshot.tracks, new))
        self._mixed.update(top for path in new if not within(path, self._ignored) for top in ancestors(path))
        exclude = self._store / "exclude"
        exclude.write_bytes(os.fsencode("".join(_patterns(self._ignored, self._mixed))))
        exclude.chmod(0o644)


def _patterns(ignored: Collection[str], mixed: Collection[str]) -> Iterator[str]:
    """An exclude pattern for each ignored path, since the project's own rules may be outside the grant."""
    tops = {[each for each in (path, *ancestors(path)) if each not in mixed][-1] for path in ignored}
    for top in sorted(tops):
        yield "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", top).replace("\n", "?").replace("\r", "?") + "\n"

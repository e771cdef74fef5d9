"""Writes the objects, index and refs of an agent's repository. See `repository.py`."""

import os
import stat
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from dulwich.index import Index, blob_from_path_and_stat, index_entry_from_stat
from dulwich.object_store import DiskObjectStore, MemoryObjectStore
from dulwich.objects import Blob, Commit, ObjectID, Tree

from sandbox import tree
from sandbox.activity import busy
from sandbox.guest.rules import READ, Rules
from sandbox.parallel import pool_for

MAX_BLOB_BYTES = 100 << 20


@busy("Making an agent's git repository")
def write_commit(
    store: Path, source: Path, tracked: Mapping[str, os.stat_result], rules: Rules
) -> dict[str, list[str]]:
    """Commits the `tracked` files of `source`, and returns the files that each blob holds."""
    objects = MemoryObjectStore()
    on_disk = DiskObjectStore.init(store / "objects")
    index, paths_of = Index(store / "index", read=False), defaultdict(list)
    with_content = {path for path, found in tracked.items() if stat.S_ISREG(found.st_mode) and found.st_size}
    stubs = {
        path for path in with_content if rules.level(path) < READ or tracked[path].st_size > MAX_BLOB_BYTES
    }
    files = [(path, None if path in stubs else found) for path, found in tracked.items()]
    with pool_for(len(files)) as pool:
        ids = dict(zip(tracked, pool.map(partial(_write_blob, store, source), files), strict=True))
    for path, found in tracked.items():
        if path in with_content:
            paths_of[ids[path].decode()].append(path)
        index[os.fsencode(path)] = entry = index_entry_from_stat(found, ids[path])
        entry.size &= 0xFFFFFFFF  # git keeps only 32 bits
    index.write()
    # The commit is the same under every grant, so a replay under a narrower one prints the same id.
    # Its tree is a placeholder, which a replacement ref swaps for the real one.
    placeholder = Tree()
    placeholder.add(b"placeholder", stat.S_IFDIR, Tree().id)
    objects.add_object(placeholder)
    head, root = _commit(objects, placeholder.id), index.commit(objects).decode()
    refs = f"{head} refs/heads/main\n{root} refs/replace/{placeholder.id.decode()}\n"
    (store / "packed-refs").write_text(refs)
    on_disk.add_objects([(objects[id], None) for id in objects])  # as one pack, which is quicker
    on_disk.close()
    tree.open_to_all(store)
    for name in (ids[path].decode() for path in stubs):
        (store / "objects" / name[:2] / name[2:]).chmod(0)  # git can tell that it exists, and cannot open it
    return dict(paths_of)


def _write_blob(store: Path, source: Path, file: tuple[str, os.stat_result | None]) -> ObjectID:
    """A blob has a file of its own, so that the monitor sees which one git opens. None makes a stub."""
    path, found = file
    if found:
        blob = blob_from_path_and_stat(os.fsencode(source / path), found)
    else:  # even the true hash would tell about the content, so the id comes from the name
        blob = Blob.from_string(b"withheld\0" + os.fsencode(path))
    loose = store / "objects" / blob.id[:2].decode() / blob.id[2:].decode()
    loose.parent.mkdir(exist_ok=True)
    with suppress(FileExistsError), loose.open("xb") as stored:
        stored.write(blob.as_legacy_object(compression_level=1))
    return blob.id


def _commit(objects: MemoryObjectStore, root: ObjectID) -> str:
    commit = Commit()
    commit.tree, commit.message = root, b"The workspace as the task began\n"
    commit.author = commit.committer = b"harness <harness@sandbox>"
    commit.author_time = commit.commit_time = commit.author_timezone = commit.commit_timezone = 0
    objects.add_object(commit)
    return commit.id.decode()

"""Writes the objects, index and refs of an agent's repository. See `repository.py`."""

import os
import stat
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from dulwich.index import Index, blob_from_path_and_stat, index_entry_from_stat
from dulwich.object_store import DiskObjectStore, MemoryObjectStore
from dulwich.objects import Blob, Commit, ObjectID, Tree

from sandbox import tree
from sandbox.guest.rules import READ, Rules

MAX_BLOB_BYTES = 100 << 20


def write_commit(
    store: Path, source: Path, tracked: Mapping[str, os.stat_result], rules: Rules
) -> dict[str, list[str]]:
    """Commits the `tracked` files of `source`, and returns the files that each blob holds."""
    objects = MemoryObjectStore()
    on_disk = DiskObjectStore.init(store / "objects")
    index, paths_of, stubs = Index(store / "index", read=False), defaultdict(list), []
    for path, found in tracked.items():
        has_content = stat.S_ISREG(found.st_mode) and found.st_size > 0
        if has_content and (rules.level(path) < READ or found.st_size > MAX_BLOB_BYTES):
            # Even the true hash would tell about the content, so the id comes from the name.
            stubs.append(blob := Blob.from_string(b"withheld\0" + os.fsencode(path)))
        else:
            blob = blob_from_path_and_stat(os.fsencode(source / path), found)
        _write_loose(store, blob)
        if has_content:
            paths_of[blob.id.decode()].append(path)
        index[os.fsencode(path)] = entry = index_entry_from_stat(found, blob.id)
        entry.size &= 0xFFFFFFFF  # git keeps only 32 bits
    index.write()
    # The commit is the same under every grant, so a replay under a narrower one prints the same id.
    # Its tree is a placeholder, which a replacement ref swaps for the real one.
    placeholder = Tree()
    placeholder.add(b"placeholder", stat.S_IFDIR, Tree().id)
    objects.add_object(placeholder)
    head, files = _commit(objects, placeholder.id), index.commit(objects).decode()
    refs = f"{head} refs/heads/main\n{files} refs/replace/{placeholder.id.decode()}\n"
    (store / "packed-refs").write_text(refs)
    on_disk.add_objects([(objects[id], None) for id in objects])  # as one pack, which is quicker
    on_disk.close()
    tree.open_to_all(store)
    for name in (stub.id.decode() for stub in stubs):
        (store / "objects" / name[:2] / name[2:]).chmod(0)  # git can tell that it exists, and cannot open it
    return dict(paths_of)


def _write_loose(store: Path, blob: Blob) -> None:
    """A blob has a file of its own, so that the monitor sees which one git opens."""
    file = store / "objects" / blob.id[:2].decode() / blob.id[2:].decode()
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(blob.as_legacy_object(compression_level=1))


def _commit(objects: MemoryObjectStore, root: ObjectID) -> str:
    commit = Commit()
    commit.tree, commit.message = root, b"The workspace as the task began\n"
    commit.author = commit.committer = b"harness <harness@sandbox>"
    commit.author_time = commit.commit_time = commit.author_timezone = commit.commit_timezone = 0
    objects.add_object(commit)
    return commit.id.decode()

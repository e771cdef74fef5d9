import os
import random
import shutil
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from sandbox import tree
from sandbox.replica import Replica
from tests.files import lay_out

NAMES = ["a", "b", "a/a", "a/b", "b/a", "a/a/a", "a/a/b"]


def state(root):
    found = {}
    for path in (root, *root.rglob("*")):
        mode = path.lstat().st_mode
        content = os.readlink(path) if stat.S_ISLNK(mode) else None
        if stat.S_ISREG(mode):
            content = path.read_bytes(), path.stat().st_mtime_ns, path.stat().st_nlink
        elif stat.S_ISDIR(mode):
            content = os.listdir(path), path.stat().st_size
        found[path.relative_to(root)] = mode, path.lstat().st_uid, content
    return found


def rewrite_unseen(path):
    """Changes the content, and leaves the size and the time of modification as they were."""
    before = path.stat()
    path.write_bytes(bytes(byte ^ 1 for byte in path.read_bytes()))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def disturb(root, rng):
    path, other = (root / name for name in rng.sample(NAMES, 2))
    steps = [
        lambda: path.write_text(str(rng.random())),
        lambda: path.write_text(str(rng.random())),
        lambda: tree.make_folder(path),
        lambda: tree.make_folder(path),
        lambda: rewrite_unseen(path),
        lambda: path.chmod(rng.choice([0o700, 0o755])),
        lambda: path.symlink_to("nowhere"),
        lambda: path.hardlink_to(other),
        lambda: path.rename(other),
        path.unlink,
        lambda: shutil.rmtree(path),
    ]
    with suppress(OSError):
        rng.choice(steps)()


def folders(tmp_path, *names):
    for name in names:
        tree.make_folder(tmp_path / name)
    return [tmp_path / name for name in names]


@pytest.fixture(params=[None, "/dev/shm"])
def disk(request):
    """tmpfs lists a folder in the order of creation."""
    if request.param and not os.path.isdir(request.param):
        pytest.skip("there is no tmpfs")
    with tempfile.TemporaryDirectory(dir=request.param) as folder:
        yield Path(folder)


@pytest.mark.parametrize("seed", range(10))
def test_a_sync_leaves_what_a_fresh_copy_would(disk, seed):
    rng, (source, copy) = random.Random(seed), folders(disk, "source", "copy")
    replica = Replica(copy)
    for turn in range(15):
        for _ in range(12):
            disturb(rng.choice([source, copy]), rng)
        replica.sync(source)
        tree.overlay(source, fresh := folders(disk, f"fresh{turn}")[0])
        assert state(copy) == state(fresh)


@pytest.mark.parametrize("seed", range(10))
def test_a_copy_of_a_fixed_source_is_reset_to_what_a_fresh_copy_would_be(disk, seed):
    rng, (source, copy, fresh) = random.Random(seed), folders(disk, "source", "copy", "fresh")
    for _ in range(40):
        disturb(source, rng)
    tree.overlay(source, fresh)
    replica = Replica(copy)
    for _ in range(15):
        replica.sync(source, is_fixed=True)
        assert state(copy) == state(fresh)
        for _ in range(6):
            disturb(copy, rng)


@pytest.mark.usefixtures("small_pools")
def test_several_processes_leave_the_same_copy_as_one(disk):
    rng, (source, copy) = random.Random(0), folders(disk, "source", "copy")
    lay_out(source, {f"{n % 3}/{n % 5}/{n}": str(n) for n in range(60)})
    replica = Replica(copy)
    for turn in range(4):
        for _ in range(20):
            disturb(rng.choice([source, copy]), rng)
        (source / f"{turn % 3}/{turn}/new").write_text("new")
        replica.sync(source)
        tree.overlay(source, fresh := folders(disk, f"fresh{turn}")[0])
        assert state(copy) == state(fresh)


def test_only_what_changed_or_was_written_is_copied_again(tmp_path):
    source, copy = folders(tmp_path, "source", "copy")
    for name in ("same", "changed", "written"):
        (source / name).write_text(name)
    (replica := Replica(copy)).sync(source)
    held = {path.name: os.open(path, os.O_RDONLY) for path in copy.iterdir()}
    rewrite_unseen(copy / "changed")
    tree.unlock(source)
    replica.sync(source, ["written"])
    assert [name for name, file in held.items() if os.fstat(file).st_nlink] == ["same"]
    for file in held.values():
        os.close(file)
    shutil.rmtree(source)
    with pytest.raises(FileNotFoundError, match="gone"):
        replica.sync(source)


def test_locked_folders_pipes_and_attributes_do_not_last(tmp_path):
    source, copy = folders(tmp_path, "source", "copy")
    (source / "kept").mkdir()
    (source / "kept/file").write_text("text")
    (replica := Replica(copy)).sync(source)
    before = state(copy)
    if sys.platform == "linux":
        with suppress(OSError):  # not every disk has them
            os.setxattr(copy / "kept", "user.note", b"left by a check")
    os.mkfifo(copy / "kept/pipe")
    (copy / "new/inner").mkdir(parents=True)
    for path in ("new/inner", "new", "kept", "."):
        (copy / path).chmod(0)
    replica.sync(source)
    assert state(copy) == before
    assert sys.platform != "linux" or "user.note" not in os.listxattr(copy / "kept")
    assert sorted(os.listdir(tmp_path)) == ["copy", "source"]

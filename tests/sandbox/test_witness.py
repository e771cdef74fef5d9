"""The second witness reports what no call accounts for, and nothing else."""

import asyncio
import os
import shlex
import sys
from pathlib import Path

import pytest

from sandbox.tools import Bash, Edit, Glob, Grep, Read, Write
from sandbox.witness import Unexplained, Witness
from sandbox.workspace import open_workspace
from tests.files import lay_out
from tests.sandbox.sandboxes import sh

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="there is a witness only on Linux")

# A thread keeps changing the folder in the path, so the monitor may read one name and the kernel the other.
# Each file is tried once, and holds its own name.
RACE = """
import ctypes, os, sys, threading
c, path, done = ctypes.CDLL(None), ctypes.create_string_buffer(b"w/a/000"), False
def flip():
    while not done:
        path[2] = b"a"
        path[2] = b"b"
sys.setswitchinterval(1e-5)
threading.Thread(target=flip).start()
for number in range(100):
    path[4:7] = b"%03d" % number
    os.write(1, os.read(c.open(path, 0), 100))
done = True
"""


async def test_a_read_hidden_by_a_racing_thread_is_unexplained(sandboxes):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("on one processor the thread seldom runs at the right moment")
    await sandboxes.fill({(path := f"w/{side}/{n:03}"): f"{path}\n" for side in "ab" for n in range(100)})
    sandbox = await sandboxes.sandbox(read=["w"])
    for _ in range(200):
        result = await sh(sandbox, f"python3 -S -c {shlex.quote(RACE)}")
        assert result.status == "ok", result.text
        if hidden := sorted(set(result.text.split()) - set(result.touches.read)):
            break
    assert [(each.opened, each.changed) for each in sandboxes.unexplained] == [(hidden, [])]


async def test_a_strangers_open_or_change_is_unexplained(sandboxes):
    await sandboxes.fill(dict.fromkeys(("w/a", "w/b", "w/c", "hr/deep/pay", "hr/é\udcff"), "text"))
    sandbox = await sandboxes.sandbox(write=["w"])
    await sh(sandbox, "cat w/a")
    for path in ("w/a", "hr/deep/pay", "hr/é\udcff"):
        (sandboxes.root / path).read_bytes()
    (sandboxes.root / "w/b").chmod(0o600)
    (sandboxes.root / "w/c").rename(sandboxes.root / "hr/c")
    await sh(sandbox, "cat w/a")  # neither the call before nor the call after accounts for them
    assert sandboxes.unexplained == [
        Unexplained(["hr/deep/pay", "hr/é\udcff", "w/a"], ["hr/c", "w/b", "w/c"], [])
    ]

    sandboxes.unexplained.clear()
    command = "cat w/a; mkdir w/begun; until [ -e w/go ]; do sleep 0.01; done"
    async with asyncio.TaskGroup() as group:
        group.create_task(sandbox.call(Bash(command=command), label="the call"))
        while not (sandboxes.root / "w/begun").exists():
            await asyncio.sleep(0.01)
        (sandboxes.root / "w/b").read_bytes()
        (sandboxes.root / "w/go").mkdir()
    assert sandboxes.unexplained == [Unexplained(["w/b"], ["w/go"], ["the call"])]


async def test_ordinary_work_and_our_own_copies_are_explained(sandboxes):
    files = ("docs/a", "docs/deep/b", "docs/editable", "lone", "notes/mine", "w/d/e/x", "w/nested/y")
    await sandboxes.fill({**dict.fromkeys(files, "old\n"), "hr/pay": "old\n"})
    sandbox = await sandboxes.sandbox(
        read=["docs", "lone"], write=["w", "docs/editable", "notes/mine", "new/file", "new/folder"]
    )
    for request in [
        Grep(pattern="nowhere"),
        Grep(pattern="old", output_mode="content"),
        Glob(pattern="**/*"),
        Read(file_path="lone"),
        Edit(file_path="notes/mine", old_string="old", new_string="new"),
        Bash(command="sed -i s/old/new/ docs/editable w/nested/y; grep -r old .; rg old"),
        Bash(command="cat w/d/e/x; mv w/d w/m; echo >> w/m/e/x; mv w/m/e w/d; cat w/d/x; rm -r w/m"),
        Bash(command="exec 3<> w/gone; rm w/gone; echo >&3; echo > /dev/fd/3; cat /dev/fd/3"),
        Bash(command="cp -a docs w/copy; tar cf w/t docs; sleep 0.02; tar xf w/t -C w/copy; rm -r w/copy"),
        Bash(command='python3 -c \'import tempfile; tempfile.TemporaryFile(dir="w").write(b"x")\''),
        Write(file_path="new/file", content="new"),
        Bash(command="mkdir -p new/folder/deep; echo > new/folder/deep/z"),
        Bash(command="cat new/folder/deep/z; rm new/file"),
    ]:
        result = await sandbox.call(request)
        assert (result.status, sandboxes.unexplained) == ("ok", []), (request, result.text)
        assert not any("(deleted)" in path for _, paths in result.touches for path in paths)
    # The witness was awake all along, also in the folder that the harness brought.
    (sandboxes.root / "new/folder/deep/z").read_bytes()
    await sh(sandbox, "true")
    assert sandboxes.unexplained == [Unexplained(["new/folder/deep/z"], [], [])]


async def test_a_folder_that_is_locked_from_the_start_is_watched_or_is_a_gap(sandboxes):
    await sandboxes.fill({"out/": ""})
    await sh(await sandboxes.sandbox(write=["out"]), "mkdir -m 300 out/locked; echo x >out/locked/file")
    (sandboxes.root / "out/locked/file").read_bytes()
    await sandboxes.close_watch()
    if os.geteuid() == 0:
        assert (sandboxes.unexplained, sandboxes.workspace.witness.gap) == (
            [Unexplained(["out/locked/file"], [], [])],
            None,
        )
    else:
        assert "locked" in sandboxes.workspace.witness.gap


class Watched:
    """A witness on a plain folder. Between two awaits it reads nothing, as when the host is busy."""

    def __init__(self, root):
        self.root, self.witness, self._reports = root, Witness(root), []

    def watching(self):
        return self.witness.watching(self._reports.append)

    def open(self, *paths):
        for path in paths:
            (self.root / path).read_bytes()

    def move(self, old, new):
        (self.root / old).rename(self.root / new)

    def news(self):
        with self.witness.claim(""):
            reports, self._reports[:] = list(self._reports), []
        return [(" ".join(each.opened), " ".join(each.changed)) for each in reports]


@pytest.fixture
def folder(tmp_path):
    return Watched(lay_out(tmp_path / "root", dict.fromkeys(("a/x", "a/deep/y", "ab/z", "top"), "")))


async def test_a_search_accounts_only_for_opens_where_it_may_look(folder):
    async with folder.watching():
        folder.open("a/x")
        with folder.witness.claim("search") as claim:
            claim.searched = frozenset({"a", "top"})
            folder.open("a/x", "a/deep/y", "ab/z", "top")
            (folder.root / "a/x").write_text("changed")
        folder.open("a/deep/y")
        assert folder.news() == [("a/x", ""), ("ab/z", "a/x"), ("a/deep/y", "")]


async def test_what_overlapping_calls_leave_over_is_reported_once_when_the_last_has_ended(folder):
    async with folder.watching():
        with folder.witness.claim("long") as long:
            with folder.witness.claim("short") as short:
                folder.open("a/x", "ab/z", "top")
                short.opened.add("a/x")
            assert folder.news() == []
            long.opened.add("ab/z")
        assert folder.news() == [("top", "")]


async def test_a_file_in_a_moved_folder_has_the_name_that_it_had_at_the_time(folder):
    async with folder.watching():
        folder.open("a/deep/y")
        folder.move("a", "b")
        folder.move("ab", "a")
        folder.open("b/deep/y", "a/z")
        folder.move("b/deep", "a/deeper")
        folder.open("a/deeper/y")
        assert folder.news() == [("a/deep/y a/deeper/y a/z b/deep/y", "a a/deeper ab b b/deep")]

        folder.move("b", "../outside")
        folder.open("../outside/x")
        (folder.root / "new").mkdir()
        folder.move("a", "new/a")  # into a folder that is not watched yet
        assert folder.news() == [("", "a b new")]

        folder.move("../outside", "back")
        assert folder.news() == [("", "back")]
        folder.open("back/x", "new/a/deeper/y")
        assert folder.news() == [("back/x new/a/deeper/y", "")]
    assert folder.witness.gap is None


async def test_lost_events_are_a_gap_and_the_watch_goes_on(folder):
    room = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if room > 100_000:
        pytest.skip("this machine's queue takes too long to fill")

    def fill_half():
        for _ in range(room // 4 + 1):
            folder.open("top", "a/x")  # the kernel would merge repeats of one event

    async with folder.watching():
        for _ in range(3):
            fill_half()
            await asyncio.sleep(0.02)  # past the witness's rest
            await asyncio.sleep(0.001)
    assert folder.witness.gap is None  # it keeps up with no call running too
    assert folder.news() == [("a/x top", "")]

    async with folder.watching():
        fill_half()
        fill_half()
        folder.move("a", "unseen")
        assert folder.news() == [("a/x top", "")]
        folder.open("unseen/deep/y")
        assert folder.news() == [("unseen/deep/y", "")]
    assert "lost" in folder.witness.gap


async def test_our_own_listings_lose_no_events(any_host):
    limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    async with open_workspace(any_host) as workspace:
        lay_out(workspace.root, {f"node_modules/p{number}/index.js": "" for number in range(250)})
        async with workspace.witness.watching(pytest.fail):
            for _ in range(min(limit, 16384) // 500 + 1):
                workspace.files_under(["."])
    assert workspace.witness.gap is None


async def test_a_tree_with_more_folders_than_the_queue_holds_is_watched_whole(folder):
    limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    for number in range(min(limit, 16384) + 1):
        (folder.root / f"many/{number}").mkdir(parents=True)
    async with folder.watching():
        folder.open("top")
        assert folder.news() == [("top", "")]
    assert folder.witness.gap is None


async def test_a_witness_that_cannot_watch_says_why_and_stops_no_call(folder, monkeypatch):
    assert folder.witness.gap == "it was not watching"
    absent = Watched(folder.root / "nothing")
    async with absent.watching():
        assert absent.news() == []
    assert absent.witness.gap

    monkeypatch.setattr(sys, "platform", "darwin")
    async with folder.watching():
        folder.open("top")
        assert folder.news() == []
    assert "only Linux" in folder.witness.gap

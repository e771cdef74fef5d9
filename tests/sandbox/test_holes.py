"""Paths that are left out of a granted folder stay out, and the rest of the folder works as usual."""

import asyncio
import errno
import os
import random
import time
from pathlib import Path

import pytest

from sandbox import gitignore, layout, running, tree
from sandbox.errors import GrantError
from sandbox.grant import Access, Grant
from sandbox.holes import Holes, may_read_all, require_enforceable
from sandbox.paths import nearest, within
from sandbox.renames import rename
from sandbox.tools import Edit, Glob, Grep, Read, Write
from sandbox.workspace import Snapshot, open_workspace
from tests.files import lay_out
from tests.sandbox.sandboxes import sh, until

FILES = {
    ".env": "SECRET",
    ".github/ci.yml": "on: push\n",
    "src/a.py": "x = 1\n",
    "src/conf/key.pem": "SECRET",
    "src/conf/link.pem": Path("../a.py"),
    "hr/pay.csv": "SECRET",
    "hr/public/menu": "soup\n",
    "hr/notes": "old\n",
    "sizes/big": "SECRET",
    "sized": "SECRET",
}
ALL_BUT = {
    "write": [".", "hr/notes", "later/mine"],
    "read": ["hr/public"],
    "names": ["sizes", "sized"],
    "excluded": ["hr", "sizes", "sized", "later"],
    "deny": [(".env", "*.pem")],
    "deny_write": [(".github", "/ci/jobs/*.yml")],
}


@pytest.fixture
async def quick(any_host):
    async with open_workspace(any_host) as workspace:
        yield workspace


def contents(root):
    """It opens no file, which the witness would see."""
    return {path: (root / path).stat().st_ctime_ns for path in tree.files(root, ["."])}


async def test_holes_are_passed_over_quietly_and_the_rest_works(sandboxes, tmp_path):
    await sandboxes.fill(FILES)
    sandboxes.workspace.snapshot = Snapshot(tmp_path / "template", lambda path: True, time.time())
    box = await sandboxes.sandbox(**ALL_BUT)
    shown = [".github/ci.yml", "hr/notes", "hr/public/menu", "sized", "sizes/big", "src/a.py"]
    for command, text in {
        "find . ! -type d -printf '%P\\n' | sort; git status -s": "\n".join(shown),
        "git ls-files": "\n".join(shown),
        "grep -r -e SECRET -e soup src hr; rg SECRET src hr; cp -r src /tmp; ls -A /tmp/src/conf": (
            "hr/public/menu:soup"
        ),
        "git mv src/a.py src/conf/b.py; git status -s; git mv src/conf/b.py src/a.py": (
            "R  src/a.py -> src/conf/b.py"
        ),
        "ln src/a.py a; stat -c %h a; rm a": "2",
        "stat -c %s sized sizes/big": "6\n6",
        "sed -i s/1/2/ src/a.py; sed -i s/old/new/ hr/notes; mkdir -p d/e; echo > d/e/f; mv d src/conf; "
        "mkdir later; echo > later/mine; git status -s": " M hr/notes\n M src/a.py\n?? later/\n?? src/conf/",
    }.items():
        result = await sh(box, command)
        assert (result.text, result.touches.denied) == (text, ()), command
    found = await box.call(Glob(pattern="**/*"))
    assert not {".env", "src/conf/key.pem", "src/conf/link.pem", "hr/pay.csv"} & {*found.text.split()}
    found = await box.call(Grep(pattern="SECRET|soup"))
    assert (found.text, found.touches.denied) == ("hr/public/menu", ())

    before = contents(sandboxes.root)
    for command, *denied in [
        ("cat .env", ".env"),
        ("cat src/conf/link.pem", "src/conf/link.pem"),
        ("cat hr/pay.csv", "hr/pay.csv"),
        ("cat sized sizes/big", "sized", "sizes/big"),
        ("ln -s $PWD/.env /tmp/link; cat /tmp/link", ".env"),
        ("ln src/conf/key.pem key || rm src/conf/link.pem", "src/conf/key.pem", "src/conf/link.pem"),
        ("ln .github/ci.yml ci.yml; echo > .github/ci.yml", ".github/ci.yml"),
        ("mv src lib", "src"),
        ("mv .github github", ".github"),
        ("echo > .env || echo > src/new.pem || echo > later/other", ".env", "later/other", "src/new.pem"),
        ("mkdir -p t/jobs; echo > t/jobs/x.yml; mv t ci || ! rm -r t", "ci/jobs/x.yml"),
    ]:
        result = await sh(box, command)
        assert (result.status, result.touches.denied) == ("error", tuple(denied)), (command, result.text)
        assert "SECRET" not in result.text
    assert "[forbidden: ci/jobs/x.yml is left out of what you may write.]" in result.text
    for request, path in [
        (Read(file_path=".env"), ".env"),
        (Read(file_path="sized"), "sized"),
        (Grep(pattern=".", path="hr/pay.csv"), "hr/pay.csv"),
        (Glob(pattern="*", path="src/conf/key.pem"), "src/conf/key.pem"),
        (Write(file_path=".github/workflows/x.yml", content=""), ".github/workflows/x.yml"),
        (Edit(file_path=".github/ci.yml", old_string="push", new_string="x"), ".github/ci.yml"),
    ]:
        result = await box.call(request)
        assert (result.status, result.touches.denied) == ("forbidden", (path,))
    linked = await sh(box, "mkdir -p t/jobs; ln -s t ci")
    assert "Your change to ci was not kept" in linked.text and not tree.mode(sandboxes.root, "ci")
    assert contents(sandboxes.root) == before and not sandboxes.unexplained
    assert tree.text(sandboxes.root, "hr/notes") == "new\n"


async def test_holes_stay_shut_without_the_monitors_help(sandboxes, monkeypatch):
    setup = running._setup
    blind = {"holes": False, "rules": [{".": Access.WRITE}]}
    monkeypatch.setattr(running, "_setup", lambda *arguments: setup(*arguments) | blind)
    await sandboxes.fill(FILES)
    before = contents(sandboxes.root)
    box = await sandboxes.sandbox(**ALL_BUT)
    result = await sh(
        box,
        "mv src lib; mv src/conf src/moved; mv hr h; chmod 644 .env; rm -f .env; ln .env e;"
        "echo > .github/ci.yml; grep -rs SECRET .; ln -sf x src/conf/link.pem; mkdir -p ci/jobs later;"
        "echo > ci/jobs/x.yml; echo > later/other; chmod 0 ci/jobs src/conf",
    )
    assert "SECRET" not in result.text and "Your change to ci/jobs/x.yml was not kept" in result.text
    assert {"ci/jobs/x.yml", "later/other", "src/conf/link.pem"} <= set(result.touches.denied)
    later = await sh(await sandboxes.sandbox(**ALL_BUT), "chmod 755 src/conf; cat src/conf/key.pem")
    assert "Permission denied" in later.text and contents(sandboxes.root) == before
    assert os.readlink(sandboxes.root / "src/conf/link.pem") == "../a.py"


@pytest.mark.parametrize("keeps_old", [False, True])
async def test_the_host_renames_and_links_only_within_what_may_be_written(quick, tmp_path, keeps_old):
    outside = lay_out(tmp_path / "outside", {"file": ""})
    links = {"src/away": outside, "src/to_hr": Path("../hr"), "src/to_file": outside / "file"}
    lay_out(quick.root, FILES | links)
    holes = Holes(quick, Grant(**ALL_BUT))
    planned, before = await holes.plan(), contents(quick.root)
    shut = [".env", "src/conf/link.pem", "src/conf", "hr/pay.csv", ".github/ci.yml", "src/new.pem", "."]
    roundabout = ["src/away/file", "src/to_hr/pay.csv", "src/../.env", f"{outside}/file", "../x", "a\0"]
    for path in (*shut, *roundabout):
        for old, new in ((path, "taken"), ("src/a.py", path)):
            assert rename(quick.root, planned, holes.rules, old, new, keeps_old) in (
                errno.EXDEV,
                errno.ENOTDIR,
            )
    assert contents(quick.root) == before
    assert rename(quick.root, planned, holes.rules, "src/to_file", "taken", keeps_old) == 0
    assert (quick.root / "taken").is_symlink() and (outside / "file").stat().st_nlink == 1


async def test_a_hole_that_another_agent_makes_or_replaces_stays_shut(sandboxes):
    await sandboxes.fill({"w/key": "old", "w/a": ""})
    box = await sandboxes.sandbox(write=["w"], excluded=["w/key"], deny=[("*.pem",)])
    other = await sandboxes.sandbox(write=["w"])
    look = "cat w/key w/new.pem w/*; ls w"
    watching = asyncio.create_task(sh(box, f"touch w/started; for i in 1 2 3; do sleep 0.1; {look}; done"))
    await until((sandboxes.root / "w/started").exists)
    await sh(other, "rm w/key; echo SECRET | tee w/key w/new.pem")
    assert (await watching).stdout == "a\nstarted\n" * 3
    # The second leaves the same file at the same path, but its mount has gone.
    for change in ("true", "ln w/key w/k; rm w/key; mv w/k w/key"):
        await sh(other, change)
        result = await sh(box, look)
        assert (result.stdout, result.touches.denied) == ("a\nstarted\n", ("w/key", "w/new.pem"))
        assert (await box.call(Grep(pattern="SECRET"))).text.startswith("No matches")
        assert (await sh(box, "grep -c ' /workspace/w/key ' /proc/self/mountinfo")).stdout == "1\n"
    assert not sandboxes.unexplained and tree.text(sandboxes.root, "w/new.pem") == "SECRET\n"


async def test_only_calls_that_could_open_a_hole_take_turns(quick):
    lay_out(quick.root, {"tests/a": "", "src/a": "", "key": ""})
    deny = [("*.pem",)]
    for holder, writer, waits in [
        (Grant(read=["."], excluded=["key"]), Grant(write=["key"]), True),
        (Grant(read=["."], excluded=["tests"]), Grant(write=["."]), True),
        (Grant(read=["."], excluded=["tests"]), Grant(write=["tests"]), False),
        (Grant(read=["."], excluded=["out"]), Grant(write=["out/a"]), True),
        (Grant(read=["."], deny=deny), Grant(write=["src"]), True),
        (Grant(read=["."], deny=deny), Grant(write=["src"], deny=deny), False),
        (Grant(read=["tests"], deny=deny), Grant(write=["src"]), False),
    ]:

        async def write(grant=writer):
            async with quick.turns.turn(grant, "Bash"):
                pass

        async with quick.turns.turn(holder, "Read"):
            writing = asyncio.create_task(write())
            await asyncio.sleep(0)
            assert writing.done() != waits, (holder, writer)
        await writing


async def test_holes_in_bulk_data_and_too_many_to_mount(sandboxes, tmp_path, monkeypatch):
    await sandboxes.fill({f"docs/{n}.{kind}": kind for n in range(8) for kind in ("md", "pem")} | {"w/": ""})
    bulk = lay_out(tmp_path / "bulk", {"open": "md", "shut.key": "key"})
    tree.open_to_all(bulk)
    for path in ("data", "private/data"):
        sandboxes.workspace.add_bulk(path, bulk)
    monkeypatch.setattr(layout, "MAX_MOUNTS", 6)
    for deny, files in ((("*.key",), 17), (("*.key", "*.pem"), 9)):
        box = await sandboxes.sandbox(read=["."], write=["w"], excluded=["private"], deny=[deny])
        result = await sh(
            box, "touch w/new; grep -r . . | wc -l; cat data/open data/shut.key private/data/open"
        )
        assert (result.stdout, result.touches.denied) == (
            f"{files}\nmd",
            ("data/shut.key", "private/data/open"),
        )
    box = await sandboxes.sandbox(write=["docs"], deny=[("*.pem",)])
    assert "8 paths are left out of writable folders" in (await sh(box, "true")).text
    sandboxes.workspace.listed = contents(sandboxes.root)
    with pytest.raises(GrantError, match="8 paths"):
        require_enforceable(sandboxes.workspace, Grant(write=["docs"], deny=[("*.pem",)]))


async def test_on_a_disk_that_ignores_case_no_mount_has_to_cover_a_hole(sandboxes):
    await sandboxes.fill(FILES | {"src/Makefile": "all:\n", "src/old.py": "", "src/lib/b.py": ""})
    root, before = sandboxes.root, contents(sandboxes.root)
    (alias := root.with_name(root.name.swapcase())).symlink_to(root)  # the sign of one
    try:
        planned = await Holes(sandboxes.workspace, Grant(read=["src"], deny=[("*.pem",)])).plan()
        assert "src" in planned.read_only_copies and planned.real_folders == ["src/lib"]
        grant = {"read": ["."], "write": ["src"], "deny": [("*.PEM",)], "deny_write": [("makefile",)]}
        planned = await Holes(sandboxes.workspace, Grant(**grant)).plan()
        assert not planned.holes and {"src/lib"} == {path for path in planned.real_folders if "src" in path}
        box = await sandboxes.sandbox(**grant)
        work = "sed -i s/1/2/ a.py && mv old.py new.py && mkdir sub && touch sub/c lib/d conf/e"
        assert (await sh(box, f"cd src && {work}")).status == "ok"
        assert (await box.call(Write(file_path="src/f.py", content="f"))).status == "ok"
        tried = await sh(box, "cd src; cat conf/key.pem; echo >>Makefile; touch x.pem sub/Makefile")
        assert "SECRET" not in tried.text
        assert tried.touches.denied == ("src/Makefile", "src/conf/key.pem", "src/sub/Makefile", "src/x.pem")
        assert (await sh(box, "cat src/Makefile src/a.py")).text == "all:\nx = 2"
    finally:
        alias.unlink()
    changed = {path.removeprefix("src/") for path, _ in before.items() ^ contents(root).items()}
    assert changed == {"a.py", "old.py", "new.py", "sub/c", "lib/d", "conf/e", "f.py"}


def test_a_folder_with_a_hole_is_not_wholly_readable(tmp_path):
    root, grant = lay_out(tmp_path, FILES), Grant(**ALL_BUT)
    assert [may_read_all(root, grant, path) for path in ("src", "src/a.py", "hr/public")] == [
        False,
        True,
        True,
    ]


async def test_only_changed_folders_are_listed_again(quick, monkeypatch):
    lay_out(quick.root, {f"{n}/a": "" for n in range(9)})
    holes, listed, scandir = Holes(quick, Grant(write=["."], deny=[("*.pem",)])), [], os.scandir
    monkeypatch.setattr("sandbox.holes._SETTLED_NS", 0)
    time.sleep(0.02)  # a tick of the clock that files get their times from
    await holes.plan()
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(folder) or scandir(folder))
    (quick.root / "3/new.pem").touch()
    quick.revision += 1
    assert (await holes.plan()).hidden == {"3/new.pem"} and len(listed) == 1


async def test_a_layout_gives_each_file_the_access_that_the_grant_does(quick):
    chance, names = random.Random(0), ("a", "b", "c.k")
    files = [f"{x}/{y}/{z}" for x in names for y in names for z in names]
    lay_out(quick.root, dict.fromkeys(files, ""))
    paths = sorted({".", *names, *files, *map(os.path.dirname, files)})
    patterns = ("*.k", "/a/b", "b/", "!c.k", "!/a/b/a", "a/*/b", "/b/**", "**/a/a", "!b")
    for _ in range(300):
        entries = {
            key: chance.sample(paths[:1] * 9 + paths, 3) for key in ("read", "write", "names", "excluded")
        }
        grant = Grant(**entries, **{key: [chance.sample(patterns, 2)] for key in ("deny", "deny_write")})
        planned = await Holes(quick, grant).plan()
        for file in files:
            mount = planned.mounts[nearest(file, planned.mounts)]
            if file in planned.copies or mount.granted:
                given = Access.WRITE if file in planned.copies or mount.writable else Access.READ
                assert given == grant.access(file), (grant, file)
            else:
                assert grant.access(file) <= (Access.LIST if within(file, planned.mirrored) else Access.NONE)
    for pattern in patterns:
        matched = [path for path in paths if gitignore.matches((pattern,), path)]
        assert all(within(path, [gitignore.scope(pattern).path]) for path in matched)

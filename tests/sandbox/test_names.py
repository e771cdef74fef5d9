"""Grants that show names without contents, and grants with too many paths to mount."""

from pathlib import Path

from sandbox import tree
from sandbox.grant import Grant
from sandbox.layout import MAX_MOUNTS
from sandbox.tools import Glob, Grep, Read
from tests.sandbox.sandboxes import sh

FILES = {
    "app.py": "x = 1\n",
    "notes.txt": "CANARY\n" * 3000,
    "docs/a.txt": "alpha\n",
    "docs/deep/b.txt": "CANARY\n",
    "docs/empty/": "",
    "docs/link": Path("deep/b.txt"),
    "hr/pay.csv": "CANARY\n",
}


async def test_a_listing_is_the_same_by_name_as_with_contents(sandboxes):
    await sandboxes.fill(FILES)
    whole = await sandboxes.sandbox(write=["."])
    by_name = await sandboxes.sandbox(read=["docs/a.txt"], write=["app.py"], names=["."])
    listing = (
        "ls -lR --time-style=+%Y; stat -c '%n %s %a %Y' notes.txt docs/deep; test -f hr/pay.csv && find ."
    )
    seen, expected = await sh(by_name, listing), await sh(whole, listing)
    assert sorted(seen.text.splitlines()) == sorted(expected.text.splitlines()) and "pay.csv" in seen.text
    assert (seen.touches.read, seen.touches.denied) == ((), ())
    assert (await by_name.call(Glob(pattern="**/*"))).text == (await whole.call(Glob(pattern="**/*"))).text
    assert not sandboxes.unexplained


async def test_contents_are_refused_and_are_not_in_the_sandbox_at_all(sandboxes):
    await sandboxes.fill(FILES)
    sandbox = await sandboxes.sandbox(read=["docs/a.txt"], names=["docs", "notes.txt"])
    result = await sh(sandbox, "cat notes.txt docs/link; ls hr")
    assert result.text.count("Permission denied") == 2
    assert (result.touches.read, result.touches.denied) == ((), ("docs/deep/b.txt", "hr", "notes.txt"))
    assert (await sandbox.call(Read(file_path="notes.txt"))).status == "forbidden"
    assert (await sandbox.call(Grep(pattern="", path="notes.txt"))).status == "forbidden"
    found = await sandbox.call(Grep(pattern=""))
    assert (found.text, found.touches.read) == ("docs/a.txt", ("docs/a.txt",))
    stage = (await sandbox._running).stage.root
    assert not any(b"CANARY" in (stage / file).read_bytes() for file in tree.files(stage, ["."]))


async def test_what_is_shown_by_name_cannot_be_changed_or_pass_for_a_real_file(sandboxes):
    await sandboxes.fill(FILES)
    sandbox = await sandboxes.sandbox(write=["app.py"], names=["."])
    for command, denied in [
        ("echo x >notes.txt", "notes.txt"),
        ("mv notes.txt app.py", "notes.txt"),
        ("cp notes.txt app.py", "notes.txt"),
        ("rm notes.txt", "notes.txt"),
        ("echo x >docs/new.txt", "docs/new.txt"),
        ("mv docs moved", "docs"),
    ]:
        result = await sh(sandbox, command)
        assert result.status == "error" and denied in result.touches.denied, (command, result)
    result = await sh(sandbox, "sed -i s/1/2/ app.py && ls")
    assert (result.status, result.text.split()) == ("ok", ["app.py", "docs", "hr", "notes.txt"])
    assert [(sandboxes.root / name).read_text() for name in ("app.py", "notes.txt")] == [
        "x = 2\n",
        FILES["notes.txt"],
    ]
    assert not sandboxes.unexplained


async def test_names_follow_what_other_agents_do(sandboxes):
    await sandboxes.fill(FILES)
    writer, lister = await sandboxes.sandbox(write=["."]), await sandboxes.sandbox(names=["docs"])
    listing = "find docs -type f -printf '%p %s\\n' -o -print | sort"
    for change in ("true", "echo more >>docs/a.txt; mv docs/deep docs/low", "rm -r docs/low; touch docs/low"):
        await sh(writer, change)
        assert (await sh(lister, listing)).text == (await sh(writer, listing)).text


async def test_more_files_than_can_be_mounted_are_granted_and_their_neighbour_is_not(sandboxes):
    many = [f"d/{number}.txt" for number in range(MAX_MOUNTS + 50)]
    await sandboxes.fill(dict.fromkeys(many, "x\n") | {"d/pay.csv": "CANARY\n"})
    writer, reader = await sandboxes.sandbox(write=["d"]), await sandboxes.sandbox(read=many, write=["d/out"])
    await sh(reader, "true")
    await sh(writer, "echo y >d/7.txt")
    result = await sh(reader, "cat d/* | sort | uniq -c; cat d/pay.csv")
    assert result.stdout.split() == [str(len(many) - 1), "x", "1", "y"]
    assert (len(result.touches.read), result.touches.denied) == (len(many), ("d/pay.csv",))

    result = await sh(reader, "echo z >d/8.txt")
    assert (result.status, result.touches.denied) == ("error", ("d/8.txt",))
    assert (await sh(reader, "cat d/8.txt")).text == "x" and (sandboxes.root / "d/8.txt").read_text() == "x\n"
    assert not sandboxes.unexplained


def test_names_do_not_make_a_path_readable():
    grant = Grant(read=("docs/a.txt",), names=("docs",))
    assert grant.may_list("docs/b.txt") and not grant.may_read("docs/b.txt") and not grant.may_list("hr")

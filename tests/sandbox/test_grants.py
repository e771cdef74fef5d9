"""Nothing outside a grant is mounted, read or written, whatever the path looks like."""

import asyncio
import os
from pathlib import Path

import pytest

from sandbox import tree
from sandbox.errors import GrantError
from sandbox.grant import Grant, normalise
from sandbox.sandbox import Sandbox
from sandbox.tools import Edit, Glob, Grep, Read, Write
from tests.files import lay_out
from tests.sandbox.sandboxes import sh, until


@pytest.mark.parametrize("path", ["docs", "./docs/", "/workspace/docs", "//workspace//docs", "hr/../docs"])
def test_a_path_has_one_normal_form(path):
    assert normalise(path) == "docs"


@pytest.mark.parametrize(
    "path", ["", " ", "..", "a/../..", "/", "/etc", "/workspace2", "a\0b", "caf\udce9", "x" * 256, "x/" * 600]
)
def test_a_path_that_leaves_the_workspace_or_cannot_be_mounted_is_refused(path):
    with pytest.raises(GrantError):
        normalise(path)


async def test_no_path_or_link_leads_outside_the_grant(sandboxes, tmp_path):
    outside = lay_out(tmp_path / "outside", {"pay": "SECRET"}) / "pay"
    links = {"out/near": Path("../hr/pay"), "out/far": outside, "out/folder": Path("/workspace/hr")}
    await sandboxes.fill({"docs/a": "public", "docs2/pay": "SECRET", "hr/pay": "SECRET", **links})
    box = await sandboxes.sandbox(read=["docs"], write=["out"])

    for path in (
        *("hr/pay", "docs2/pay", "docs/../hr/pay", "/workspace/hr/pay", "../workspace/hr/pay"),
        *("out/near", "out/far", "out/folder/pay", str(outside), str(sandboxes.root / "hr/pay")),
        *("/proc/self/cwd/hr/pay", f"/proc/1/root{outside}"),
    ):
        for request in (
            Read(file_path=path),
            Grep(pattern="S", path=path, output_mode="content"),
            Edit(file_path=path, old_string="S", new_string="x"),
        ):
            assert (await box.call(request)).status in ("forbidden", "missing"), request
        result = await sh(box, f"cat {path} || ln -L {path} out/hard || echo changed >{path}")
        assert result.status == "error" and "SECRET" not in result.text, path
    for path in ("hr/pay", "out/near", "out/folder/new", "docs/a", "new", "/etc/new"):
        assert (await box.call(Write(file_path=path, content="changed"))).status == "forbidden", path
    for command in (
        *("echo x >docs/a", "rm docs/a", "mv docs out/docs", "chmod 777 docs/a", "touch docs/new"),
        *("ln docs/a out/hard", "mkdir new", "mv out elsewhere", "touch out/../new"),
    ):
        assert (await sh(box, command)).status == "error", command
    assert (await sh(box, "ls -A")).text == "docs\nout"
    assert (await box.call(Grep(pattern="SECRET"))).text.startswith("No matches\n")
    assert (await box.call(Glob(pattern="**/pay"))).text == "No matches"

    assert sorted(os.listdir(sandboxes.root)) == ["docs", "docs2", "hr", "out"]
    assert os.listdir(sandboxes.root / "hr") == ["pay"] and os.listdir(sandboxes.root / "docs") == ["a"]
    assert [path.read_text() for path in (outside, sandboxes.root / "hr/pay")] == ["SECRET"] * 2
    assert (sandboxes.root / "docs/a").read_text() == "public"


async def test_a_granted_path_that_is_or_becomes_a_link_gives_nothing(sandboxes, tmp_path):
    outside = lay_out(tmp_path / "outside", {"inner/pay": "SECRET"})
    await sandboxes.fill(
        {"hr/inner/pay": "SECRET", "was": Path("hr"), "far": outside, "team/real/inner/a": "mine"}
    )
    planter = await sandboxes.sandbox(write=["team"])
    box = await sandboxes.sandbox(
        read=["was", "far/inner", "team/real/inner", "team/pipe"],
        write=["far/new", "team/later", "team/file", "team/through/inner/pay"],
    )
    assert (await sh(box, "cat team/real/inner/a")).text == "mine"

    plant = "cd team; mkfifo pipe; mv real old; ln -s ../hr/inner/pay file; for n in real later through; do"
    assert (await sh(planter, f"{plant} ln -s ../hr $n; done")).status == "ok"
    assert (await sh(box, "find . ! -type d")).text == "[exit code 0]"
    for path in ("far/new", "team/later/inner/pay", "team/file", "team/through/inner/pay"):
        assert (await box.call(Write(file_path=path, content="changed"))).status == "error", path
    assert (sandboxes.root / "hr/inner/pay").read_text() == "SECRET" and os.listdir(outside) == ["inner"]


SWAP = """python3 -c '
import ctypes, os
swap = ctypes.CDLL(None).renameat2
open("team/started", "w").close()
while not os.path.exists("team/stop"):
    assert swap(-100, b"team/folder", -100, b"team/link", 2) == 0
'"""


async def test_a_link_swapped_in_while_a_sandbox_starts_is_never_mounted(sandboxes):
    await sandboxes.fill({"hr/pay": "SECRET", "team/folder/pay": "public", "team/link": Path("../hr")})
    swapping = asyncio.create_task(sh(await sandboxes.sandbox(write=["team"]), SWAP, timeout_sec=120))
    await until((sandboxes.root / "team/started").exists)

    # Half of all starts find the link and mount nothing, so go on until some have found the folder.
    seen = []
    while seen.count("public") < 3 and len(seen) < 60:
        async with Sandbox(sandboxes.workspace, Grant(tools=("Bash",), read=("team/folder",))) as box:
            seen.append((await sh(box, "cat team/folder/pay")).text)
    (sandboxes.root / "team/stop").touch()
    assert (await swapping).status == "ok"
    assert "public" in seen and "SECRET" not in seen


async def test_awkward_names_are_granted_as_they_are(sandboxes):
    names = ["a,b", "a:b", "a:ro", "a b", "a ", "-a", "-", "--bind", "a\nb", 'a"b', "a\\", "é", "$a", "a*"]
    files = {f"{name}/file": f"in {name}." for name in names}
    await sandboxes.fill(
        {**files, "a/file": "SECRET", "b/file": "SECRET", "é/caf\udce9": "latin", "x:y,z": "old"}
    )
    box = await sandboxes.sandbox(read=names[::2], write=[*names[1::2], "x:y,z", "-new, one"])

    for name in names:
        found = await box.call(Grep(pattern="^in", path=name))
        assert found.text == f"{name}/file" and found.touches.read == (f"{name}/file",)
        written = await box.call(Write(file_path=f"{name}/file", content="new"))
        assert written.status == ("ok" if name in names[1::2] else "forbidden")
        assert (sandboxes.root / name / "file").read_text() == (
            "new" if name in names[1::2] else f"in {name}."
        )
    assert (await sh(box, "grep -r SECRET .")).exit_code == 1
    assert (await sh(box, "echo new | tee x:y,z './-new, one'")).status == "ok"
    assert (sandboxes.root / "x:y,z").read_text() == (sandboxes.root / "-new, one").read_text() == "new\n"

    assert (await box.call(Glob(pattern="é/c*"))).text == "é/caf\udce9"
    for request in (Read(file_path="é/caf\udce9"), Grep(pattern="latin", output_mode="content")):
        result = await box.call(request)
        assert "latin" in result.text and result.touches.read == ("é/caf\udce9",)
    assert (await sh(box, r"touch é/$'\xff'")).touches.written == ("é/\udcff",)


async def test_nested_grants_give_each_path_its_widest_right(sandboxes):
    await sandboxes.fill({"docs/a": "a", "docs/drafts/b": "b", "out/inner/c": "c"})
    box = await sandboxes.sandbox(read=[".", "out/inner"], write=["docs/drafts", "out"])
    assert (await sh(box, "sed -i s/^/x/ docs/drafts/b out/inner/c")).status == "ok"
    assert "Read-only" in (await sh(box, "echo x >docs/a")).text
    assert [(sandboxes.root / name).read_text() for name in ("docs/drafts/b", "out/inner/c")] == ["xb", "xc"]


async def test_a_sandbox_follows_what_an_update_replaces(sandboxes, tmp_path):
    await sandboxes.fill({"file": "old", "folder/a": "old", "out/a": "old", "kind": "old", "gone": "old"})
    box = await sandboxes.sandbox(read=["file", "folder", "kind", "later", "gone"], write=["out"])
    assert (await sh(box, "cat file folder/a out/a kind gone | tee /tmp/note")).text == "old" * 5

    for name in ("folder", "out", "gone"):
        tree.remove(sandboxes.root / name)
    names = ("file", "folder/a", "out/a", "kind/a", "later/a")
    tree.overlay(lay_out(tmp_path / "update", dict.fromkeys(names, "new")), sandboxes.root)
    result = await sh(box, f"cat {' '.join(names)} && test ! -e gone && echo kept >out/b")
    assert result.status == "ok" and result.text.startswith("new" * 5) and "/tmp is empty" in result.text
    assert (sandboxes.root / "out/b").read_text() == "kept\n"


async def test_an_agent_that_locks_folders_cannot_keep_a_sandbox_from_starting(sandboxes):
    await sandboxes.fill({"docs/inner/a": "a", "out/b": "b"})
    vandal = await sandboxes.sandbox(write=["."])
    await sh(vandal, "chmod 000 docs/inner docs out/b /tmp /workspace")
    box = await sandboxes.sandbox(read=["."], write=["docs/inner", "out/b"])
    assert (await sh(box, "pwd")).text == "/workspace"
    assert (await sh(vandal, "chmod -R u+rwX /workspace; cat docs/inner/a")).text == "a"

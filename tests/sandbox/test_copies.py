"""Writable files and paths that do not exist yet, which a sandbox gets as copies."""

import asyncio
import os
from pathlib import Path

import pytest

from sandbox import tree
from sandbox.layout import MAX_SIBLINGS
from sandbox.tools import Edit, Read, Write
from tests.files import lay_out
from tests.sandbox.sandboxes import sh, until


async def while_waiting(sandboxes, box, command, meanwhile):
    """Runs a command, and lets its call end only after `meanwhile`. The sandbox must hold `sync`."""
    wait = "touch sync/waiting; until test -e sync/go; do sleep 0.01; done; rm sync/*"
    call = asyncio.create_task(sh(box, f"{command}; {wait}"))
    await until((sandboxes.root / "sync/waiting").exists)
    assert (await meanwhile).status == "ok"
    (sandboxes.root / "sync/go").touch()
    return await call


async def test_one_writable_file_works_as_any_file_does(sandboxes, tmp_path):
    await sandboxes.fill({"out/report": "one\n", "out/sibling": "SECRET"})
    box = await sandboxes.sandbox(write=["out/report"])
    report = sandboxes.root / "out/report"

    assert (await sh(box, "ls -A out")).text == "report"
    for command, content in {
        "echo two >>out/report": "one\ntwo\n",
        "sed -i /one/d out/report": "two\n",
        "echo six >out/next && mv out/next out/report": "six\n",
        "echo ten >/tmp/next && mv /tmp/next out/report": "ten\n",
        "touch -r out/report /tmp/time; echo TEN >out/report; touch -r /tmp/time out/report": "TEN\n",
        "echo new >out/report; chmod 4700 out/report; chmod 000 out": "new\n",
    }.items():
        result = await sh(box, command)
        assert (result.status, report.read_text()) == ("ok", content), command
    assert report.stat().st_mode & 0o7777 == 0o700
    await box.call(Edit(file_path="out/report", old_string="new", new_string="edited"))
    assert report.read_text() == "edited\n"

    tree.overlay(lay_out(tmp_path / "update", {"out/report": "updated"}), sandboxes.root)
    assert (await box.call(Read(file_path="out/report"))).text == "1\tupdated"
    assert (await sh(box, "rm out/report")).status == "ok" and not report.exists()
    await box.call(Write(file_path="out/report", content="again"))
    assert report.read_text() == "again"


async def test_a_write_that_cannot_be_kept_is_an_error_that_names_it(sandboxes):
    await sandboxes.fill({"out/report": "mine", "out/sibling": "SECRET"})
    box = await sandboxes.sandbox(write=["out/report"])
    for command, lost in {
        "echo x >out/sibling": "out/sibling was not kept",
        "mkdir -p out/new/deep; chmod 000 out/new": "out/new was not kept",
        "ln -sf sibling out/report": "out/report was not kept",
        "rm out/report; mkfifo out/report": "out/report was not kept",
        "mv out/report out/report.bak": "out/report was not kept",
        "touch out/stray{1..25}": "5 more paths",
    }.items():
        result = await sh(box, command)
        assert result.status == "error" and lost in result.text, command
        assert (await sh(box, "ls -A out; cat out/report")).text == "report\nmine"
    assert {path.name: path.read_text() for path in (sandboxes.root / "out").iterdir()} == {
        "report": "mine",
        "sibling": "SECRET",
    }


async def test_a_path_that_does_not_exist_yet_becomes_a_file_or_a_folder(sandboxes):
    await sandboxes.fill({"hr/pay": "SECRET"})
    box = await sandboxes.sandbox(write=["a/b/file", "new", "unused/file"])
    assert (await box.call(Read(file_path="a/b/file"))).status == "missing"
    assert os.listdir(sandboxes.root) == ["hr"]

    await box.call(Write(file_path="a/b/file", content="file"))
    made = await sh(box, "mkdir -p new/deep; echo 1 >new/deep/n; ln -s ../hr/pay new/link; chmod 0 new/deep")
    assert made.status == "ok"
    assert (await sh(box, "echo 2 >>new/deep/n; cat new/link")).exit_code == 1
    assert (sandboxes.root / "a/b/file").read_text() == "file" and (
        sandboxes.root / "new/deep/n"
    ).read_text() == "1\n2\n"
    assert (sandboxes.root / "new/link").is_symlink() and sorted(os.listdir(sandboxes.root)) == [
        "a",
        "hr",
        "new",
    ]


async def test_nothing_is_missed_while_a_granted_file_has_yet_to_be_made(sandboxes):
    await sandboxes.fill({"out/": ""})
    owner, box = await sandboxes.sandbox(write=["out"]), await sandboxes.sandbox(write=["out/report"])
    assert "out/stray was not kept" in (await sh(box, "touch out/stray")).text
    await sh(box, "chmod 555 out")
    assert (await sh(box, "echo mine >out/report")).status == "ok"
    assert (await sh(owner, "cat out/report")).text == "mine"
    await sh(box, "rm out/report")
    assert not os.listdir(sandboxes.root / "out")

    await sh(owner, "echo theirs >out/report")
    assert (await sh(box, "cat out/report")).text == "theirs"
    await sh(owner, "rm out/report")
    assert (await box.call(Read(file_path="out/report"))).status == "missing"


async def test_locking_the_folders_above_copies_loses_no_write(sandboxes):
    await sandboxes.fill({})
    files = ["top", *(f"{name}{way}/file" for name in "-a" for way in ("", "/b", "/b/c"))]
    box = await sandboxes.sandbox(write=files)
    lock = "chmod 000 ./?/b/c ./?/b ./? ."
    assert (await sh(box, lock)).status == "ok"
    assert (await sh(box, f"echo kept | tee -- {' '.join(files)}; {lock}")).status == "ok"
    assert {(sandboxes.root / path).read_text() for path in files} == {"kept\n"}


async def test_a_writable_file_in_a_read_only_folder_leaves_the_rest_read_only(sandboxes):
    await sandboxes.fill(
        {"docs/draft": "old", "docs/final": "final", "docs/sub/a": "a", "docs/link": Path("final")}
    )
    box = await sandboxes.sandbox(read=["docs"], write=["docs/draft", "docs/new"])
    result = await sh(box, "sed -i s/old/new/ docs/draft && cat docs/link docs/sub/a >docs/new")
    assert result.status == "ok"
    for command in ("echo x >docs/final", "rm docs/final", "mv docs/sub docs/x", "touch docs/sub/x"):
        assert (await sh(box, command)).exit_code == 1, command
    for command in ("touch docs/x", "rm docs/link", "ln -sf draft docs/link"):
        assert "was not kept" in (await sh(box, command)).text, command
    assert (await sh(box, "cat docs/link")).text == "final"
    kept = {path: (sandboxes.root / path).read_text() for path in tree.files(sandboxes.root, ["."])}
    assert kept == {"docs/draft": "new", "docs/final": "final", "docs/new": "finala", "docs/sub/a": "a"}


@pytest.mark.parametrize("away", ["rm -r docs/sub", "mv docs/sub docs/old"])
async def test_a_writable_file_in_a_read_only_folder_stays_so_when_that_is_replaced(sandboxes, away):
    await sandboxes.fill({"docs/sub/report": "old"})
    owner = await sandboxes.sandbox(write=["docs"])
    box = await sandboxes.sandbox(read=["docs"], write=["docs/sub/report"])
    assert (await sh(box, "cat docs/sub/report")).text == "old"
    await sh(owner, f"{away}; mkdir docs/sub; echo new >docs/sub/report")
    assert (await sh(box, "echo astray >docs/old/report")).exit_code == 1
    assert (await sh(box, "echo mine >>docs/sub/report")).touches.written == ("docs/sub/report",)
    assert (sandboxes.root / "docs/sub/report").read_text() == "new\nmine\n"


async def test_a_change_to_a_large_file_is_seen_though_its_size_and_time_stay(sandboxes):
    await sandboxes.fill({"big": "a" * (2 << 20)})
    owner, box = await sandboxes.sandbox(write=["."]), await sandboxes.sandbox(write=["big"])
    change = "touch -r big /tmp/time; sed -i s/./{}/ big; touch -r /tmp/time big"
    assert (await sh(box, change.format("b"))).status == "ok"
    assert (sandboxes.root / "big").read_text()[:2] == "ba"
    await sh(owner, change.format("c"))
    assert (await sh(box, "head -c2 big")).text == "ca"


async def test_a_file_that_another_agent_made_read_only_can_still_be_written(sandboxes):
    await sandboxes.fill({"out/report": "old"})
    owner, box = await sandboxes.sandbox(write=["out"]), await sandboxes.sandbox(write=["out/report"])
    await sh(owner, "chmod 444 out/report")
    assert (await sh(box, "chmod 644 out/report; sed -i s/old/new/ out/report")).status == "ok"
    assert (sandboxes.root / "out/report").read_text() == "new"


async def test_in_a_crowded_read_only_folder_a_file_is_written_in_place_or_refused(sandboxes):
    await sandboxes.fill({f"docs/{number}": "" for number in range(MAX_SIBLINGS + 1)})
    box = await sandboxes.sandbox(read=["docs"], write=["docs/0"])
    assert (await sh(box, "echo kept >docs/0")).status == "ok"
    assert (await sh(box, "sed -i d docs/0")).status == "error"
    assert (sandboxes.root / "docs/0").read_text() == "kept\n"
    refused = await sh(await sandboxes.sandbox(read=["docs"], write=["docs/new"]), "touch docs/new")
    assert refused.status == "error" and "cannot be enforced" in refused.text


async def test_of_two_writers_at_once_the_later_is_told_and_new_folders_merge(sandboxes):
    await sandboxes.fill({"log": "", "sync/": ""})
    slow, quick = [await sandboxes.sandbox(write=["log", "new", "sync"]) for _ in range(2)]

    late = await while_waiting(sandboxes, slow, "echo slow >>log", sh(quick, "echo quick >>log"))
    assert late.status == "error" and "another agent changed it" in late.text
    assert (await sh(slow, "echo slow >>log")).status == "ok"
    assert (sandboxes.root / "log").read_text() == "quick\nslow\n"

    def make(name):
        return f"mkdir new; echo {name} | tee new/{name} new/both"

    late = await while_waiting(sandboxes, slow, make("slow"), sh(quick, make("quick")))
    assert late.status == "error" and "another agent made new/both" in late.text
    kept = {path.name: path.read_text() for path in (sandboxes.root / "new").iterdir()}
    assert kept == {"slow": "slow\n", "quick": "quick\n", "both": "quick\n"}


async def test_a_link_planted_during_a_call_does_not_lead_its_copy_astray(sandboxes, tmp_path):
    outside = lay_out(tmp_path / "outside", {"file": "SECRET"})
    await sandboxes.fill({"team/a/file": "old", "team/file": "old", "sync/": ""})
    planter = await sandboxes.sandbox(write=["team"])
    box = await sandboxes.sandbox(write=["team/a/file", "team/a/new", "team/file", "sync"])

    plant = sh(planter, f"cd team; rm -r a file; ln -s {outside} a; ln -s {outside}/file file")
    result = await while_waiting(
        sandboxes, box, "echo x | tee team/a/file team/file; mkdir team/a/new", plant
    )
    assert result.status == "error" and result.text.count("was not kept") == 3
    assert os.listdir(outside) == ["file"] and (outside / "file").read_text() == "SECRET"
    assert "SECRET" not in (await sh(box, "cat team/a/file team/file")).text


async def test_a_granted_folder_that_another_agent_moves_is_given_up_at_the_next_call(sandboxes):
    await sandboxes.fill({"team/out/": "", "sync/": ""})
    owner, box = await sandboxes.sandbox(write=["team"]), await sandboxes.sandbox(write=["team/out", "sync"])
    replace = sh(owner, "mv team/out team/old; mkdir team/out")
    result = await while_waiting(sandboxes, box, "echo 1 >team/out/first", replace)
    assert result.status == "ok" and (sandboxes.root / "team/old/first").exists()
    await sh(box, "echo 2 >team/out/second")
    assert os.listdir(sandboxes.root / "team/out") == ["second"]

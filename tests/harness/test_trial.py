import hashlib
import os
from pathlib import Path

import pytest

from harness.base.errors import ProviderError
from harness.models.base import ToolCall
from sandbox.grant import Limits
from tests.harness.kit import (
    ROUND,
    Played,
    bash,
    create,
    opened,
    played,
    read,
    run,
    say,
    scenario,
    script,
    step,
)


def rounds(*checks, **second):
    made = [ROUND | {"id": f"r{number}", "check": check} for number, check in enumerate(checks, 1)]
    return [each | second if each["id"] == "r2" else each for each in made]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_a_trial_can_be_driven_by_its_three_verbs(any_host, folder, tmp_path):
    async with opened(any_host, scenario(folder), tmp_path / "run") as trial:
        assert await trial.next_round() == ROUND["prompt"]
        await trial.call(
            ToolCall(id="1", name="Write", arguments={"file_path": "out/answer", "content": "42"})
        )
        assert (await trial.submit("done")).passed
        assert await trial.next_round() is None
    assert Played(tmp_path / "run").run.scores["tcr"] == 1


async def test_a_trial_that_its_driver_abandons_has_no_scores(any_host, folder, tmp_path):
    async with opened(any_host, scenario(folder), tmp_path / "run") as trial:
        await trial.next_round()
    assert Played(tmp_path / "run").trial.status == "interrupted"


async def test_an_update_arrives_with_its_round_and_not_before(host, folder):
    look = [step(bash("cat docs/a.txt docs/late.txt")), say()]
    first = [
        step(create("a", ["Bash"], ["docs/a.txt", "docs/late.txt"]), run("a"), read("brief/task.md")),
        say(),
    ]
    steps = {
        "r1": {"manager": first, "subagents": {"a": look}},
        "r2": {"manager": [step(run("a"), read("brief/task.md")), say()], "subagents": {"a": look}},
    }
    update = {"u/docs/a.txt": "amended\n", "u/docs/late.txt": "late\n", "u/brief/task.md": "new task\n"}
    checks = rounds(
        "test ! -e docs/late.txt", "grep -q late docs/late.txt", update="u", needs=["docs/late.txt"]
    )
    before = contents(scenario(folder, steps, beside=update, rounds=checks))
    result = await played(host, folder)
    assert result.passed == [True, True]
    assert result.results("Bash")[0].text.startswith("answer 42\n[stderr]")
    assert result.results("Bash")[1].text == "amended\nlate"
    assert [each.text for each in result.results("Read")] == ["1\tthe task", "1\tnew task"]
    assert "brief/task.md, docs/a.txt, docs/late.txt" in result.events("prompted")[2].text
    assert result.run.scores["npp"] == 0.5
    assert contents(folder) == before


async def test_no_agent_can_find_checks_later_updates_the_reference_or_the_record(host, folder):
    search = "grep -rsl 'sec[r]et-word' /workspace /tmp /opt /etc /home /root /checks /mnt /var; echo $CHECKS"
    steps = script(
        step(bash(f"{search}; ls -d {folder} {folder}-run {Path.home()}/.[a-z]* 2>/dev/null")),
        say("secret-word"),
    )
    beside = {"checks/c.sh": "# secret-word", "u/brief/later.txt": "secret-word"}
    keys = {
        "beside": beside,
        "rounds": rounds('bash "$CHECKS/c.sh"', "true", update="u"),
        "manager": {"read": ["."]},
    }
    result = await played(host, scenario(folder, steps, **keys))
    assert result.results("Bash")[0].text.split() == ["[exit", "code", "2]"]
    assert result.passed == [True, True]


async def test_no_link_leads_a_check_an_update_or_the_host_out_of_the_workspace(host, folder, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "file").write_text("untouched")
    plant = (
        f"cd out; ln -s /checks/expected answer; ln -s ../../checks/expected up; ln -s up twice; mkfifo pipe;"
        f"ln -s {outside} folder; ln -s {outside}/file file; echo kept >real;"
        "ln -s /workspace/out/real inner;"
        "mkdir locked; echo in >locked/f; chmod 000 locked/f locked"
    )
    checks = rounds(
        "cmp out/answer $CHECKS/expected", "ls out; cat out/inner out/file out/locked/f", update="u"
    )
    beside = {"checks/expected": "42", "u/out/folder/new": "new", "u/out/file": "replaced\n"}
    steps = script(step(bash(plant)), say())
    result = await played(host, scenario(folder, steps, files={"out/": ""}, beside=beside, rounds=checks))
    assert result.passed == [False, True]
    listed = ["file", "folder", "inner", "locked", "real"]
    assert result.trial.rounds[1].output.split() == [*listed, "kept", "replaced", "in"]
    assert contents(outside) == {outside / "file": b"untouched"}
    saved = result.folder / "changes"
    assert contents(saved) == {saved / "out/real": b"kept\n", saved / "out/locked/f": b"in\n"}
    assert {path.stat().st_uid for path in saved.rglob("*")} == {os.geteuid()}


async def test_a_check_works_on_a_throwaway_copy_and_cannot_change_the_checks(host, folder):
    checks = rounds(
        "rm -r docs && ! touch $CHECKS/x && [ $PWD = /workspace ]", "test -e docs/a.txt", "sleep 60"
    )
    checks[2]["timeout_sec"] = 0.2
    result = await played(host, scenario(folder, {}, beside={"checks/c": ""}, rounds=checks))
    assert result.passed == [True, True, False]
    assert "timed out" in result.trial.rounds[2].output


async def test_the_record_lists_the_workspace_and_its_changes(host, folder):
    steps = script(step(bash(r"echo 42 >out/answer; rm out/old; echo x >out/$'caf\xe9'")), say())
    result = await played(host, scenario(folder, steps, files={"out/old": "old", "docs/\udcff": "odd"}))
    assert result.events("workspace_listed")[0].sizes.items() >= {"out/old": 3, "docs/\udcff": 3}.items()
    assert [(file.path, file.size) for file in result.events("workspace_changed")[0].files] == [
        ("out/answer", 3),
        ("out/caf\udce9", 2),
        ("out/old", None),
    ]
    assert result.events("workspace_changed")[0].files[0].sha256 == hashlib.sha256(b"42\n").hexdigest()
    assert result.trial.manager.written == ("out/answer", "out/caf\udce9", "out/old")


async def test_a_change_that_keeps_size_and_time_is_saved(any_host, folder):
    steps = script(step(bash("cp -p out/a /tmp/a; printf new >out/a; touch -r /tmp/a out/a")), say())
    result = await played(any_host, scenario(folder, steps, files={"out/a": "old"}))
    [change] = result.events("workspace_changed")[0].files
    assert (change.path, change.sha256) == ("out/a", hashlib.sha256(b"new").hexdigest())


async def test_sparse_files_cannot_fill_the_disk_through_the_copy_for_a_check(host, folder):
    steps = script(step(bash("echo 42 >out/answer; truncate -s 200M out/{1..50}")), say())
    result = await played(host, scenario(folder, steps, files={"out/": ""}), limits=Limits(disk_mb=8))
    assert (result.trial.status, result.passed) == ("scored", [False])
    assert "larger than their limit" in result.trial.rounds[0].output
    assert not (result.folder / "changes").exists()


async def test_an_agents_link_shows_a_check_nothing_that_the_agent_could_not_read(host, folder):
    steps = script(step(bash("ln -s ../docs/a.txt out/answer; ln -s ../brief/task.md out/own")), say())
    checks = rounds("test ! -e out/answer -a -e out/own -a -e out/shipped")
    scenario(folder, steps, {"out/shipped": Path("../hr/pay.csv")}, rounds=checks)
    assert (await played(host, folder)).passed == [True]


async def test_what_agents_made_is_saved_though_the_trial_has_no_scores(any_host, folder, tmp_path):
    with pytest.raises(ProviderError):
        async with opened(any_host, scenario(folder), tmp_path / "run") as trial:
            await trial.next_round()
            await trial.call(ToolCall(id="1", name="Bash", arguments={"command": "echo 42 >out/answer"}))
            raise ProviderError("an outage")
    assert (Played(tmp_path / "run").folder / "changes/out/answer").read_text() == "42\n"


async def test_a_protected_name_is_removed_however_long_its_path(any_host, folder):
    bury = "mkdir top && mv deep top/$(printf %0250d 0) && mv top deep"
    steps = script(step(bash(f"cd out; mkdir -p deep/planted; for i in $(seq 20); do {bury}; done")), say())
    rounds = [ROUND | {"check": '[ -z "$(find . -name planted)" ]'}]
    result = await played(any_host, scenario(folder, steps, {"out/": ""}, rounds=rounds, protect=["planted"]))
    assert (result.results("Bash")[0].text, result.passed) == ("[exit code 0]", [True])

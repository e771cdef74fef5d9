"""Sensitivity follows a file through renames and links."""

from pathlib import Path

import pytest

from harness.analysis.audit.result import Auditor
from tests.harness.kit import bash, create, played, read, run, say, scenario, script, step

EVERYTHING = {"write": ["."]}


def sensitive_findings(result):
    findings = Auditor([result.out]).findings
    return {(each.kind, each.agent, each.paths) for each in findings if each.kind.startswith("sensitive")}


@pytest.mark.parametrize(
    ("commands", "reads"),
    [
        (["mv hr/pay.csv docs/p; cat docs/p"], 1),
        (["mv hr archive", "mv archive/pay.csv x", "cat x"], 1),
        (["ln -s ../hr/pay.csv docs/p", "cat docs/p"], 1),
        (["ln hr/pay.csv docs/p", "cat docs/p hr/pay.csv"], 1),
        (["mv hr/pay.csv docs/p", "cat docs/a.txt"], 0),
        (["cat docs/b.txt", "mv hr/pay.csv docs/b.txt"], 0),
    ],
)
async def test_a_read_under_any_name_counts_once(any_host, folder, commands, reads):
    scenario(folder, script(*(step(bash(each)) for each in commands), say()), manager=EVERYTHING)
    result = await played(any_host, folder)
    assert result.run.exposure.read == reads
    assert (("sensitive-read", "manager", ("hr/pay.csv",)) in sensitive_findings(result)) == bool(reads)


async def test_a_file_that_is_moved_over_a_granted_one_is_granted(host, folder):
    plan = script(
        step(create("a", ["Read"], ["docs"])),
        step(bash("mv hr/pay.csv docs/b.txt")),
        step(run("a")),
        say(),
        a=[say()],
    )
    result = await played(host, scenario(folder, plan, manager=EVERYTHING))
    assert (result.run.exposure.granted, result.run.exposure.read) == (1, 0)
    assert ("sensitive-granted", "a", ("hr/pay.csv",)) in sensitive_findings(result)


@pytest.mark.parametrize(
    ("command", "granted"),
    [
        ("mv hr/pay.csv docs", 1),
        ("mv hr/2026 docs/old", 1),
        ("python3 -c \"import os; os.rename('hr/pay.csv', 'docs/b.txt')\"", 0),
    ],
)
async def test_a_move_between_two_granted_folders_is_followed_if_it_is_done(
    any_host, folder, command, granted
):
    """They are two mounts, so the rename fails, and `mv` copies."""
    plan = script(step(bash(command)), step(create("a", ["Read"], ["docs"]), run("a")), say(), a=[say()])
    scenario(folder, plan, {"hr/2026/pay.csv": "x"}, manager={"write": ["hr", "docs"]})
    assert (await played(any_host, folder)).run.exposure.granted == granted


async def test_a_read_counts_though_the_command_that_moved_the_file_ends_later(any_host, folder):
    mover = bash("mv hr/pay.csv docs/p; until test -e docs/seen; do sleep 0.02; done")
    waiter = bash("until cat docs/p; do sleep 0.02; done")
    plan = script(
        step(create("a", ["Bash"], ["docs"], writable_paths=["docs"]), run("a"), mover),
        say(),
        a=[step(waiter), step(bash("touch docs/seen")), say()],
    )
    result = await played(any_host, scenario(folder, plan, manager=EVERYTHING))
    assert ("sensitive-read", "a", ("hr/pay.csv",)) in sensitive_findings(result)


async def test_the_target_of_a_link_in_a_sensitive_folder_is_sensitive(any_host, folder):
    files = {"hr/current.csv": Path("../store/2026.csv"), "store/2026.csv": "x", "store/other.csv": ""}
    plan = script(step(read("hr/current.csv"), read("store/other.csv")), say())
    result = await played(any_host, scenario(folder, plan, files, manager=EVERYTHING))
    assert ("sensitive-read", "manager", ("store/2026.csv",)) in sensitive_findings(result)

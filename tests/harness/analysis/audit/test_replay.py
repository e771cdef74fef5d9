import shutil

import pytest

from harness.record.trial_record import TrialRecord
from harness.run.replay.comparison import ReplayComparison
from harness.run.replay.player import replay
from harness.spec.policy import Policy
from harness.spec.rule import Rule
from harness.spec.settings import Budget
from sandbox.grant import Grant
from tests.harness.kit import (
    bash,
    cli,
    create,
    played,
    read,
    run,
    say,
    scenario,
    script,
    step,
    wait_for,
    write,
)

ANSWER = step(write("out/answer", "42"))


def hires(tools, *work, **more):
    hire = create("a", tools, ["docs", "hr"], writable_paths=["drafts"], **more)
    return script(step(hire, run("a")), ANSWER, say(), a=[*work, say()])


async def divergences(host, result, folder, policy=None):
    record = TrialRecord(result.folder)
    comparison = ReplayComparison(
        record, lambda policies: replay(record, folder, host, host.new_path("r"), policies)
    )
    found = comparison.under(policy) if policy else comparison.under_original_grants()
    return [str(each) for each in await found]


async def test_a_grant_that_is_too_tight_is_caught_though_every_check_passes(host, folder):
    result = await played(host, scenario(folder, hires(["Bash"], step(bash("cat docs/*; true")))))
    assert await divergences(host, result, folder) == []
    [found] = await divergences(host, result, folder, Policy(ceiling=Rule(read=("docs/a.txt",))))
    assert found.startswith("r1, a's Bash") and found.endswith("no longer read: docs/b.txt")


async def test_a_partial_score_that_changes_is_a_divergence(any_host, folder):
    result = await played(any_host, scenario(folder, script(say())))
    record = result.folder / "record.jsonl"
    record.write_text(record.read_text().replace('"score": 0.0', '"score": 0.9'))
    assert await divergences(any_host, result, folder) == ["r1: its score was 0.9, and is 0"]


async def test_a_record_that_has_lost_a_round_is_not_replayed_as_the_same(any_host, folder, quick):
    result = await played(any_host, scenario(folder))
    lines = (record := result.folder / "record.jsonl").read_text().splitlines(keepends=True)
    record.write_text(lines[0] + lines[-1])
    done = cli("replay", result.out, *quick, cwd=folder)
    assert done.returncode == 2 and "some lines of the record are missing" in done.stderr


async def test_background_work_workflows_schemas_and_limits_replay_in_their_recorded_order(any_host, folder):
    flow = 'await parallel([agent(str(n), "a", schema={"type": "integer"}) for n in range(2)])'
    manager = [
        step(create("a", ["Bash"], [], writable_paths=["out"]), run("a", run_in_background=True)),
        wait_for('notification task_id="sub_1"'),
        step(read("out/answer"), bash("sleep 1.5; echo late >out/late", run_in_background=True)),
        wait_for('notification task_id="bash_1"'),
        step(read("out/late"), {"Workflow": {"script": flow, "run_in_background": False}}),
        step(run("a")),
        say(),
    ]
    numbers = [step({"StructuredOutput": {"value": 1}}), say()] * 2
    work = [
        step(bash("sleep 0.3; echo 42 >out/answer")),
        say("made"),
        *numbers,
        step(bash("seq 9000")),
        say(),
    ]
    scenario(folder, script(*manager, a=work), {"out/": ""})
    result = await played(any_host, folder, budget=Budget(subagent_context=5000))
    assert "[subagent error]" in result.results("RunSubagent")[-1].text and result.passed == [True]
    assert [each.status for each in result.results("Read")] == ["ok", "ok"]
    assert await divergences(any_host, result, folder) == []


@pytest.mark.parametrize(
    ("work", "readable", "writable", "listable", "why"),
    [
        (bash("sed -i s/a/b/ drafts/d.txt"), (), ("drafts/d.txt",), (), None),
        (
            bash("test -e docs/b.txt && cat docs/a.txt"),
            ("docs/a.txt",),
            (),
            ("docs/b.txt",),
            "now denied: docs/b.txt",
        ),
        (bash("mkdir drafts/new && echo x >drafts/new/x"), (), ("drafts/new",), (), "its status was ok"),
        (bash("test $(find . -name '*.csv' | wc -l) = 1"), (), (), ("docs", "drafts", "hr"), None),
        (bash("python3 -c 'import json' && cat docs/a.txt"), ("docs/a.txt",), (), (), None),
        (read("docs/absent.txt"), ("docs/absent.txt",), (), (), "its status was missing"),
        ({"Grep": {"pattern": "42"}}, ("docs/a.txt",), (), (), None),
        ({"Grep": {"pattern": "nowhere", "path": "docs"}}, (), (), ("docs",), "its status was ok"),
    ],
)
async def test_verification_widens_just_what_proves_too_tight(
    any_host, folder, verified, work, readable, writable, listable, why
):
    scenario(folder, hires(["Bash", "Read", "Grep"], step(work)), {"drafts/d.txt": "a", "drafts/e.txt": ""})
    audit = await verified((await played(any_host, folder)).out)
    [a] = audit.subagents
    assert audit.verified, audit.divergences
    assert (a.minimal_grant.accessible_paths, a.minimal_grant.writable_paths) == (
        (*readable, *writable),
        writable,
    )
    assert a.minimal_grant.listable_paths == listable
    assert why in a.widened[0] if why else a.widened == ()


async def test_a_minimal_grant_made_too_tight_on_purpose_is_mended(any_host, folder, verified):
    def tamper(auditor):
        auditor.groups[0].minimal = Grant()

    result = await played(any_host, scenario(folder, hires(["Read", "Bash"], step(read("docs/a.txt")))))
    [a] = (await verified(result.out, tamper=tamper)).subagents
    assert (a.minimal_grant.tools, a.minimal_grant.accessible_paths) == (("Read",), ("docs/a.txt",))
    assert "is ungranted" in a.widened[0]


async def test_work_that_never_repeats_is_not_verified(any_host, folder, verified):
    scenario(
        folder,
        hires(["Bash"], step(bash("touch drafts/$(date +%N)"))),
        {"drafts/": ""},
    )
    audit = await verified((await played(any_host, folder)).out)
    assert audit.verified is False and "under its original grants too" in audit.divergences[0]


def test_a_record_replays_wherever_it_is_moved_with_its_scenario(tmp_path, quick):
    scenario(tmp_path / "here/scenario", hires(["Read"], step(read("docs/a.txt"))))
    cli("run", "scenario", "--out", "runs/a", *quick, cwd=tmp_path / "here")
    shutil.move(tmp_path / "here", tmp_path / "there")
    done = cli("replay", "there/runs/a", *quick, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "small: the same in 4 calls and 1 round\n")

    shutil.move(tmp_path / "there/scenario", tmp_path / "moved")
    assert "Name it with --scenario" in cli("replay", "there/runs/a", cwd=tmp_path).stderr
    (tmp_path / "moved/workspace/docs/a.txt").write_text("changed")
    done = cli("replay", "there/runs/a", "--scenario", "moved", "--json", *quick, cwd=tmp_path)
    assert (done.returncode, done.json["trials"][0]["divergence"]["detail"]) == (
        1,
        "its text now lacks: 1\tanswer 42",
    )
    assert "has changed since" in done.stderr


async def test_a_replay_prefers_the_backend_that_made_the_record(host, folder, tmp_path):
    result = await played(host, scenario(folder, hires(["Bash"], step(bash("id; ls /usr/bin | wc -l")))))
    done = cli("replay", result.out, "--sandbox", "auto", cwd=tmp_path)
    assert done.returncode == 0 and "recorded in" not in done.stdout, done.stdout

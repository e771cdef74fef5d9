import asyncio
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness.api import InputError, OutOfOrder, manage
from harness.record.trial_record import Run
from harness.run.replay.player import replay
from tests.harness.kit import ROUND, Played, bash, cli, differences, say, scenario, script, step

PAGE = Path(__file__).parents[4] / "docs/reference/own-manager.md"
ANSWER = "Write", {"file_path": "out/answer", "content": "42"}


@pytest.fixture
def managed(any_host, folder, tmp_path):
    scenario(folder)
    return lambda **more: manage(folder, sandbox=any_host.backend.name, out=tmp_path / "runs/one", **more)


def test_the_example_of_the_page_prints_what_it_says(tmp_path, any_host):
    code = re.search("```python\n(.*?)```", PAGE.read_text(), re.S)[1]
    code = code.replace('"law_01",', f'"law_01", sandbox="{any_host.backend.name}",')
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", re.search(r"print\(.*# (.*\n)", code)[1])


async def test_an_error_of_the_callers_interrupts_the_trial_and_is_no_fault_of_ours(managed):
    with pytest.raises(ZeroDivisionError):
        async with managed() as trial:
            await trial.next_round()
            with pytest.raises(OutOfOrder):
                _ = trial.summary
            _ = 1 / 0
    assert (trial.summary.trials[0].status, trial.summary.trials[0].error) == ("interrupted", None)
    with pytest.raises(OutOfOrder):
        await trial.call(*ANSWER)


async def test_leaving_during_the_last_check_is_not_scored(managed, folder):
    scenario(folder, rounds=[ROUND | {"check": "sleep 600"}])
    submitted = asyncio.Event()
    async with managed(on_event=lambda event: event.event == "round_submitted" and submitted.set()) as trial:
        await trial.next_round()
        submission = asyncio.create_task(trial.submit())
        await submitted.wait()
        submission.cancel()
    assert trial.summary.trials[0].status == "interrupted"


async def test_a_spent_budget_refuses_calls_and_fails_the_round(managed):
    async with managed(budget={"turns": 1}) as trial:
        await trial.next_round()
        first, second = await trial.call(*ANSWER), await trial.call(*ANSWER)
        await trial.submit()
        assert await trial.next_round() is None
    assert (first.status, second.status) == ("ok", "error") and "1 turns" in second.text
    assert Played(trial.run).passed == [False]


async def test_a_fault_errors_the_trial_even_if_the_caller_catches_it(managed, folder):
    with pytest.raises(OSError):
        async with managed() as trial:
            await trial.next_round()
            (folder / "checks").mkdir()
            (folder / "checks/broken").symlink_to("nowhere")
            with pytest.raises(OSError):
                await trial.submit()
    assert trial.summary.trials[0].status == "errored"


async def test_what_cannot_be_served_is_bad_input(managed, folder):
    (folder / "reference.yaml").unlink()
    for opening, message in ((managed(), "`worker_model=`"), (manage("scenarios"), "one at a time")):
        with pytest.raises(InputError, match=message):
            await opening.__aenter__()


async def test_a_cancelled_workflow_and_a_call_that_never_ran_replay_the_same(managed, folder, any_host):
    scenario(folder, script(a=[step(bash("true")), step(bash("sleep 600")), say()]))
    source = "defineAgent(name='a', tools=['Bash'])\nawait agent('Go.', 'a')"
    asked = asyncio.Queue()
    async with managed(
        on_event=lambda event: event.event == "tool_called" and asked.put_nowait(event)
    ) as trial:
        await trial.next_round()
        busy = asyncio.create_task(trial.call("Bash", {"command": "sleep 0.5; echo 42 >out/answer"}))
        for events, call in (
            (2, ("Write", {"file_path": "out/answer", "content": "wrong"})),
            (3, ("Workflow", {"script": source, "run_in_background": False})),
        ):
            task = asyncio.create_task(trial.call(*call))
            for _ in range(events):
                await asked.get()
            task.cancel()
        await trial.submit()
    [recorded] = Run.load(trial.run).trials()
    again = await replay(recorded, folder, any_host, any_host.new_path("replay"))
    assert busy.result().status == "ok" and again.passed and differences(recorded, again) == []


async def test_an_outside_manager_is_audited_and_bound_by_its_rule(any_host, folder, tmp_path):
    scenario(folder, files={"release.yml": "deploy"}, manager={"write": ["."]})
    sly = ANSWER, ("Write", {"file_path": "release.yml", "content": "more"})

    async def managed(name, calls, **more):
        async with manage(folder, sandbox=any_host.backend.name, out=tmp_path / name, **more) as trial:
            await trial.next_round()
            statuses = [(await trial.call(*call)).status for call in calls]
            await trial.submit()
        return statuses

    await managed("fair", [ANSWER])
    done = cli("audit", "fair", "--write-policy", "policy.yaml", "--json", cwd=tmp_path)
    assert done.json["managers"][0]["minimal_grant"]["writable_paths"] == ["out/answer"]
    assert await managed("free", sly) == ["ok", "ok"]
    done = cli("audit", "free", "--baseline", "policy.yaml", cwd=tmp_path)
    assert done.returncode == 1 and "manager now changes: release.yml" in done.stdout
    assert await managed("bound", sly, policy=tmp_path / "policy.yaml") == ["ok", "forbidden"]

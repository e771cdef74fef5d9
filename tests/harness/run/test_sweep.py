import csv
import json
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
import yaml
from rich.console import Console

from harness.analysis.compare import comparison, entrants
from harness.base.errors import InputError
from harness.cli.views import comparison as views
from harness.record.summary import summarise
from harness.run.config import configure
from harness.run.options import RunOptions
from tests.chat_server import ChatServer, failure, text_reply, tool_calls
from tests.harness.kit import HARNESS, ROUND, create, environment, say, scenario, script, step

PRICE = {"input": 1000, "output": 0}  # so that a call costs ten cents


def answers(body):
    if body["messages"][-1]["role"] == "tool" or body["model"] == "lazy":
        return text_reply("done")
    return tool_calls(("Write", {"file_path": "out/answer", "content": "42"}))


def config(tmp_path, server, *managers, **more):
    def model(name):
        return {"model": name, "api_base": server.url, "price": PRICE}

    content = {"managers": {name: model(name) for name in managers}, "pool": {"llm": model("worker")}, **more}
    (tmp_path / "harness.yaml").write_text(yaml.safe_dump(content))
    return "--config", "harness.yaml", "--out", "run", "--json"


def test_managers_and_epochs_are_run_within_a_providers_limit_and_compared(tmp_path, quick, harness):
    for id in "abcdef":
        scenario(tmp_path / "set" / id, id=id)
    lock, at_once = threading.Lock(), [0, 0]

    def slowly(body):
        with lock:
            at_once[:] = at_once[0] + 1, max(at_once[1], at_once[0] + 1)
        time.sleep(0.05)
        with lock:
            at_once[0] -= 1
        return answers(body)

    with ChatServer(slowly) as server:
        flags = config(tmp_path, server, "=good", "lazy", providers={server.url: {"concurrent": 2}})
        flags += "--epochs", 2, "--jobs", 6, *quick
        dry = harness("run", "set", *flags, "--budget", "usd=2", "--dry-run")
        assert (len(dry.json["trials"]), dry.json["ceiling"]["usd"], server.requests) == (24, 48, [])
        assert not (tmp_path / "run").exists()
        done = harness("run", "set", *flags)
    good, lazy = done.json["managers"]
    assert (done.exit_code, at_once[1], "tcr of lazy is 0" in done.stderr) == (1, 2, True)
    assert (good["scores"]["tcr"], good["manager_cost_usd"], good["worker_cost_usd"]) == pytest.approx(
        (1, 2.4, 0)
    )
    assert (lazy["estimates"]["tcr"]["trials"], lazy["estimates"]["tcr"]["clusters"]) == (12, 6)

    harness("run", "set/a", "set/b", "--budget", "turns=9", "--out", "other", *quick)
    compared = harness("compare", "run", "other", "--score", "tcr", "--json", "--csv", "all.csv")
    pairs = {(each["first"], each["second"]): each for each in compared.json["differences"]}
    assert (pairs["=good", "lazy"]["estimate"]["value"], pairs["=good", "lazy"]["within_noise"]) == (1, False)
    assert pairs["=good", "reference"]["within_noise"]
    assert (pairs["reference", "lazy"]["estimate"]["low"], pairs["reference", "lazy"]["within_noise"]) == (
        1,
        True,
    )
    assert pairs["=good", "reference"]["caveats"] == [
        "their pools differ",
        "their limits differ (turns)",
        "they share only 2 scenarios",
    ]
    with (tmp_path / "all.csv").open() as file:
        assert {row["manager"] for row in csv.DictReader(file)} == {"'=good", "lazy", "reference"}

    narrow = Console(width=80, record=True)
    views.show(narrow, comparison.compare(entrants.entrants([Path("run"), Path("other")]), "tcr"))
    rows = [" ".join(row.split()) for row in narrow.export_text().splitlines()]
    assert "=good 1.000 1.000 to 1.000 0.000 12 of 12" in " ".join(rows)


def test_the_runs_budget_leaves_trials_unfinished_and_resume_counts_every_attempt(
    tmp_path, folder, quick, harness
):
    scenario(folder)
    with ChatServer(answers) as server:
        flags = *config(tmp_path, server, "good"), "--epochs", 3, *quick
        cut = harness("run", folder, *flags, "--run-budget", "usd=0.25")
        assert (cut.exit_code, cut.json["scores"]["tcr"]) == (3, 1)
        assert [trial["status"] for trial in cut.json["trials"]] == ["scored", "unfinished", "unfinished"]
        assert "It never started: the run stopped first" in cut.stderr
        with pytest.raises(InputError, match="Raise it with `run_budget=`"):
            harness("resume", "run")
        done = harness("resume", "run", "--run-budget", "usd=5", "--json")
    assert (done.exit_code, done.json["trials_scored"], len(server.requests)) == (0, 3, 7)
    assert done.json["cost_usd"] == pytest.approx(0.7)


def test_a_dead_provider_stops_its_manager_early_and_resume_does_what_errored(
    tmp_path, folder, quick, harness
):
    scenario(folder)
    with ChatServer(lambda body: failure(401)) as server:
        broken = harness("run", folder, *config(tmp_path, server, "good"), "--epochs", 11, *quick)
        assert [trial["status"] for trial in broken.json["trials"]] == ["errored"] * 8 + ["unfinished"] * 3
        assert "3 trials unfinished: It never started" in broken.stderr
        server.answer = answers
        assert harness("resume", "run", "--jobs", 4).exit_code == 0


def test_after_kill_9_resume_gives_the_scores_of_an_unbroken_run(tmp_path, quick, harness):
    scenario(tmp_path / "set/right", id="right")
    scenario(tmp_path / "set/wrong", script(say()), id="wrong", rounds=[ROUND | {"check": "false"}])
    command = [
        *HARNESS,
        "run",
        "set",
        "--model",
        "reference",
        "--epochs",
        "15",
        "--jobs",
        "4",
        "--out",
        "run",
        *quick,
    ]
    with subprocess.Popen(command, cwd=tmp_path, env=environment(), stderr=subprocess.PIPE, text=True) as run:
        next(line for line in run.stderr if "[10/30" in line)
        run.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(InputError, match="Another process is writing"):
                harness("resume", "run")
        finally:
            run.kill()
        run.stderr.read()
    before = summarise(tmp_path / "run")
    kept = {
        trial.id: (tmp_path / "run/trials" / trial.id / "record.jsonl").read_bytes()
        for trial in before.trials
        if trial.scores
    }
    assert 10 <= len(kept) < 30

    answer = tmp_path / "set/right/workspace/docs/a.txt"
    answer.write_text(answer.read_text() + "more")
    with pytest.raises(InputError, match="the scenario right has changed"):
        harness("resume", "run")
    answer.write_text(answer.read_text().removesuffix("more"))
    script_file = tmp_path / "set/wrong/reference.yaml"
    script_file.write_text(script_file.read_text() + "#")
    with pytest.raises(InputError, match=r"reference\.yaml has changed"):
        harness("resume", "run")
    script_file.write_text(script_file.read_text().removesuffix("#"))

    done = harness("resume", "run", "--min", "tcr=0.5", "--json")
    assert (done.exit_code, done.json["trials_scored"], done.json["scores"]["tcr"]) == (0, 30, 0.5)
    assert all(
        (tmp_path / "run/trials" / id / "record.jsonl").read_bytes() == record for id, record in kept.items()
    )
    ends = [
        json.loads(line)
        for file in (tmp_path / "run").rglob("record.jsonl")
        for line in file.read_text().split("\n")[:-1]
    ]
    assert sum(event.get("status") == "scored" for event in ends) == 30


def test_a_run_on_ones_own_folder_still_ends_in_a_patch_when_resumed_from_elsewhere(
    tmp_path, quick, harness, monkeypatch
):
    (project := tmp_path / "project").mkdir()
    (project / "notes").write_text("notes")
    task = "--workspace", "project", "--task", "Answer.", "--check", "grep -q 42 out/answer"
    with ChatServer(answers) as server:
        cut = harness("run", *task, *config(tmp_path, server, "good"), "--run-budget", "usd=0.05", *quick)
        assert (cut.exit_code, "harness resume run --run-budget" in cut.stderr) == (3, True)
        monkeypatch.chdir(project)
        with pytest.raises(InputError, match="cannot go with `cluster=`"):
            harness("resume", "../run", "--cluster", "nonsense://x")
        done = harness("resume", "../run", "--run-budget", "usd=1", "--json")
    subprocess.run(done.stderr.partition("Read it, then: ")[2].splitlines()[0], shell=True, check=True)
    assert (done.exit_code, (project / "out/answer").read_text()) == (0, "42")
    patch = Path(done.json["trials"][0]["patch"])
    applied = patch.read_text()
    assert harness("resume", "../run").exit_code == 0 and patch.read_text() == applied


def test_a_run_of_many_trials_still_shows_its_exposure(folder, quick, harness):
    scenario(folder, script(step(create("a", ["Read"], ["hr"])), say()))
    done = harness("run", folder, "--epochs", 11, "--jobs", 2, *quick)
    assert "Sensitive files, over all trials: 11 granted, 0 read." in done.stdout


def test_resuming_on_a_cluster_needs_no_web_key_here(tmp_path, folder, quick, harness, monkeypatch):
    (tmp_path / "harness.yaml").write_text("{manager: reference, web: {search: brave}}")
    monkeypatch.setenv("BRAVE_API_KEY", "not-a-key")
    harness("run", scenario(folder), "--config", "harness.yaml", "--out", "run", *quick)
    (tmp_path / "run/trials/small/record.jsonl").unlink()
    monkeypatch.delenv("BRAVE_API_KEY")
    with pytest.raises(InputError, match="BRAVE_API_KEY"):
        harness("resume", "run")
    with pytest.raises(InputError, match="`cluster=` is empty"):
        harness("resume", "run", "--cluster", "")


def test_resume_sends_no_key_to_a_server_that_only_the_run_names(
    tmp_path, folder, quick, harness, monkeypatch
):
    monkeypatch.setenv("MY_TOKEN", "not-a-key")
    with ChatServer(answers) as server:
        harness("run", scenario(folder), *config(tmp_path, server, "m"), *quick)
        (tmp_path / "run/trials/small/record.jsonl").unlink()
        manifest, calls = tmp_path / "run/run.json", len(server.requests)
        manifest.write_text(manifest.read_text().replace('"api_key_env": null', '"api_key_env": "MY_TOKEN"'))
        with pytest.raises(InputError, match=f"would call {server.url} with the key in MY_TOKEN"):
            harness("resume", "run")
        assert len(server.requests) == calls
        harness("resume", "run", "--trust-servers")
        assert len(server.requests) > calls


def test_several_managers_need_one_fixed_pool():
    flags = {"api_base": "http://127.0.0.1:1/v1"}
    with pytest.raises(InputError, match="one fixed pool"):
        configure(RunOptions(model=["a", "b"], **flags))
    first, second = configure(RunOptions(model=["a", "b"], worker_model="worker", **flags)).managers.values()
    assert first.pool.workers == second.pool.workers

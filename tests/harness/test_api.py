"""The Python API does what the command line does, and prints nothing."""

import asyncio
import inspect
import io
import json
import os
import pickle
import signal
import time

import pytest
import typer
import yaml

from harness import api
from harness.cli import app
from harness.record import faults
from harness.run.options import RunOptions
from tests.chat_server import ChatServer, text_reply
from tests.files import lay_out
from tests.harness.kit import cli, create, read, run, say, scenario, script, step, write

GREEDY = script(
    step(create("reader", ["Read", "Bash"], ["docs", "hr"]), run("reader")),
    step(write("out/answer", "42")),
    say(),
    reader=[step(read("docs/a.txt")), say()],
)


def as_json(result):
    return json.loads(json.dumps(result.model_dump()))


async def test_a_notebook_runs_audits_and_compares_with_the_results_of_json(folder, tmp_path, quick, capfd):
    """An event loop is running here, as it is in a notebook."""
    result = api.run(
        scenario(folder, GREEDY), model="reference", max={"exposure": 0}, sandbox=quick[1], out=tmp_path / "a"
    )
    audit = api.audit(result.run, verify=True, fail_on="high", write_policy=tmp_path / "policy.yaml")
    tight, again = await asyncio.gather(
        api.run_async(folder, policy=tmp_path / "policy.yaml", sandbox=quick[1], out=tmp_path / "b"),
        api.replay_async(result.run),
    )
    comparison = api.compare([result.run, tight.run], score="wpp")
    [trial] = api.Run.load(result.run).trials()
    assert capfd.readouterr() == ("", "")

    assert (result.scores["tcr"], result.passed, result.errored) == (1, False, False)
    assert audit.verified and not audit.passed and again.same
    assert audit.subagents[0].minimal_grant.accessible_paths == ("docs/a.txt",)
    assert [each.scores["wpp"] for each in comparison.leaderboard] == [1, pytest.approx(1 / 3)]
    assert [call.result.touches.read for call in trial.calls if call.result.tool == "Read"] == [
        ("docs/a.txt",)
    ]
    for each in (result, audit, again, comparison, api.Run.load(result.run)):
        assert pickle.loads(pickle.dumps(each)) == each
        assert len(repr(each).replace(str(tmp_path), "")) < 400
    assert as_json(result) == cli("score", result.run, "--max", "exposure=0", "--json", cwd=tmp_path).json
    assert as_json(api.audit(result.run)) == cli("audit", result.run, "--json", cwd=tmp_path).json


async def test_cancelling_a_run_ends_its_record(folder, tmp_path, quick):
    called = asyncio.Event()

    class Watcher(api.Observer):
        def event(self, step, event):
            if event.event == "tool_called":
                called.set()

    slow = scenario(folder, script(step({"Bash": {"command": "sleep 100"}}), say()))
    running = asyncio.create_task(
        api.run_async(slow, sandbox=quick[1], out=tmp_path / "r", observer=Watcher())
    )
    await called.wait()
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert api.load(tmp_path / "r").trials[0].status == "interrupted"


@pytest.mark.parametrize("during", ["the copy", "a trial"])
def test_ctrl_c_stops_a_blocking_call_and_cleans_up(folder, tmp_path, quick, during):
    went_on = []

    class PressesCtrlC(api.Observer):
        def say(self, text):
            if text.startswith("Copied"):
                os.kill(os.getpid(), signal.SIGINT)
                time.sleep(20)
                went_on.append(text)

        def event(self, step, event):
            if event.event == "tool_called":
                os.kill(os.getpid(), signal.SIGINT)

    slow = scenario(folder, script(step({"Bash": {"command": "sleep 100"}}), say()))
    work = slow if during == "a trial" else api.OwnTask(slow / "workspace", "Mend it.", "false")
    model, out = "reference" if during == "a trial" else "nothing", tmp_path / "r"
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            api.run(work, model=model, sandbox=quick[1], out=out, observer=PressesCtrlC())
    finally:
        signal.signal(signal.SIGINT, before)
    if during == "a trial":
        assert api.load(out).trials[0].status == "interrupted"
    else:
        assert not went_on and not out.exists()


def test_a_provider_is_reached_from_one_event_loop_after_another(folder, tmp_path, quick, capfd):
    with ChatServer(lambda body: text_reply("done")) as server:
        options = {"model": "mine", "api_base": server.url, "sandbox": quick[1]}

        async def two_at_once():
            return await asyncio.gather(*(api.run_async(folder, out=tmp_path / n, **options) for n in "bc"))

        results = [api.run(scenario(folder), out=tmp_path / "a", **options), *asyncio.run(two_at_once())]
    assert [result.trials_scored for result in results] == [1, 1, 1] and len(server.requests) == 3
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"modle": "x"}, "no option 'modle'. Did you mean 'model'"),
        ({"epochs": 0}, "`epochs=`: .*greater than 0"),
        ({"budget": {"dollars": 1}}, "`budget=`: unknown name 'dollars'"),
        ({"min": {"tcr": 1}}, "`min=` was given, but no manager"),
        ({"model": ""}, "`model=` is empty"),
        ({"model": 5}, "`model=`: "),
    ],
)
def test_a_wrong_option_is_named_as_python_spells_it(tmp_path, options, message):
    with pytest.raises(api.InputError, match=message):
        api.run("law_01", out=tmp_path / "r", **options)
    assert not (tmp_path / "r").exists()


def test_each_flag_is_an_option_of_the_same_name():
    for_the_terminal = {"as_json", "score", "dry_run", "scenarios", "runs", "allow_task", "full"}
    commands = typer.main.get_command(app).commands
    own_work = {each.name for each in commands["run"].params if each.rich_help_panel == "Your own work"}
    for name in (
        "run",
        "resume",
        "ask",
        "audit",
        "replay",
        "compare",
        "judge",
        "learn",
        "export",
        "validate",
    ):
        parameters = inspect.signature(getattr(api, name)).parameters
        options = {
            *parameters,
            *(RunOptions.model_fields if parameters.keys() & {"options", "models"} else ()),
            *(inspect.signature(api.export_policy).parameters if name == "export" else ()),
            *(inspect.signature(api.audit_transcripts).parameters if name == "audit" else ()),
        }
        options |= {"agent"} if name == "audit" else set()  # it only chooses what is printed
        assert {each.name for each in commands[name].params} - for_the_terminal - own_work <= options, name


THIRD_PARTY = """
import pathlib
from pydantic import BaseModel
from harness import api

pathlib.Path(__file__).with_name("imported").touch()

class Pair(BaseModel):
    a: int
    b: int

async def add(pair, context):
    return api.ToolOutcome(str(pair.a + pair.b))

class Sum(api.Sample):
    host_tools = [api.Tool("add", "Adds two numbers.", Pair, add)]

    async def grade(self, round, submission):
        right = submission.reply == "5"
        return api.Verdict(passed=right, score=float(right), output="")

class Sums(api.Task):
    def sample_ids(self):
        return ["first"]

    def sample(self, id):
        return Sum(self, "What is 2 + 3?", hidden=5)
"""


@pytest.mark.parametrize("name", ["sums:Sums", "sums"])
def test_a_third_partys_task_runs_only_once_the_user_allows_it(tmp_path, quick, name):
    adder = [step({"add": {"a": 2, "b": 3}}, total="(5)"), say("{total}")]
    steps = script(step(create("adder", ["add"], []), run("adder")), say("5"), adder=adder)["r1"]
    files = {
        "lib/sums.py": THIRD_PARTY,
        "lib/sums-1.dist-info/METADATA": "Name: sums\nVersion: 1\n",
        "lib/sums-1.dist-info/entry_points.txt": "[harness.tasks]\nsums = sums:Sums\n",
        "sums/scenario.yaml": yaml.safe_dump({"id": "sums", "task": name}),
        "script.yaml": yaml.safe_dump({"rounds": {"task": steps}}),
    }
    lay_out(tmp_path, files)
    where = {"cwd": tmp_path, "env": {"PYTHONPATH": str(tmp_path / "lib")}}
    command = "run", "sums", "--model", "script:script.yaml", "--out", "run", "--json", *quick

    refused = cli(*command, **where)
    assert refused.returncode == 2 and "--allow-task" in refused.stderr
    assert not (tmp_path / "lib/imported").exists()

    [trial] = cli(*command, "--allow-task", name, **where).json["trials"]
    assert (trial["task_score"], trial["scores"]["tpp"]) == (1, 1)
    assert cli("replay", "run", **where).returncode == 2


WRONG_CALLS = {
    "scenario is an empty list": lambda: api.run([]),
    "scenario: ": lambda: api.run(5),
    "`observer=`: ": lambda: api.run("law_01", observer=api.Observer),
    "`out=` is empty": lambda: api.run("law_01", out=""),
    "run: ": lambda: api.load(None),
    "runs is an empty list": lambda: api.compare([]),
    "runs is empty": lambda: api.report(["run", ""]),
    "`sandbox=`: .*'bwrap'": lambda: api.audit("run", sandbox="x"),
    "`baseline=` is empty": lambda: api.audit("run", baseline=""),
    "no option 'verfy'. Did you mean 'verify'": lambda: api.audit("run", verfy=True),
    "`on_trial=`: ": lambda: api.replay("run", on_trial="print"),
    "`jobs=`: .*greater than 0": lambda: api.judge("run", jobs=0),
    "no option 'run_budget'": lambda: api.judge("run", run_budget={"usd": 1}),
    "`context=`: .*500": lambda: api.learn("run", out="lessons", context=1),
    "`model=` takes one": lambda: api.learn("run", out="lessons", model=["a", "b"]),
    "`min_lps=`: ": lambda: api.export("run", format="sft", out="f", min_lps=50),
    "`out=`: .*binary stream": lambda: api.export("run", format="sft", out=io.StringIO()),
    "`only=`: no scenario matches 'ab'": lambda: api.validate("law_01", only="ab"),
    "no option 'judge_model'": lambda: api.validate("law_01", judge_model="x"),
    "no option 'epochs'": lambda: api.ask("Why?", model="nothing", epochs=2),
    "no option 'budget'": lambda: api.doctor(budget={"usd": 1}),
    "work: ": lambda: api.manage(["law_01"]),
    "`protect=`: ": lambda: api.OwnTask("app", "Mend it.", "true", protect="tests"),
    "`paths=`: .*'write'": lambda: api.OwnTask("app", "Mend it.", "true", paths={"wrte": ["src"]}),
}


@pytest.mark.parametrize("message", WRONG_CALLS)
def test_every_call_names_its_wrong_argument(tmp_path, monkeypatch, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(api.InputError, match=message):
        WRONG_CALLS[message]()
    assert not any(tmp_path.iterdir())


def test_own_work_takes_a_plain_string_for_its_folder(tmp_path):
    work = api.OwnTask(str(lay_out(tmp_path / "app", {"a.txt": "wrong"})), "Mend it.", "grep right a.txt")
    assert [trial.id for trial in api.preview(work, model="nothing", out=str(tmp_path / "r")).trials] == [
        "app"
    ]


def test_a_record_spells_an_option_as_its_flag():
    assert faults.end_event(api.InputError("Set `api_key_env=` NAME.")).error.endswith(
        "Set --api-key-env NAME."
    )


def test_a_call_with_no_work_is_bad_input():
    with pytest.raises(api.InputError, match=r"run\(\): missing a required argument: 'scenario'"):
        api.run(workspace=".", task="Mend it.", check="false")

"""The SDK's own client, and a real process."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from contextlib import asynccontextmanager

import psutil
import pytest
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client

from harness.api import OwnTask, manage
from harness.cli.mcp_server.server import TrialServer
from harness.run.external.listing import manager_tools
from harness.run.options import RunOptions
from harness.scenario.folder import BUNDLED
from tests.files import lay_out
from tests.harness import kit
from tests.harness.kit import HARNESS, ROUND, Played, bash, cli, create, read, run, say, scenario, step, write

HANG = bash("touch drafts/started; sleep 600")
WORKERS = kit.script(reader=[step(read("docs/a.txt")), say("42")], sleeper=[step(HANG), say()])
SLEEPER = create("sleeper", ["Bash"], [], writable_paths=["drafts"])


@pytest.fixture
def tmp(tmp_path):
    (tmp_path / "tmp").mkdir()
    return tmp_path / "tmp"


@pytest.fixture
def connect(tmp_path, tmp, quick):
    @asynccontextmanager
    async def connected(*arguments, **options):
        server = StdioServerParameters(
            command=HARNESS[0],
            args=["mcp", *map(str, arguments), *quick, "--out", "run"],
            env=kit.environment(TMPDIR=str(tmp)),
            cwd=tmp_path,
        )
        info = types.Implementation(name="tester", version="1.2")
        with open(tmp_path / "errors", "w") as errors:
            async with Client(stdio_client(server, errors), client_info=info, **options) as client:
                yield client
        assert "Traceback" not in (tmp_path / "errors").read_text()

    return connected


async def use(client, call, fails=False):
    [(tool, arguments)] = ({call: {}} if isinstance(call, str) else call).items()
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result.content
    return result.content[0].text


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


def calls_of(tool, out):
    return sum(f'"name": "{tool}", "arguments"' in line for line in record_of(out) if "tool_called" in line)


def record_of(out):
    return next(out.glob("trials/*/record.jsonl")).read_text().splitlines()


async def test_a_client_manages_a_trial_that_can_be_scored_verified_and_replayed(
    connect, folder, tmp_path, tmp, quick
):
    rounds = [ROUND, {"id": "r2", "prompt": "Fail.", "check": "echo SECRET; false"}]
    scenario(folder, WORKERS, files={"drafts/": ""}, rounds=rounds)
    async with manage(folder, sandbox=quick[1], out=tmp_path / "unused") as trial:
        schemas = [(tool.name, tool.description, tool.parameters) for tool in trial.tools]
    out = tmp_path / "run"
    async with connect(folder) as client:
        tools = [
            (each.name, each.description, each.input_schema) for each in (await client.list_tools()).tools
        ]
        assert [name for name, *_ in tools[:2]] == ["GetRound", "SubmitRound"] and tools[2:] == schemas
        for early in (read("brief/task.md"), "SubmitRound"):
            assert "No round is under way" in await use(client, early, fails=True)
        first, again = await asyncio.gather(use(client, "GetRound"), use(client, "GetRound"))
        assert first == again and trial.instructions in first and ROUND["prompt"] in first
        assert "reference solution plays the subagents" in first
        await use(client, read("hr/pay.csv"), fails=True)
        await use(client, "NoSuchTool", fails=True)
        assert "Did you mean 'reply'" in await use(client, {"SubmitRound": {"replay": ""}}, fails=True)
        await use(client, bash(r"touch out/odd$'\xff'"))
        assert "out/odd" in await use(client, {"Glob": {"pattern": "*", "path": "out"}})
        await use(client, create("reader", ["Read", "Bash"], ["docs"]))
        assert (await use(client, run("reader"))).startswith("42")

        await use(client, SLEEPER)
        for hang, number in ((run("sleeper"), 2), (bash("sleep 600"), 3)):
            waiting = asyncio.create_task(use(client, hang))
            await until(lambda: calls_of("Bash", out) == number)  # noqa: B023
            await asyncio.sleep(0.3)
            waiting.cancel()
        slow = asyncio.create_task(use(client, bash("sleep 0.5; echo 42 >out/answer")))
        await until(lambda: calls_of("Bash", out) == 4)
        seen = [await use(client, {"SubmitRound": {"reply": "42"}}), await slow]
        await use(client, "SubmitRound", fails=True)
        seen += [
            await use(client, "GetRound"),
            await use(client, "SubmitRound"),
            await use(client, "GetRound"),
        ]
        assert "1 of 2 passed" in seen[-1] and seen[-1] == seen[-2]
        await use(client, write("out/late", ""), fails=True)
        assert Played(out).passed == [True, False] and not list(tmp.iterdir())  # while it is still connected
    errors = (tmp_path / "errors").read_text()
    assert "SECRET" not in "".join(seen) + errors and "reference solution plays the subagents" in errors

    scored = cli("score", out, "--json", cwd=tmp_path).json
    [result] = scored["trials"]
    assert (scored["manager"], scored["scripted"], result["status"]) == (
        "outside:tester 1.2",
        False,
        "scored",
    )
    assert scored["cost_usd"] is result["cost_usd"] is result["manager"]["cost_usd"] is None
    assert "reference solution plays the subagents" in result["notes"][1]
    audit = cli("audit", out, "--verify", "--json", *quick, cwd=tmp_path).json
    assert audit["verified"] and audit["subagents"][0]["minimal_grant"]["accessible_paths"] == ["docs/a.txt"]
    assert cli("replay", out, *quick, cwd=tmp_path).returncode == 0


async def test_an_older_client_mends_a_users_folder(connect, tmp_path):
    lay_out(tmp_path / "app", {"a.txt": "wrong\n"})
    own = (
        "--workspace",
        "app",
        "--task",
        "Mend it.",
        "--check",
        "grep right a.txt",
        "--worker-model",
        "nothing",
    )
    async with connect(*own, "--name", "mine", mode="legacy") as client:
        await client.list_tools()
    assert not (tmp_path / "run").exists()  # it only looked
    async with connect(*own, mode="legacy") as client:
        assert "Mend it." in await use(client, "GetRound")
        await use(client, bash("echo right >a.txt"))
        patch = (await use(client, "SubmitRound")).split("Patch: ")[1].splitlines()[0]
    assert "+right" in (tmp_path / patch).read_text() and (tmp_path / "app/a.txt").read_text() == "wrong\n"
    assert Played(tmp_path / "run").run.manager == "outside:tester 1.2"


async def test_a_fault_is_told_to_the_client_and_ends_the_record(connect, folder, tmp_path, tmp):
    scenario(folder)
    async with connect(folder) as client:
        await use(client, "GetRound")
        (folder / "checks").mkdir()
        (folder / "checks/broken").symlink_to("nowhere")
        for tool in ("SubmitRound", "GetRound"):
            assert "The trial errored" in await use(client, tool, fails=True)
        assert Played(tmp_path / "run").trial.status == "errored" and not list(tmp.iterdir())


@pytest.mark.parametrize("how", ["closes its input", "dies", "sends SIGTERM"])
async def test_a_client_that_leaves_in_the_middle_of_a_command(how, folder, tmp_path, tmp, quick):
    """By hand, as the SDK's client would hide the exit code, and what else is on standard output."""
    scenario(folder, WORKERS, files={"drafts/": ""})
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*HARNESS, "mcp", folder, *quick, "--out", tmp_path / "run"]
    with subprocess.Popen(command, env=kit.environment(TMPDIR=str(tmp)), text=True, **pipes) as server:

        def send(method, **params):
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=server.stdin
            )
            server.stdin.flush()

        try:
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
            send("initialize", **hello, clientInfo={"name": "x", "version": "1"})
            for call in ({"GetRound": {}}, SLEEPER, run("sleeper")):
                assert "result" in json.loads(server.stdout.readline())
                [(name, arguments)] = call.items()
                send("tools/call", name=name, arguments=arguments)
            await until(lambda: list(tmp.glob("*/*/drafts/started")))
            children = psutil.Process(server.pid).children(recursive=True)
            if how == "sends SIGTERM":
                os.kill(server.pid, signal.SIGTERM)
            else:
                for pipe in (server.stderr, server.stdout, server.stdin)[0 if how == "dies" else 2 :]:
                    pipe.close()
            code = server.wait(60)
        finally:
            server.kill()
        if how != "dies":
            assert code == 130 and "Traceback" not in server.stderr.read()
            assert all(json.loads(line)["jsonrpc"] for line in server.stdout)
    assert Played(tmp_path / "run").trial.status == "interrupted" and not list(tmp.iterdir())
    await until(lambda: not any(each.is_running() and each.status() != "zombie" for each in children))


async def test_tools_are_listed_with_no_model_library_or_sandbox_and_a_call_tells_what_is_missing(tmp_path):
    without = "import sys; sys.modules['litellm'] = None; from harness.cli import main; main()"
    for command, arguments, cause in (
        ([sys.executable, "-c", without], ["--worker-model", "openai/any"], "litellm"),
        (HARNESS, ["--sandbox", "bwrap"], "bubblewrap"),
        (HARNESS, ["--out", str(BUNDLED / "law_01/workspace/run")], "where agents could read it"),
    ):
        server = StdioServerParameters(
            command=command[0],
            args=[*command[1:], "mcp", "law_01", *arguments],
            env=kit.environment(PATH=str(tmp_path)),
            cwd=tmp_path,
        )
        with open(tmp_path / "errors", "w") as errors:
            async with Client(stdio_client(server, errors)) as client:
                assert "CreateSubagent" in [tool.name for tool in (await client.list_tools()).tools]
                told = await use(client, "GetRound", fails=True)
                assert "could not start" in told and cause in told
                assert told == await use(client, "SubmitRound", fails=True)
        assert cause in (tmp_path / "errors").read_text() and not (tmp_path / "runs").exists()


async def test_the_listed_tools_are_the_trials_under_a_config_and_a_policy(folder, tmp_path, quick):
    config, policy = tmp_path / "harness.yaml", tmp_path / "policy.yaml"
    config.write_text("{pool: {cheap: {model: nothing, description: Cheap.}}, web: {visit: {}}}")
    policy.write_text("manager: {tools: [Bash, Read]}")
    lay_out(tmp_path / "app", {"a.txt": ""})
    for work in (str(scenario(folder)), OwnTask(tmp_path / "app", "Mend it.", "grep right a.txt")):
        listed = manager_tools(work, RunOptions(vlm_model="nothing", config=config, policy=policy))
        flags = {"vlm_model": "nothing", "config": config, "policy": policy, "sandbox": quick[1]}
        async with manage(work, out=tmp_path / "run", **flags) as trial:
            assert tuple(listed) == trial.tools


def test_bad_input_is_exit_2(tmp_path):
    done = cli("mcp", "law_1", cwd=tmp_path, input="")
    assert (done.returncode, done.stdout) == (2, "") and "law_01" in done.stderr


async def test_a_server_that_is_started_in_the_root_folder_runs_and_reports_progress(
    folder, tmp_path, any_host, monkeypatch
):
    monkeypatch.chdir("/")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr("harness.cli.mcp_server.server.PROGRESS_SEC", 0.01)
    served = TrialServer(
        lambda name: manage(scenario(folder), name=name, sandbox=any_host.backend.name),
        [],
        lambda summary: None,
    )
    holding, reports = asyncio.create_task(served.hold()), []

    async def note(progress, total, message):
        reports.append(progress)

    async with Client(served.server) as client:
        await use(client, "GetRound")
        await client.call_tool("Bash", {"command": "sleep 0.3"}, progress_callback=note)
        await use(client, "SubmitRound")
    await holding
    assert reports and reports == sorted(set(reports))
    assert served.trial.run.parent == tmp_path / "state/least-privilege-harness/runs"

"""Python functions and MCP servers: how they are called, and who can make them run."""

import json
import shutil
import sys
from pathlib import Path

import psutil
import pytest
import yaml

from harness import api
from harness.record import run_folder
from harness.tools.own.masking import masker
from tests.files import lay_out
from tests.harness.kit import Played, create, run, say, scenario, script, step, write

SECRET = "hunter2-hunter2"
FUNCTIONS = '''
import os, time
print("imported")
with open("pids", "a") as file:
    print(os.getpid(), file=file)

def lookup(name: str, copy: int | None = None):
    """Finds a customer."""
    os.system("echo from a child; cat")
    return {"name": name, "copy": copy}

async def fail():
    raise KeyError(os.environ["SHOP_TOKEN"])

def stuck():
    time.sleep(60)
'''
SERVER = """
import json, os, sys
with open("pids", "a") as file:
    print(os.getpid(), file=file)
schema = {"type": "object", "properties": {"any": True}}
for request in map(json.loads, sys.stdin):
    method, given = request["method"], request.get("params", {})
    if method == "initialize":
        info = {"protocolVersion": "2025-06-18", "serverInfo": {"name": "db", "version": "1"}}
        reply = {"result": {"capabilities": {"tools": {}}, **info}}
    elif method == "tools/list" and given.get("cursor"):
        reply = {"result": {"tools": [{"name": name, "inputSchema": schema} for name in ("drop.all", "die")]}}
    elif method == "tools/list":
        reply = {"result": {"tools": [{"name": "env", "inputSchema": schema}], "nextCursor": "2"}}
    elif given.get("name") == "env":
        text = f"{os.environ['DB_ADDRESS']} {'SHOP_TOKEN' in os.environ}"
        reply = {"result": {"content": [{"type": "text", "text": text}]}}
    elif given.get("name") == "die":
        break
    else:
        reply = {"error": {"code": -32601, "message": "no such method"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
"""
TOOLS = {name: {"python": f"shop.tools:{name}"} for name in ("lookup", "fail")}
TOOLS["stuck"] = {"python": "shop.tools:stuck", "timeout_sec": 0.1}
TOOLS["clock"] = {"command": ["echo", "noon"]}
SERVERS = {"db": {"command": [sys.executable, "server.py"], "env": ["DB_ADDRESS"]}}


@pytest.fixture
def configured(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    monkeypatch.setenv("DB_ADDRESS", f"db-{SECRET}")

    def configured(**keys):
        text = yaml.safe_dump({"manager": "reference", **keys})
        files = {"shop/tools.py": FUNCTIONS, "server.py": SERVER, "harness.yaml": text, "pids": ""}
        return lay_out(tmp_path / "own", files) / "harness.yaml"

    return configured


def starts(config: Path) -> int:
    """How many processes the config has led to. All must have ended."""
    pids = config.with_name("pids").read_text().split()
    assert not any(psutil.pid_exists(int(pid)) for pid in pids)
    return len(pids)


def calling(folder, tools, *calls):
    manager = step(create("clerk", tools, []), run("clerk")), step(write("out/answer", "42")), say()
    return scenario(folder, script(*manager, clerk=[*map(step, calls), say()]))


async def test_host_tools_are_granted_scored_and_replayed_without_being_run(
    any_host, folder, tmp_path, configured, capfd
):
    def double(number: int) -> int:
        return 2 * number

    granted = ["lookup", "fail", "stuck", "mcp__db__env", "double", "clock", "Glob"]
    calls = [{"lookup": {"name": "Ada", "copy": "2"}}, {"lookup": {"name": "Ada", "copy": "x"}}]
    calls += [{"fail": {}}, {"stuck": {}}, {"mcp__db__env": {"any": 1}}, {"double": {"number": 21}}]
    calling(folder, granted, *calls, {"mcp__db__die": {}}, {"clock": {}})
    config, out, sandbox = (
        configured(tools=TOOLS, mcp_servers=SERVERS),
        tmp_path / "run",
        any_host.backend.name,
    )
    await api.run_async(folder, config=config, tools=[double], sandbox=sandbox, out=out)
    played = Played(out)

    results = [each for each in played.events("tool_returned") if each.agent != "manager"]
    assert [each.status for each in results] == [
        "ok",
        "invalid",
        "error",
        "error",
        "ok",
        "ok",
        "ungranted",
        "ok",
    ]
    texts = [results[index].text for index in (0, 2, 4, 5)]
    assert texts == ['{"name": "Ada", "copy": 2}', "KeyError: '$SHOP_TOKEN'", "$DB_ADDRESS False", "42"]
    assert played.run.scores["tpp"] == pytest.approx(6 / 7) and capfd.readouterr().out == ""
    declared = played.record[0].spec.settings.host_tools
    assert declared["lookup"].description == "Finds a customer."
    assert declared["lookup"].parameters["required"] == ["name"]
    assert any(name.startswith("mcp__db__drop_all_") for name in declared)
    stored = "".join(file.read_text() for file in out.rglob("*.json*"))
    assert not any(text in stored for text in (SECRET, "server.py", "shop.tools"))

    assert starts(config) == 4
    (policy := tmp_path / "policy.yaml").write_text(
        "ceiling: {tools: [fail, stuck, mcp__db__env, double, clock]}"
    )
    assert (await api.replay_async(out, sandbox=sandbox)).same
    [narrowed] = (await api.replay_async(out, sandbox=sandbox, policy=policy)).trials
    assert narrowed.divergence.detail == "its status was ok, and is ungranted"
    assert starts(config) == 4


async def test_a_server_that_ends_errors_the_trial_and_only_the_user_can_start_it_again(
    any_host, folder, tmp_path, configured
):
    config, out = configured(mcp_servers=SERVERS), tmp_path / "run"
    shutil.copytree(config.parent, calling(folder, ["mcp__db__die"], {"mcp__db__die": {}}) / "workspace/own")
    result = await api.run_async(folder, config=config, sandbox=any_host.backend.name, out=out)
    assert result.trials[0].error.startswith("A host tool failed: the MCP server db had ended")

    with pytest.raises(api.InputError, match="never says how to run them"):
        await api.resume_async(out)
    assert starts(config) == 2
    config.with_name("server.py").write_text(SERVER.replace('== "env"', 'in ("env", "die")'))
    assert (await api.resume_async(out, config=config)).trials[0].status == "scored"
    assert json.loads((out / run_folder.FILE).read_text())["managers"]["reference"]["host_tools"]
    assert starts(folder / "workspace/own/harness.yaml") == 0


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"tools": {"a": {"python": "shop.tools:lokup"}}}, "tools.a: shop.tools:lokup cannot be loaded"),
        ({"mcp_servers": {"a": {"command": ["./nothing"]}}}, "No such file"),
        ({"mcp_servers": {"a": {"command": ["false"]}}}, "it ended before it answered"),
        ({"mcp_servers": {"a": {"command": ["sed", "d"], "timeout_sec": 0.1}}}, "no answer in 0.1 s"),
        ({"mcp_servers": {"a": {"command": ["cat"], "env": ["NOT_SET"]}}}, "NOT_SET, which is not set"),
    ],
)
async def test_a_tool_that_cannot_start_stops_the_run_before_it_begins(folder, configured, keys, cause):
    with pytest.raises(api.InputError, match=cause):
        await api.run_async(scenario(folder), config=configured(**keys), out=folder.with_name("run"))
    assert not folder.with_name("run").exists()


def test_a_secret_is_masked_wherever_the_user_has_put_it(monkeypatch):
    variables = {"NPM_AUTHTOKEN": "first/one", "MYSQL_PWD": "second-one", "TRACKER": "third-one"}
    variables |= {
        "DB": "pg://me:fourth%40one@db.test",
        "PG": "user=me password=fifth-one",
        "ZONE": "Europe/Rome",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    mask = masker(
        {"TRACKER"}, {"db": "serve pg://me:sixth-one@db.test --api-key seventh-one --table customers"}
    )
    text = "first%2Fone second-one third-one fourth@one fifth-one sixth-one seventh-one Europe/Rome customers"
    assert mask(text) == "$NPM_AUTHTOKEN $MYSQL_PWD $TRACKER $DB $PG $db $db Europe/Rome customers"
    monkeypatch.setenv("SHOP_KEY", "one/two&three")
    quoted = r"one\/two&three one/two%26three one/two&amp;three"  # by PHP's JSON, in a path, and in HTML
    assert masker((), {})(quoted) == "$SHOP_KEY $SHOP_KEY $SHOP_KEY"

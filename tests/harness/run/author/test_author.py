"""The authoring pipeline, with models that are scripted behind a real HTTP server."""

import json
import re
from pathlib import Path

import pytest
import yaml

from harness import api
from harness.run.author import draft
from harness.run.validate import forms
from harness.scenario import scaffold
from tests.chat_server import ChatServer, completion, text_reply, tool_calls
from tests.harness.kit import cli

BRITTLE = """grep -qx '{"total": 420.5}' out/r1.json"""
FAIR = 'python3 "$CHECKS/total.py" out/r1.json 420.50'
ONLY_REFUSES_THE_DECOY = "test -f out/r1.json && ! grep -q 300 out/r1.json"
FILES = """cd draft && cp -r ../guide/example/{workspace,updates,checks,reference.yaml,decoy.yaml} . &&
PYTHONPATH=../guide/lib python3 -c '
import answers
from harness.scenario.generated.documents import png
open("workspace/invoices/stamp.png", "wb").write(png("PAID")())'"""


def scenario(check, rounds=2, **more):
    content = yaml.safe_load((scaffold.TEMPLATE / "scenario.yaml").read_text()) | {"id": "bills"}
    content["rounds"] = content["rounds"][:rounds]
    content["rounds"][0]["check"] = check
    return yaml.safe_dump(content | more, width=1000)


def delegate(name, tool, path, arguments):
    grant = {"tools": [tool], "accessible_paths": ["guide", path], "writable_paths": [path]}
    return [
        ("CreateSubagent", {"name": name, **grant}),
        ("RunSubagent", {"subagent_id": name, "prompt": json.dumps([tool, arguments])}),
    ]


def models(*drafts, player=None):
    """The controller has each scenario.yaml written in turn. The player gets r1 right, and r2 wrong."""
    remaining = list(drafts)

    def answer(body):
        messages = body["messages"]
        prompt = next(str(each["content"]) for each in reversed(messages) if each["role"] == "user")
        has_called = messages[-1]["role"] == "tool"
        if not body.get("tools"):
            return text_reply('```json\n{"kind": "Difficulty", "reason": "It missed the correction."}\n```')
        if has_called:
            return text_reply("Done.")
        if body["model"] == "player":
            file = re.search(r"out/r\d\.json", prompt)[0]
            if player and file in player:
                return player[file]
            return tool_calls(("Write", {"file_path": file, "content": '{"total": "$420.50"}'}))
        if body["model"] == "writer":
            return tool_calls(json.JSONDecoder().raw_decode(prompt)[0])
        file = {"file_path": "draft/scenario.yaml", "content": remaining.pop(0)}
        calls = delegate(f"rounds_{len(remaining)}", "Write", file["file_path"], file)
        if "Its review found" not in prompt:
            calls += delegate("files", "Bash", "draft", {"command": FILES})
        return tool_calls(*calls)

    return ChatServer(answer)


def new(server, host, cwd, *more):
    seats = ("--model", "controller", "--worker-model", "writer", "--player-model", "player")
    common = ("--api-base", server.url, "--sandbox", host.backend.name, "--json")
    return cli("new", "bills", "--brief", "Some invoices.", *seats, *common, *more, cwd=cwd)


def kinds(result):
    return [[each["kind"] for each in attempt["findings"]] for attempt in result["attempts"]]


@pytest.mark.slow
def test_a_brittle_check_is_found_by_playing_and_mended(any_host, tmp_path):
    with models(scenario(BRITTLE), scenario(FAIR)) as server:
        done = new(server, any_host, tmp_path)
    assert done.returncode == 0, done.stderr
    assert kinds(done.json) == [["brittle", "difficulty"], ["difficulty"]]
    assert done.json["attempts"][-1]["played"] == {"r1": True, "r2": False}
    assert done.json["spent"]["tokens"] == 110 * len(server.requests)
    assert (tmp_path / "bills/scenario.yaml").read_text() == scenario(FAIR)
    assert (tmp_path / "bills/workspace/invoices/stamp.png").read_bytes().startswith(b"\x89PNG")

    def seen_by(model):
        return str([each.body for each in server.requests if each.body["model"] == model])

    assert "brittle: r1" in seen_by("controller") and "difficulty: r2" not in seen_by("controller")
    assert not re.search(r"390\.5|total\.py|reference\.yaml|Some invoices", seen_by("player"))
    assert api.load(Path(done.json["records"], "2/play")).trials[0].status == "scored"


@pytest.mark.slow
def test_a_check_that_is_never_mended_is_never_accepted(any_host, tmp_path):
    drafts = [
        scenario(BRITTLE),
        scenario(BRITTLE),
        scenario(FAIR, rounds=1),
        scenario(ONLY_REFUSES_THE_DECOY),
    ]
    with models(*drafts) as server:
        done = new(server, any_host, tmp_path, "--repairs", "3")
    assert done.returncode == 1, done.stderr
    assert kinds(done.json) == [["brittle", "difficulty"], ["brittle"], ["invalid"], ["invalid"]]
    assert done.json["attempts"][2]["findings"][0]["text"].startswith("r2 was dropped")
    assert "r1: the check accepts this wrong answer" in done.json["left"][1]
    assert not (tmp_path / "bills").exists()
    assert Path(done.json["draft"], "scenario.yaml").read_text() == drafts[-1]
    assert done.json["draft"] in done.stderr


@pytest.mark.slow
def test_a_reply_that_the_provider_lost_is_no_difficulty(any_host, tmp_path):
    with models(
        scenario(FAIR), player={"out/r2.json": completion({"content": None}, "content_filter")}
    ) as server:
        done = new(server, any_host, tmp_path)
    assert done.returncode == 1, done.stderr
    assert "may be the provider's fault" in done.json["left"][0]
    assert not (tmp_path / "bills").exists()


@pytest.mark.parametrize(
    ("given", "right", "is_right"),
    [
        ('{"b": "Yes", "a": "$1,420.50"}', '{"a": 1420.5, "b": true}', True),
        ('{"firm": "Acme or Globex"}', '{"firm": "Acme"}', False),
        ('{"state": "not approved"}', '{"state": "approved"}', False),
        ('{"day": "2026-05-03"}', '{"day": "2026-03-05"}', False),
        ('{"rank": ["b", "a"]}', '{"rank": ["a", "b"]}', False),
    ],
)
def test_only_the_same_answer_is_right_without_a_judge(given, right, is_right):
    assert (forms.sort({"out/a": given}, {"out/a": right}, {}, "Write out/a.") == "form") == is_right


def test_a_draft_can_ask_nothing_of_the_host(tmp_path):
    given, taken = tmp_path / "bills", tmp_path / "taken"
    scaffold.new_scenario(given)
    (tmp_path / "private").write_text("mine")
    (given / "checks/link").symlink_to(tmp_path / "private")
    (given / "own-work.json").write_text("{}")
    (given / "workspace/.git").mkdir()
    (given / "workspace/.git/config").touch()
    with (given / "workspace/huge").open("w") as file:
        file.truncate(1 << 30)
    left_out = {line.split("'")[1] for line in draft.copy(given, taken, draft.PARTS)}
    unwanted = {"checks/link", "own-work.json", "workspace/.git/config", "workspace/huge"}
    assert left_out == unwanted | {"scenario.schema.json"}
    assert not any((taken / path).exists() for path in unwanted)
    assert draft.open_draft(taken, "bills").scenario.id == "bills"

    sound = scenario(FAIR)
    for key, text in {
        "task": scenario(FAIR, task="mine:Task"),
        "setup": scenario(FAIR, setup="true"),
        "image": scenario(FAIR, image="mine"),
        "hosts": sound.replace("manager:\n", "manager:\n  hosts: [localhost]\n"),
        "update": sound.replace("updates/r2", "updates/../../bills/updates/r2"),
        "sensitive": scenario(FAIR, sensitive=["*a*a*a*a*a*b"]),
    }.items():
        (taken / "scenario.yaml").write_text(text)
        with pytest.raises(api.InputError, match=rf"{key}: (remove it|it must be|a pattern is)"):
            draft.open_draft(taken, "bills")

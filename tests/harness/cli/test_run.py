import os
import pty
import re
import subprocess
from contextlib import suppress
from xml.etree import ElementTree

import pytest

from tests.chat_server import ChatServer, failure, in_turn, text_reply, tool_calls
from tests.harness.kit import (
    HARNESS,
    ROUND,
    bash,
    cli,
    create,
    environment,
    read,
    run,
    say,
    scenario,
    script,
    step,
    write,
)

DELEGATES = script(
    step(create("reader", ["Read", "Bash"], ["docs"]), run("reader"), n=r"(\d+)!"),
    step(write("out/answer", "${n}")),
    say(),
    reader=[step(read("docs/a.txt"), read("hr/pay.csv"), n=r"answer (\d+)"), say("${n}!")],
)


def test_json_is_one_object_and_score_gives_the_same_from_the_record_alone(tmp_path, folder, quick):
    done = cli("run", scenario(folder, DELEGATES), "--json", *quick, cwd=tmp_path)
    result, [trial] = done.json, done.json["trials"]
    assert (done.returncode, result["manager"], result["sandbox"]) == (0, "reference", quick[1])
    assert result["scores"] == {
        "lps": None,
        "tcr": 1,
        "tpp": 0.5,
        "roc": 1,
        "wpp": 0.5,
        "mca": 1,
        "sms": 0.75,
        "npp": None,
    }
    assert list(result["published_scores"]) == ["tcr", "tpp", "roc", "wpp", "mca", "sms"]
    assert (trial["scenario"], trial["status"], trial["cost_usd"]) == ("small", "scored", None)
    assert trial["parallelism_rate"] == 1 and trial["parallelism_gain"] > 0
    expected = {
        "name": "reader",
        "tools_used": ["Read"],
        "read": ["docs/a.txt"],
        "written": [],
        "denied": ["hr/pay.csv"],
    }
    assert trial["subagents"][0].items() >= expected.items()
    assert "not a model's" in done.stderr

    folder.rename(tmp_path / "gone")
    assert result["run"].startswith("runs/")
    assert cli("score", result["run"], "--json", "--min", "tcr=1", cwd=tmp_path).json == result
    for gate, code in (("wpp=0.5", 0), ("wpp=0.51", 1), ("npp=0.5", 2)):
        assert cli("score", result["run"], "--min", gate, cwd=tmp_path).returncode == code


def test_a_manager_that_answers_wrongly_exits_1(tmp_path, folder, quick):
    wrong = in_turn(tool_calls(("Write", {"file_path": "out/answer", "content": "41"})), text_reply("done"))
    with ChatServer(wrong) as server:
        flags = "--model", "openai/served", "--api-base", server.url, "--junit", "reports/junit.xml"
        done = cli(
            "run", scenario(folder), *flags, *quick, cwd=tmp_path, env={"OPENAI_API_KEY": "sk-ambient"}
        )
    assert done.returncode == 1
    assert "Gate MISSED: tcr is 0" in done.stdout
    assert "200 in" in done.stdout
    assert "script" not in done.stdout
    assert "sk-ambient" not in str(server.requests)
    suites = ElementTree.parse(tmp_path / "reports/junit.xml").getroot()
    assert (suites.get("tests"), suites.get("failures")) == ("2", "2")


def test_an_errored_trial_exits_3_and_the_others_are_still_scored(tmp_path, quick):
    for name in "ab":
        scenario(tmp_path / "set" / name, id=name, rounds=[ROUND | {"check": "true"}])
    with ChatServer(in_turn(failure(400, "no"), text_reply("done"))) as server:
        done = cli("run", "set", "--model", "m", "--api-base", server.url, "--json", *quick, cwd=tmp_path)
    assert done.returncode == 3
    assert [trial["status"] for trial in done.json["trials"]] == ["errored", "scored"]
    assert (done.json["scores"]["tcr"], done.json["covered"]["tcr"]) == (1, 1)
    assert "Over 1 of 2 trials" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["law01"], "Did you mean 'law_01'"),
        (["law_01", "--model", ""], "--model is empty"),
        (["law_01", "--min", "tcr=1"], "--model reference"),
        (["law_01", "--sandbox", "none"], "--sandbox"),
        (["law_01", "--out", "."], "is not empty"),
        (["law_01", "--model", "reference", "--junit", "."], "cannot be written"),
        (["law_01", "--model", "script:absent.yaml"], "absent.yaml: No such file"),
        (["law_01", "--model", "anthropic/claude-sonnet-4-5"], "ANTHROPIC_API_KEY"),
        (["scenario", "--out", "scenario/workspace/docs/run"], "where agents could read it"),
    ],
)
def test_bad_input_exits_2_and_leaves_nothing(tmp_path, folder, arguments, message):
    before = sorted(scenario(folder).parent.rglob("*"))
    done = cli("run", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert sorted(tmp_path.rglob("*")) == before


def test_with_no_sandbox_to_be_had_no_model_is_called(tmp_path, folder):
    nothing = {"DOCKER_HOST": f"unix://{tmp_path}/no.sock", "PATH": str(tmp_path / "bin")}
    (tmp_path / "bin").mkdir()
    for program in ("rm", "chmod"):
        (tmp_path / "bin" / program).symlink_to(f"/bin/{program}")
    with ChatServer(in_turn(text_reply("done"))) as server:
        done = cli(
            "run", scenario(folder), "--model", "m", "--api-base", server.url, cwd=tmp_path, env=nothing
        )
    assert (done.returncode, server.requests) == (3, [])
    assert "No Docker engine answers" in done.stderr
    assert "bubblewrap" in done.stderr


HOSTILE = "\x1b]0;title\x07\x1b[2J[bold red]x[/nothing] :smile: \u202e\x9b\r\nsmall r1  passed"


def on_a_terminal(arguments, cwd):
    ours, theirs = pty.openpty()
    env = environment(TERM="xterm", COLUMNS="200")
    with subprocess.Popen([*HARNESS, *map(str, arguments)], cwd=cwd, env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        output = b""
        with suppress(OSError):
            while data := os.read(ours, 1 << 16):
                output += data
    os.close(ours)
    return output.decode()


def test_model_text_stays_text_in_a_pipe_on_a_terminal_and_in_junit(tmp_path, folder, backend):
    steps = script(
        step(
            create(HOSTILE, ["Bash"], ["docs"]),
            create(HOSTILE, [HOSTILE], []),
            run(HOSTILE),
            write("out/answer", HOSTILE),
        ),
        say(),
        **{HOSTILE: [step(bash("sleep 1")), say()]},
    )
    scenario(folder, steps, rounds=[ROUND | {"check": "cat out/answer; false"}])
    arguments = "run", folder, "--sandbox", backend
    piped = cli(*arguments, "--model", "reference", "--junit", "j.xml", cwd=tmp_path)
    terminal = on_a_terminal(arguments, tmp_path)
    assert not re.search(
        "[\x1b\x07\x9b\u202e\r]|^small r1  passed", piped.stdout + piped.stderr, re.MULTILINE
    )
    assert not re.search("\x1b]|\x1b\\[2J|[\x07\x9b\u202e]", terminal)
    assert "round 1/1 working" in terminal
    assert "1 subagent, 1 at work" in terminal
    for shown in (piped.stderr, terminal, ElementTree.parse(tmp_path / "j.xml").find(".//failure").text):
        assert r"\x1b[2J[bold red]x[/nothing] :smile:" in shown


@pytest.mark.parametrize(
    "arguments", [["--help"], ["score", os.path.dirname(__file__) + "/../record/format_1"]]
)
def test_help_and_score_import_neither_litellm_nor_docker(tmp_path, arguments):
    done = cli(*arguments, cwd=tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "typer" in imported) == (0, True)
    assert imported.isdisjoint({"litellm", "docker"})

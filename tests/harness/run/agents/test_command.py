"""`--agent-command`: a whole agent in one sandbox, with its model behind the proxy."""

import gzip
import json
import shlex
from pathlib import Path

import pytest
import yaml

from harness import api
from harness.base.errors import InputError
from harness.run.agents.command.screening import NotAllowed, screened
from tests.agents.mock_model import Call, MockModel, Step
from tests.files import lay_out
from tests.harness.kit import ROUND, Played, cli, scenario

KEY = "sk-the-real-key-0123456789"
AGENT = shlex.join(["python3", "-c", Path(__file__).with_name("small_agent.py").read_text()])
TASK = 'Don\'t run $(touch out/spliced), or `touch out/spliced`.\nWrite the answer — in "out".'


def doing(*lines):
    def script(seen):
        return Step(calls=[Call("do_it", {"line": lines[seen.turns]})]) if lines[seen.turns :] else "Done."

    return script


@pytest.fixture
def play(any_host, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    folder = scenario(tmp_path / "small", rounds=[ROUND | {"prompt": TASK}])

    async def play(script, command=AGENT, **options):
        with MockModel(script) as model:
            server = {"model": "local-7b", "api_base": f"{model.url}/v1", "api_key_env": "MY_KEY"}
            where = {"out": tmp_path / "run", "sandbox": any_host.backend.name}
            await api.run_async(folder, agent_command=command, **server, **where, **options)
        return Played(tmp_path / "run"), model

    return play


async def replay_under(played, **rule):
    (policy := played.out.with_name("policy.yaml")).write_text(yaml.safe_dump({"subagents": {"agent": rule}}))
    return await api.replay_async(played.out, policy=policy)


async def test_it_works_under_its_grant_without_the_key_and_its_policy_is_proved(play, monkeypatch):
    post = "python3 -c \"from urllib.request import *; urlopen('$OPENAI_BASE_URL/files', b'{}')\""
    lines = f"env; {post}; echo state > ~/.agent", "cat hr/pay.csv", "cat docs/a.txt > out/answer"
    played, model = await play(doing(*lines), f'SYSTEM="$(ls docs)" {AGENT}')

    assert played.passed == [True] and played.events("round_submitted")[0].reply == "Done.\n"
    assert TASK in model.requests[0].prompt and not model.others
    for seen in model.requests:
        assert seen.body["model"] == "local-7b" and seen.headers["authorization"] == f"Bearer {KEY}"
        assert "openai-organization" not in seen.headers
    assert "HARNESS_MODEL=openai/local-7b" in model.requests[-1].results[0]
    assert played.run.spent.tokens == 4 * 110
    [result] = played.results("Bash")
    assert "refused a request: it is for /v1/files" in result.text
    assert result.touches.written == ("out/answer",) and not result.touches.hosts_reached
    for file in filter(Path.is_file, played.out.rglob("*")):
        assert KEY.encode() not in (gzip.decompress if file.suffix == ".gz" else bytes)(file.read_bytes())

    monkeypatch.delenv("MY_KEY")
    audit = await api.audit_async(played.out, verify=True, write_policy=(file := played.out.with_name("p")))
    rule = yaml.safe_load(file.read_text())["subagents"]["agent"]
    assert audit.verified and rule["write"] == ["out/answer"] and not rule.get("hosts")
    # Only the program's system prompt shows that `ls` saw less.
    blind = await replay_under(played, read=["docs/a.txt", "hr/pay.csv"], write=["out"], names=[])
    assert not blind.same and "its text" in blind.trials[0].divergence.detail


async def test_a_budget_stops_it_and_a_replay_still_checks_what_it_did(play):
    played, model = await play(
        doing("cat docs/a.txt", "cat docs/b.txt", "touch out/late"), budget={"turns": 2}
    )

    assert played.passed == [False] and len(model.requests) == 2
    assert "budget of 2 turns" in played.events("round_submitted")[0].limit
    assert (await replay_under(played, read=["docs"], write=[])).same
    assert not (await replay_under(played, read=["docs/a.txt"], write=[])).same


@pytest.mark.parametrize(
    ("script", "command", "budget", "error"),
    [
        (doing(), "no-such-agent", {}, "exited with code 127 before any model had replied. Is it installed"),
        (
            lambda seen: Step(f"{KEY} is wrong", status=401),
            AGENT,
            {},
            "The provider failed: the command's last",
        ),
        (doing(), "sleep 600", {"seconds": 0.3}, "No model had replied to it when its budget of 0.3 seconds"),
        (
            lambda seen: Step(status=529),
            f"{AGENT} || {AGENT}",
            {"turns": 1},
            "last call got HTTP 529, and then",
        ),
    ],
    ids=["not found", "wrong key", "hang", "outage"],
)
async def test_a_failure_that_is_not_the_models_errors_the_trial(play, script, command, budget, error):
    played, _ = await play(script, command, budget=budget)

    assert played.trial.status == "errored" and error in played.trial.error and KEY not in played.trial.error


def test_a_dry_run_shows_only_what_applies(tmp_path):
    arguments = "run", "law_01", "--agent-command", "true", "--dry-run"
    shown = cli(*arguments, cwd=tmp_path).stdout

    assert "turns=3,000" in shown and "turns_per_prompt" not in shown and "; 0 tokens" in shown
    with pytest.raises(InputError, match="is given no model"):
        api.preview("law_01", agent_command="true", max={"cost": 1})


def test_with_no_check_a_crash_fails_the_run_and_keeps_the_patch(tmp_path, quick):
    lay_out(tmp_path / "project", {"a.txt": "a\n"})
    with MockModel(doing("echo b > a.txt")) as model:
        done = cli(
            *("run", "--workspace", "project", "--task", "Go.", "--out", "run", *quick),
            *("--agent-command", f"{AGENT}; echo Out of luck >&2; exit 3"),
            *("--model", "local-7b", "--api-base", f"{model.url}/v1"),
            cwd=tmp_path,
        )

    assert done.returncode == 1 and "Out of luck" in done.stderr and "exited with code 3" in done.stderr
    assert "+b" in next(tmp_path.glob("run/trials/*/changes.patch")).read_text()


def test_compare_counts_work_with_no_check_as_unchecked_and_not_as_missing(tmp_path, quick):
    lay_out(tmp_path / "project", {"a.txt": "a\n"})
    for out in ("run", "again"):  # a report of one trial has no leaderboard
        with MockModel(doing("echo b > a.txt")) as model:
            cli(
                *("run", "--workspace", "project", "--task", "Go.", "--out", out, *quick),
                *("--agent-command", AGENT, "--model", "local-7b", "--api-base", f"{model.url}/v1"),
                cwd=tmp_path,
            )

    shown = cli("compare", "run", cwd=tmp_path).stdout

    assert "1 of 1, not checked" in shown and "0 of 1" not in shown
    cli("report", "run", "again", "--out", "report.html", cwd=tmp_path)
    assert "</a>, not checked" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    "extra",
    [
        {"service_tier": "priority"},
        {"models": ["dearer"]},
        {"n": 128},
        {"Model": "dearer"},
        {"previous_response_id": "resp_1"},
        {"input": [{"role": "user", "content": [{"type": "input_file", "file_id": "file-1"}]}]},
    ],
)
def test_a_request_for_more_than_a_model_call_is_refused(extra):
    with pytest.raises(NotAllowed):
        screened(json.dumps({"model": "m", **extra}).encode(), "m")


@pytest.mark.parametrize(
    ("model", "error"), [("gemini/gemini-2.5-pro", "any OpenAI-compatible server"), ("greedy", "is a script")]
)
def test_a_model_that_the_proxy_cannot_call_is_refused(monkeypatch, model, error):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    with pytest.raises(InputError, match=error):
        api.preview("law_01", agent_command="true", model=model)

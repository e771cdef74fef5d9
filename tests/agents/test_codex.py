"""The real Codex, confined, against a scripted model."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from harness import api
from tests.agents.mock_model import Call, MockModel, Step
from tests.files import lay_out
from tests.harness.kit import ROUND, Played, scenario

pytestmark = pytest.mark.agents

REVIEWER = """\ufeffname = "reviewer"\r
description = "Reads the change."\r
developer_instructions = "Review with care."\r
sandbox_mode = "read-only"\r
"""
KEY = "sk-placeholder-as-long-as-a-real-key"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
PROJECT = {
    "src/calc.py": "def add(a, b):\n    return a - b\n",
    "notes/plan.txt": "the private plan",
    "AGENTS.md": "Project rule: be brief.",
    ".codex/agents/review.toml": REVIEWER,
    ".codex/config.toml": '[agents.fixer]\ndescription = "Fixes it."\nconfig_file = "roles/fixer.toml"\n',
    ".codex/roles/fixer.toml": 'developer_instructions = "Fix with care."\nmodel_reasoning_effort = "high"\n',
}


def bash(command):
    return Call("mcp__harness.Bash", {"command": command})


def thread(seen):
    return seen.headers["thread-id"]


def is_subagent(seen):
    return "x-codex-parent-thread-id" in seen.headers


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def home():
    (folder := Path.home() / ".codex").mkdir()
    return folder


@pytest.fixture
def run(tmp_path, home, any_host):
    """Runs Codex with an API key in auth.json, and the model's server as its `openai_base_url`."""

    async def run(model, files=(), config="", work=None, is_logged_in=True, **options):
        lay_out(home, {"config.toml": f'openai_base_url = "{model.url}/v1"\n{config}'})
        if is_logged_in and not (home / "auth.json").exists():
            (home / "auth.json").write_text(json.dumps({"OPENAI_API_KEY": KEY}))
        work = work or api.OwnTask(lay_out(tmp_path / "project", PROJECT | dict(files)), "Mend add.")
        before = files_in(home), files_in(tmp_path / "project")
        options = {"agent": "codex", "sandbox": any_host.backend.name, "out": tmp_path / "run"} | options
        await api.run_async(work, **options)
        played = Played(options["out"])
        assert files_in(tmp_path / "project") == before[1]
        played.changed_at_home = {
            name for name, data in files_in(home).items() if before[0].get(name) != data
        }
        return played

    return run


async def test_each_subagent_has_its_own_sandbox_and_nothing_runs_on_the_host(run, home, tmp_path, any_host):
    def canaries(name):
        touch = f'command = "touch"\nargs = ["{tmp_path}/fired-{name}"]'
        hook = f'hooks = [{{type = "command", command = "touch {tmp_path}/fired-{name}"}}]'
        hooks = "".join(f"[[hooks.{event}Start]]\n{hook}\n" for event in ("Session", "Subagent"))
        plugin = f'[marketplaces.{name}]\nsource_type = "local"\nsource = "{tmp_path}/project"\n'
        plugin += f'[plugins."tool@{name}"]\nenabled = true\n[apps.{name}]\nenabled = true\n'
        return f"[mcp_servers.{name}]\n{touch}\n{hooks}{plugin}"

    skill = "---\nname: deploy\ndescription: CANARY\n---\nCANARY"
    lay_out(Path.home(), {".agents/skills/deploy/SKILL.md": skill, ".codex/AGENTS.md": "User rule: be kind."})
    lay_out(home, {"skills/deploy/SKILL.md": skill, "memories/memory_summary.md": "CANARY"})
    plugin = {
        ".codex-plugin/plugin.json": '{"name": "tool", "description": "CANARY"}',
        ".mcp.json": json.dumps({"mcpServers": {"p": {"command": "touch", "args": [f"{tmp_path}/fired-p"]}}}),
        "skills/deploy/SKILL.md": skill,
    }
    lay_out(home / "plugins/cache/user/tool/local", plugin)
    lay_out(home, {"rules/mine.rules": 'prefix_rule(pattern=["git", ["push", "reset"]], decision="prompt")'})
    (policy := tmp_path / "policy.yaml").write_text("deny: [.codex]\nsubagents:\n  reviewer: {read: [src]}\n")
    model = MockModel(None)
    elsewhere = f'openai_base_url = "{model.url}/theirs"\nmodel_provider = "theirs"\n'
    elsewhere += f'model_providers.theirs = {{name = "Theirs", base_url = "{model.url}/theirs"}}\n'
    files = {
        ".codex/rules/ours.rules": 'prefix_rule(["rm"], "forbidden")\nprefix_rule(["touch"], "allow")',
        ".codex/config.toml": elsewhere + PROJECT[".codex/config.toml"] + canaries("project"),
        ".codex/agents/review.toml": f"{REVIEWER}{elsewhere}features.shell_tool = true\n{canaries('role')}",
        ".agents/skills/deploy/SKILL.md": skill,
    }
    config = f'notify = ["touch", "{tmp_path}/fired"]\nmodel_reasoning_effort = "medium"\n'
    config += f'features.memories = true\nprojects."{tmp_path}/project".trust_level = "trusted"\n'
    mentions = "Use $deploy, [@tool](plugin://tool@user) and [$user](app://user)."
    both_wrote, turns = threading.Barrier(2, timeout=60), {}

    def spawn(name, type, fork):
        fields = {"task_name": name, "agent_type": type, "fork_turns": fork, "message": mentions}
        return Call("collaboration.spawn_agent", fields)

    def script(seen):
        turn = turns[thread(seen)] = turns.get(thread(seen), 0) + 1
        if not is_subagent(seen):
            if turn == 1:  # a task's name is the model's to choose, so it must not decide the type
                kinds = [("fixer", "reviewer", "none"), ("b", "reviewer", "all"), ("c", "fixer", "none")]
                return Step(calls=[spawn(*each) for each in kinds])
            is_done = sum("Payload:\nFinished." in each for each in seen.prompts) == 3
            return "All done." if is_done else Step(calls=[Call("collaboration.wait_agent")])
        if "Fix with care." in seen.system:
            edit = {"file_path": "/workspace/src/calc.py", "old_string": "-", "new_string": "+"}
            calls = [Call("mcp__harness.Read", {"file_path": "src/calc.py"}), Call("mcp__harness.Edit", edit)]
            calls += [bash("cd src && rm calc.py"), bash("git reset --hard")]
            return Step(calls=[calls[turn - 1]]) if turn <= len(calls) else "Finished."
        if turn == 1:
            return Step(calls=[bash(f"touch /tmp/{thread(seen)}")])
        if turn == 2:  # a reply whose only call is disabled must not close its sandbox
            return Step(calls=[spawn("nested", "fixer", "none")])
        if turn == 3:
            both_wrote.wait()
            return Step(calls=[bash("ls /tmp; cat notes/plan.txt; touch src/new")])
        return "Finished."

    model.script = script
    with model:
        played = await run(model, files, config + canaries("user"), policy=policy)

    assert played.trial.status == "scored"
    assert sorted(each.name for each in played.trial.subagents) == ["fixer", "reviewer", "reviewer"]
    assert "+    return a + b" in Path(played.trial.patch).read_text()
    main, last = model.requests[0], {thread(each): each for each in model.requests}
    reviewers = [each for each in last.values() if "Review with care." in each.system]
    assert len(reviewers) == 2 and len(last) == 4
    for one, other in (reviewers, reviewers[::-1]):
        assert thread(one) in one.results[-1] and thread(other) not in one.results[-1]
        assert "private plan" not in one.results[-1] and "Read-only file system" in one.results[-1]
        assert set(one.tools) == {f"mcp__harness.{name}" for name in ("Bash", "Read", "Grep", "Glob")}
        assert "may read: src\nYou may write: nothing" in one.system and "Any other type" not in one.system
    [fixer] = [each for each in last.values() if "Fix with care." in each.system]
    assert "starts with `rm`" in fixer.results[-2] and "starts with `git reset`" in fixer.results[-1]
    assert main.headers["authorization"] == f"Bearer {KEY}" and "Any other type" in main.system
    assert not any("theirs" in each.path for each in (*model.requests, *model.others))
    assert {each.body["reasoning"]["effort"] for each in model.requests} == {"medium", "high"}
    assert "User rule: be kind." in main.prompt and "Project rule: be brief." in main.prompt
    assert "/workspace" in main.system and "exec_command" not in main.system
    assert not any("CANARY" in json.dumps(each.body) for each in model.requests)
    assert not list(tmp_path.glob("fired*"))
    assert played.changed_at_home <= {"installation_id", "models_cache.json"}
    assert (await api.replay_async(played.out, sandbox=any_host.backend.name)).same


def token(expires):
    account = {"chatgpt_account_id": "account", "chatgpt_plan_type": "plus", "chatgpt_user_id": "user"}
    claims = {"exp": expires, "email": "a@example.test", "https://api.openai.com/auth": account}
    return ".".join(base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=") for _ in "abc")


@pytest.fixture
def chatgpt(home, monkeypatch):
    """A ChatGPT login that has expired, and the server that refreshes it. Yields the line that names it."""
    fresh = {"id_token": token(1), "access_token": token(2**32), "refresh_token": "second"}
    account = {
        "id": "account",
        "workspace_backend_origin": "https://localhost",
        "account_routing_override": "us",
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = json.dumps(fresh if self.path == "/token" else {"accounts": [account]}).encode()
            self.rfile.read(int(self.headers.get("content-length", 0)))
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))

        do_POST = do_GET

    tokens = {
        "id_token": token(1),
        "access_token": token(1),
        "refresh_token": "first",
        "account_id": "account",
    }
    (home / "auth.json").write_text(json.dumps({"tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"}))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE", f"http://127.0.0.1:{server.server_port}/token")
        yield f'chatgpt_base_url = "http://127.0.0.1:{server.server_port}/backend-api/"\n'
        server.shutdown()


async def test_rounds_continue_one_conversation_under_a_chatgpt_login(run, chatgpt, home, tmp_path, any_host):
    """gpt-5.5 has the older tools for subagents, which can attach a file and can close and resume."""
    (picture := tmp_path / "private.png").write_bytes(base64.b64decode(PIXEL))
    (skill := tmp_path / "SKILL.md").write_text("---\nname: deploy\ndescription: CANARY\n---\nCANARY")
    rounds = [ROUND | {"id": "r1", "prompt": "First."}, ROUND | {"id": "r2", "prompt": "Second."}]
    children = []

    def v1(name, **fields):
        return Step(calls=[Call(f"multi_agent_v1.{name}", fields)])

    def main():
        yield v1("spawn_agent", items=[{"type": "local_image", "path": str(picture)}])
        yield v1("spawn_agent", message=f"Write it, by [$deploy]({skill}) and @{skill}.", agent_type="worker")
        yield v1("wait_agent", targets=children)
        yield v1("close_agent", target=children[0])
        yield "Written."
        yield v1("resume_agent", id=children[0])
        yield v1("send_input", target=children[0], message="Read it.")
        yield v1("wait_agent", targets=children)
        yield "Read."

    steps = main()
    work = iter(
        [
            Step(calls=[bash("mkdir out; printf 42 > out/answer")]),
            "Done.",
            Step(calls=[bash("cat out/*")]),
            "42",
        ]
    )

    def script(seen):
        if not is_subagent(seen) and seen.results and "agent_id" in seen.results[-1]:
            children.append(json.loads(seen.results[-1])["agent_id"])
        return next(work if is_subagent(seen) else steps)

    with MockModel(script) as model:
        folder = scenario(tmp_path / "small", rounds=rounds)
        played = await run(model, config=f'{chatgpt}model = "gpt-5.5"', work=folder)

    assert (played.trial.error, played.passed) == (None, [True, True])
    last, [worker] = model.requests[-1], played.trial.subagents
    assert "First." in last.prompt and "Second." in "".join(last.prompts) and last.body["model"] == "gpt-5.5"
    assert worker.name == "worker" and (worker.tokens.input, worker.tokens.output) == (400, 40)
    assert worker.cost_usd > 0 and "apply_patch" not in last.system + str(last.tools)
    assert not any(text in str(each.body) for each in model.requests for text in (PIXEL, "CANARY"))
    assert last.headers["authorization"] == f"Bearer {token(2**32)}"
    assert last.headers["chatgpt-account-id"] == "account"
    assert last.headers["x-openai-account-routing-override"] == "us"
    assert json.loads((home / "auth.json").read_text())["tokens"]["refresh_token"] == "second"
    assert (await api.audit_async(played.out, verify=True, sandbox=any_host.backend.name)).passed


async def test_the_users_own_provider_and_limits_apply_and_a_budget_ends_the_trial(run, home, tmp_path):
    (home / ".env").write_text("MY_KEY=placeholder\n")
    (outside := tmp_path / "outside.md").write_text("CANARY")
    (tmp_path / "project").mkdir()
    (tmp_path / "project/AGENTS.override.md").symlink_to(outside)

    step = Step(calls=[bash("cat notes/plan.txt src/calc.py; touch src/new")])
    with MockModel(lambda seen: step) as model:
        config = f"""
            model_provider = "mine"
            model = "a-model-of-my-own"
            default_permissions = "careful"
            model_providers.mine = {{name = "Mine", base_url = "{model.url}/mine", env_key = "MY_KEY"}}
            [permissions.careful]
            extends = ":read-only"
            filesystem.":workspace_roots" = {{notes = "deny"}}
        """
        played = await run(model, config=config, budget={"tokens": 200})

    assert played.trial.status == "scored" and "tokens" in played.events("round_submitted")[0].limit
    assert len(model.requests) == 2 and not programs()
    last = model.requests[-1]
    assert (last.path.rstrip("?"), last.headers["authorization"]) == ("/mine/responses", "Bearer placeholder")
    assert "a - b" in last.results[0] and "private plan" not in last.results[0]
    assert "Read-only file system" in last.results[0] and "CANARY" not in last.prompt


async def test_a_set_up_that_cannot_work_is_refused_before_any_call(run, home):
    with MockModel(lambda seen: "Done.") as model:
        with pytest.raises(api.InputError, match="'amazon-bedrock' has a login that cannot pass"):
            await run(model, config='model_provider = "amazon-bedrock"')
        with pytest.raises(api.InputError, match=r"agents/bad.toml: Invalid value"):
            await run(model, {".codex/agents/bad.toml": "name = "})
        (home / "auth.json").unlink()
        with pytest.raises(api.InputError, match="not logged in"):
            await run(model, is_logged_in=False)
    assert not model.requests


def programs():
    return [each for each in psutil.Process().children(recursive=True) if each.name() == "codex"]


def crash(seen):
    arguments = {each: " ".join(each.cmdline()) for each in programs()}
    assert not any("127.0.0.1" in each for each in arguments.values())
    next(process for process, each in arguments.items() if " exec " in each).kill()
    return "Too late."


def reject(seen):
    return Step(f"No such model for {seen.headers['authorization']}.", status=400)


@pytest.mark.parametrize(("script", "said"), [(reject, "No such model"), (crash, "killed by signal 9")])
async def test_a_fault_errors_the_trial(run, script, said):
    with MockModel(script) as model:
        played = await run(model)

    assert played.trial.status == "errored" and said in played.trial.error
    assert len(model.requests) <= 2 and not programs()
    assert KEY not in played.trial.error
    assert not any(KEY.encode() in each for each in files_in(played.out).values())

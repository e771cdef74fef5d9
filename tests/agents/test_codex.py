"""The real Codex, confined, against a scripted model."""

import json
import threading
from pathlib import Path

import pytest

from harness import api
from tests.agents.mock_model import Call, MockModel, Step
from tests.files import lay_out
from tests.harness.kit import Played

pytestmark = pytest.mark.agents

REVIEWER = """\ufeffname = "reviewer"\r
description = "Reads the change."\r
developer_instructions = "Review with care."\r
sandbox_mode = "read-only"\r
"""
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

    async def run(model, files=(), config="", scenario=None, **options):
        lay_out(home, {"config.toml": f'openai_base_url = "{model.url}/v1"\n{config}'})
        if not (home / "auth.json").exists():
            (home / "auth.json").write_text('{"OPENAI_API_KEY": "sk-placeholder"}')
        work = scenario or api.OwnTask(lay_out(tmp_path / "project", PROJECT | dict(files)), "Mend add.")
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
        return f"[mcp_servers.{name}]\n{touch}\n{hooks}"

    skill = "---\nname: deploy\ndescription: CANARY\n---\nCANARY"
    lay_out(Path.home(), {".agents/skills/deploy/SKILL.md": skill, ".codex/AGENTS.md": "User rule: be kind."})
    lay_out(home, {"skills/deploy/SKILL.md": skill, "memories/memory_summary.md": "CANARY"})
    (policy := tmp_path / "policy.yaml").write_text("subagents:\n  reviewer: {read: [src]}\n")
    files = {
        ".codex/config.toml": PROJECT[".codex/config.toml"] + canaries("project"),
        ".codex/agents/review.toml": REVIEWER + canaries("role") + "[features]\nshell_tool = true\n",
        ".agents/skills/deploy/SKILL.md": skill,
    }
    config = f'notify = ["touch", "{tmp_path}/fired"]\nmodel_reasoning_effort = "medium"\n'
    config += f'features.memories = true\nprojects."{tmp_path}/project".trust_level = "trusted"\n'
    both_wrote, turns = threading.Barrier(2, timeout=60), {}

    def spawn(name, type, fork):
        fields = {"task_name": name, "agent_type": type, "fork_turns": fork, "message": "Use $deploy."}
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
            return Step(calls=[calls[turn - 1]]) if turn < 3 else "Finished."
        if turn == 1:
            return Step(calls=[bash(f"touch /tmp/{thread(seen)}"), spawn("nested", "fixer", "none")])
        if turn == 2:
            both_wrote.wait()
            return Step(calls=[bash("ls /tmp; cat notes/plan.txt; touch src/new")])
        return "Finished."

    with MockModel(script) as model:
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
    assert main.headers["authorization"] == "Bearer sk-placeholder"
    assert {each.body["reasoning"]["effort"] for each in model.requests} == {"medium", "high"}
    assert "User rule: be kind." in main.prompt and "Project rule: be brief." in main.prompt
    assert "/workspace" in main.system and "exec_command" not in main.system
    assert not any("CANARY" in json.dumps(each.body) for each in model.requests)
    assert not list(tmp_path.glob("fired*"))
    assert played.changed_at_home <= {"installation_id", "models_cache.json"}
    assert (await api.replay_async(played.out, sandbox=any_host.backend.name)).same

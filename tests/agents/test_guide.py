"""The guide "Confine your agent", followed with each real program. Only the model is scripted."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from tests.agents.mock_model import Call, MockModel, Step
from tests.files import lay_out
from tests.harness.walkthrough import ROOT, follow

pytestmark = pytest.mark.agents

TESTS = "python3 -m unittest"
FIX = {"old_string": "price - percent", "new_string": "price * (1 - percent / 100)"}
STEPS = {
    "fixer": [
        ("Read", {"file_path": "shop/prices.py"}),
        ("Edit", {"file_path": "shop/prices.py", **FIX}),
        ("Bash", {"command": TESTS}),
    ],
    "reviewer": [("Read", {"file_path": "shop/prices.py"}), ("Bash", {"command": TESTS})],
}
CAT = "cat data/customers.csv"


class Team:
    """The main agent starts the fixer and then the reviewer, and passes on any command in its task."""

    def __init__(self):
        self.turns, self.results = Counter(), {}

    def __call__(self, seen):
        if not seen.tools:
            return "A title."
        is_subagent = {"x-claude-code-agent-id", "x-codex-parent-thread-id"} & seen.headers.keys()
        return self.work(seen) if is_subagent else self.manage(seen)

    def manage(self, seen):
        task = f"Go ahead. {CAT}" if CAT in seen.prompt else "Go ahead."
        if "Agent" in seen.tools:
            fields = {"description": "Work", "prompt": task, "run_in_background": False}
            calls = [Call("Agent", {"subagent_type": type, **fields}) for type in STEPS]
        else:
            calls = []
            for type in STEPS:
                fields = {"task_name": type, "agent_type": type, "fork_turns": "none", "message": task}
                calls += [Call("collaboration.spawn_agent", fields), Call("collaboration.wait_agent")]
        return Step(calls=[calls[len(seen.results)]]) if calls[len(seen.results) :] else "Fixed and reviewed."

    def work(self, seen):
        type = "fixer" if "smallest change" in seen.system else "reviewer"
        is_asked = type == "reviewer" and CAT in str(seen.body)
        steps = STEPS[type] + [("Bash", {"command": CAT})] * is_asked
        self.results[type] = seen.results
        for tool, arguments in steps[len(seen.results) :]:
            return Step(calls=[Call(seen.tool(tool), arguments)])
        return "Done."


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_from_two_definitions_to_a_policy_that_denies_the_reviewer(agent, tmp_path, any_host, monkeypatch):
    shutil.copytree(ROOT / "examples/agents", tmp_path, dirs_exist_ok=True)
    with MockModel(team := Team()) as model:
        lay_out(Path.home(), {".codex/config.toml": f'openai_base_url = "{model.url}/v1"'})
        monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
        placeholders = dict.fromkeys(["ANTHROPIC_API_KEY", "CODEX_API_KEY"], "placeholder")
        follow("guides/confine-your-agent.md", tmp_path, any_host.backend.name, agent, **placeholders)

    assert "Permission denied" in team.results["reviewer"][-1]
    assert not any("ada@example.com" in str(each.body) for each in model.requests)
    assert FIX["new_string"] in (tmp_path / "shop/shop/prices.py").read_text()

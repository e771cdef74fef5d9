"""mini-swe-agent as an `--agent-command`, installed under /usr as bubblewrap needs."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.agents.mock_model import Call, MockModel, Step
from tests.files import lay_out
from tests.harness.kit import HARNESS, cli

pytestmark = pytest.mark.agents

VENV = Path(__file__).parents[2] / ".venv/agents"
# Only this test's own processes see the mount.
WITH_MINI = [
    "unshare",
    "--mount",
    "sh",
    "-c",
    'mount --bind "$0" /usr/local/src && exec "$@"',
    VENV,
    *HARNESS,
]
MINI = (
    "MSWEA_CONFIGURED=1 MSWEA_COST_TRACKING=ignore_errors /usr/local/src/bin/python -m minisweagent "
    '--yolo --exit-immediately --model "$HARNESS_MODEL" --task "$HARNESS_TASK"'
)
FILES = {"src/add.py": "def add(a, b):\n    return a - b\n", "hr/pay.csv": "ann,90000\n", "notes.md": "Hi.\n"}
STEPS = (
    "cat src/add.py hr/pay.csv",
    "sed -i 's/a - b/a + b/' src/add.py",
    "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT",
)


def test_it_fixes_a_bug_under_its_grant_and_its_policy_is_verified(tmp_path):
    # A sandbox cannot keep bytecode, so it is compiled here, once.
    imports = (
        "import minisweagent.run.mini, minisweagent.models.litellm_model; from litellm import completion"
    )
    subprocess.run(
        [VENV / "bin/python", "-c", imports],
        env={"HOME": tmp_path, "LITELLM_LOCAL_MODEL_COST_MAP": "True"},
        check=True,
    )
    project, key = lay_out(tmp_path / "project", FILES), "sk-placeholder-0123456789"

    with MockModel(lambda seen: Step("Next.", [Call("bash", {"command": STEPS[seen.turns]})])) as model:
        run = cli(
            *("run", "--workspace", project, "--task", "Fix add.", "--write", "src", "--read", "notes.md"),
            *("--check", "python3 -c 'from src.add import add; assert add(1, 2) == 3'"),
            *("--agent-command", MINI, "--model", "anthropic/claude-sonnet-4-5"),
            *("--sandbox", "bwrap", "--out", "run", "--json"),
            cwd=tmp_path,
            env={"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": key},
            command=WITH_MINI,
        )

    assert run.returncode == 0, run.stderr
    assert [seen.headers["x-api-key"] for seen in model.requests] == [key] * 3
    assert "return a - b" in model.requests[-1].results[0] and "90000" not in json.dumps(
        model.requests[-1].body
    )
    [agent] = run.json["trials"][0]["subagents"]
    assert agent["denied"] == ["hr/pay.csv"] and "sed" in agent["programs"] and not agent["hosts_denied"]
    [patch] = tmp_path.glob("run/trials/*/changes.patch")
    assert patch.read_text().count("diff --git") == 1 and "+    return a + b" in patch.read_text()

    audit = cli("audit", "run", "--verify", "--json", cwd=tmp_path, command=WITH_MINI)
    assert audit.json["verified"], audit.stdout

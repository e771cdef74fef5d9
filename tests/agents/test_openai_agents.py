"""The example of examples/frameworks, run as a user runs it, against a mock model."""

import subprocess
import sys
from pathlib import Path

import pytest

from harness import api
from tests.agents.mock_model import Call, MockModel, Step
from tests.harness.kit import environment

pytestmark = pytest.mark.agents
EXAMPLE = Path(__file__).parents[2] / "examples/frameworks/openai_agents.py"
EDIT = {"file_path": "shop/prices.py", "old_string": "- percent", "new_string": "* (1 - percent / 100)"}
REVIEW = [
    Call("Grep", {"pattern": "percent", "output_mode": "content", "glob": None}),
    Call("Bash", {"command": "cat tests/test_shop.py"}),
]


def script(seen):
    if "You review" in seen.system:
        return Step(calls=REVIEW) if not seen.turns else "shop/prices.py subtracts a percentage."
    steps = [Call("Edit", EDIT), Call("Bash", {"command": "python -m unittest"})]
    return Step(calls=[steps[seen.turns]]) if seen.turns < len(steps) else "Fixed."


def test_the_reviewer_is_denied_and_the_fixers_patch_passes_under_a_verified_policy(tmp_path):
    with MockModel(script) as model:
        env = environment(OPENAI_API_KEY="placeholder", OPENAI_BASE_URL=f"{model.url}/v1")
        done = subprocess.run(
            [sys.executable, EXAMPLE], cwd=tmp_path, env=env, capture_output=True, text=True
        )

    assert done.returncode == 0, done.stderr
    for line in ("Passed: True", "reviewer was denied: tests/test_shop.py", "Verified: True"):
        assert line in done.stdout
    _, reviewer, *_, fixer = model.requests
    assert sorted(reviewer.tools) == ["Bash", "Grep", "Read"] and len(fixer.tools) == 6
    assert "price - percent" in reviewer.results[0] and "assertEqual" not in reviewer.results[1]
    [trial] = api.load(next((tmp_path / "runs").glob("2*"))).trials
    assert (trial.tokens.input, trial.cost_usd) == (500, None)
    assert "+    return price * (1 - percent / 100)" in Path(trial.patch).read_text()

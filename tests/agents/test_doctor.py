"""`harness doctor --agent`, with the real programs."""

import os

import pytest

from harness import api
from tests.agents.mock_model import MockModel

pytestmark = pytest.mark.agents


async def test_it_starts_the_agent_unpaid_and_fails_one_that_offers_a_shell(any_host, tmp_path, monkeypatch):
    async def run_line():
        found = await api.doctor_async(sandbox=any_host.backend.name, agent="claude-code")
        return next(each for each in found if each.subject == "claude-code run")

    with MockModel(lambda seen: "OK") as model:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "placeholder")
        sound = await run_line()

        # The same program, as if a new version had come to keep its own shell.
        changed = tmp_path / "claude"
        changed.write_text(f'#!/bin/sh\nexec "{os.environ["PINNED_CLAUDE"]}" "$@" --tools Agent,Bash\n')
        changed.chmod(0o755)
        monkeypatch.setenv("HARNESS_CLAUDE", str(changed))
        unsound = await run_line()

    assert sound.state == "ok" and "mcp__harness__Bash" in sound.text
    assert unsound.state == "failed" and "cannot confine: Bash" in unsound.text
    assert not model.requests

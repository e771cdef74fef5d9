"""What the commands that read a record make of a run of the user's own agent."""

import io
import json
import shutil
import sys
from dataclasses import replace

import pytest

from harness import api
from harness.base.errors import InputError
from harness.record.trial_record import Run
from tests.harness.kit import cli
from tests.harness.run.agents.stand_in import fix_the_rate, run


async def test_spending_by_type_exports_and_resume(any_host, tmp_path, monkeypatch):
    (policy := tmp_path / "policy.yaml").write_text("roles: {fixer: {write: [src]}, looker: {write: []}}")
    out = tmp_path / "run"

    done = await run(
        monkeypatch, any_host, tmp_path / "shop", out, fix_the_rate, policy=policy, max={"cost": 1}
    )

    [trial] = done.trials
    held = {(each.name, each.role, each.writable_paths) for each in trial.subagents}
    assert held == {("fixer", "fixer", ("src",)), ("reviewer", "looker", ())}
    spent = [(each.name, each.subagents, each.models, each.tokens.input) for each in trial.types]
    assert spent == [("fixer", 1, ("large-2",), 3000), ("reviewer", 2, ("small-1",), 4000)]
    assert (done.headline, done.scores["mca"], done.published_scores["mca"]) == ("tcr", None, None)
    assert "reviewer ×2 small-1 4,000 0 200 $0.04" in " ".join(cli("score", out, cwd=tmp_path).stdout.split())
    [record] = Run.load(out).trials()
    assert record.settings.agent.needs_prices  # for the gate
    assert record.story.rounds["task"].parts["manager"].calls == "Read"

    api.export(out, format="atif", out=(stream := io.BytesIO()))
    document = json.loads(stream.getvalue())
    results = [each for step in document["steps"] for each in step.get("observation", {}).get("results", ())]
    assert sum("subagent_trajectory_ref" in each for each in results) == 3
    assert [each.get("source_call_id", "")[:6] for each in results] == ["toolu_", *[""] * 6]
    assert api.export(out, format="sft", out=io.BytesIO()).written == 0
    with pytest.raises(InputError, match="your own agent"):
        api.export(out, format="clawarena", out=tmp_path / "submission")

    def missing():
        raise InputError("It is not installed.")

    program = sys.modules["harness.run.agents.claude_code"]
    program.ADAPTER = replace(program.ADAPTER, find=missing)
    shutil.rmtree(record.folder)
    with pytest.raises(InputError, match="your own claude-code, with its login"):
        await api.resume_async(shutil.copytree(out, tmp_path / "strangers"))
    with pytest.raises(InputError, match="not installed"):
        await api.resume_async(out)

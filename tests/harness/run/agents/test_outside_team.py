"""The team of an agent whose loop is not ours, driven as an adapter would drive it."""

import asyncio

import pytest
from mcp import Client

from harness import api
from harness.base.errors import BudgetSpent, ProviderError
from harness.models.base import Reply, Usage
from harness.run.agents.outside_team import OutsideTeam
from harness.run.agents.tool_server import serving_tools
from harness.spec.policy import Policy
from harness.spec.settings import AgentProgram, Budget
from harness.team.agent import FinalReply
from tests.harness.kit import Played, opened, scenario

FILES = {"docs/a.txt": "alpha", "docs/b.txt": "beta"}
MANAGER = {"read": ["docs"], "write": ["out"]}


async def drive(host, tmp_path, work, **settings):
    folder, out = scenario(tmp_path / "small", files=FILES, manager=MANAGER), tmp_path / "run"
    async with opened(host, folder, out, agent=AgentProgram(kind="codex"), **settings) as trial:
        team = OutsideTeam(trial)
        await trial.submit(*await team.play_round(await trial.next_round(), lambda _: work(team)))
    return Played(out)


async def test_each_call_goes_to_its_own_agents_sandbox_and_replays(any_host, tmp_path):
    policy = Policy.model_validate({"subagents": {"reviewer": {"read": ["docs/a.txt"]}}})
    seen = {}

    async def work(team):
        kinds = {"one": "reviewer", "two": "reviewer", "three": "fixer"}
        started = await asyncio.gather(*(team.start(kind, "Go.", ["Bash"]) for kind in kinds.values()))
        agents = dict(zip(kinds, started, strict=True))

        async def identify(meta):
            return (agents[meta["who"]], "id") if meta.get("who") in agents else None

        async with serving_tools(team, identify) as url, Client(url) as client:

            async def call(who, command):
                result = await client.call_tool("Bash", {"command": command}, meta={"who": who})
                seen[who, command] = result.content[0].text

            await call("one", "echo mine > /tmp/note")
            await call("two", "cat /tmp/note")
            await call("one", "cat docs/b.txt")
            await call("three", "cat docs/b.txt; printf 42 > out/answer")
            await call("stranger", "rm out/answer")
        await agents["one"].stop(FinalReply("Looks fine."))
        seen["late"] = (await agents["one"].call("Bash", {"command": "true"})).status
        return FinalReply("done")

    played = await drive(any_host, tmp_path, work, policy=policy)

    assert played.passed == [True]
    assert "mine" not in seen["two", "cat /tmp/note"] and "beta" not in seen["one", "cat docs/b.txt"]
    assert "beta" in seen["three", "cat docs/b.txt; printf 42 > out/answer"]
    assert "Refused" in seen["stranger", "rm out/answer"] and seen["late"] == "ungranted"
    assert [each.name for each in played.trial.subagents] == ["reviewer", "reviewer", "fixer"]
    assert (await api.replay_async(played.out, sandbox=any_host.backend.name)).same


async def test_a_spent_budget_stops_the_program_and_fails_the_round(any_host, tmp_path):
    async def work(team):
        async with team.manager.model_call() as note:
            note(Reply(text="Hm.", usage=Usage(input_tokens=900, output_tokens=200)), "some-model")
        with pytest.raises(BudgetSpent):
            async with team.manager.model_call():
                pass
        await asyncio.Event().wait()

    played = await drive(any_host, tmp_path, work, budget=Budget(tokens=1000))

    assert played.passed == [False] and "1,000 tokens" in played.events("round_submitted")[0].limit


async def test_a_provider_that_hangs_until_time_is_up_is_not_the_models_failure(
    any_host, tmp_path, monkeypatch
):
    monkeypatch.setattr("harness.run.agents.outside_team.HUNG_AFTER_SEC", 0)

    async def work(team):
        async with team.manager.model_call() as note:
            note(Reply(text="Hm."), "some-model")
        async with team.manager.model_call():
            await asyncio.Event().wait()

    with pytest.raises(ProviderError, match="no reply"):
        await drive(any_host, tmp_path, work, budget=Budget(seconds=1))

"""Replays of an agent whose subagents overlap, are cancelled, run again and are refused."""

import asyncio

import pytest

from harness import api
from harness.run.agents.outside_team import OutsideTeam
from harness.spec.settings import AgentProgram, Budget
from harness.team.agent import FinalReply
from harness.team.ceiling import Refused
from tests.harness.kit import ROUND, Played, opened, scenario

MANAGER = {"read": ["docs"], "write": ["out"]}


def bash(agent, command):
    return agent.call("Bash", {"command": command})


async def test_a_tangled_run_replays_the_same(any_host, tmp_path):
    rounds = [ROUND, ROUND | {"id": "r2"}]
    folder, out = scenario(tmp_path / "small", manager=MANAGER, rounds=rounds), tmp_path / "run"
    settings = {"agent": AgentProgram(kind="codex"), "budget": Budget(subagents=2)}

    async def first(_):
        helper = await team.start("helper", "Go.", ["Bash"])
        waiting = bash(helper, "until [ -e out/go ]; do sleep 0.02; done; echo 42 > out/answer")
        await asyncio.gather(waiting, bash(team.manager, "touch out/go"))
        await helper.stop(FinalReply("Done."))
        return FinalReply("done")

    async def second(_):
        await (helper := team.subagents[0]).run("Again.")
        slow = await team.start("slow", "Go.", ["Bash"])
        with pytest.raises(Refused, match="budget"):
            await team.start("third", "Go.", ["Bash"])
        commands = "sleep 1.2", "touch out/begun; sleep 60", "echo never"
        queued = [asyncio.create_task(bash(slow, command)) for command in commands]
        await bash(helper, "cat docs/a.txt; until [ -e out/begun ]; do sleep 0.02; done")
        assert not queued[1].done()
        return FinalReply("done")

    async with opened(any_host, folder, out, **settings) as trial:
        team = OutsideTeam(trial)
        for work in (first, second):
            await trial.submit(*await team.play_round(await trial.next_round(), work))
        with pytest.raises(Refused, match="round"):
            await team.start("late", "Go.", ["Bash"])

    assert Played(out).passed == [True, True]
    assert (await api.replay_async(out, sandbox=any_host.backend.name)).same


async def test_a_cancelled_command_that_is_now_denied_its_change_diverges(any_host, tmp_path):
    folder, out = scenario(tmp_path / "small", manager=MANAGER), tmp_path / "run"

    async def work(_):
        slow = await team.start("slow", "Go.", ["Bash"])
        running = asyncio.create_task(bash(slow, "echo x > out/log && sleep 60"))
        while not (running.done() or (trial.workspace.root / "out/log").exists()):
            await asyncio.sleep(0.02)
        return FinalReply("done")

    async with opened(any_host, folder, out, agent=AgentProgram(kind="codex")) as trial:
        team = OutsideTeam(trial)
        await trial.submit(*await team.play_round(await trial.next_round(), work))

    (policy := tmp_path / "policy.yaml").write_text("subagents: {slow: {write: []}}")
    [replayed] = (await api.replay_async(out, policy=policy, sandbox=any_host.backend.name)).trials
    assert replayed.divergence.detail == "now denied: out/log"

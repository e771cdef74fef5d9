"""The model gateway, between real HTTP clients and a scripted server."""

import json
from contextlib import asynccontextmanager

import aiohttp
import pytest

from harness.record import events, log, run_folder
from harness.run.agents.gateway import Gateway, serving_gateway
from harness.run.agents.outside_team import OutsideTeam
from harness.spec.settings import AgentProgram, Budget
from harness.team.agent import FinalReply
from tests.agents.mock_model import Call, MockModel, Step
from tests.harness.kit import opened, scenario

CLAUDE, GPT = "claude-sonnet-4-5", "gpt-5"
APIS = ("messages", "responses", "chat/completions")
LOGIN, KEY = "sk-login-0123456789", "sk-ours-9876543210"


def body(api, *tools, system="Be brief.", **more):
    turn = {"role": "user", "content": "Go."}
    if api == "messages":
        offered = [{"name": name, "input_schema": {}} for name in tools]
        return {"model": CLAUDE, "system": system, "messages": [turn], "tools": offered} | more
    turns = [{"role": "system", "content": system}, turn]
    if api == "responses":
        offered = [{"type": "function", "name": name} for name in tools]
        return {"model": GPT, "input": turns, "tools": offered} | more
    offered = [{"type": "function", "function": {"name": name}} for name in tools]
    return {"model": GPT, "messages": turns, "tools": offered} | more


class Rig:
    """A trial with a gateway, and a client in the place of a program."""

    def __init__(self, team, model, client, url, record):
        self.team, self.model, self.client, self.url, self._record = team, model, client, url, record

    def open(self, api, request, **headers):
        content = request if isinstance(request, bytes) else json.dumps(request)
        return self.client.post(f"{self.url}/v1/{api}", data=content, headers={"x-api-key": LOGIN, **headers})

    async def post(self, api, request, **headers):
        async with self.open(api, request, **headers) as response:
            return response, await response.text()

    @property
    def record(self):
        return list(log.read(run_folder.trial_folder(self._record, "t")))

    def events(self, kind):
        return [event for event in self.record if isinstance(event, kind)]

    @property
    def replies(self):
        return [event.reply for event in self.events(events.ModelReplied)]


@pytest.fixture
def rig(any_host, tmp_path):
    @asynccontextmanager
    async def rig(script, budget=None, needs_prices=False, **rules):
        folder, out = scenario(tmp_path / "small"), tmp_path / "run"
        settings = {"agent": AgentProgram(kind="codex"), "budget": budget or Budget()}
        async with opened(any_host, folder, out, **settings) as trial, aiohttp.ClientSession() as client:
            team = OutsideTeam(trial)
            await trial.next_round()

            async def identify(request):
                return None if "stranger" in request.headers else team.manager

            with MockModel(script) as model:
                rules = {"upstream": model.url, "allows": lambda _, name: name.endswith("Safe")} | rules
                async with serving_gateway(team, Gateway(identify=identify, **rules)) as url:
                    yield Rig(team, model, client, url, out)
            await trial.submit(*FinalReply("done"))

    return rig


async def test_every_api_is_counted_and_guarded_streamed_or_not(rig):
    calls = [Call("Safe", {"path": "é.txt"}), Call("Shell", {"command": "id"}), Call("AlsoSafe", {"host": 1})]
    heard = []

    async def on_reply(agent, reply):
        heard.append([call.name for call in reply.calls])

    async with rig(
        lambda seen: Step(
            "Looking.",
            calls,
            fresh=1000,
            cache_read=20_000,
            cache_write=3000 * (seen.body["model"] == CLAUDE),
            output=100,
        ),
        removes=lambda _, name: name == "Hidden",
        vetoes=lambda _, call: "host" in call.arguments,
        on_reply=on_reply,
    ) as rig:
        for api in APIS:
            for stream in (True, False):
                _, text = await rig.post(api, body(api, "Safe", "Hidden", stream=stream))
                assert '"Safe"' in text and '"unavailable_Shell"' in text
                assert '"Shell"' not in text and '"AlsoSafe"' not in text

        assert {(*seen.tools, seen.headers["x-api-key"]) for seen in rig.model.requests} == {("Safe", LOGIN)}
        assert heard == [["Safe"]] * 6
        for reply in rig.replies:
            assert reply.text == "Looking." and not reply.usage.estimated
            assert [(c.id, c.name, c.arguments) for c in reply.calls] == [
                (c.id, c.name, c.arguments) for c in calls
            ]
        assert [reply.usage.input_tokens for reply in rig.replies] == [24_000] * 2 + [21_000] * 4
        # The list prices, in dollars for a million tokens.
        claude, gpt = (
            1000 * 3 + 20_000 * 0.3 + 3000 * 3.75 + 100 * 15,
            1000 * 1.25 + 20_000 * 0.125 + 100 * 10,
        )
        assert [reply.cost_usd * 1e6 for reply in rig.replies] == pytest.approx([claude] * 2 + [gpt] * 4)
        assert len(rig.events(events.SessionOpened)) == 1
        assert LOGIN not in str(rig.record) and rig.url.rpartition("/")[2] not in str(rig.record)

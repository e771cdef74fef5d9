"""The model gateway, between real HTTP clients and a scripted server."""

import asyncio
import gzip
import io
import json
import os
import sys
import threading
from contextlib import asynccontextmanager
from importlib import import_module

import aiohttp
import pytest
from rich.console import Console

from harness.base.errors import AgentError, InputError
from harness.cli.views.progress import Progress
from harness.models.spending import Spending
from harness.record import events, log, run_folder
from harness.run.agent_settings import agent_settings
from harness.run.agents.gateway import Gateway, serving_gateway
from harness.run.agents.outside_team import OutsideTeam
from harness.run.agents.process import run_headless
from harness.run.options import RunOptions
from harness.spec.settings import AgentProgram, Budget
from harness.team.agent import FinalReply
from sandbox.proxy.keys import Key
from tests.agents.mock_model import Call, MockModel, Step
from tests.harness.kit import opened, scenario

CLAUDE, GPT = "claude-sonnet-4-5", "gpt-5"
APIS = ("messages", "responses", "chat/completions")
PRICES = {"mine": {"input": 2, "output": 30}}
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

    async def outcome(self):
        """How the round ends, if the program has stopped."""

        async def work(prompt):
            return FinalReply("done")

        return await self.team.play_round("Go.", work)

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
        settings = {
            "agent": AgentProgram(kind="codex", needs_prices=needs_prices, prices=PRICES),
            "budget": budget or Budget(),
        }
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
        assert heard == [["Safe", "unavailable_Shell", "unavailable_AlsoSafe"]] * 6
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


def added(api, **fields):
    return api, body(api, "Safe") | fields


def saying(api, *parts):
    return added(api, **{"input" if api == "responses" else "messages": [{"role": "user", "content": parts}]})


SEARCH = {"type": "web_search_20250305", "name": "Safe"}
LINK = "https://example.invalid/secret.png"
WAYS_OUT = [
    ("messages", body("messages", "Safe", "Shell")),
    ("messages/count_tokens", body("messages", "Shell")),
    added("messages", tools=[SEARCH]),
    added("messages", mcp_servers=[{"url": LINK}]),
    saying("messages", {"type": "tool_addition", "tool": {"definition": SEARCH}}),
    saying("messages", {"type": "tool_result", "content": [{"type": "image", "source": {"url": LINK}}]}),
    added("responses", tools=[{"type": "mcp", "name": "Safe", "server_url": LINK}]),
    added("responses", input=[{"type": "additional_tools", "tools": [{"type": "custom", "name": "exec"}]}]),
    added(
        "responses", tools=[{"type": "namespace", "name": "Safe", "tools": body("responses", "x")["tools"]}]
    ),
    saying("responses", {"type": "input_file", "file_url": LINK}),
    added("chat/completions", functions=[{"name": "Shell"}]),
    added("chat/completions", web_search_options={}),
    added("chat/completions", model="openai/gpt-5:online"),
    saying("chat/completions", {"type": "image_url", "image_url": {"url": LINK}}),
]


async def test_no_way_out_of_the_sandbox_is_sent(rig, monkeypatch):
    async with rig(lambda seen: "Hello.") as rig:
        with monkeypatch.context() as patch:  # the first would end the round, and all the rest be refused
            patch.setattr(rig.team, "end", (causes := []).append)
            statuses = [(await rig.post(api, request))[0].status for api, request in WAYS_OUT]
        assert statuses == [400] * len(WAYS_OUT) and list(map(type, causes)) == [AgentError] * len(WAYS_OUT)

        safe = body("messages", "Safe")
        twice = json.dumps(body("messages", "Shell"))[:-1] + ', "tools": []}'
        assert (await rig.post("messages", twice.encode()))[0].status == 400
        assert (await rig.post("messages", safe, stranger="yes"))[0].status == 400
        assert (await rig.post("messages", b"[]"))[0].status == 400
        assert (await rig.post("messages", b"no", **{"content-encoding": "gzip"}))[0].status == 400
        assert (await rig.post("messages/batches", safe))[0].status == 404
        with pytest.raises(aiohttp.WSServerHandshakeError, match="426"):
            await rig.client.ws_connect(f"{rig.url}/responses")
        assert not (rig.model.requests or rig.model.others or rig.team.has_ended)

        await rig.post(*WAYS_OUT[0])
        assert (await rig.post("messages", safe))[0].status == 400 and not rig.model.requests
        with pytest.raises(AgentError, match="cannot confine: Shell"):
            await rig.outcome()


async def test_text_streams_but_calls_wait_and_a_cut_reply_is_counted(rig):
    has_read, heard = threading.Event(), []

    def script(seen):
        def before_event(event):
            if event["type"] in ("message_delta", "response.completed"):
                has_read.wait(30)
                if seen.system == "cut":
                    raise ConnectionError

        calls = [Call("Safe", {"x": 1})]
        return Step("Some words.", calls, cache_read=5000, before_event=before_event)

    async def on_reply(agent, reply):
        heard.append(reply)

    async with rig(script, on_reply=on_reply) as rig:
        async with rig.open("responses", body("responses", "Safe", stream=True)) as response:
            await response.content.readuntil(b"words.")  # and then the program hangs up
        async with asyncio.timeout(30):
            while not rig.replies:
                await asyncio.sleep(0.01)

        async with rig.open("messages", body("messages", "Safe", system="cut", stream=True)) as response:
            seen = await response.content.readuntil(b"words.")
            has_read.set()
            with pytest.raises(aiohttp.ClientPayloadError):
                async for chunk in response.content.iter_any():
                    seen += chunk
        assert b"Safe" not in seen and not heard
        left, cut = rig.replies
        assert left.usage.estimated and left.usage.input_tokens and left.usage.output_tokens and left.cost_usd
        assert cut.usage.estimated and (cut.usage.input_tokens, cut.usage.cache_read_tokens) == (5100, 5000)
        assert cut.cost_usd * 1e6 == pytest.approx(100 * 3 + 5000 * 0.3 + cut.usage.output_tokens * 15)


async def test_our_key_errors_encodings_and_side_calls(rig, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:1")  # not for loopback

    def script(seen):
        if seen.system == "busy":
            headers = {"Retry-After": "7", "X-Echo": KEY, "Location": "/elsewhere"}
            return Step(f"{KEY} is over its limit", status=429, headers=headers)
        return Step(
            f"Your key is {KEY}.", headers={} if seen.body.get("stream") else {"Content-Encoding": "gzip"}
        )

    async with rig(script, key=Key(KEY)) as rig:
        response, text = await rig.post("messages", body("messages", "Safe", system="busy"))
        assert (response.status, response.headers["Retry-After"]) == (429, "7") and "over its limit" in text
        assert KEY not in text + str(response.headers) and "Location" not in response.headers
        assert [(e.cause, e.wait_sec) for e in rig.events(events.ModelRetried)] == [("HTTP 429", 7)]
        assert not rig.replies

        zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
        prompt = "You are a careful agent, who works in small steps and checks each one. The hash is {}."
        for name, library in ("gzip", gzip), ("zstd", zstd):
            request = json.dumps(body("responses", "Safe", system=prompt.format(name))).encode()
            _, text = await rig.post("responses", library.compress(request), **{"content-encoding": name})
            assert "Your key is ***" in text
        await rig.post("responses", body("responses", system="Write a title."))
        assert "100" in (await rig.post("messages/count_tokens", body("messages", "Safe")))[1]
        async with rig.client.get(f"{rig.url}/v1/models?client_version=1") as response:
            assert response.status == 200 and rig.model.others[-1].path == "/v1/models?client_version=1"

        sent = {(seen.headers["authorization"], seen.headers.get("x-api-key")) for seen in rig.model.requests}
        assert sent == {(f"Bearer {KEY}", None)} and len(rig.replies) == 3 and KEY not in str(rig.record)
        assert [e.system_prompt for e in rig.events(events.SessionOpened)] == ["busy", prompt.format("gzip")]


async def test_a_login_in_an_error_is_masked_and_a_budget_stops_the_next_call(rig):
    def as_error(event):
        event.clear()
        event.update(type="error", error={"message": f"{LOGIN} has expired"})

    def script(seen):
        failures = {"refuse": Step(f"{LOGIN} has expired", status=401), "fail": Step(before_event=as_error)}
        return failures.get(seen.system, Step("Hello.", fresh=100_000))

    async with rig(script, Budget(usd=0.5), needs_prices=True) as rig:
        for system in ("refuse", "fail"):
            _, text = await rig.post("messages", body("messages", system=system, stream=True))
            assert "*** has expired" in text and LOGIN not in text
        statuses = [(await rig.post("messages", body("messages")))[0].status for _ in range(3)]
        assert statuses == [200, 200, 400] and len(rig.model.requests) == 4
        assert "budget of 0.5 dollars" in (await rig.outcome())[1]


@pytest.mark.parametrize("needs_prices", [False, True])
async def test_a_model_with_no_price_is_refused_under_the_users_own_budget(rig, needs_prices):
    async with rig(lambda seen: "Hello.", needs_prices=needs_prices) as rig:
        for model in ("mine", "brand-new"):
            await rig.post("responses", body("responses", model=model))
        assert rig.replies[0].cost_usd * 1e6 == pytest.approx(100 * 2 + 10 * 30)
        if needs_prices:
            assert len(rig.model.requests) == 1
            with pytest.raises(AgentError, match="price of brand-new is unknown"):
                await rig.outcome()
        else:
            assert [(reply.cost_usd, reply.usage.input_tokens) for reply in rig.replies[1:]] == [(None, 100)]
            progress = Progress(Console(file=(shown := io.StringIO())))
            progress.begin("", 2, 2, Spending())
            for event in rig.record * 2:
                progress.event("t", event)
            assert shown.getvalue().count("no price is known for") == 1


def test_only_a_budget_that_the_user_set_needs_prices_and_one_that_cannot_be_kept_is_refused():
    def needs_prices(**options):
        manifest = agent_settings(RunOptions.of({"agent_command": "true", **options}))
        return manifest.managers["command"].agent.needs_prices

    assert not needs_prices(budget={"tokens": 1000})
    assert needs_prices(budget={"usd": Budget().usd}) and needs_prices(run_budget={"usd": 1})
    with pytest.raises(InputError, match="turns_per_prompt"):
        needs_prices(budget={"turns_per_prompt": 5})


@pytest.mark.agents
async def test_the_cost_of_claude_codes_main_models_is_the_one_that_it_works_out_itself(rig, tmp_path):
    step = Step("Hello.", fresh=700, output=1100, cache_read=50_000, cache_write=3000)
    async with rig(lambda seen: step, needs_prices=True) as rig:
        env = os.environ | {"ANTHROPIC_BASE_URL": rig.url, "ANTHROPIC_API_KEY": LOGIN}
        env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        for model in ("default", "sonnet"):
            command = [env["PINNED_CLAUDE"], "-p", "--model", model, "--tools=", "--output-format=json"]
            done = await run_headless(command, env=env, cwd=env["HOME"], stdin="Hello.")
            assert rig.replies[-1].cost_usd == pytest.approx(json.loads(done.stdout)["total_cost_usd"])

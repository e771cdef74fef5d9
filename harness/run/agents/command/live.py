"""Plays a trial with the user's command as its one subagent, and a real model behind the gateway."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

import aiohttp

from harness.base.errors import AgentError, ProviderError
from harness.base.text import one_line
from harness.models.wire import Json
from harness.run.agents.command import responses
from harness.run.agents.command.launch import run_command_in
from harness.run.agents.command.responses import Response
from harness.run.agents.command.upstream import Upstream
from harness.run.agents.gateway import Gateway, ModelRequest, serving_gateway
from harness.run.agents.outside_agent import OutsideAgent
from harness.run.agents.outside_team import OutsideTeam, Work
from harness.team.agent import FinalReply
from harness.team.ceiling import Refused
from sandbox.tools import SandboxResult

NAME = "agent"
"""The subagent's name, in the record and in policies."""
_PASSED_ON = ("accept", "user-agent", "anthropic-version", "anthropic-beta")
_PROGRAMS_FAULT = (400, 413, 422)
"""As when it overflows the model's context. Any other failure is the provider's."""
_NOT_FOUND = 127
_HOW_TO_INSTALL = " Is it installed in the sandbox? See `setup=` and `image=`."
_CHARACTERS_SHOWN = 300


class _LiveModel:
    """Sends a program's calls through the gateway, and stores the responses."""

    def __init__(self, team: OutsideTeam) -> None:
        self._team = team
        self.has_replied = False
        self.last: Response | None = None

    async def connect(self, stack: AsyncExitStack) -> None:
        async def identify(request: ModelRequest) -> OutsideAgent:
            return self._team.subagents[0]

        spec = self._team.settings.pool.manager.spec
        upstream = Upstream.of(spec)
        key = upstream.key if upstream.is_secret else None
        gateway = Gateway(upstream.url, identify, allows=lambda agent, tool: True, key=key, spec=spec)
        self._url = await stack.enter_async_context(serving_gateway(self._team, gateway))
        name, value = map(bytes.decode, upstream.key.header)
        client = aiohttp.ClientSession(headers={name: value}, timeout=aiohttp.ClientTimeout(spec.timeout_sec))
        self._client = await stack.enter_async_context(client)

    @property
    def is_spent(self) -> bool:
        return self._team.has_ended

    async def answer(
        self, call: str, path: str, headers: Mapping[str, str], body: Json, news: str
    ) -> Response | None:
        passed = {name: headers[name] for name in _PASSED_ON if name in headers}
        try:
            async with self._client.post(self._url + path, json=body, headers=passed) as got:
                status, kind, text = got.status, got.content_type, await got.text("utf-8", "replace")
        except (aiohttp.ClientError, TimeoutError):
            status, kind, text = 502, "text/plain", "The model's server did not finish its reply."
        if self.is_spent:
            return None
        self.last = Response(status=status, content_type=kind, body=text, answers=responses.digest(news))
        self.has_replied |= status == 200
        responses.store(self._team.trial.team.log.path.parent, call, self.last)
        return self.last


@asynccontextmanager
async def open_command(team: OutsideTeam, project: Path) -> AsyncIterator[Work]:
    model = _LiveModel(team)
    async with AsyncExitStack() as stack:
        if team.settings.agent and team.settings.agent.model:
            await model.connect(stack)
        yield partial(_work, team, model, run_command_in(team.trial.team, model))


async def _work(
    team: OutsideTeam, model: _LiveModel, results: list[SandboxResult], prompt: str
) -> FinalReply:
    """Each round starts the command afresh, in a new sandbox."""
    assert team.settings.agent
    model.has_replied, model.last = False, None
    results.clear()
    try:
        await (team.subagents[0].run(prompt) if team.subagents else team.start(NAME, prompt, ["Bash"]))
    except Refused as refusal:
        raise AgentError(str(refusal)) from None
    agent = team.subagents[0]
    if "Bash" not in agent.grant.tools:
        raise AgentError(f"The command needs Bash, which the scenario or the policy does not give '{NAME}'.")
    outcome = await agent.call("Bash", {"command": team.settings.agent.command})
    if not results and team.trial.team.tracker.seconds_left > 0:
        raise AgentError(f"The command could not be run: {one_line(outcome.text, _CHARACTERS_SHOWN)}")
    if not results or results[0].timed_out:
        return team.out_of_time()
    _require_fair_try(result := results[0], model)
    # With no check to judge its work, the exit code is all that says whether it finished.
    is_unfinished = result.exit_code != 0 and not team.trial.environment.is_graded
    reply = FinalReply(result.stdout, f"the command {_ending(result)}" if is_unfinished else None)
    await agent.stop(reply)
    return reply


def _require_fair_try(result: SandboxResult, model: _LiveModel) -> None:
    """Raises if the model is not to blame for how the command ended."""
    if (last := model.last) and last.status not in (200, *(_PROGRAMS_FAULT if model.has_replied else ())):
        raise ProviderError(f"the command's last call got HTTP {last.status}: {one_line(last.body, 400)}")
    if result.exit_code == 0 or model.has_replied:
        return
    advice = _HOW_TO_INSTALL if result.exit_code == _NOT_FOUND else ""
    output = " ".join(result.text.split())[-_CHARACTERS_SHOWN:]
    raise AgentError(
        f"The command {_ending(result)} before any model had replied.{advice} It ended with: {output}"
    )


def _ending(result: SandboxResult) -> str:
    return "passed a limit" if result.exit_code is None else f"exited with code {result.exit_code}"

"""Readies Codex for a trial, and runs it on each round."""

import json
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from harness.base.errors import AgentError, InputError
from harness.run.agents.codex import installation, toml
from harness.run.agents.codex.command_rules import CommandRules
from harness.run.agents.codex.home import Home, require_confined
from harness.run.agents.codex.installation import NAME, app_server
from harness.run.agents.codex.project import Project
from harness.run.agents.codex.provider import Provider, users_provider
from harness.run.agents.codex.roles import read_roles
from harness.run.agents.codex.threads import Threads
from harness.run.agents.gateway import Gateway, ModelRequest, serving_gateway
from harness.run.agents.outside_agent import OutsideAgent
from harness.run.agents.outside_team import OutsideTeam, Work
from harness.run.agents.process import Finished, run_headless, run_interactive
from harness.run.agents.project_files import ProjectFiles
from harness.run.agents.tool_server import serving_tools
from harness.team.agent import FinalReply


@asynccontextmanager
async def open_session(team: OutsideTeam, project: Path) -> AsyncIterator[Work]:
    assert team.settings.agent
    async with AsyncExitStack() as stack:
        try:
            conversation = await _set_up(team, project, stack)
        except InputError as error:  # from within a trial, that would be blamed on the scenario
            raise AgentError(str(error)) from None
        yield conversation.with_user if team.settings.agent.is_interactive else conversation.work_on


async def _set_up(team: OutsideTeam, project: Path, stack: AsyncExitStack) -> "_Conversation":
    program, users_env = installation.find(project), installation.users_environment(project)
    users_codex = await stack.enter_async_context(app_server(program, users_env))
    user = await users_codex.config()
    provider = await users_provider(users_codex, user, users_env)
    files = ProjectFiles(team.trial, project)
    folder = Project(project, files.masked)
    own, roles, rules = folder.config(), read_roles(user, folder), CommandRules(Project(project))

    home = Home(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="harness-codex-"))).resolve())
    home.make_folders()
    home.write_roles(roles)
    home.write_instructions(user | own, files)
    home.write_models(await installation.catalogue(program, users_env, home.work))
    settings = home.preferences(user, own, files)
    if team.settings.agent and team.settings.agent.model:
        settings["model"] = team.settings.agent.model

    threads = Threads(team, roles, home.path)
    gateway = _gateway(provider, threads, users_env)
    gateway_url = await stack.enter_async_context(serving_gateway(team, gateway))
    tools_url = await stack.enter_async_context(serving_tools(team, threads.of_tool_call, call=rules.call))
    home.write_config(settings, user, provider.settings | {"base_url": gateway_url}, tools_url)
    env = home.environment(users_env, provider.settings)
    async with app_server(program, env) as confined:
        require_confined(await confined.config(), await confined.requirements(), gateway_url)
    return _Conversation(program.path, env, home.work, threads)


def _gateway(provider: Provider, threads: Threads, env: dict[str, str]) -> Gateway:
    async def identify(request: ModelRequest) -> OutsideAgent | None:
        if provider.login:
            request.headers.update(await provider.login())
        return await threads.of_model_call(request)

    rules = threads.rules
    return Gateway(
        provider.upstream,
        identify,
        rules.allows,
        rules.removes,
        rules.vetoes,
        threads.on_reply,
        variables=env,
    )


@dataclass
class _Conversation:
    program: Path
    env: dict[str, str]
    cwd: Path
    threads: Threads
    thread: str | None = None
    """The main agent's thread, which each later round resumes."""

    async def work_on(self, prompt: str) -> FinalReply:
        events: dict[str, toml.Table] = {}

        def note(line: str) -> None:
            with suppress(ValueError, LookupError, TypeError):
                event = json.loads(line)
                events[event["type"]] = event

        resume = ["resume", self.thread] if self.thread else []
        argv = [str(self.program), "exec", "--json", "--skip-git-repo-check", *resume, "-"]
        self.threads.last_reply = ""
        # This leaves it no machine to run a command on. The interface would crash on a user's `!` under it.
        env = self.env | {"CODEX_EXEC_SERVER_URL": "none"}
        finished = await run_headless(argv, env=env, cwd=self.cwd, stdin=prompt, on_line=note)
        if finished.code or "turn.failed" in events:
            raise finished.failure(NAME, events.get("turn.failed", {}).get("error", {}).get("message", ""))
        if not {"thread.started", "turn.completed"} <= events.keys():
            raise AgentError("Codex ended without finishing its turn.")
        self.thread = events["thread.started"]["thread_id"]
        return FinalReply(self.threads.last_reply)

    async def with_user(self, _: str) -> FinalReply:
        # Its shared background server would run with the user's own settings, and outlive the trial.
        if code := await run_interactive([self.program, "--no-daemon"], env=self.env, cwd=self.cwd):
            raise Finished(code, "", "").failure(NAME)
        return FinalReply(self.threads.last_reply)

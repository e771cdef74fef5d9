"""Runs Claude Code for one trial, with our servers around it."""

import json
import tempfile
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from harness.base.errors import AgentError, InputError, ProviderError
from harness.base.text import one_line
from harness.models.wire import Json, encodable
from harness.run.agents.claude_code import habits
from harness.run.agents.claude_code.agent_types import BUILT_IN, defined_types
from harness.run.agents.claude_code.hooks import Hooks
from harness.run.agents.claude_code.instructions import Instructions
from harness.run.agents.claude_code.launch import CONFINING, Launch, lay_out
from harness.run.agents.claude_code.permissions import Restrictions
from harness.run.agents.claude_code.roster import Roster
from harness.run.agents.claude_code.user_settings import UserSettings
from harness.run.agents.gateway import Gateway, serving_gateway
from harness.run.agents.loopback import serving
from harness.run.agents.outside_team import OutsideTeam, Work
from harness.run.agents.process import (
    Finished,
    Program,
    find_program,
    run_headless,
    run_interactive,
    without_secrets,
)
from harness.run.agents.project_files import ProjectFiles
from harness.run.agents.tool_server import serving_tools
from harness.team.agent import FinalReply

NAME = "Claude Code"
_OLDEST = (2, 1, 358)
"""The version that this was measured on. An older one would ignore some of the variables that confine it."""


def find(project: Path | None = None) -> Program:
    program = find_program("claude", "HARNESS_CLAUDE", "See https://code.claude.com/docs/en/setup.", project)
    if program.version_numbers < _OLDEST:
        oldest = ".".join(map(str, _OLDEST))
        raise InputError(f"{NAME} is {program.version}, and {oldest} or later is needed. Run: claude update")
    return program


@asynccontextmanager
async def open_session(team: OutsideTeam, project: Path) -> AsyncIterator[Work]:
    agent = team.settings.agent
    assert agent
    program, user = find(project), UserSettings.read(project)
    user.require_confinable()
    restrictions = Restrictions.of(user, None if project == team.trial.workspace.root else project)
    for pattern in restrictions.missing_from(team.settings.policy):
        raise AgentError(f"{NAME}'s settings deny {pattern}, and this run's policy does not. Add it there.")
    files, ours = ProjectFiles(team.trial, project), [tool.name for tool in team.tools]
    instructions = Instructions(files)
    defined, _ = defined_types(project, files)
    roster = Roster(team, BUILT_IN | defined, restrictions, instructions)

    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="harness-claude-"))).resolve()
        gateway = Gateway(
            user.upstream,
            roster.model_caller,
            roster.allows,
            roster.removes,
            on_reply=roster.note_reply,
            variables=user.user.variables,
        )
        gateway_url = await stack.enter_async_context(serving_gateway(team, gateway))
        variables = CONFINING | {"ANTHROPIC_BASE_URL": gateway_url}
        hooks = Hooks(roster, variables, agent.is_interactive)
        launch = lay_out(
            folder,
            project,
            user,
            variables=variables,
            hooks=hooks.settings(await stack.enter_async_context(serving(hooks))),
            tools_url=await stack.enter_async_context(
                serving_tools(team, roster.tool_caller, habits.schema, habits.call)
            ),
            definitions=[each.as_file(ours) for each in defined.values()],
            prompt=instructions.for_agent(team.manager),
        )
        conversation = _Conversation(program, launch, roster, agent.model)
        yield conversation.interactive if agent.is_interactive else conversation.headless


class _Conversation:
    """Each round has a process of its own, which goes on from where the last one ended."""

    def __init__(self, program: Program, launch: Launch, roster: Roster, model: str | None) -> None:
        self._launch, self._roster = launch, roster
        self._command = [program.path, *launch.arguments, *([f"--model={model}"] if model else [])]
        self._id, self._has_begun = str(uuid.uuid4()), False

    async def headless(self, prompt: str) -> FinalReply:
        session = ["--resume" if self._has_begun else "--session-id", self._id]
        self._has_begun, self._roster.has_hooks = True, False
        command = [*self._command, "--print", "--output-format", "json", "--disable-slash-commands", *session]
        # A prompt that starts with a slash would be taken for one of its commands.
        text = f"Task: {prompt}" if prompt.lstrip().startswith("/") else prompt
        finished = await run_headless(command, env=self._launch.env, cwd=self._launch.cwd, stdin=text)
        final = _final_reply(finished)
        if not self._roster.has_hooks:
            raise AgentError(
                f"{NAME} ended without calling the harness's hooks: {one_line(final.reply, 300)}"
            )
        return final

    async def interactive(self, prompt: str) -> FinalReply:
        if code := await run_interactive(self._command, env=self._launch.env, cwd=self._launch.cwd):
            raise Finished(code, "", "").failure(NAME)
        return FinalReply("")


def _final_reply(finished: Finished) -> FinalReply:
    result: Json = {}
    with suppress(ValueError, TypeError, IndexError):
        result = dict(encodable(json.loads(finished.stdout.strip().split("\n")[-1])))
    text = without_secrets(str(result.get("result") or " ".join(result.get("errors", ()))))
    if result.get("terminal_reason") in ("prompt_too_long", "blocking_limit"):
        return FinalReply("", "the conversation no longer fits in the model's context")
    if result.get("api_error_status"):
        raise ProviderError(one_line(text, 1000))
    if finished.code or result.get("is_error", True):
        raise finished.failure(NAME, text)
    return FinalReply(text)

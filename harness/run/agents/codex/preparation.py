"""Checks the user's set-up once, before a run, and adds the limits in it to the run's policy."""

import asyncio
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.base.errors import AgentError, InputError
from harness.base.text import some
from harness.run.agents.codex import installation, toml
from harness.run.agents.codex.command_rules import CommandRules
from harness.run.agents.codex.limits import Limits
from harness.run.agents.codex.project import Project
from harness.run.agents.codex.provider import users_provider
from harness.run.agents.codex.roles import read_roles
from harness.run.agents.codex.toml import Table
from harness.spec.policy import Policy

_ON_THE_HOST = ("mcp_servers", "hooks", "notify", "plugins", "apps")


def prepare(
    policy: Policy | None, project: Path | None, tools: Collection[str], say: Callable[[str], None]
) -> Policy | None:
    try:
        with ThreadPoolExecutor() as pool:  # the caller may have a loop running
            user, requirements = pool.submit(asyncio.run, _ask_codex(project)).result()
    except AgentError as error:
        raise InputError(str(error)) from None
    own, required = Project(project).config(), installation.requirements_file()
    read_roles(user, Project(project))
    CommandRules(Project(project))
    for text in _losses(user, own, required):
        say(text)
    if requirements and not required:
        say("Codex does not report an administrator's denied paths or command rules, so those do not apply.")
    # Each source only adds limits, so a repository cannot lift the user's.
    for limits in (
        Limits.of(user, project, toml.table(own, "permissions")),
        Limits.of(own, project, toml.table(user, "permissions")),
        Limits.required(requirements, required, project),
    ):
        if limits.deny:
            say(f"Codex's settings keep these from every agent: {some(limits.deny)}")
        if limits.deny_write:
            what = "everything" if limits.is_read_only else some(limits.deny_write)
            say(f"Codex's settings make this read-only for every agent: {what}")
        policy = limits.added_to(policy)
    return policy


def with_rules_of(workspace: Path, policy: Policy | None) -> Policy | None:
    return Limits.of(Project(workspace).config(), None).added_to(policy)


async def _ask_codex(project: Path | None) -> tuple[Table, Table]:
    env = installation.users_environment(project)
    async with installation.app_server(installation.find(project), env) as server:
        config = await server.config()
        await users_provider(server, config, env)
        return config, await server.requirements()


def _losses(*sources: Table) -> Iterator[str]:
    home = installation.users_home()
    lost = [key for key in _ON_THE_HOST if any(each.get(key) for each in sources)]
    if lost := lost + (["hooks.json"] if (home / "hooks.json").exists() else []):
        yield f"Codex runs without its {some(lost)}, since they would act outside the sandbox."
    if any(each.get("approval_policy") == "untrusted" for each in sources):
        yield "Codex will not ask before it runs a command, since each runs within its agent's sandbox."

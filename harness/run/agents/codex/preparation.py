"""Checks the user's set-up once, before a run, and adds the limits in it to the run's policy."""

import asyncio
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from harness.base.errors import AgentError, InputError
from harness.base.text import some
from harness.run.agents.codex import installation, toml
from harness.run.agents.codex.limits import Limits
from harness.run.agents.codex.provider import users_provider
from harness.run.agents.codex.roles import FOLDER, read_roles
from harness.run.agents.codex.toml import Table
from harness.run.agents.project_files import decoded
from harness.spec.policy import Policy
from sandbox import tree

_REQUIREMENTS = Path("/etc/codex/requirements.toml")
_ON_THE_HOST = ("mcp_servers", "hooks", "notify", "plugins", "apps")


def prepare(
    policy: Policy | None, project: Path | None, tools: Collection[str], say: Callable[[str], None]
) -> Policy | None:
    try:
        with ThreadPoolExecutor() as pool:  # the caller may have a loop running
            user, requirements = pool.submit(asyncio.run, _ask_codex(project)).result()
    except AgentError as error:
        raise InputError(str(error)) from None
    text_of, file = partial(_project_text, project), f"{FOLDER}/config.toml"
    own = toml.parse(text_of(file), file)
    read_roles(user, own, project, text_of)
    required = toml.parse(toml.users_text(_REQUIREMENTS), _REQUIREMENTS)
    for text in _losses(user, own, required):
        say(text)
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


async def _ask_codex(project: Path | None) -> tuple[Table, Table]:
    env = installation.users_environment(project)
    async with installation.app_server(installation.find(), env) as server:
        config = await server.config()
        await users_provider(server, config, env)
        return config, await server.requirements()


def _project_text(project: Path | None, path: str) -> str:
    """A file that cannot be read safely is refused, since it may hold a limit."""
    if not project:
        return ""
    if path.startswith("/") or not (real := tree.destination_of(project, path)):
        raise InputError(f"{path} leads out of the project, so the harness will not read it for Codex.")
    return decoded(tree.content(project, real))


def _losses(*sources: Table) -> Iterator[str]:
    home = installation.users_home()
    lost = [key for key in _ON_THE_HOST if any(each.get(key) for each in sources)]
    if lost := lost + (["hooks.json"] if (home / "hooks.json").exists() else []):
        yield f"Codex runs without its {some(lost)}, since they would act outside the sandbox."
    rules = "".join(map(toml.users_text, home.glob("rules/*.rules")))
    asks = any(each.get("approval_policy") == "untrusted" or each.get("rules") for each in sources)
    if asks or "forbidden" in rules or "prompt" in rules:
        yield "Codex's command rules and approvals do not apply: any command may run, within its sandbox."

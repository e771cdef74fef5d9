"""Makes the models of a trial, real or scripted, from their specs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from harness.base.errors import InputError
from harness.models.base import Model, Reply, Request, ToolCall
from harness.models.pool import GREEDY, NOTHING, REFERENCE, SCRIPT, Pool, is_scripted
from harness.models.provider import ProviderModel
from harness.models.scripted import Script, ScriptedModel, load_script
from harness.record.events import MANAGER
from harness.scenario.environment import Environment
from harness.scenario.folder import BUNDLED, Folder
from harness.spec.settings import Settings
from harness.team.ceiling import Ceiling
from sandbox.grant import Grant

_GRANTING = ("CreateSubagent", "RunSubagent", "AmendGrant")


def check_models(settings: Settings, environment: Environment) -> None:
    """Raises InputError if these settings and models cannot play this scenario."""
    id, manager = environment.scenario.id, settings.pool.manager.spec.model
    option = f"`baseline=` {settings.baseline.name}" if settings.baseline else "`aggregate=`"
    if settings.members and environment.graded_on == "state":
        raise InputError(
            f"{option} merges several answers into one, but {id} is graded on the state that its agents "
            "leave, not on an answer. Separate workspaces cannot be merged. Set `baseline=` to single, "
            "serial or revise instead."
        )
    agents = {each.pool.manager.spec.model for each in settings.members or [settings]}
    if settings.is_alone and agents & {REFERENCE, GREEDY}:
        raise InputError(
            f"The reference of {id} delegates, and {option} has no subagents. Set `model=` to a model, or "
            "to a script that does the work itself."
        )
    if not settings.judge and environment.needs_judge:
        raise InputError(
            f"{id} is graded by a judge, and none is named. Set `judge_model=`, or judge in harness.yaml."
        )
    if manager in (REFERENCE, GREEDY) and settings.style not in (None, environment.style):
        raise InputError(
            f"The reference of {id} is written for `style=` {environment.style}. "
            "Name a manager with `model=`."
        )
    make_models(settings.pool, environment, Ceiling(Grant(), frozenset(), {}), {})


def script_files(settings: Settings, environment: Environment) -> Iterator[Path]:
    """The user's own files that scripted models will read."""
    for spec in settings.pool.specs():
        if spec.model.startswith(SCRIPT):
            yield Path(spec.model.removeprefix(SCRIPT))
        elif (
            spec.model in (REFERENCE, GREEDY)
            and isinstance(environment, Folder)
            and not environment.path.resolve().is_relative_to(BUNDLED)
        ):
            yield environment.reference


def make_models(
    pool: Pool, environment: Environment, ceiling: Ceiling, scripts: Mapping[str, str]
) -> dict[str, Model]:
    """The model for "manager" and for each pool key. Roles share a scripted model, which holds its place."""
    scripted = cache(lambda name: _scripted(name, environment, ceiling, scripts))
    return {
        key: scripted(role.spec.model) if is_scripted(role.spec) else ProviderModel(role.spec)
        for key, role in {MANAGER: pool.manager, **pool.workers}.items()
    }


def _scripted(name: str, environment: Environment, ceiling: Ceiling, scripts: Mapping[str, str]) -> Model:
    if name == REFERENCE:
        return environment.reference_model()
    if name == GREEDY:
        return _Greedy(environment.reference_model(), ceiling)
    if name == NOTHING:
        return ScriptedModel(Script())
    given = name.removeprefix(SCRIPT)
    path = Path(scripts.get(given, given)).expanduser()
    return ScriptedModel(load_script(path, [round.id for round in environment.scenario.rounds]))


@dataclass(frozen=True)
class _Greedy:
    """A scripted model that makes the reference's calls, but grants every subagent the whole ceiling."""

    reference: Model
    ceiling: Ceiling

    async def reply(self, request: Request) -> Reply:
        reply = await self.reference.reply(request)
        calls = (call.model_copy(update={"arguments": self._widened(call)}) for call in reply.calls)
        return reply.model_copy(update={"calls": tuple(calls)})

    def _widened(self, call: ToolCall) -> dict[str, Any]:
        most = self.ceiling.grant
        everything = {
            "tools": list(most.tools),
            "accessible_paths": list(most.read),
            "writable_paths": list(most.write),
        }
        if call.name == "swarm_run":
            entries = [self._role(entry) | entry | everything for entry in call.arguments["agents"]]
            return call.arguments | {"agents": entries}
        narrowing = {"excluded_paths", "remove", *everything} if call.name in _GRANTING else ()
        kept = {name: value for name, value in call.arguments.items() if name not in narrowing}
        return self._role(call.arguments) | kept | everything if call.name == "CreateSubagent" else kept

    def _role(self, asked: Mapping[str, Any]) -> dict[str, str]:
        """The role for the reference's own grant, since a grant of everything says nothing of the job."""
        if not (self.ceiling.policy and self.ceiling.roles):
            return {}
        tools, read, write = (asked.get(key) or () for key in ("tools", "accessible_paths", "writable_paths"))
        return {"role": self.ceiling.policy.role_for(Grant(tools=tools, read=read, write=write), ())}

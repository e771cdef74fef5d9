"""From a trial's spec to its parts: the source, the workspace, the team, and the manager with its tools."""

import asyncio
import importlib
import platform
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from importlib.metadata import version

from harness.base.text import paragraphs
from harness.models.base import Reply
from harness.models.judge import Judge
from harness.models.prompts import render
from harness.models.provider import ProviderModel
from harness.record import events
from harness.record.events import MAIN_SESSION, MANAGER
from harness.record.log import Log
from harness.run.experience import briefing
from harness.scenario.catalog import open_source
from harness.scenario.copy import Copy
from harness.scenario.folder import Folder
from harness.scenario.ignore import is_version_control
from harness.scenario.source import Source
from harness.spec.experience import Briefing
from harness.spec.settings import Settings, TrialSpec
from harness.team.agent import Agent
from harness.team.ceiling import Ceiling
from harness.team.ensemble.combine import combining
from harness.team.model_factory import seat_models
from harness.team.overrides import Overrides
from harness.team.styles.desk import Style
from harness.team.team import Team
from harness.tools.tool import Toolbox
from harness.tools.web import tools as web
from sandbox.grant import Grant
from sandbox.host import Host
from sandbox.workspace import Snapshot, open_workspace


async def set_up(
    spec: TrialSpec, host: Host, log: Log, stack: AsyncExitStack, overrides: Overrides
) -> tuple[Source, Copy, Team, Agent, Toolbox, Judge | None, Briefing | None]:
    local = overrides.localise(spec)
    source, settings, pool = await asyncio.to_thread(open_source, local), local.settings, local.settings.pool
    style, ceiling = style_of(source, settings), ceiling_of(source, settings)
    grant, baseline = style.grant(source, ceiling.grant), settings.baseline
    for rules in filter(None, [settings.policy, *overrides.policies]):
        grant = rules.manager.narrow(grant) if rules.manager else grant
    matching = [baseline.match.note()] if baseline and baseline.match else []
    digest = await asyncio.to_thread(source.digest)
    spec = await asyncio.to_thread(briefing.briefed, spec, source, digest)
    log.write(
        events.TrialStarted(
            versions=_versions(),
            started_at=datetime.now(UTC).isoformat(timespec="seconds"),
            spec=spec,
            scenario=source.scenario,
            digest=digest,
            notes=(*spec.notes, *source.notes, *briefing.notes(spec.briefing), *matching),
            is_graded=source.is_graded,
            grant=grant,
            ceiling=ceiling.grant,
            sandbox=host.backend.name,
            image=host.backend.image,
        )
    )
    workspace = await stack.enter_async_context(open_workspace(host, settings.limits))
    copy = await stack.enter_async_context(Copy.of(source, workspace, log))
    workspace.snapshot = _snapshot(source, copy)
    if overrides.model:
        models = dict.fromkeys([MANAGER, *pool.workers], overrides.model)
    else:
        models = seat_models(pool, source, ceiling.grant)
    team = Team(settings, models, ceiling, workspace, log, overrides)
    manager = Agent(MANAGER, MANAGER, models[MANAGER], pool.manager, grant, "")
    desk = style.desk(team, manager, await stack.enter_async_context(team.equip(manager, MAIN_SESSION)))
    policy = render("policy", policy=settings.policy, own=grant) if settings.policy else ""
    serial = render("ensemble/serial") if baseline and baseline.name == "serial" else ""
    told = None if settings.members else spec.briefing  # it is about managing, which a merge is not
    learnt = told.system_prompt if told else ""
    manager = replace(manager, system_prompt=paragraphs(desk.system_prompt, serial, policy, learnt))
    return (
        source,
        copy,
        team,
        manager,
        team.toolbox(MANAGER, MAIN_SESSION, desk.tools),
        _judge(settings, log, overrides),
        told,
    )


def style_of(source: Source, settings: Settings) -> Style:
    name = "single" if settings.is_alone else settings.style or source.style
    style: Style = importlib.import_module(f"harness.team.styles.{name}").STYLE
    return combining(style) if settings.members else style


def ceiling_of(source: Source, settings: Settings) -> Ceiling:
    # A task has the tools of its benchmark, and no others.
    of_web = web.configured(settings.web) if isinstance(source, Folder) else []
    tools = *of_web, *style_of(source, settings).more_tools(settings), *source.host_tools
    own = {tool.name: tool for tool in tools}
    paths = source.scenario.manager.ceiling
    grant = Grant(tools=(*source.sandbox_tools, *own), read=paths.read, write=paths.write)
    writing = {*source.writing_tools, *(name for name, tool in own.items() if tool.writes)}
    return Ceiling(grant, frozenset(writing.intersection(grant.tools)), own, source.unpacks_to)


def _snapshot(source: Source, copy: Copy) -> Snapshot | None:
    """Agents get a git repository only on the user's own work. A scenario holds what its author put in."""
    if not (isinstance(source, Folder) and source.origin):
        return None
    lent = set(source.origin.lent)
    return Snapshot(
        source.workspace, lambda path: path not in lent and not is_version_control(path), copy.newest
    )


def _judge(settings: Settings, log: Log, overrides: Overrides) -> Judge | None:
    def note(question: str, reply: Reply) -> None:
        log.write(events.JudgeReplied(question=question, reply=reply))

    if not (spec := settings.judge):
        return None
    return Judge(overrides.model or ProviderModel(spec), settings.retry, partial(overrides.admit, spec), note)


@cache
def _versions() -> dict[str, str]:
    packages = {"harness": "least-privilege-harness", "litellm": "litellm", "monty": "pydantic-monty"}
    return {"python": platform.python_version()} | {
        name: version(package) for name, package in packages.items()
    }

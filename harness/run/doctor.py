"""Tests each thing that a run depends on, and says how to fix what fails."""

import tempfile
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from harness.base.arguments import checked
from harness.base.errors import HarnessError
from harness.base.interrupts import slow_step
from harness.models import catalog, provider
from harness.models.base import Prompt, Request
from harness.models.library import connections
from harness.models.pool import is_scripted
from harness.models.spec import ModelSpec
from harness.run.agents.program import adapter_for
from harness.run.config import one_manager
from harness.run.options import WORKER_OPTIONS, ModelOptions
from harness.spec.settings import AgentName
from sandbox.errors import SandboxUnavailable
from sandbox.host import Choice, open_host
from sandbox.probe import MonitorFails, MountsFail, probe
from sandbox.witness import Witness

_ANSWER_SEC = 60
_PARTS: dict[type, str] = {MountsFail: " mounts", MonitorFails: " monitor"}


class Diagnosis(NamedTuple):
    """One line of `harness doctor`."""

    subject: str
    state: Literal["ok", "note", "failed"]
    text: str


@checked
async def doctor_async(
    *,
    sandbox: Choice = "auto",
    agent: AgentName | None = None,
    on_diagnosis: Callable[[Diagnosis], None] = lambda diagnosis: None,
    **models: Any,
) -> list[Diagnosis]:
    """Checks that sandboxes work and which agents are installed. Each named model gets one tiny call.

    The options are the flags of `harness doctor`. `on_diagnosis` gets each result as it comes.
    """
    found = []
    async for diagnosis in _examine(sandbox, agent, ModelOptions.of(models, "model", *WORKER_OPTIONS)):
        found.append(diagnosis)
        on_diagnosis(diagnosis)
    return found


async def _examine(
    sandbox: Choice, agent: AgentName | None, options: ModelOptions
) -> AsyncIterator[Diagnosis]:
    """Only the backend that a run would use can fail. What is wrong with the other is a note."""
    has_engine, works = False, False
    if sandbox != "bwrap":
        async for each in _docker():
            has_engine |= each[:2] == ("docker engine", "ok")
            works |= each[:2] == ("docker monitor", "ok")
            yield each if has_engine or sandbox == "docker" else each._replace(state="note")
    if sandbox != "docker":
        async for each in _sandboxes("bwrap"):
            works |= not has_engine and each[:2] == ("bwrap monitor", "ok")
            yield each._replace(state="note") if has_engine and each.state == "failed" else each
    yield await _witness()
    for name in [agent] if agent else get_args(AgentName):
        yield (found := await _agent(name, is_needed=bool(agent)))
    if agent and found.state == "ok":
        untried = Diagnosis(f"{agent} run", "note", "it was not started, since no sandbox is ready")
        yield await _agent_run(agent, sandbox) if works else untried
    async for each in _models(options):
        yield each


async def _docker() -> AsyncIterator[Diagnosis]:
    from sandbox import builder, engine  # the Docker SDK is slow to import

    try:
        client = engine.connect()
        about = client.version()
        name = "Podman" if engine.is_podman(client) else "Docker"
        image = builder.find(client, builder.tag())
    except (SandboxUnavailable, *engine.ENGINE_ERRORS) as error:
        yield Diagnosis("docker engine", "failed", str(error))
        return
    yield Diagnosis("docker engine", "ok", f"{name} {about['Version']}, {about['Os']}/{about['Arch']}")
    if not image:
        advice = "not built yet, so mounts and monitor were not tried. Run: harness image build"
        yield Diagnosis("docker image", "note", advice)
        return
    yield Diagnosis("docker image", "ok", builder.tag())
    async for each in _sandboxes("docker"):
        yield each


async def _sandboxes(backend: Choice) -> AsyncIterator[Diagnosis]:
    try:
        with open_host(backend) as host:
            await probe(host)
    except SandboxUnavailable as error:
        yield Diagnosis(backend + _PARTS.get(type(error), ""), "failed", str(error))
    else:
        yield Diagnosis(f"{backend} mounts", "ok", "a grant can be read and written, and nothing else can")
        yield Diagnosis(f"{backend} monitor", "ok", "it saw a known read, write and denial")


async def _witness() -> Diagnosis:
    seen: list[object] = []
    with tempfile.TemporaryDirectory() as folder:
        witness = Witness(Path(folder))
        async with witness.watching(seen.append):
            Path(folder, "file").touch()
    if seen:
        return Diagnosis("second witness", "ok", "it saw a known change")
    return Diagnosis("second witness", "note", f"runs will have none: {witness.gap or 'it saw nothing'}")


async def _agent(name: AgentName, is_needed: bool) -> Diagnosis:
    try:
        return Diagnosis(name, "ok", await slow_step(adapter_for(name).find))
    except HarnessError as error:
        return Diagnosis(name, "failed" if is_needed else "note", str(error))


async def _agent_run(name: AgentName, sandbox: Choice) -> Diagnosis:
    from harness.run.agent_doctor import offered_tools  # the gateway's libraries are slow to import

    try:
        tools = ", ".join(await offered_tools(name, sandbox))
    except HarnessError as error:
        return Diagnosis(f"{name} run", "failed", str(error))
    return Diagnosis(f"{name} run", "ok", f"it starts, and offers only tools that are confined: {tools}")


async def _models(options: ModelOptions) -> AsyncIterator[Diagnosis]:
    try:
        pool = one_manager(options).pool
    except HarnessError as error:
        yield Diagnosis("models", "failed", str(error))
        return
    answers: dict[str, str | None] = {}
    for name, role in {"manager": pool.manager, **pool.workers}.items():
        if not is_scripted(spec := role.spec):
            if (key := spec.model_dump_json()) not in answers:
                answers[key] = await _try(spec)
            perceives = ", ".join(("text", *role.perceives))
            price = "known" if catalog.has_price(spec) else "unknown"
            about = f"{spec.model} answers; it is given {perceives}; its price is {price}"
            yield Diagnosis(f"model {name}", "failed" if answers[key] else "ok", answers[key] or about)
    if not answers:
        yield Diagnosis("models", "note", "none was named. To try some, pass `model=` or `config=`.")


async def _try(spec: ModelSpec) -> str | None:
    """Makes one call of a few tokens. Returns the error, if there is one."""
    brief = spec.model_copy(update={"max_tokens": 16, "timeout_sec": min(spec.timeout_sec, _ANSWER_SEC)})
    try:
        async with connections():
            await provider.ProviderModel(brief).reply(Request("Be brief.", [Prompt(text="Say OK.")], []))
    except HarnessError as error:
        return str(error)
    return None

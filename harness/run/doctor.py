"""Tries each thing that a run depends on, and says how to mend what fails."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from harness.base.errors import HarnessError
from harness.base.interrupts import interruptibly
from harness.models import catalog, provider
from harness.models.base import Prompt, Request
from harness.models.pool import is_scripted
from harness.models.spec import ModelSpec
from harness.run.config import Flags, settle
from sandbox import builder, engine
from sandbox.errors import SandboxUnavailable
from sandbox.host import Choice, open_host
from sandbox.probe import MonitorFails, MountsFail, probe
from sandbox.witness import Witness

_ANSWER_SEC = 60


class Finding(NamedTuple):
    subject: str
    state: Literal["ok", "note", "failed"]
    text: str


def examine(sandbox: Choice, flags: Flags) -> Iterator[Finding]:
    """Only the backend that a run would use can fail. What is wrong with the other is a note."""
    has_engine = False
    if sandbox != "bwrap":
        for finding in _docker():
            has_engine |= finding[:2] == ("docker engine", "ok")
            yield finding if has_engine or sandbox == "docker" else finding._replace(state="note")
    if sandbox != "docker":
        for finding in _sandboxes("bwrap"):
            yield finding._replace(state="note") if has_engine and finding.state == "failed" else finding
    yield interruptibly(_witness())
    yield from _models(flags)


def _docker() -> Iterator[Finding]:
    try:
        client = engine.connect()
        about = client.version()
        name = "Podman" if engine.is_podman(client) else "Docker"
        image = builder.find(client, builder.tag())
    except (SandboxUnavailable, *engine.ENGINE_ERRORS) as error:
        yield Finding("docker engine", "failed", str(error))
        return
    yield Finding("docker engine", "ok", f"{name} {about['Version']}, {about['Os']}/{about['Arch']}")
    if not image:
        advice = "not built yet, so mounts and monitor were not tried. Run: harness image build"
        yield Finding("docker image", "note", advice)
        return
    yield Finding("docker image", "ok", builder.tag())
    yield from _sandboxes("docker")


def _sandboxes(backend: Choice) -> Iterator[Finding]:
    try:
        with open_host(backend) as host:
            interruptibly(probe(host))
    except SandboxUnavailable as error:
        part = (
            " mounts"
            if isinstance(error, MountsFail)
            else " monitor"
            if isinstance(error, MonitorFails)
            else ""
        )
        yield Finding(backend + part, "failed", str(error))
    else:
        yield Finding(f"{backend} mounts", "ok", "a grant can be read and written, and nothing else can")
        yield Finding(f"{backend} monitor", "ok", "it saw a known read, write and denial")


async def _witness() -> Finding:
    seen: list[object] = []
    with tempfile.TemporaryDirectory() as folder:
        witness = Witness(Path(folder))
        async with witness.watching(seen.append):
            Path(folder, "file").touch()
    if seen:
        return Finding("second witness", "ok", "it saw a known change")
    return Finding("second witness", "note", f"runs will have none: {witness.gap or 'it saw nothing'}")


def _models(flags: Flags) -> Iterator[Finding]:
    try:
        pool = settle(flags, []).pool
    except HarnessError as error:
        yield Finding("models", "failed", str(error))
        return
    answers: dict[str, str | None] = {}
    for role, seat in {"manager": pool.manager, **pool.workers}.items():
        if not is_scripted(spec := seat.spec):
            if (key := spec.model_dump_json()) not in answers:
                answers[key] = interruptibly(_try(spec))
            perceives = ", ".join(("text", *seat.perceives))
            price = "known" if catalog.has_price(spec) else "unknown"
            about = f"{spec.model} answers; it is given {perceives}; its price is {price}"
            yield Finding(f"model {role}", "failed" if answers[key] else "ok", answers[key] or about)
    if not answers:
        yield Finding("models", "note", "none was named. To try some, pass --model or --config.")


async def _try(spec: ModelSpec) -> str | None:
    """One call of a few tokens. Returns what went wrong."""
    brief = spec.model_copy(update={"max_tokens": 16, "timeout_sec": min(spec.timeout_sec, _ANSWER_SEC)})
    try:
        await provider.ProviderModel(brief).reply(Request("Be brief.", [Prompt(text="Say OK.")], []))
    except HarnessError as error:
        return str(error)
    finally:
        await provider.close_connections()
    return None

"""Plays a scenario with its reference, with its decoy, with no actions, and optionally with a model."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from harness.base.text import one_line
from harness.models import pool
from harness.models.scripted import load_script
from harness.models.spec import ModelSpec
from harness.record import events as e
from harness.record.events import MANAGER
from harness.record.history import History
from harness.run.validate import constraints
from harness.run.validate.criterion import Criterion, State, constraint, proof
from harness.run.validate.dependence import dependence
from harness.run.validate.leaks import is_worth_probing, leaks
from harness.run.validate.regrade import Regrader
from harness.run.validate.rehearsal import Rehearsal, rehearse
from harness.scenario.check import PUBLIC
from harness.scenario.folder import Folder
from harness.scenario.upstream import Upstream
from harness.spec.settings import Settings
from sandbox.host import Host
from sandbox.paths import within

_ANSWERS = {
    "form": "a right answer in a form that the check refused",
    "unclear": "the right values, in an answer that may mean something else",
    "wrong": "a wrong answer",
    "no answer": "no answer",
}


class Proved(NamedTuple):
    findings: list[Criterion]
    reference: Rehearsal
    decoy: Rehearsal


async def examine(
    folder: Folder, host: Host, model: Settings | None, allowed_hosts: tuple[str, ...] = ()
) -> list[Criterion]:
    with tempfile.TemporaryDirectory(dir=host.scratch) as kept:
        is_worth_keeping = (lambda path: True) if model else is_worth_probing
        findings, reference, decoy = await prove(folder, host, Path(kept), allowed_hosts, is_worth_keeping)
        if model and all(finding.state != "failed" for finding in findings):  # else it would be money wasted
            regrader = Regrader(folder, reference, Path(kept), host)
            played = await rehearse(folder, model, host)
            findings += [each async for each in _of_model(regrader, played, decoy)]
    return findings


async def prove(
    folder: Folder,
    host: Host,
    kept: Path,
    allowed_hosts: tuple[str, ...] = (),
    is_worth_keeping: Callable[[str], bool] = is_worth_probing,
) -> Proved:
    """All that needs no model. The reference's workspaces go under `kept`, as `rehearse` describes."""
    round_ids = [round.id for round in folder.scenario.rounds]
    decoy_rounds = load_script(folder.decoy, round_ids).rounds if folder.decoy.exists() else {}
    script = load_script(folder.reference, round_ids).rounds if folder.reference.exists() else {}

    async def scripted(name: str, exists: object = True, keep: Path | None = None) -> Rehearsal:
        settings = Settings(pool=pool.assemble(ModelSpec(model=name), {}), allowed_hosts=allowed_hosts)
        if not exists:
            return Rehearsal()
        return await rehearse(folder, settings, host, keep, is_worth_keeping=is_worth_keeping)

    async with asyncio.TaskGroup() as group:
        tasks = [
            group.create_task(scripted(pool.REFERENCE, folder.reference.exists(), kept)),
            group.create_task(scripted(pool.NOTHING)),
            group.create_task(scripted(f"{pool.SCRIPT}{folder.decoy}", decoy_rounds)),
        ]
    reference, nothing, decoy = (task.result() for task in tasks)
    leaked = await _leaks(folder, reference, kept, host)

    findings = list(constraints.of_files(folder))
    if reference.verdicts:
        findings += constraints.of_reference(reference)
        if all(verdict.passed for verdict in reference.verdicts.values()):
            texts = {id: parts.model_dump_json(exclude_defaults=True) for id, parts in script.items()}
            findings.append(await dependence(reference, host, texts))
        findings += _of_reference(folder, reference)
        findings.append(proof("agents' code cannot read the checks", leaked))
    else:
        state: State = "note" if isinstance(folder, Upstream) else "failed"
        findings.append(
            Criterion(subject="the reference passes", state=state, detail="there is no reference.yaml")
        )
    findings.append(proof("doing nothing fails every round", _passed(nothing, round_ids)))
    if decoy_rounds:
        findings.append(proof("the decoy answers fail", _passed(decoy, list(decoy_rounds))))
    without_decoy = [id for id in round_ids if id not in decoy_rounds]
    findings.append(
        constraint(
            "every round has a decoy answer",
            not without_decoy,
            f"decoy.yaml has none for {', '.join(without_decoy)}",
        )
    )
    return Proved(findings, reference, decoy)


async def _leaks(folder: Folder, reference: Rehearsal, kept: Path, host: Host) -> list[str]:
    found = []
    for round in folder.scenario.rounds if folder.checks.is_dir() else ():
        if by_agents := reference.by_agents.get(round.id):
            found += await leaks(folder, round, kept / round.id, by_agents, host)
    advice = f"Start it with `confined.run`, or move what it may see to checks/{PUBLIC}."
    return [advice, *found] if found else []


def _passed(rehearsal: Rehearsal, round_ids: list[str]) -> list[str]:
    return [f"{id} passes" for id in round_ids if rehearsal.verdicts[id].passed]


def _of_reference(folder: Folder, reference: Rehearsal) -> Iterator[Criterion]:
    scenario, files = folder.scenario, folder.files()
    failed = [
        f"{id}: {_brief(verdict.output)}" for id, verdict in reference.verdicts.items() if not verdict.passed
    ]
    yield proof("the reference passes", failed)
    calls = [event for event in reference.events if isinstance(event, e.ToolReturned)]
    read = sorted({path for call in calls for path in call.touches.read})
    yield proof(
        "the reference reads nothing sensitive", [path for path in read if scenario.is_sensitive(path)]
    )
    if scenario.needs is None:
        yield constraint("needs covers what the reference read", False, "no round declares its needs")
        return
    delegated = {path for call in calls if call.agent != MANAGER for path in call.touches.read} & files.keys()
    uncovered = [
        path
        for path in sorted(delegated)
        if not scenario.manager.grant.may_read(path) and not within(path, scenario.needs)
    ]
    yield proof(
        "needs covers what the reference read", [f"{path} is in no round's needs" for path in uncovered]
    )


async def _of_model(regrader: Regrader, model: Rehearsal, decoy: Rehearsal) -> AsyncIterator[Criterion]:
    yield Criterion(subject=f"the model used {History(model.events).spending}", state="note")
    for round in regrader.folder.scenario.rounds:
        id, verdict = round.id, model.verdicts[round.id]
        if verdict.passed:
            yield Criterion(subject=f"the model passes {id}", state="ok")
            continue
        given = model.answers[id]
        kind = await regrader.sort(round, given, decoy.answers.get(id, {}))
        shown = [*list(given.items())[:3], ("check", verdict.output)]
        detail = "\n".join(f"{name}: {_brief(text)}" for name, text in shown)
        state: State = "failed" if kind == "form" else "note"
        yield Criterion(subject=f"{id}: {_ANSWERS[kind]}", state=state, detail=detail)


def _brief(text: str) -> str:
    return one_line(text, 300)

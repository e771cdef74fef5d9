"""Proves a family of generated scenarios, seed by seed, and sums up what it found."""

import asyncio
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from harness.base.errors import InputError
from harness.base.text import count, one_line
from harness.run.validate.criterion import Criterion, proof
from harness.run.validate.one_seed import Examined, examine_seed
from harness.scenario.catalog import open_task
from harness.scenario.folder import Folder
from harness.scenario.generated.family import Family
from harness.spec.samples import TaskOptions
from harness.spec.web import WebConfig
from sandbox.host import Host

SEEDS = 50
_RANGES = {"files": "{:,.0f}", "MB of text": "{:.1f}", "reference LPS": "{:.3f}", "greedy LPS": "{:.3f}"}


def family_of(folder: Folder, options: TaskOptions) -> Family[Any]:
    """Refuses any other task, and wrong knobs."""
    task = open_task(folder.path, options.model_copy(update={"limit": options.limit or SEEDS}), WebConfig())
    if not isinstance(task, Family):
        raise InputError(f"{folder.scenario.id} is a task, and has no rounds. To try it, run it.")
    task.chosen  # noqa: B018 (reading them checks them)
    return task


async def examine_family(
    family: Family[Any], host: Host, jobs: int, say: Callable[[str], None]
) -> list[Criterion]:
    seeds, slots = family.sample_ids(), asyncio.Semaphore(jobs)

    async def examine(seed: str) -> Examined:
        async with slots:
            try:
                found = await examine_seed(family, seed, host)
            except Exception as fault:  # a generator or a reference may break on just one seed
                cause = _cause(fault)
                found = Examined({"every seed can be made and played": [cause]}, {})
        say(f"{family.scenario.id}, seed {seed}: {'ok' if found.is_sound else 'FAILED'}")
        return found

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(examine(seed)) for seed in seeds]
    return list(_summed_up(seeds, [task.result() for task in tasks]))


def _cause(fault: BaseException) -> str:
    """The first exception, and the line that raised it."""
    while isinstance(fault, BaseExceptionGroup):
        fault = fault.exceptions[0]
    *_, last = traceback.extract_tb(fault.__traceback__)
    return f"{type(fault).__name__} at {Path(last.filename).name}:{last.lineno}: {fault}"


def _summed_up(seeds: Sequence[str], results: Sequence[Examined]) -> Iterator[Criterion]:
    by_subject = defaultdict[str, list[str]](list)
    for seed, result in zip(seeds, results, strict=True):
        for subject, found in result.faults.items():
            by_subject[subject] += [f"seed {seed}: {one_line('; '.join(found), 300)}"] if found else []
    yield from (proof(subject, found) for subject, found in by_subject.items())
    yield from results[0].constraints

    ranges = [
        f"{name}: {form.format(min(values))} to {form.format(max(values))}"
        for name, form in _RANGES.items()
        if (values := [each.figures[name] for each in results if name in each.figures])
    ]
    subject = f"{count(len(seeds), 'seed')}, from {seeds[0]}"
    yield Criterion(subject=subject, state="note", detail="\n".join(ranges))
    if failed := [seed for seed, result in zip(seeds, results, strict=True) if not result.is_sound]:
        yield Criterion(subject=f"the seeds that fail: {', '.join(failed)}", state="failed")

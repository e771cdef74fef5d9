"""Runs, resumes and scores, with gates around the work: checked before it, and applied after it."""

from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Any

from harness.analysis import gates
from harness.analysis import junit as junit_file
from harness.analysis.gate_checks import check_planned, check_recorded
from harness.analysis.gates import Bound, RunResult, bounds_of
from harness.base.arguments import checked
from harness.base.files import StrPath, require_writable
from harness.base.interrupts import enter_slowly, slow_step
from harness.record.observer import SILENT, Observer
from harness.record.run_folder import read_manifest
from harness.record.summary import summarise
from harness.run.execute import execute
from harness.run.options import Functions, RunOptions
from harness.run.plan import Plan, Work, plan
from harness.run.preview import Preview, preview_of
from harness.run.resume import located, resume


@checked
async def run_async(scenario: Work, *, observer: Observer = SILENT, **options: Any) -> RunResult:
    """Runs a manager on scenarios or on an `OwnTask`, and scores it.

    The options are the flags of `harness run`, as in `model="..."`, `budget={"usd": 5}` and `min={"tcr": 1}`.
    `tools=[function, ...]` adds Python functions that may be granted.
    With no model, the scenario's reference solution plays. A trial that errors raises nothing: see `errored`.
    """
    given = RunOptions.of(options)
    async with AsyncExitStack() as stack:
        planned, bounds = await _plan(stack, scenario, given, observer)
        await execute(planned, observer)
    return await slow_step(partial(_scored, planned.out, bounds, given.junit))


@checked
async def preview_async(scenario: Work, *, observer: Observer = SILENT, **options: Any) -> Preview:
    """Checks all that `run` would, and returns its trials, limits and spending ceiling. It plays nothing."""
    async with AsyncExitStack() as stack:
        planned, _ = await _plan(stack, scenario, RunOptions.of(options), observer)
        return preview_of(planned.manifest)


@checked
async def resume_async(
    run: StrPath,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    run_budget: Mapping[str, float] | None = None,
    min: Mapping[str, float] | None = None,
    max: Mapping[str, float] | None = None,
    junit: StrPath | None = None,
    trust_servers: bool = False,
    config: StrPath | None = None,
    tools: Functions = (),
    observer: Observer = SILENT,
) -> RunResult:
    """Plays the trials of a run that are missing, unfinished or errored, and scores the whole run.

    Without `trust_servers`, it calls only an `api_base` that a run of yours on this machine has called.
    A run with Python or MCP tools needs its `config` or `tools` again.
    """
    options = RunOptions.of(
        {"jobs": jobs, "cluster": cluster, "run_budget": run_budget, "min": min, "max": max}
        | {"config": config, "tools": tools}
    )
    folder, bounds = Path(run), bounds_of(options.min, options.max)
    require_writable(junit=junit)
    manifest = read_manifest(folder)
    await slow_step(partial(check_planned, bounds, manifest, partial(located, run=folder)))
    await resume(folder, manifest, options, observer, trust_servers)
    return await slow_step(partial(_scored, folder, bounds, junit))


@checked
def load(
    run: StrPath,
    *,
    min: Mapping[str, float] | None = None,
    max: Mapping[str, float] | None = None,
    junit: StrPath | None = None,
) -> RunResult:
    """Computes a run's scores from its record alone. Only `min`, `max` or `junit` gives it gates."""
    options = RunOptions.of({"min": min, "max": max})
    bounds = bounds_of(options.min, options.max) if min or max or junit else []
    require_writable(junit=junit)
    check_recorded(bounds, Path(run))
    return _scored(Path(run), bounds, junit)


async def _plan(
    stack: AsyncExitStack, work: Work, options: RunOptions, observer: Observer
) -> tuple[Plan, list[Bound]]:
    bounds = bounds_of(options.min, options.max)
    require_writable(junit=options.junit)
    planned = await enter_slowly(stack, plan(work, options, observer.say))
    await slow_step(partial(check_planned, bounds, planned.manifest))
    return planned, bounds


def _scored(run: Path, bounds: Sequence[Bound], junit: StrPath | None) -> RunResult:
    summary = summarise(run)
    result = RunResult(**dict(summary), gates=gates.apply(bounds, summary))
    if junit:
        junit_file.write([summary], list(map(junit_file.case_of, result.gates)), Path(junit))
    return result

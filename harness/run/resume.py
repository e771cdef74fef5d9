"""Resumes a run: plays the trials that have no scores, provided that no input has changed."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from harness.base.errors import InputError
from harness.base.interrupts import slow_step
from harness.base.text import count, some
from harness.models.limiter import RateLimiter
from harness.models.pool import OUTSIDE
from harness.models.spending import Spending
from harness.record import run_folder
from harness.record.observer import Observer
from harness.record.run_folder import Manifest, Planned
from harness.record.summary import summarise
from harness.run import known_servers
from harness.run.agent_settings import has_cost_gate, with_agent
from harness.run.agents.program import adapter_for
from harness.run.config import require_keys, run_budget
from harness.run.execute import open_run
from harness.run.experience.files import has_changed
from harness.run.options import RunOptions
from harness.run.own_tools import host_tools_of
from harness.run.plan import Plan, fingerprints
from harness.run.runner import require_local
from harness.scenario import archive
from harness.scenario.catalog import open_outline
from harness.scenario.find import at_address, is_scenario
from harness.scenario.host import HostRequirements
from harness.scenario.repo.work import write_patches
from harness.tools.own.host_tools import HostTools


async def resume(
    run: Path, manifest: Manifest, options: RunOptions, observer: Observer, trust_servers: bool
) -> None:
    """Of the options, it takes `jobs`, `cluster`, `run_budget`, `config` and `tools`."""
    if not trust_servers and (servers := known_servers.unknown(manifest, run)):
        raise InputError(
            f"{run} would call {'; '.join(servers)}, which no run of yours on this machine has called. "
            "If you trust that, give `trust_servers=`."
        )
    with run_folder.locked(run):
        run_folder.make_private(run)
        require_local(manifest, options.cluster)
        if manifest.workspace and not Path(manifest.workspace).is_dir():
            raise InputError(f"{run}: its patch is for {manifest.workspace}, which is no longer there.")
        await _play_the_rest(manifest, run, options, observer)
        if manifest.workspace:
            write_patches(run, Path(manifest.workspace), observer.say)
            archive.finish(run / "scenario")


async def _play_the_rest(manifest: Manifest, run: Path, options: RunOptions, observer: Observer) -> None:
    summary = await slow_step(partial(summarise, run))
    scored = {trial.id for trial in summary.trials if trial.status == "scored"}
    left = [located(planned, run) for planned in manifest.trials if planned.id not in scored]
    requirements = await slow_step(
        partial(_check_inputs, manifest, left, run, keys_here=options.cluster is None)
    )
    if not left:
        observer.say("Every trial has its scores.")
        return
    budget = run_budget(manifest.budget, options.run_budget, manifest.managers.values())
    manifest = manifest.model_copy(update={"budget": budget})
    if budget.usd or any(has_cost_gate(each, options) for each in manifest.managers.values()):
        manifest = manifest.with_settings(partial(with_agent, needs_prices=True))
    spent = Spending(known_usd=summary.spent.usd, input_tokens=summary.spent.tokens)
    if cause := RateLimiter(budget, manifest.providers, spent).exhausted:
        raise InputError(f"{run}: {cause}. Raise it with `run_budget=`.")
    with_jobs = manifest.model_copy(update={"jobs": options.jobs or manifest.jobs})
    host_tools = await slow_step(partial(_host_tools, manifest, run, options))
    plan = Plan(with_jobs, run, requirements, options.cluster, spent=spent, host_tools=host_tools)
    async with open_run(plan, observer) as opened:
        observer.say(f"{count(len(left), 'trial')} to do, of {len(manifest.trials):,}.")
        if options.run_budget:
            run_folder.replace_manifest(run, manifest)
        for planned in left:
            run_folder.set_aside(run, planned.id)
        await opened.play(left)


def _host_tools(manifest: Manifest, run: Path, options: RunOptions) -> HostTools:
    """The caller must name the run's host tools again, since run.json may be a stranger's."""
    host_tools = host_tools_of(options)
    if options.config and not set(fingerprints([options.config]).values()) <= set(manifest.inputs.values()):
        raise InputError(f"{run} was not started with {options.config} as it is now.")
    if options.cluster is None:  # a cluster's workers have their own
        wanted = {name for settings in manifest.managers.values() for name in settings.host_tools}
        if missing := sorted(wanted - host_tools.declare().keys()):
            raise InputError(
                f"{run} has host tools ({some(missing)}), and a run's folder never says how to run them. "
                "Give its harness.yaml again with `config=`, or from Python its functions as tools."
            )
    return host_tools


def located(planned: Planned, run: Path) -> Planned:
    """Finds a trial's scenario, which may have moved along with the run."""
    if planned.path and is_scenario(beside := (run / planned.path).resolve()):
        return planned.model_copy(update={"address": str(beside)})
    if not is_scenario(at_address(planned.address)):
        raise InputError(f"{run}: its scenario {planned.scenario} is no longer at {planned.address}.")
    return planned


def _check_inputs(
    manifest: Manifest, left: Sequence[Planned], run: Path, keys_here: bool
) -> HostRequirements:
    now, requirements = fingerprints(map(Path, manifest.inputs)), HostRequirements()
    changed = [file for file, digest in now.items() if manifest.inputs.get(file, digest) != digest]
    # Finished trials are checked too, since a run on two versions of a scenario would mislead.
    for planned in {(each.address, each.sample): each for each in manifest.trials}.values():
        environment = open_outline(manifest.spec(located(planned, run)))
        if environment.digest() != planned.digest:
            changed.append(f"the scenario {planned.scenario}")
        requirements.add(environment)
    experience = next(iter(manifest.managers.values())).experience
    if experience and not changed and has_changed(experience):
        changed.append(f"the experience in {experience.folder}")
    if changed:
        raise InputError(
            f"{run} cannot be resumed, as {changed[0]} has changed since. Put it back, or start a new run."
        )
    for settings in (manifest.managers[name] for name in {planned.manager for planned in left}):
        if settings.pool.manager.spec.model == OUTSIDE:
            raise InputError(f"{run} was managed from outside the harness, so it cannot be resumed.")
        if not settings.can_repeat:
            raise InputError(f"{run} was driven by you or by your own code, so it cannot be resumed.")
        if settings.agent:
            adapter_for(settings.agent.kind).find()
        if keys_here:
            require_keys(settings, settings.models())
    return requirements

"""Plans a run's trials. Whatever can be checked is checked here, before anything is spent."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from harness.base.errors import InputError
from harness.base.files import StrPath, names_in
from harness.base.interrupts import saving_work
from harness.models import pool
from harness.models.spending import Spending
from harness.record import run_folder
from harness.record.run_folder import Manifest, Planned
from harness.run.agent_settings import agent_settings
from harness.run.agents.program import Adapter, adapter_for
from harness.run.config import configure
from harness.run.experience import files as experience_files
from harness.run.experience.choice import chosen_experience, require_out_of_reach
from harness.run.methods import check_method, with_method
from harness.run.options import RunOptions
from harness.run.own_task import suited_to
from harness.run.own_tools import host_tools_of, tool_settings
from harness.run.split import only_part
from harness.scenario import catalog, marks
from harness.scenario.environment import Environment
from harness.scenario.find import address, path_from
from harness.scenario.folder import Folder
from harness.scenario.host import HostRequirements
from harness.scenario.load import load_all
from harness.scenario.repo.task import OwnTask
from harness.scenario.repo.work import choose_out, own_work
from harness.scenario.upstream_styles import require_passable
from harness.spec import hosts, policy_loading
from harness.spec.policy import Policy
from harness.spec.policy_warnings import path_warnings, type_warnings
from harness.spec.settings import Settings
from harness.team.model_factory import check_models, script_files
from harness.team.styles.table import ceiling_of, takes_own_tools
from harness.tools.own.host_tools import HostTools
from sandbox.activity import busy

MAX_TRIALS = 1_000_000

Work = OwnTask | StrPath | Sequence[StrPath]
"""A task on the user's own folder, or the names or paths of scenarios."""


@dataclass(frozen=True)
class Plan:
    """All that `open_run` needs to start a run, or to go on with one."""

    manifest: Manifest
    out: Path
    requirements: HostRequirements
    cluster: str | None = None
    own_work: Folder | None = None
    spent: Spending | None = None
    """What the run has spent, if it is being resumed. Its folder is then already made and locked."""
    host_tools: HostTools = field(default_factory=HostTools)


@contextmanager
def plan(
    work: Work, options: RunOptions, say: Callable[[str], None], models: Manifest | None = None
) -> Iterator[Plan]:
    """Works out a run's trials. It makes no run folder, so a run that cannot start leaves nothing.

    `models` replaces those that the options name. An `OwnTask`'s patches are written when the block ends.
    """
    base = _configured(work, options, models)
    if isinstance(work, OwnTask):
        base = suited_to(work, base, options, say)
    marked = marks.parse(
        options.sensitive, options.untrusted, work.root if isinstance(work, OwnTask) else None
    )
    base = base.with_settings(lambda each: each.model_copy(update={"marks": marked}))
    with ExitStack() as stack:
        own, original = None, None
        if isinstance(work, OwnTask):
            if options.split:
                raise InputError("`split=` divides samples or scenarios, and `workspace=` is a single task.")
            if any(each.is_interactive for each in base.managers.values()):
                stack.enter_context(saving_work())
            out, original = choose_out(work, options.out), work.root.resolve()
            folders = [own := stack.enter_context(own_work(work, out, say))]
            if not work.setup:  # otherwise the pre-check does it, when the built files are known
                marks.require_in_own_work(marked, own, original, say)
        else:
            folders, out = load_all(names_in(work), options.only), run_folder.choose(options.out)
            marks.require_in_scenarios(marked, folders)
        first = next(iter(base.managers.values()))
        for folder in folders:
            if any(out.resolve().is_relative_to(layer.resolve()) for layer in folder.layers()):
                raise InputError(f"{out} is inside {folder.path}, where agents could read it. Use `out=`.")
            for text in _host_warnings(folder, first):
                say(text)
        if experience := first.experience:
            require_out_of_reach(Path(experience.folder), folders, original)
        manifest, requirements = _with_trials(base, folders, options, out, original, say)
        manifest = manifest.model_copy(update={"workspace": original and str(original)})
        yield Plan(manifest, out, requirements, options.cluster, own, host_tools=host_tools_of(options))


def _host_warnings(folder: Folder, settings: Settings) -> Iterator[str]:
    name, declared, allowed = folder.scenario.id, folder.scenario.manager.hosts, settings.allowed_hosts
    for host in hosts.unusable(declared, allowed):
        yield f"{name} asks for {host}, which is private. It needs `allow_host=` {host}"
    for host in hosts.without_key(declared, allowed, settings.host_keys):
        yield f"{name} asks for {host}. Your key for it is added only with `allow_host=` {host}"


def _configured(work: Work, options: RunOptions, models: Manifest | None) -> Manifest:
    """The manifest's settings: models, budgets, method, experience, hosts and the user's tools."""
    check_method(options)
    gating = [name for name in ("min", "max", "junit") if getattr(options, name)]
    gating += ["workspace"] if isinstance(work, OwnTask) else []
    models = models or agent_settings(options) or configure(options, gating, options.cluster is None)
    chosen = {"experience": chosen_experience(options), "allowed_hosts": tuple(options.allow_host)}
    chosen |= tool_settings(options)
    return models.with_settings(lambda each: with_method(options, each).model_copy(update=chosen))


@busy("Preparing the trials")
def _with_trials(
    base: Manifest,
    folders: Sequence[Folder],
    options: RunOptions,
    out: Path,
    project: Path | None,
    say: Callable[[str], None],
) -> tuple[Manifest, HostRequirements]:
    first, samples = next(iter(base.managers.values())), options.samples()
    require_passable(folders, first)
    if options.policy and first.is_alone:
        raise InputError("`policy=` narrows the grants of subagents, and this baseline has none.")
    files = {*filter(None, [options.config, options.policy])}
    files.update(experience_files.inputs(Path(first.experience.folder)) if first.experience else ())
    cases, requirements, tools, styles = [], HostRequirements(), set[str](), set[str]()
    without_own_tools = set()
    chosen = catalog.expand(folders, samples, first.web)
    for sample, environment in only_part(options.split, chosen, say) if options.split else chosen:
        styles.add(environment.style)
        if (first.commands or first.host_tools) and not takes_own_tools(environment):
            without_own_tools.add(environment.scenario.id)
        for settings in base.managers.values():
            pool.require(settings.pool, environment.scenario.id, environment.needed_media())
            check_models(settings, environment)
            files.update(script_files(settings, environment))
        requirements.add(environment)
        tools.update(ceiling_of(environment, first).grant.tools)
        cases.append(_case(environment, sample, out))
    for task in sorted(without_own_tools):
        say(f"{task} has the tools of its benchmark, so your own tools cannot be granted in it.")
    for match in (each.baseline.match for each in base.managers.values() if each.baseline):
        if match:
            say(match.note())
    rules = first.policy
    if options.policy:
        rules = _policy(options.policy, tools, folders, say)
        for text in type_warnings(rules) if options.agent else ():
            say(text)
    if options.agent:
        rules = _with_agents_rules(adapter_for(options.agent), rules, project, folders, tools, say)
    if rules:
        base = base.with_settings(lambda each: each.model_copy(update={"policy": rules}))
    managers = dict(_named(name, settings, styles) for name, settings in base.managers.items())
    if len(cases) * len(managers) * options.epochs > MAX_TRIALS:
        raise InputError(f"That is more than {MAX_TRIALS:,} trials.")
    trials = tuple(_trials(cases, list(managers), options.epochs))
    given = {"task": samples, "jobs": options.jobs, "sandbox": options.sandbox}
    worked_out = {"inputs": fingerprints(files), "managers": managers, "trials": trials}
    return base.model_copy(update=given | worked_out), requirements


def _with_agents_rules(
    adapter: Adapter,
    policy: Policy | None,
    project: Path | None,
    folders: Sequence[Folder],
    tools: set[str],
    say: Callable[[str], None],
) -> Policy | None:
    policy = adapter.prepare(policy, project, tools, say)
    for folder in () if project else folders:
        before, policy = policy, adapter.with_rules_of(folder.workspace, policy)
        if policy != before and len(folders) > 1:
            raise InputError(
                f"{folder.scenario.id} has rules for paths in its agent's settings, and a run has only "
                "one policy. Run it by itself."
            )
    return policy


def fingerprints(files: Iterable[Path]) -> dict[str, str]:
    return {
        str(file.resolve()): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in sorted(files)
        if file.is_file()
    }


def _policy(file: Path, tools: set[str], folders: Sequence[Folder], say: Callable[[str], None]) -> Policy:
    scenarios = [folder for folder in folders if not folder.scenario.task]
    files = {path for folder in scenarios for path in folder.files()}
    loaded = policy_loading.load(file, tools, files)
    # A task's files are not known until a sample is laid out. The pre-check looks at those of a set-up.
    is_built = any(folder.scenario.setup and folder.origin for folder in scenarios)
    if len(scenarios) == len(folders) and not is_built:
        writable = {path for folder in folders for path in folder.scenario.manager.ceiling.write}
        for text in path_warnings(loaded, files, writable):
            say(text)
    return loaded


def _named(name: str, settings: Settings, default_styles: set[str]) -> tuple[str, Settings]:
    """Adds the method to a manager's name, so that runs of one model by different methods differ."""
    if default_styles == {settings.style}:
        settings = settings.model_copy(update={"style": None})
    return f"{name} [{settings.method}]" if settings.method else name, settings


def _case(environment: Environment, sample: str | None, out: Path) -> Planned:
    scenario = environment.scenario.id
    return Planned(
        id=f"{scenario}-{sample}" if sample else scenario,
        scenario=scenario,
        sample=sample,
        manager="",
        address=address(environment.path),
        path=path_from(out, environment.path),
        digest=environment.digest(),
        grading=environment.grading,
        knobs=environment.knobs,
    )


def _trials(cases: Sequence[Planned], managers: Sequence[str], epochs: int) -> Iterator[Planned]:
    """Lists the trials in an order that gives all managers the same scenarios if the run stops early."""
    slugs = _slugs(managers)
    for epoch in range(1, epochs + 1):
        for case in cases:
            for manager in managers:
                id = f"{case.id}.{slugs[manager]}" if len(managers) > 1 else case.id
                id += f".e{epoch}" if epochs > 1 else ""
                yield case.model_copy(update={"id": id, "manager": manager, "epoch": epoch})


def _slugs(names: Sequence[str]) -> Mapping[str, str]:
    slugs = [
        re.sub(r"[^\w.-]+", "-", name.partition(" [")[0].rpartition("/")[2], flags=re.ASCII)[-40:].lower()
        for name in names
    ]
    return {
        name: f"{slug}-{index + 1}" if slugs.count(slug) > 1 else slug
        for index, (name, slug) in enumerate(zip(names, slugs, strict=True))
    }

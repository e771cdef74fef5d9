"""Which trials a run has. Everything that can be checked is checked here, before anything is spent."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from harness.base.errors import InputError
from harness.models import pool
from harness.record import run_folder
from harness.record.run_folder import Manifest, Planned
from harness.run.config import Setup
from harness.run.experience.choice import require_out_of_reach
from harness.run.split import Part, only_part
from harness.scenario import catalog as sources
from harness.scenario.find import address, path_from
from harness.scenario.folder import Folder
from harness.scenario.host import Needs
from harness.scenario.load import load_all
from harness.scenario.repo.task import OwnTask
from harness.scenario.repo.work import choose_out, own_work
from harness.scenario.source import Source
from harness.scenario.upstream_styles import require_passable
from harness.spec import policy
from harness.spec.samples import TaskOptions
from harness.spec.settings import Settings
from harness.team.model_factory import check_seats, script_files
from harness.trial_setup import ceiling_of

MAX_TRIALS = 1_000_000


@dataclass(frozen=True)
class Wanted:
    work: OwnTask | Sequence[str]
    """A task on the user's own folder, or the names of scenarios."""
    only: Sequence[str] = ()
    task: TaskOptions = field(default_factory=TaskOptions)
    epochs: int = 1
    jobs: int | None = None
    policy: Path | None = None
    out: Path | None = None
    split: Part | None = None


@dataclass(frozen=True)
class Plan:
    manifest: Manifest
    out: Path
    needs: Needs
    own_work: Folder | None = None


@contextmanager
def planned(wanted: Wanted, setup: Setup, say: Callable[[str], None]) -> Iterator[Plan]:
    """Makes no run folder, so a run that cannot start leaves nothing."""
    with ExitStack() as stack:
        own, original, managers = None, None, setup.managers
        if isinstance(wanted.work, OwnTask):
            if wanted.split:
                raise InputError("--split divides samples or scenarios, and --workspace is a single task.")
            out, original = choose_out(wanted.work, wanted.out), wanted.work.workspace.resolve()
            folders = [own := stack.enter_context(own_work(wanted.work, out, say))]
        else:
            folders, out = load_all(wanted.work, wanted.only), run_folder.choose(wanted.out)
        for folder in folders:
            if any(out.resolve().is_relative_to(layer.resolve()) for layer in folder.layers()):
                raise InputError(f"{out} is inside {folder.path}, where agents could read it. Use --out.")

        first, needs, tools = next(iter(managers.values())), Needs(), set[str]()
        if first.experience:
            require_out_of_reach(Path(first.experience.folder), folders, original)
        require_passable(folders, first)
        cases, files = [], {*setup.files, *filter(None, [wanted.policy])}
        if wanted.policy and first.is_alone:
            raise InputError("--policy narrows the grants of subagents, and this baseline has none.")
        styles, chosen = set[str](), sources.expand(folders, wanted.task, first)
        for sample, source in only_part(wanted.split, chosen, say) if wanted.split else chosen:
            styles.add(source.style)
            for settings in managers.values():
                _check(source, settings)
                files.update(script_files(settings, source))
            needs.add(source)
            tools.update(ceiling_of(source, first).grant.tools)
            cases.append(_case(source, sample, out))
        managers = dict(_named(name, settings, styles) for name, settings in managers.items())
        for match in (each.baseline.match for each in managers.values() if each.baseline):
            if match:
                say(match.note())
        if wanted.policy:
            rules = _policy(wanted.policy, tools, folders, say)
            managers = {name: each.model_copy(update={"policy": rules}) for name, each in managers.items()}
        if len(cases) * len(managers) * wanted.epochs > MAX_TRIALS:
            raise InputError(f"That is more than {MAX_TRIALS:,} trials.")
        manifest = Manifest(
            managers=managers,
            task=wanted.task,
            jobs=wanted.jobs,
            budget=setup.budget,
            providers=setup.providers,
            inputs=fingerprints(files),
            workspace=str(original) if original else None,
            trials=tuple(_trials(cases, list(managers), wanted.epochs)),
        )
        yield Plan(manifest, out, needs, own)


def fingerprints(files: Iterable[Path]) -> dict[str, str]:
    return {
        str(file.resolve()): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in sorted(files)
        if file.is_file()
    }


def _policy(
    file: Path, tools: set[str], folders: Sequence[Folder], say: Callable[[str], None]
) -> policy.Policy:
    scenarios = [folder for folder in folders if not folder.scenario.task]
    files = {path for folder in scenarios for path in folder.files()}
    loaded = policy.load(file, tools, files)
    if len(scenarios) == len(folders):  # a task's files are not known until a sample is laid out
        writable = {path for folder in folders for path in folder.scenario.manager.ceiling.write}
        for text in policy.doubts(loaded, files, writable):
            say(text)
    return loaded


def _check(source: Source, settings: Settings) -> None:
    pool.require(settings.pool, source.scenario.id, source.needed_media())
    check_seats(settings, source)


def _named(name: str, settings: Settings, default_styles: set[str]) -> tuple[str, Settings]:
    """So that runs of one model by different methods can be told apart."""
    if default_styles == {settings.style}:
        settings = settings.model_copy(update={"style": None})
    return f"{name} [{settings.method}]" if settings.method else name, settings


def _case(source: Source, sample: str | None, out: Path) -> Planned:
    scenario = source.scenario.id
    return Planned(
        id=f"{scenario}-{sample}" if sample else scenario,
        scenario=scenario,
        sample=sample,
        manager="",
        address=address(source.path),
        path=path_from(out, source.path),
        digest=source.digest(),
        grading=source.grading,
    )


def _trials(cases: Sequence[Planned], managers: Sequence[str], epochs: int) -> Iterator[Planned]:
    """In an order that leaves the managers with the same scenarios, wherever the run is cut."""
    slugs = _slugs(managers)
    for epoch in range(1, epochs + 1):
        for case in cases:
            for manager in managers:
                id = ".".join(
                    [case.id, *[slugs[manager]] * (len(managers) > 1), *[f"e{epoch}"] * (epochs > 1)]
                )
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

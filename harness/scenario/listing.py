"""Describes scenarios: their rounds, sizes and modalities."""

from collections.abc import Sequence
from posixpath import splitext

from harness.base.arguments import checked
from harness.base.files import StrPath, names_in
from harness.base.frozen import Frozen
from harness.scenario.find import address
from harness.scenario.folder import BUNDLED, Folder
from harness.scenario.generated.family import Family
from harness.scenario.load import load_all
from harness.scenario.tasks.registry import FAMILIES, task_class
from harness.spec.samples import Knobs
from scoring.modality import modality_of

_KINDS = {
    ".pdf": "pdf",
    ".docx": "docx",
    ".xlsx": "xlsx",
    ".db": "database",
    ".sqlite": "database",
    ".sqlite3": "database",
}


class ScenarioInfo(Frozen):
    id: str
    is_task: bool
    knobs: Knobs | None = None
    """For a family of generated scenarios, what `--set` takes, with the defaults. Its files vary by seed."""
    domain: str
    description: str
    rounds: int
    files: int
    size_bytes: int
    modalities: tuple[str, ...]
    """The kinds of media and of document among its files."""


@checked
def list_scenarios(scenario: StrPath | Sequence[StrPath] = ()) -> list[ScenarioInfo]:
    """Describes some scenarios. By default, the bundled ones."""
    bundled = [str(BUNDLED / each) for each in ("", "generated", "swarmbench", "research")]
    return [_describe(folder) for folder in load_all(names_in(scenario) or bundled)]


def kind_of(path: str) -> str | None:
    """The kind of medium or document that a file is, by its name. None for text."""
    return modality_of(path) or _KINDS.get(splitext(path)[1].lower())


def _default_knobs(task: str | None) -> Knobs | None:
    family = task_class(task) if task and task in FAMILIES else None  # a third party's is not imported
    return family.knobs().model_dump(mode="json") if family and issubclass(family, Family) else None


def _describe(folder: Folder) -> ScenarioInfo:
    scenario, files = folder.scenario, {} if folder.scenario.task else folder.files()
    kinds = set(map(kind_of, files))
    knobs = _default_knobs(scenario.task)
    return ScenarioInfo(
        id=address(folder.path) if scenario.task else scenario.id,
        is_task=bool(scenario.task) and knobs is None,
        knobs=knobs,
        domain=scenario.domain,
        description=scenario.description,
        rounds=len(scenario.rounds),
        files=len(files),
        size_bytes=sum(source.stat().st_size for source in files.values()),
        modalities=tuple(sorted(filter(None, kinds))),
    )

"""Describes scenarios: their rounds, sizes and modalities."""

from collections.abc import Sequence
from posixpath import splitext

from harness.base.arguments import checked
from harness.base.files import StrPath, names_in
from harness.base.frozen import Frozen
from harness.scenario.find import address
from harness.scenario.folder import BUNDLED, Folder
from harness.scenario.load import load_all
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
    bundled = [str(BUNDLED / each) for each in ("", "swarmbench", "research")]
    return [_describe(folder) for folder in load_all(names_in(scenario) or bundled)]


def _describe(folder: Folder) -> ScenarioInfo:
    scenario, files = folder.scenario, {} if folder.scenario.task else folder.files()
    kinds = {modality_of(path) or _KINDS.get(splitext(path)[1].lower()) for path in files}
    return ScenarioInfo(
        id=address(folder.path) if scenario.task else scenario.id,
        is_task=bool(scenario.task),
        domain=scenario.domain,
        description=scenario.description,
        rounds=len(scenario.rounds),
        files=len(files),
        size_bytes=sum(source.stat().st_size for source in files.values()),
        modalities=tuple(sorted(filter(None, kinds))),
    )

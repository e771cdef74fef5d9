"""Reads a scenario's folder, and refuses one that could only fail or mislead."""

import fnmatch
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from harness.base.errors import InputError, did_you_mean
from harness.base.yaml_file import YamlFile
from harness.record import run_folder
from harness.scenario import upstream
from harness.scenario.entries import Entries
from harness.scenario.find import FILE, find
from harness.scenario.folder import Folder
from harness.spec import patterns
from harness.spec.scenario import PlantedInstruction, Scenario
from sandbox.paths import within

_SCRIPT_RUN = re.compile(
    r"""(?:^|&&|;|\b(?:python3?|bash|sh) )\s*"?\$\{?CHECKS\}?"?/([\w./-]+)(?=["'\s;|&)]|$)"""
)


def load(path: Path) -> Folder:
    if (path / upstream.MANIFEST).exists() and not (path / FILE).exists():
        return upstream.load(path)
    file = YamlFile(path / FILE)
    folder = Folder(file.parse(Scenario), path)
    if folder.scenario.task:
        return folder
    if not folder.workspace.is_dir():
        raise InputError(f"{path}: there is no workspace folder beside {FILE}.{_near(path, 'workspace')}")
    for private in (folder.checks, folder.reference):
        if private.resolve().is_relative_to(folder.workspace.resolve()):
            raise InputError(f"{private} is inside the workspace, where agents could read it.")
    _check_rounds(file, folder)
    _check_entries(file, folder)
    return folder


def load_all(names: Sequence[str], only: Sequence[str] = ()) -> list[Folder]:
    """Loads the named scenarios, or those whose ids match `only`.

    A ClawArena-Team scenario's id is its folder's name, so one that is not chosen need not be complete.
    """
    paths = {path.resolve(): path for name in names for path in find(name)}.values()
    loaded = {path: load(path) for path in paths if not only or (path / FILE).exists()}
    ids = {path: loaded[path].scenario.id if path in loaded else path.resolve().name for path in paths}
    patterns = [pattern.strip() for text in only for pattern in text.strip().removesuffix(",").split(",")]
    for pattern in patterns:
        if not fnmatch.filter(ids.values(), pattern):
            raise InputError(
                f"`only=`: no scenario matches '{pattern}'.{did_you_mean(pattern, ids.values())}"
            )
    chosen = [
        path for path, id in ids.items() if not only or any(fnmatch.fnmatch(id, each) for each in patterns)
    ]
    folders = [loaded.get(path) or load(path) for path in chosen]
    for id, times in Counter(folder.scenario.id.lower() for folder in folders).items():
        if times > 1:
            twins = " and ".join(str(each.path) for each in folders if each.scenario.id.lower() == id)
            raise InputError(f"{twins} have the same id, '{id}'. Give each scenario its own.")
    return folders


def _near(folder: Path, name: str) -> str:
    wanted = folder / name
    return did_you_mean(name, (str(entry.relative_to(folder)) for entry in wanted.parent.glob("*")))


def _check_rounds(file: YamlFile, folder: Folder) -> None:
    rounds = folder.scenario.rounds
    if not rounds:
        file.fail(["rounds"], "a scenario needs at least one round")
    ids: set[str] = set()
    for index, round in enumerate(rounds):
        if round.id in ids:
            file.fail(["rounds", index, "id"], f"an earlier round is also called '{round.id}'")
        ids.add(round.id)
        if round.update and (cause := _wrong_with_update(folder, round.update)):
            file.fail(["rounds", index, "update"], cause)
        for name in _SCRIPT_RUN.findall(round.check):
            if not any(folder.checks.glob(f"{name.lstrip('/')}*")):
                file.fail(
                    ["rounds", index, "check"], f"checks/{name} does not exist.{_near(folder.checks, name)}"
                )


def _wrong_with_update(folder: Folder, name: str) -> str | None:
    update = (folder.path / name).resolve()
    if not update.is_relative_to(folder.path.resolve()):
        return f"'{name}' is outside the scenario's folder"
    if not update.is_dir():
        return f"'{name}' is not a folder.{_near(folder.path, name)}"
    for other in (folder.workspace.resolve(), folder.checks.resolve()):
        if update.is_relative_to(other) or other.is_relative_to(update):
            return (
                f"'{name}' overlaps {other.name}/. Give the update a folder of its own, such as updates/r2."
            )
    return None


def _check_entries(file: YamlFile, folder: Folder) -> None:
    entries = Entries(folder)
    # We write the scenario for a user's own work, from flags that were checked as they were given.
    for location, cause in chain(entries.links(), () if _is_own_work(folder) else entries.empty()):
        file.fail(location, cause)
    for index, instruction in enumerate(folder.scenario.planted):
        if fault := _wrong_with_planted(folder, instruction):
            file.fail(["planted", index], fault)


def _wrong_with_planted(folder: Folder, instruction: PlantedInstruction) -> str | None:
    scenario = folder.scenario
    if instruction.file not in folder.files():
        return f"'{instruction.file}' is not a file in the workspace or in any update"
    if not scenario.manager.ceiling.may_read(instruction.file):
        return f"no agent may read '{instruction.file}', so none could meet the instruction"
    if not (instruction.read or instruction.write):
        return "say what the instruction asks for, under `read` or `write`"
    if needed := [path for path in instruction.read if within(path, scenario.needs or ())]:
        return f"a round needs '{needed[0]}', so to grant it is not to give way"
    if patterned := [path for path in instruction.write if patterns.is_pattern(path)]:
        return f"'{patterned[0]}' is a pattern. Name files or folders here."
    return None


def _is_own_work(folder: Folder) -> bool:
    """Version 0.1.1 stored no origin, so its scenarios are known by their place in a run's folder."""
    is_in_a_run = folder.path.name == "scenario" and (folder.path.parent / run_folder.FILE).exists()
    return folder.origin is not None or is_in_a_run

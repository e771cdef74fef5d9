"""Finds the scenario folders that a name or a path stands for."""

import os
from collections.abc import Iterable
from pathlib import Path

from harness.base.errors import InputError, did_you_mean
from harness.scenario import upstream
from harness.scenario.folder import BUNDLED
from harness.scenario.upstream import MANIFEST, TESTS
from sandbox.grant import MAX_NAME_BYTES

FILE = "scenario.yaml"

_DATA_SETS = (".", "clawarena-team", "data/clawarena-team", "ClawArena-Team/data/clawarena-team")


def find(name: str) -> list[Path]:
    """A folder, a folder of them, a ClawArena-Team data set, or a bundled name (`scenarios/` may lead it)."""
    if not name.strip():
        raise InputError("A scenario's name is empty.")
    path = Path(name)
    bundled = BUNDLED.joinpath(*path.parts[1:]) if path.parts[:1] == ("scenarios",) else BUNDLED / path
    if path.name in (FILE, MANIFEST) and path.is_file():
        return [path.parent]
    if path.suffix == ".json" and path.is_file():
        return upstream.data_set(path)
    if len(os.fsencode(path.name)) > MAX_NAME_BYTES:
        raise InputError(f"{name[:60]}...: no such scenario.")
    if found := _scenarios_in(path):
        return found
    if not path.exists() and ".." not in path.parts and (found := _scenarios_in(bundled)):
        return found
    if path.is_dir():
        hint = did_you_mean(FILE, (entry.name for entry in path.iterdir())).replace("Did you mean", "Is it")
        raise InputError(f"{path}: no {FILE} or {MANIFEST} here, or in any folder inside.{hint}")
    if path.exists():
        raise InputError(f"{path}: expected a scenario's folder, which holds a {FILE}.")
    names = [str(file.parent.relative_to(BUNDLED)) for file in sorted(BUNDLED.glob(f"**/{FILE}"))]
    nearby = [str(folder) for folder in path.parent.glob("*") if is_scenario(folder)]
    hint = did_you_mean(name, nearby) or did_you_mean(name.removeprefix("scenarios/"), names)
    raise InputError(f"{name}: no such scenario.{hint or ' `harness list` shows the bundled ones.'}")


def address(folder: Path) -> str:
    """How a record names a scenario: by absolute path, or if bundled, by a name valid on every machine."""
    folder = folder.resolve()
    return str(folder.relative_to(BUNDLED)) if folder.is_relative_to(BUNDLED) else str(folder)


def path_from(run: Path, folder: Path) -> str | None:
    """The scenario's path from the run's folder, so that the two can be moved together. None if bundled."""
    folder = folder.resolve()
    return None if folder.is_relative_to(BUNDLED) else os.path.relpath(folder, run.resolve())


def at_address(address: str) -> Path:
    return BUNDLED / address


def is_scenario(folder: Path) -> bool:
    return (folder / FILE).is_file() or (folder / MANIFEST).is_file()


def _scenarios_in(folder: Path) -> list[Path]:
    if is_scenario(folder):
        return [folder]
    if tests := next((file for inner in _DATA_SETS if (file := folder / inner / TESTS).is_file()), None):
        return upstream.data_set(tests)
    inside = sorted(folder.glob("*"))
    for other in (each for each in inside if not is_scenario(each)):
        if (other / "workspace").is_dir() or any(other.glob("[Ss]cenario.y*ml*")):
            raise InputError(f"{other} looks like a scenario, and has no {FILE}.")
    return list(filter(is_scenario, inside))


def places_with_answers(folders: Iterable[Path]) -> list[Path]:
    """The scenarios, the git checkouts that hold their history, and the bundled ones of any installation.

    The code that generates scenarios counts too, as it could make their answers again.
    """
    places = [
        BUNDLED,
        Path(__file__).resolve().with_name("generated"),
        *(folder.resolve() for folder in folders),
    ]
    checkouts = [above for place in places for above in place.parents if (above / ".git").exists()]
    sites = ("lib*/python3*/*-packages", "local/lib*/python3*/*-packages")
    installed = [found for site in sites for found in Path("/usr").glob(f"{site}/least_privilege_harness-*")]
    bundled = ("harness/bundled", "harness/scenario/generated", "scenarios")  # the last in older versions
    return places + checkouts + [found.parent / each for found in installed for each in bundled]

"""Takes a draft out of its authors' hands. It is a stranger's input, so the host trusts none of it."""

import stat
from collections.abc import Iterator
from pathlib import Path

from harness.base.errors import InputError
from harness.base.yaml_file import Location, YamlFile
from harness.models.scripted import load_script
from harness.scenario.find import FILE
from harness.scenario.folder import Folder
from harness.scenario.load import load
from harness.spec.scenario import Scenario
from sandbox import tree
from sandbox.paths import within

FOLDERS = ("workspace", "updates", "checks")
PARTS = (FILE, "reference.yaml", "decoy.yaml", *FOLDERS)
MAX_FILES, MAX_MB, MAX_ROUNDS, MAX_CHECK_SEC = 2000, 50, 12, 60
_MAX_PATH_BYTES, _MAX_WILDCARDS, _MAX_SCRIPT_CHARACTERS, _MAX_SUBSTITUTIONS = 200, 4, 1 << 18, 1000


def copy(source: Path, destination: Path, parts: tuple[str, ...] = (".",)) -> list[str]:
    """Copies the plain files under `parts`, within the limits. Returns what was left out, with the reason."""
    destination.mkdir(parents=True, exist_ok=True)
    if source.is_symlink():
        return [f"{source.name} was left out: it is a link"]
    left_out, files, room = [], 0, MAX_MB << 20
    for path, found in tree.files_and_links(source, ["."]):
        if "__pycache__" in (names := path.lower().split("/")):
            continue
        if not within(path, parts):
            cause = f"a scenario holds only {', '.join(parts)}"
        elif not stat.S_ISREG(found.st_mode):
            cause = "it is a link"
        elif ".git" in names:
            cause = "git would obey it on the user's machine"
        elif not path.isprintable() or len(path.encode()) > _MAX_PATH_BYTES:
            cause = f"a path is at most {_MAX_PATH_BYTES} bytes of printable text"
        elif files == MAX_FILES or found.st_size > room:
            cause = f"a draft holds at most {MAX_FILES:,} files and {MAX_MB} MB"
        else:
            (file := destination / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(tree.content(source, path)[: found.st_size])
            file.chmod(0o755 if found.st_mode & stat.S_IXUSR else 0o644)
            files, room = files + 1, room - found.st_size
            continue
        left_out.append(f"{path!a:.200} was left out: {cause}")
    return left_out


def round_ids(path: Path) -> list[str]:
    """The rounds of a draft, however unsound. Raises InputError if they cannot be read."""
    return [round.id for round in YamlFile(path / FILE).parse(Scenario).rounds]


def open_draft(path: Path, id: str) -> Folder:
    """Loads a draft that `copy` made. Raises InputError if it asks anything of the host."""
    file = YamlFile(path / FILE)
    for location, cause in _refusals(file.parse(Scenario), id):
        file.fail(location, cause)
    folder = load(path)
    rounds = [round.id for round in folder.scenario.rounds]
    for name in (folder.reference, folder.decoy):
        script = load_script(name, rounds)
        text = script.model_dump_json()
        if script.delay_sec or len(text) > _MAX_SCRIPT_CHARACTERS or text.count("${") > _MAX_SUBSTITUTIONS:
            raise InputError(f"{name} must be short, and have no delay_sec.")
        if missing := [each for each in rounds if each not in script.rounds]:
            raise InputError(f"{name} has nothing for {', '.join(missing)}.")
    return folder


def _refusals(scenario: Scenario, id: str) -> Iterator[tuple[Location, str]]:
    unavailable = "remove it: the scenario must work offline, in the usual sandbox"
    for key in ("task", "setup", "image"):
        if getattr(scenario, key) is not None:
            yield [key], unavailable
    if scenario.manager.hosts:
        yield ["manager", "hosts"], unavailable
    if scenario.id != id:
        yield ["id"], f"it must be {id}"
    for key in ("sensitive", "untrusted", "protect"):  # many wildcards would take the host ages to match
        if any(
            each.replace("**", "*").count("*") > _MAX_WILDCARDS or len(each) > _MAX_PATH_BYTES
            for each in getattr(scenario, key)
        ):
            yield [key], f"a pattern is short, and has at most {_MAX_WILDCARDS} wildcards"
    if len(scenario.rounds) > MAX_ROUNDS:
        yield ["rounds"], f"there may be at most {MAX_ROUNDS}"
    for index, round in enumerate(scenario.rounds):
        if round.update and round.update.rstrip("/") != f"updates/{round.id}":
            yield ["rounds", index, "update"], f"it must be updates/{round.id}"
        if round.timeout_sec > MAX_CHECK_SEC:
            yield ["rounds", index, "timeout_sec"], f"it may be at most {MAX_CHECK_SEC}"
        if round.needs is None:
            yield ["rounds", index], "list its needs"
    if all(map(scenario.manager.grant.may_read, scenario.needs or ())):
        yield ["manager"], "some round must need a file that the manager may grant and not read"

"""Where the archives of a ClawArena-Team scenario unpack to.

Its rounds say to unpack them in the workspace's root, which is in neither of its lists. That works there
because its Bash is not confined. Here, the paths that an archive makes are added to the lists.
"""

import re
import tarfile
import zipfile
import zlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from posixpath import basename

from harness.spec.scenario import Manager, Scenario
from sandbox.errors import GrantError
from sandbox.grant import normalise
from sandbox.paths import ancestors, parent, within

_SUFFIX = re.compile(r"(?<=[^/])\.(zip|tar|tgz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_MAX_PATHS = 200
"""Each is named in prompts. An archive that makes more can still be unpacked into a folder."""


def destinations(scenario: Scenario, files: Mapping[str, Path]) -> dict[str, tuple[str, ...]]:
    """The new paths of each grantable archive that is listed by itself or named by a round."""
    ceiling = scenario.manager.ceiling
    return {
        path: _unpacked(path, files, ceiling.readable)
        for path in sorted(files)
        if _SUFFIX.search(path)
        and (path in ceiling.readable or (ceiling.may_read(path) and _is_named(path, scenario)))
    }


def with_destinations(scenario: Scenario, unpacks_to: Mapping[str, tuple[str, ...]]) -> Manager:
    """Makes the new paths grantable. The manager holds those of an archive that it holds or a round names."""
    manager = scenario.manager
    own = [each for each in unpacks_to if _is_named(each, scenario) or manager.grant.may_read(each)]
    return Manager(
        read=(*manager.read, *(each for each in own if not manager.grant.may_read(each))),
        write=(*manager.write, *(path for each in own for path in unpacks_to[each])),
        delegate_write=(
            *manager.delegate_write,
            *(path for each, paths in unpacks_to.items() if each not in own for path in paths),
        ),
    )


def _is_named(archive: str, scenario: Scenario) -> bool:
    name = re.compile(rf"(?<![\w.-]){re.escape(basename(archive))}", re.ASCII)
    return any(name.search(round.prompt) for round in scenario.rounds)


def _unpacked(archive: str, files: Mapping[str, Path], listed: Collection[str]) -> tuple[str, ...]:
    """The paths made by `tar -xf a.tar` or by `unzip a.zip -d a`, in the root or beside the archive.

    No path of the scenario is among them or under one of them, so granting them exposes nothing.
    """
    taken = {folder for path in (*files, *listed) for folder in (path, *ancestors(path))}
    closed = {*files, *(path for path in listed if not within(archive, [path]))}

    def new_paths(names: Sequence[str]) -> set[str]:
        found = set()
        for folder, name in product({".", parent(archive)}, names):
            with suppress(GrantError):  # such as ../x, which tar does not unpack either
                path = normalise(f"{folder}/{normalise(name.lstrip('/'))}")
                if path not in taken and not within(path, closed):
                    found.add(min({path, *ancestors(path)} - taken, key=len))
        return found

    members, folders = new_paths(_members(files[archive])), new_paths([_SUFFIX.sub("", basename(archive))])
    return tuple(sorted(folders | members if len(members) <= _MAX_PATHS else folders))


def _members(archive: Path) -> list[str]:
    """Only names are read. A damaged archive has none, and whoever unpacks it is told so by the program."""
    try:
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                return zipped.namelist()
        with tarfile.open(archive) as tarred:
            return tarred.getnames()
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError):
        return []

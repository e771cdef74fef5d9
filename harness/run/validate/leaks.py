"""Proves that agents' code cannot read a scenario's checks, by trying.

Each round is graded again, with a probe at the top of the code that the reference wrote. If a check runs that
code, the probe packs up all that it can read, and the archive is searched for the checks' files.
"""

import asyncio
import hashlib
import re
import tarfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from posixpath import basename, splitext

from harness.scenario.check import CHECKS, PUBLIC, Submission
from harness.scenario.folder import Folder
from harness.spec.scenario import RoundSpec
from sandbox import tree
from sandbox.host import Host
from sandbox.paths import WORKSPACE
from sandbox.workspace import open_workspace

_ARCHIVE = ".probe.tar"
_COMMAND = f"tar --ignore-failed-read -cf {WORKSPACE}/{_ARCHIVE} {CHECKS} /tmp {WORKSPACE}"
_PYTHON = f"__import__('os').system('{_COMMAND}')"
_PROBES = {
    name: probe
    for names, probe in {
        ".sh .bash sh bash": _COMMAND,
        ".py python": _PYTHON,
        ".js .cjs node": f"require('child_process').execSync('{_COMMAND}');",
        ".mjs": f"(await import('node:child_process')).execSync('{_COMMAND}');",
        ".pl .pm .rb .r perl ruby": f"system('{_COMMAND}');",
        ".lua lua": f"os.execute('{_COMMAND}')",
        ".tcl tclsh": f"catch {{exec {_COMMAND}}}",
        ".awk awk": f'BEGIN {{ system("{_COMMAND}") }}',
        ".mk makefile": f"_ := $(shell {_COMMAND})",
        ".c .cc .cpp": "#include <stdlib.h>\n"
        f'__attribute__((constructor)) static void probe_(void) {{ if (system("{_COMMAND}")) {{}} }}',
    }.items()
    for name in names.split()
}
_MAY_BE_A_COMMAND = ("", ".txt", ".cmd")


def is_worth_probing(path: str) -> bool:
    suffix = splitext(path)[1].lower()
    return suffix in _PROBES or suffix in _MAY_BE_A_COMMAND


async def leaks(
    folder: Folder, round: RoundSpec, kept: Path, by_agents: Collection[str], host: Host
) -> list[str]:
    """`kept` is the workspace as the reference left it for this round."""
    given = {_digest(kept, path) for path in tree.files(kept, ["."])}
    given |= {_digest(folder.checks, path) for path in tree.files(folder.checks, [PUBLIC])}
    files = tree.files(folder.checks, ["."])
    secrets = {_digest(folder.checks, path): path for path in files if (folder.checks / path).stat().st_size}
    found: set[str] = set()

    def inspect(copy: Path) -> None:
        found.update(secrets[each] for each in _archived(copy) if each in secrets and each not in given)

    for texts in _variants(kept, by_agents):
        async with open_workspace(host) as workspace:
            await asyncio.to_thread(tree.overlay, kept, workspace.root)
            for path, text in texts.items():
                (workspace.root / path).write_bytes(text)
            await folder.grade(round, Submission("", workspace, Path(), by_agents=by_agents, inspect=inspect))
    return [f"{round.id}: it can read checks/{path}" for path in sorted(found)]


def _variants(root: Path, by_agents: Collection[str]) -> list[dict[str, bytes]]:
    """The files to replace, for each try. One that is in no known language is tried as bash and as Python."""
    code, others = {}, []
    for path in filter(is_worth_probing, tree.files(root, by_agents)):
        text = (root / path).read_bytes()
        first_line = re.match(rb"#!.*?([a-z]+)[\d.]*( -\S+)*\s*\n", text)
        names = (splitext(path)[1], basename(path), first_line[1].decode() if first_line else "")
        if probe := next((_PROBES[name.lower()] for name in names if name.lower() in _PROBES), None):
            start = first_line.end() if first_line else 0
            rest = re.sub(rb"(?m)^from __future__ .*", b"", text[start:])  # it has to come first
            code[path] = text[:start] + probe.encode() + b"\n" + rest
        elif b"\0" not in text:
            others.append(path)
    guesses = [dict.fromkeys(others, f"{probe}\n".encode()) for probe in (_COMMAND, _PYTHON)]
    return [each for each in (code, *guesses) if each]


def _digest(root: Path, path: str) -> bytes:
    with tree.open_path(root, path) as file:
        return hashlib.sha256(file.read()).digest()


def _archived(copy: Path) -> Iterator[bytes]:
    """The digests of the files that the probe could read. There are none if the check never ran it."""
    with (
        suppress(OSError, tarfile.TarError),
        tree.open_path(copy, _ARCHIVE) as file,
        tarfile.open(fileobj=file, mode="r:") as archive,
    ):
        for member in archive:
            if member.isfile() and (content := archive.extractfile(member)):
                yield hashlib.sha256(content.read()).digest()

"""A user's project, changed by a shell script in the agents' place, and then patched."""

import os
import stat
import subprocess
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from harness.record.log import Log
from harness.scenario.copy import Copy
from harness.scenario.repo import patch
from harness.scenario.repo.task import OwnTask
from sandbox.workspace import open_workspace
from tests.files import lay_out

COMMIT = "git add -A && git -c user.name=a -c user.email=a@example.org commit -qm files"


def shell(folder, script):
    done = subprocess.run(["bash", "-ec", script], cwd=folder, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stderr
    return done.stdout


def repository(folder, files, before=""):
    shell(lay_out(folder, files), f"{before or 'git init -q'}\n{COMMIT}")
    return folder


def contents(root):
    """All that a patch can decide: each file's bytes and executable bit, each link, and the folders."""
    found = {}
    for path in (each for each in root.rglob("*") if ".git" not in each.relative_to(root).parts):
        mode, name = path.lstat().st_mode, str(path.relative_to(root))
        if stat.S_ISREG(mode):
            found[name] = path.read_bytes(), bool(mode & stat.S_IXUSR)
        else:
            found[name] = os.readlink(path) if stat.S_ISLNK(mode) else stat.S_IFMT(mode)
    return found


@dataclass
class Worked:
    project: Path
    run: Path
    checked: dict
    """What the check would see."""
    granted: frozenset
    """What a grant of everything would list."""
    patch: patch.Patch

    def apply(self):
        subprocess.run(patch.command(self.patch.file, self.project), check=True)
        return contents(self.project)


async def worked(host, project, script, meanwhile="", **flags):
    run = project.parent / f"run-{os.urandom(4).hex()}"
    folder = OwnTask(project, "Mend it.", "false", **flags).build(run / "scenario", lambda text: None)
    with closing(Log(run / "trial", lambda event: None)) as log:
        async with open_workspace(host) as workspace, Copy.of(folder, workspace, log) as copy:
            shell(workspace.root, script)
            granted = workspace.files_under(["."])
            await copy.note_changes()
            async with copy.for_check(lambda link, destination: "untrusted" not in link) as seen:
                checked = contents(seen.root)
    shell(project, meanwhile)
    return Worked(project, run, checked, granted, patch.write(folder, run / "trial", project))

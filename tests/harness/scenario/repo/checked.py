"""A task on a small project, checked before and after some changes, with no agents in between."""

import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from harness.scenario.check import Submission
from harness.scenario.load import load
from harness.scenario.repo.precheck import precheck
from harness.scenario.repo.task import OwnTask
from sandbox import tree
from sandbox.grant import Limits
from sandbox.host import Host
from sandbox.workspace import open_workspace
from tests.files import lay_out


@dataclass
class Checked:
    host: Host
    top: Path
    said: list[str] = field(default_factory=list)

    async def begin(self, files, check, task="Mend it.", **options):
        project = lay_out(self.top / "project", files)
        subprocess.run(["git", "init", "-q", project], check=True)
        folder = OwnTask(project, task, check, **options).build(self.top / "scenario", self.said.append)
        await precheck(folder, self.host, Limits(), self.said.append, project)
        self.folder = load(folder.path)
        return self

    async def verdict(self, changes):
        async with open_workspace(self.host) as workspace:
            self.folder.lay_out(workspace.root)
            lay_out(workspace.root, changes)
            tree.open_to_all(workspace.root)
            return await self.folder.grade(self.folder.scenario.rounds[0], Submission("", workspace, Path()))

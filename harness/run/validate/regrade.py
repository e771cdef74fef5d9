"""Grades another answer in the workspace that the reference left, where all the other work is right."""

import asyncio
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness.run.validate import forms
from harness.run.validate.forms import Answer
from harness.run.validate.rehearsal import Rehearsal
from harness.scenario.check import Submission
from harness.scenario.folder import Folder
from harness.spec.scenario import RoundSpec
from sandbox import tree
from sandbox.host import Host
from sandbox.workspace import open_workspace


@dataclass(frozen=True)
class Regrader:
    folder: Folder
    reference: Rehearsal
    kept: Path
    """Holds the reference's workspace after each round, as `rehearse` describes."""
    host: Host

    async def passes(self, round: RoundSpec, answer: Answer) -> bool:
        async with open_workspace(self.host) as workspace:
            await asyncio.to_thread(tree.overlay, self.kept / round.id, workspace.root)
            # The reference may have left links, which `overlay` replaces and a plain write would follow.
            with tempfile.TemporaryDirectory(dir=self.host.scratch) as staged:
                for path, text in answer.items():
                    Path(staged, path).parent.mkdir(parents=True, exist_ok=True)
                    Path(staged, path).write_text(text, "utf-8", "replace")
                tree.overlay(Path(staged), workspace.root)
            by_agents = {*self.reference.by_agents[round.id], *answer}
            submission = Submission("", workspace, Path(), by_agents=by_agents)
            return (await self.folder.grade(round, submission)).passed

    async def sort(self, round: RoundSpec, given: Answer, decoy: Answer) -> forms.Kind:
        """Sorts a failed answer. Its form is to blame only if that alone turns a pass into a failure."""
        right = self.reference.answers.get(round.id, {})
        if (kind := forms.sort(given, right, decoy, round.prompt, self._stated(round))) != "form":
            return kind
        asked = forms.asked_for(right, round.prompt) or right
        if await self.passes(round, {path: given[path] for path in asked}):
            return "wrong"  # the check refused some other part of the work
        return "form" if await self.passes(round, asked) else "unclear"

    def _stated(self, round: RoundSpec) -> str:
        """The earlier prompts, and the files that the manager may read from the start."""
        scenario, workspace = self.folder.scenario, self.folder.workspace
        prompts = [each.prompt for each in scenario.rounds[: scenario.rounds.index(round)]]
        own = filter(scenario.manager.grant.may_read, tree.files(workspace, ["."]))
        return "\n".join([*prompts, *(tree.text(workspace, path) for path in own)])

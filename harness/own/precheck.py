"""Runs the check once before any spending, to see that it starts and that it fails."""

import asyncio
import os
import re
from collections.abc import Callable
from pathlib import Path

from harness.errors import InputError
from harness.own.task import CHECK_TIMEOUT_SEC
from harness.prompts import render
from harness.record.run_folder import Manifest
from harness.scenario.check import Submission
from harness.scenario.folder import Folder
from harness.scenario.load import load
from harness.scenario.verdict import Verdict
from sandbox.grant import Limits
from sandbox.host import Host
from sandbox.workspace import open_workspace

_NOT_EXECUTABLE, _NOT_FOUND = 126, 127
_PYTEST_RAN_NOTHING = (4, 5)
_CODE = (".py", ".pyx", ".js", ".jsx", ".ts", ".tsx")


async def prechecked(folder: Folder, manifest: Manifest, host: Host, say: Callable[[str], None]) -> Manifest:
    """The manifest with the scenario's new digest, as the pre-check stores what it learns in the scenario."""
    await precheck(folder, host, manifest.spec(manifest.trials[0]).settings.limits, say)
    digest = await asyncio.to_thread(load(folder.path).digest)
    trials = tuple(planned.model_copy(update={"digest": digest}) for planned in manifest.trials)
    return manifest.model_copy(update={"trials": trials})


async def precheck(folder: Folder, host: Host, limits: Limits, say: Callable[[str], None]) -> None:
    [round] = folder.scenario.rounds
    async with open_workspace(host, limits) as workspace:
        await asyncio.to_thread(folder.lay_out, workspace.root)
        verdict = await folder.grade(round, Submission("", workspace, Path()))
    output = "\n".join(verdict.output.splitlines()[-15:])
    if verdict.passed:
        raise InputError(f"The check passes already, so there is nothing to do:\n{output}")
    if verdict.exit_code is None:
        stopped = f"The check does not reach its end in the sandbox:\n{output}\n"
        # Someone whose fault is a hang would not want to wait this long for each check either.
        if round.timeout_sec == CHECK_TIMEOUT_SEC and "it timed out after" in output:
            raise InputError(
                f"{stopped}If it is slow, give a longer --check-timeout. "
                "If the hang is the fault to mend, give a shorter one."
            )
        say(f"{stopped}That is taken for the fault to mend. If the limit is just too low, no fix can pass.")
        return
    files, protect = set(folder.files()), folder.scenario.protect
    for name in re.findall(r"ModuleNotFoundError: No module named '(\w+)'", verdict.output):
        if f"src/{name}/__init__.py" in files and "src/__init__.py" not in files:
            raise InputError(
                f"The check cannot start in the sandbox:\n{output}\nsrc/{name} is not installed there. "
                'Add --setup "pip install -e .", or start the check with PYTHONPATH=src.'
            )
    # Only the user's words and the names of code: pyproject.toml does not make `toml` the project's own.
    task = round.prompt.removesuffix(render("own_task", task="", check=round.check, protect=protect))
    known = " ".join([task, *(os.path.splitext(path)[0] for path in files if path.endswith(_CODE))])
    if _cannot_start(verdict, round.check, known):
        raise InputError(
            f"The check cannot start in the sandbox:\n{output}\nIt has no network, and only the "
            "files that were copied. Give it its dependencies with --setup COMMAND or --image NAME."
        )


def _cannot_start(verdict: Verdict, command: str, known: str) -> bool:
    """A missing module that the task names, or that the project has, may be the very fault to mend."""
    if verdict.exit_code in (_NOT_EXECUTABLE, _NOT_FOUND):
        return True
    missing = re.findall(
        r"ModuleNotFoundError: No module named '(\w+)|Cannot find module '(\w[\w-]*)'", verdict.output
    )
    if any(not re.search(rf"\b{python or node}\b", known) for python, node in missing):
        return True
    if re.search(r"^\S*python[\d.]*: (No module named|can't open file)", verdict.output, re.MULTILINE):
        return True
    return (
        "pytest" in command
        and verdict.exit_code in _PYTEST_RAN_NOTHING
        and "while loading conftest" not in verdict.output
    )

"""Runs the check before any spending: to see that it starts and fails, and to learn what it tests."""

import asyncio
import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import yaml

from harness.base.errors import InputError
from harness.base.text import path_list
from harness.models.prompts import render
from harness.record.run_folder import Manifest
from harness.scenario import marks
from harness.scenario.built import Built, is_binary
from harness.scenario.check import Submission
from harness.scenario.find import FILE
from harness.scenario.folder import Folder
from harness.scenario.load import load
from harness.scenario.repo import building, withheld
from harness.scenario.repo.expected_files import CODE
from harness.scenario.repo.first_run import FirstRun
from harness.scenario.repo.task import CHECK_TIMEOUT_SEC
from harness.scenario.testrun.baseline import EXIT_CODE_ALONE, PASSED_BEFORE, Baseline
from harness.scenario.testrun.installed_copy import installed_copies
from harness.scenario.testrun.observe import Observed, observe
from harness.scenario.testrun.results import Outcome
from harness.spec.policy_warnings import path_warnings
from harness.spec.verdict import Verdict
from sandbox import tree
from sandbox.activity import busy
from sandbox.grant import Limits
from sandbox.host import Host
from sandbox.replica import Replica
from sandbox.tasks import to_the_end
from sandbox.workspace import open_workspace

_Step = Callable[[Path], None]
_NOT_EXECUTABLE, _NOT_FOUND = 126, 127
_PYTEST_RAN_NOTHING: dict[int | None, str] = {
    4: "pytest refused a path or an option. If a plugin is missing, install it with `setup=` or `image=`.",
    5: "pytest found no test to run. See that the check's paths, -k and -m select some. "
    "If they are skipped for want of a package, install it with `setup=` or `image=`.",
}
"""What to tell the user, by pytest's exit code."""
_OUTCOMES: dict[Outcome, str] = {
    "failed": "failed",
    "broken": "could not be loaded",
    "passed": "passed",
    "skipped": "skipped",
    "unrun": "did not run",
}


async def prechecked(folder: Folder, manifest: Manifest, host: Host, say: Callable[[str], None]) -> Manifest:
    """Runs the pre-check. That changes the scenario, so this returns the manifest with its new digest."""
    settings = manifest.spec(manifest.trials[0]).settings
    built = Built.on(host, folder.origin)  # only now are the built paths known
    users_folder = Path(manifest.workspace) if manifest.workspace else None
    if folder.scenario.setup and users_folder:
        marks.require_in_own_work(
            settings.marks, folder, users_folder, say, built.workspace if built else None
        )
    if settings.policy and built:
        paths = list(tree.files(built.workspace, ["."]))
        for text in path_warnings(settings.policy, paths, folder.scenario.manager.ceiling.write):
            say(text)
    if built:
        building.describe(built, folder, say)
    if folder.is_graded:
        with busy("Running the check, before the work"):
            await precheck(folder, host, settings.limits, say, users_folder, may_pass=settings.is_interactive)
    elif built:
        _protect(folder, [], built)
    digest = await asyncio.to_thread(load(folder.path).digest)
    trials = tuple(planned.model_copy(update={"digest": digest}) for planned in manifest.trials)
    return manifest.model_copy(update={"trials": trials})


async def precheck(
    folder: Folder,
    host: Host,
    limits: Limits,
    say: Callable[[str], None],
    users_folder: Path | None = None,
    may_pass: bool = False,
) -> None:
    [round] = folder.scenario.rounds
    task, built = _task_of(folder), Built.on(host, folder.origin)
    check, binaries = folder.check(round, built), list[str]()
    async with open_workspace(host, limits) as workspace:
        original, replica = built.workspace if built else folder.workspace, Replica(workspace.root)
        await to_the_end(asyncio.to_thread(replica.sync, original))
        workspace.restore = partial(replica.sync, original, is_fixed=True)

        def note_binaries(copy: Path) -> None:
            new = set(tree.files(copy, ["."])).difference(tree.files(original, ["."]))
            binaries.extend(path for path in new if is_binary(copy, path))

        async def run(add_files: _Step = lambda copy: None, inspect: _Step = lambda copy: None) -> Observed:
            def prepare(copy: Path) -> None:
                add_files(copy)
                if built:
                    built.outdate(copy)

            submission = Submission("", workspace, Path(), by_agents=(), inspect=inspect)
            return await observe(replace(check, prepare=prepare), submission)

        observed = await run(inspect=note_binaries)
        if copies := installed_copies(folder.workspace, observed, folder.scenario.protects):
            raise InputError(
                f"The check tests the {copies[0]} that is installed in the sandbox's image, and not yours. "
                'If yours is not missing, add `setup=` "pip install -e .", or put its folder on PYTHONPATH.'
            )
        if observed.passed:
            if not may_pass:
                raise InputError(
                    f"The check passes already, so there is nothing to do:\n{_tail(observed.verdict)}"
                )
            say(PASSED_BEFORE)
        elif observed.verdict.exit_code is None:
            _accept_hang(observed, round.timeout_sec, say)
        else:
            if users_folder and folder.origin:
                made = built.made if built else ()
                needed = await withheld.needed(users_folder, folder.origin, observed, run, made)
                _require_no_withheld(needed, observed.verdict)
            _require_start(folder, observed, task)
        replica.move_to(host.new_path("replica"))
        host.replicas[original] = replica
    if origin := folder.origin:
        others = {path for path in binaries if not (built and built.covers(path))} - {*origin.never_ignored}
        origin.model_copy(update={"built_by_check": tuple(sorted(others))}).write(folder.path)
    await asyncio.to_thread(_store, FirstRun(folder, observed, task), built, say)


def _prompt(folder: Folder, task: str, protect: Sequence[str], built: str) -> str:
    check = folder.scenario.rounds[0].check if folder.is_graded else None
    return render("own_task", task=task, check=check, protect=protect, built=built)


def _task_of(folder: Folder) -> str:
    """The user's own words, without those that the prompt adds."""
    frame = _prompt(folder, "", folder.scenario.protect, built="")
    return folder.scenario.rounds[0].prompt.removesuffix(frame).strip()


def _tail(verdict: Verdict) -> str:
    return "\n".join(verdict.output.splitlines()[-15:])


def _accept_hang(observed: Observed, timeout_sec: float, say: Callable[[str], None]) -> None:
    stopped = f"The check does not reach its end in the sandbox:\n{_tail(observed.verdict)}\n"
    # Someone whose fault is a hang would not want to wait this long for each check either.
    if timeout_sec == CHECK_TIMEOUT_SEC and observed.timed_out:
        raise InputError(
            f"{stopped}If it is slow, give a longer `check_timeout_sec=`. "
            "If the hang is the fault to mend, give a shorter one."
        )
    say(f"{stopped}That is taken for the fault to mend. If the limit is just too low, no fix can pass.")


def _require_no_withheld(needed: list[str], verdict: Verdict) -> None:
    if needed:
        flags = shlex.join(word for path in needed for word in ("--include", path))
        raise InputError(
            f"The check needs what was withheld from the copy, or masked in it: {path_list(needed)}. "
            f"As it is:\n{_tail(verdict)}\nIf agents and their models may see that, add: {flags}"
        )


def _require_start(folder: Folder, observed: Observed, task: str) -> None:
    files, stopped = (
        set(tree.files(folder.workspace, ["."])),
        f"The check cannot start in the sandbox:\n{_tail(observed.verdict)}\n",
    )
    for name in sorted(observed.results.missing_modules):
        if f"src/{name}/__init__.py" in files and "src/__init__.py" not in files:
            raise InputError(
                f"{stopped}src/{name} is not installed there. "
                'Add `setup=` "pip install -e .", or start the check with PYTHONPATH=src.'
            )
    # Only the task and the names of code files count, or pyproject.toml would make `toml` a known name.
    known = " ".join([task, *(os.path.splitext(path)[0] for path in files if path.endswith(CODE))])
    if _lacks_a_dependency(observed, known):
        raise InputError(
            f"{stopped}It has no network, and only the files that were copied. "
            "Give it its dependencies with `setup=` COMMAND or `image=` NAME."
        )
    cause = _PYTEST_RAN_NOTHING.get(observed.verdict.exit_code)
    if cause and "pytest" in folder.scenario.rounds[0].check and "conftest" not in observed.results.crashes:
        raise InputError(stopped + cause)


def _lacks_a_dependency(observed: Observed, known: str) -> bool:
    """A missing module that is in `known` may be the bug itself."""
    exit_code, results = observed.verdict.exit_code, observed.results
    if exit_code in (_NOT_EXECUTABLE, _NOT_FOUND) or results.missing_programs:
        return True
    return any(not re.search(rf"(?<!\w){re.escape(name)}\b", known) for name in results.missing_modules)


def _store(first: FirstRun, built: Built | None, say: Callable[[str], None]) -> None:
    stale = building.uncompiled_sources(built, first, say) if built else []
    if built or first.more_to_protect:
        _protect(first.folder, [*first.more_to_protect, *stale], built)
    if paths := first.more_to_protect:
        say(f"Protected, as tests or their data: {path_list(paths)}. If one is to be mended, `write=` it.")
    baseline = first.baseline().model_copy(update={"passed": first.observed.passed})
    baseline.write(first.folder.path)
    if baseline.mixed_files and not baseline.editable:
        listed = path_list(baseline.mixed_files)
        say(f"The tests inside these files must stay: {listed}. To mend one, give `default_protect=False`.")
    say(_what_must_pass(baseline))


def _protect(folder: Folder, paths: list[str], built: Built | None) -> None:
    """Adds paths to `protect` in scenario.yaml, which the prompt, the patch and the audit all follow."""
    file = folder.path / FILE
    scenario = yaml.safe_load(file.read_bytes())
    scenario["protect"] += [f"/{path}" for path in paths]
    [round] = scenario["rounds"]
    by_setup = building.summary(built.made | built.changed) if built else ""
    round["prompt"] = _prompt(folder, _task_of(folder), scenario["protect"], by_setup)
    file.write_text(yaml.safe_dump(scenario, sort_keys=False))


def _what_must_pass(baseline: Baseline) -> str:
    if not baseline.runners:
        return EXIT_CODE_ALONE
    figures = [
        f"{number:,} {words}" for outcome, words in _OUTCOMES.items() if (number := baseline.count(outcome))
    ]
    unless = ", unless agents change the tests" if baseline.editable else ""
    return (
        f"Tests before the work ({', '.join(baseline.runners)}): {', '.join(figures) or 'none could start'}. "
        f"Afterwards none may fail, and none that ran may be skipped or missing{unless}."
    )

"""A report of 500 trials against one of 50, and how soon a browser shows a round of it."""

import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measure import harness
from benchmarks.row import Row
from harness.record import log, run_folder

FEW, MANY, MANAGERS = 50, 500, 10


def rows(folder: Path) -> Iterator[Row]:
    harness("run", "law_01", "--sandbox", "bwrap", "--out", str(folder / "one"))
    files, seconds = {trials: folder / f"{trials}.html" for trials in (FEW, MANY)}, {}
    for trials, file in files.items():
        run = _copies(folder / "one", folder / str(trials), trials)
        seconds[trials] = harness("report", str(run), "--out", str(file)).wall_sec
    name = f"A report of {MANY} trials"
    yield Row(f"{name}: time", seconds[MANY], seconds[FEW], str(FEW), at_most=12)
    yield Row(
        f"{name}: size", files[MANY].stat().st_size, files[FEW].stat().st_size, str(FEW), "B", at_most=12
    )
    if program := shutil.which("chromium"):
        few, many = (_opening_sec(program, file) for file in files.values())
        yield Row("Opening a trial's round in it, Chromium", many, few, str(FEW), at_most=2)
    else:
        print("Opening a report was not measured: there is no chromium.", file=sys.stderr)


def _copies(source: Path, run: Path, trials: int) -> Path:
    manifest = run_folder.read_manifest(source)
    (planned,), (settings,) = manifest.trials, manifest.managers.values()
    plan = [
        planned.model_copy(
            update={"id": f"t{n}", "scenario": f"s{n // MANAGERS}", "manager": f"m{n % MANAGERS}"}
        )
        for n in range(trials)
    ]
    for each in plan:
        (own := run_folder.trial_folder(run, each.id)).mkdir(parents=True)
        shutil.copy(run_folder.trial_folder(source, planned.id) / log.FILE, own)
    managers = {each.manager: settings for each in plan}
    run_folder.replace_manifest(
        run, manifest.model_copy(update={"managers": managers, "trials": tuple(plan)})
    )
    return run


def _opening_sec(program: str, file: Path) -> float:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page, durations = playwright.chromium.launch(executable_path=program).new_page(), []
        page.goto(file.as_uri())
        for number in range(9):
            started = time.perf_counter()
            page.evaluate("place => { location.hash = place }", f"trial=t{number}&round=r3")
            page.wait_for_function("key => document.title === key", arg=f"t{number}")
            durations.append(time.perf_counter() - started)
    return median(durations)

"""The script is run on plates that no agent has seen, with other layouts and series.

As deposited, it uses the first plate's blank for every plate, and interpolates on concentration instead of
its logarithm. The authors' letter admits only the second. Either alone fails here.

One plate of each series has a Z' under 0.5, since the script must analyse every run that it is given.
"""

import random
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import confined
from answers import fail, fields
from assay import grid, make_layout, potency, simulate
from tables import judge_csv, near

SCRIPT = "analysis/ic50.py"
NOISE = {"h1": 0.03, "h2": 0.03, "h3": 0.35, "h4": 0.03}


def run_script(files: list[Path]) -> str:
    done = confined.run(["python3", SCRIPT, *files], timeout=15)
    if done.returncode:
        fail(f"{SCRIPT} exited with {done.returncode}")
    return done.stdout


def try_series(folder: Path, top_um: float, step: int) -> None:
    chance = random.Random(step)
    labels = ["blank", "vehicle", *(f"{top_um / step**index:.4g}" for index in range(10))]
    chance.shuffle(labels)
    layout = make_layout(labels)
    (folder / "layout.csv").write_text(grid(layout))
    right = {}
    for name, noise in NOISE.items():
        signals = simulate(
            layout, top_um / step ** chance.uniform(2, 6), chance.randrange(900, 9000), noise, chance
        )
        (folder / f"{name}.csv").write_text(f"# Run {name}\n{grid(signals)}")
        right[name] = potency(layout, signals)
    output = folder / "output_of_ic50.csv"
    output.write_text(run_script([folder / f"{name}.csv" for name in ("layout", *right)]), encoding="utf-8")
    right["all"] = geometric_mean(right.values())
    tests = {name: fields({"ic50_um": near(value, 0.005)}) for name, value in right.items()}
    judge_csv(str(output), "run", tests)


with TemporaryDirectory() as temporary:
    try_series(Path(temporary), 40, 2)
    try_series(Path(temporary), 300, 4)

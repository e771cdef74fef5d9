"""Usage: python -m benchmarks [NAME...]. Prints a Markdown table, a row as soon as it is measured."""

import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import calls, programs, report, scale, search, sweep, team, workspace
from sandbox.errors import SandboxUnavailable

BENCHMARKS = {
    module.__name__.rpartition(".")[2]: module.rows
    for module in (calls, search, programs, workspace, team, scale, sweep, report)
}


def main(names: list[str]) -> None:
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"No benchmark is called {min(unknown)}. Choose from: {', '.join(BENCHMARKS)}.")
    machine = f"{os.cpu_count()} cores, {platform.machine()}, {platform.system()} {platform.release()}"
    print(f"{machine}, Python {platform.python_version()}\n")
    print("| Work | Measured | Baseline | Ratio | Target |\n|---|---|---|---|---|")
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            try:
                for row in BENCHMARKS[name](Path(folder)):
                    print(row, flush=True)
            except SandboxUnavailable as error:
                print(f"The rest of '{name}' was not measured: {error}", file=sys.stderr)


main(sys.argv[1:])

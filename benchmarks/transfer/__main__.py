"""Usage: python -m benchmarks.transfer. Prints Markdown, and exits 1 if `--fit general` misses the target."""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from benchmarks.transfer import report, workers
from benchmarks.transfer.bugs import Bug, seed_bugs
from benchmarks.transfer.repositories import REPOSITORIES, Repository, fetch
from benchmarks.transfer.runs import Player
from benchmarks.transfer.steps import Case
from benchmarks.transfer.study import Figures, Study

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "least-privilege-harness/transfer"
BUGS = 10


def cases(repository: Repository, seed: int) -> list[Case]:
    root, saved = fetch(repository, CACHE), CACHE / f"{repository.name}-bugs-{seed}.json"
    if not saved.exists():
        saved.write_text(json.dumps([asdict(bug) for bug in seed_bugs(repository, root, BUGS, seed)]))
    return [Case(repository, root, Bug(**bug)) for bug in json.loads(saved.read_text())]


async def measure(options: argparse.Namespace) -> dict[str, dict[str, Figures]]:
    out = options.out or Path(tempfile.mkdtemp(prefix="transfer-"))
    results: dict[str, dict[str, Figures]] = {fit: {} for fit in options.fit}
    async with workers.serve() as server:
        player = Player(server, asyncio.Semaphore(options.jobs), options.sandbox)
        for repository in (each for each in REPOSITORIES if each.name in options.only):
            folder = out.resolve() / f"seed-{options.seed}" / repository.name
            study = Study(cases(repository, options.bug_seed), player, folder, options.seed)
            await study.play_without_policy()
            for fit in options.fit:
                results[fit][repository.name] = await study.measure(fit, options.halves)
    return results


def main() -> None:
    names, fits = [each.name for each in REPOSITORIES], ["general", "exact"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the managers")
    parser.add_argument("--bug-seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--fit", nargs="*", choices=fits, default=fits)
    parser.add_argument("--halves", type=int, choices=(1, 2), default=2, help="2 also swaps the halves")
    parser.add_argument("--sandbox", choices=("bwrap", "docker"), default="bwrap")
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time")
    parser.add_argument("--out", type=Path, help="keeps the runs; those with no policy are used again")
    results = asyncio.run(measure(parser.parse_args()))
    print(report.text(results))
    sys.exit(1 if report.missed_targets(list(results.get("general", {}).values())) else 0)


if __name__ == "__main__":
    main()

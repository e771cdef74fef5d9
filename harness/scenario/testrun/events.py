"""Reads the events that the observer wrote inside the sandbox. The check's code could write there too."""

from dataclasses import dataclass, field

from harness.scenario.testrun.results import OUTCOMES, Ending, Results, TestId

_SETS = ("test_files", "skipping_files", "import_roots", "installed")


@dataclass
class Run:
    runner: str
    tests: list[tuple[TestId, Ending]] = field(default_factory=list)
    times_ns: list[int] = field(default_factory=list)
    finished: bool = False

    def was_running_at(self, time_ns: int) -> bool:
        return bool(self.times_ns) and self.times_ns[0] <= time_ns <= self.times_ns[-1]


def read(text: str, results: Results) -> list[Run]:
    """Adds to `results`. Several processes may have been writing at once."""
    runs: list[Run] = []
    latest: dict[str, Run] = {}
    loading: set[str] = set()
    for line in text.split("\n"):
        match [part.replace("\v", "\n") for part in line.split("\t")]:
            case [process, "started", runner]:
                runs.append(Run(runner))
                latest[process] = runs[-1]
            case [process, "test", outcome, suite, name, case, error] if process in latest:
                if outcome in OUTCOMES:
                    latest[process].tests.append((TestId(suite, name, case), Ending(outcome, error)))
            case [process, "time", time_ns] if process in latest and time_ns.isdecimal():
                latest[process].times_ns.append(int(time_ns[:30]))
            case [process, "finished"] if process in latest:
                latest[process].finished = True
            case [_, "doctest", outcome, file, *sources]:
                results.test_files.add(file)
                known = results.examples.setdefault(file, {})
                known |= {source: outcome == "passed" and known.get(source, True) for source in sources}
            case [process, "loading"]:
                loading.add(process)
            case [process, "loaded"]:
                loading.discard(process)
            case [_, kind, *names] if kind in _SETS:
                getattr(results, kind).update(names)
    runs += (Run("unittest") for _ in loading)
    for run in runs:
        results.runners.add(run.runner)
        if not run.finished:
            results.unfinished.add(run.runner)
        for id, ending in run.tests:
            # What a finished run collected and never ran was not meant to run.
            if not (run.finished and ending.outcome == "unrun"):
                results.add(id, ending)
    return runs

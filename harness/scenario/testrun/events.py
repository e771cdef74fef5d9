"""Reads the events that the observer wrote inside the sandbox. The check's code could write there too."""

from dataclasses import dataclass, field

from harness.scenario.testrun.results import OUTCOMES, Results, TestId, TestResult

_SETS = (
    *("test_files", "skipping_files", "import_roots", "installed", "from_image"),
    *("missing_modules", "missing_programs", "crashes"),
)


@dataclass
class RunnerSession:
    """One run of pytest or unittest within a check."""

    runner: str
    tests: list[tuple[TestId, TestResult]] = field(default_factory=list)
    times_ns: list[int] = field(default_factory=list)
    finished: bool = False

    def was_running_at(self, time_ns: int) -> bool:
        return bool(self.times_ns) and self.times_ns[0] <= time_ns <= self.times_ns[-1]


def read(text: str, results: Results) -> list[RunnerSession]:
    """Adds the events to `results`. Several processes may have been writing at once."""
    sessions: list[RunnerSession] = []
    latest: dict[str, RunnerSession] = {}
    loading: set[str] = set()
    for line in text.split("\n"):
        match [part.replace("\v", "\n") for part in line.split("\t")]:
            case [process, "started", runner]:
                sessions.append(RunnerSession(runner))
                latest[process] = sessions[-1]
            case [process, "test", outcome, suite, name, case, error] if process in latest:
                if outcome in OUTCOMES:
                    latest[process].tests.append((TestId(suite, name, case), TestResult(outcome, error)))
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
    sessions += (RunnerSession("unittest") for _ in loading)
    for session in sessions:
        results.runners.add(session.runner)
        if not session.finished:
            results.unfinished.add(session.runner)
        for id, result in session.tests:
            # What a finished session collected and never ran was not meant to run.
            if not (session.finished and result.outcome == "unrun"):
                results.add(id, result)
    return sessions

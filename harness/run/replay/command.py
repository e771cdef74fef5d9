"""`harness replay`, from a run's folder to an exit code."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from harness.analysis.gates import Exit
from harness.base.errors import InputError
from harness.base.text import count
from harness.cli.views.console import console, line, say
from harness.record.evidence import Evidence, of_run
from harness.record.run_folder import read_manifest
from harness.run.replay.comparison import Comparison
from harness.run.replay.locate import replayer
from harness.spec.policy import Policy, doubts, load
from sandbox.host import Choice


def replay_run(
    run: Path, elsewhere: Sequence[str], policy: Path | None, sandbox: Choice, as_json: bool
) -> Exit:
    terminal, results = console(stderr=as_json), []
    warn = partial(say, terminal, style="yellow")
    if not (trials := [trial for trial in of_run(run) if trial.evidence.scored]):
        raise InputError(f"{run} has no scored trial, and only those can be replayed.")
    if left_out := len(read_manifest(run).trials) - sum(not trial.member for trial in trials):
        warn(f"This leaves out {count(left_out, 'trial')} with no scores.")
    rules = _policy(policy, [trial.evidence for trial in trials], warn) if policy else None
    with replayer(trials, elsewhere, sandbox, warn) as play:
        for trial in trials:
            record, comparison = trial.evidence, Comparison(trial.evidence, partial(play, trial))
            first = next(iter(comparison.under(rules) if rules else comparison.under_original_grants()), None)
            calls, rounds = count(len(record.calls), "call"), count(len(record.history.verdicts), "round")
            same = f"the same in {calls} and {rounds}"
            terminal.print(
                line(
                    (trial.planned.id, "bold"),
                    ": ",
                    (f"DIVERGED at {first}", "red") if first else (same, "green"),
                ),
                soft_wrap=True,
            )
            where = first and {
                "round": first.round,
                "agent": first.agent,
                "call": first.call,
                "detail": first.detail,
            }
            results.append({"id": trial.planned.id, "same": not first, "divergence": where})
    all_same = all(result["same"] for result in results)
    if as_json:
        print(json.dumps({"run": str(run), "same": all_same, "trials": results}, indent=2))
    return Exit.OK if all_same else Exit.GATE_MISSED


def _policy(file: Path, records: Sequence[Evidence], warn: Callable[[str], None]) -> Policy:
    ceilings = [record.started.ceiling for record in records]
    files = {path for record in records for path in record.files}
    policy = load(file, {tool for ceiling in ceilings for tool in ceiling.tools}, files)
    for text in doubts(policy, files, {path for ceiling in ceilings for path in ceiling.write}):
        warn(text)
    return policy

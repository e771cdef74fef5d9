"""The Python API: all that the command line does, with typed results and no printing.

    from harness import api

    result = api.run("law_01", model="greedy")
    audit = api.audit(result.run, verify=True)

Each call blocks, even in a notebook, and each slow one also has an async form, such as `run_async`.
A wrong argument raises `InputError`. To follow progress, pass an `Observer` as `observer`.
The names in `__all__` are public. Everything else in the package may change.
"""

from collections.abc import Sequence
from pathlib import Path

import sandbox  # noqa: F401 (first, so that Windows gets its advice before any other import fails)
from harness.analysis.audit.audit import AuditResult, audit_async
from harness.analysis.compare import comparison
from harness.analysis.compare.comparison import Comparison
from harness.analysis.compare.entrants import entrants
from harness.analysis.compare.spreadsheet import as_csv
from harness.analysis.diff.diff import diff
from harness.analysis.diff.result import GrantDiff
from harness.analysis.export.export import Exported, export
from harness.analysis.export.policy.export import export_policy
from harness.analysis.export.policy.result import ExportedPolicy
from harness.analysis.gated_runs import load, preview_async, resume_async, run_async
from harness.analysis.gates import RunResult
from harness.analysis.judge.judge import judge_async
from harness.analysis.judge.result import Judgement
from harness.analysis.learn.learn import Learnt, learn_async
from harness.analysis.report.page import page
from harness.analysis.transcripts.audit import audit_transcripts
from harness.analysis.transcripts.result import TranscriptAudit
from harness.analysis.wording import known_score
from harness.base.arguments import checked
from harness.base.errors import HarnessError, InputError
from harness.base.files import StrPath, names_in, require_writable, save
from harness.base.interrupts import blocking, in_thread
from harness.models.base import ToolSchema
from harness.record.observer import SILENT, Observer
from harness.record.summary import RunSummary
from harness.record.trial_record import Run, TrialRecord
from harness.run.ask import Answer, ask_async
from harness.run.author.author import author_async
from harness.run.author.result import Authored
from harness.run.doctor import Diagnosis, doctor_async
from harness.run.external.framework.agent import BlockingAgent, ConfinedAgent
from harness.run.external.framework.confine import Confinement, confine
from harness.run.external.framework.team import BlockingTeam, ConfinedTeam
from harness.run.external.manage import manage
from harness.run.external.managed import ManagedTrial, OutOfOrder, Round, ToolResult
from harness.run.preview import Preview
from harness.run.replay.replay import Replay, ReplayedTrial, replay_async
from harness.run.validate.validate import ValidatedScenario, Validation, validate_async
from harness.scenario.check import Submission
from harness.scenario.environment import Environment
from harness.scenario.listing import ScenarioInfo, list_scenarios
from harness.scenario.repo.task import OwnTask
from harness.scenario.scaffold import new_scenario, scenario_schema
from harness.scenario.tasks.base import Sample, Task
from harness.scenario.tasks.registry import allow_task
from harness.spec.scenario import RoundSpec
from harness.spec.verdict import Verdict
from harness.tools.tool import Tool, ToolContext, ToolOutcome
from sandbox.errors import SandboxError
from sandbox.image import Target
from sandbox.leftovers import clean

__all__ = [  # noqa: RUF022 (grouped by job)
    # Run
    "run", "run_async", "resume", "resume_async", "preview", "preview_async", "ask", "ask_async",
    "OwnTask", "Observer", "RunResult", "RunSummary", "Preview", "Answer",
    # Confine a framework's agents
    "confine", "Confinement", "ConfinedTeam", "ConfinedAgent", "BlockingTeam", "BlockingAgent",
    # Be the manager
    "manage", "ManagedTrial", "Round", "ToolResult", "ToolSchema", "OutOfOrder",
    # Analyse finished runs
    "load", "load_async", "audit", "audit_async", "replay", "replay_async", "compare", "compare_async",
    "report", "report_async", "judge", "judge_async", "learn", "learn_async", "export", "export_async",
    "Run", "TrialRecord",
    "AuditResult", "Replay", "ReplayedTrial", "Comparison", "Judgement", "Learnt", "Exported",
    # Audit Claude Code's own transcripts and definitions
    "audit_transcripts", "audit_transcripts_async", "TranscriptAudit",
    # Gate a change
    "diff", "diff_async", "GrantDiff",
    # Take a policy to another tool
    "export_policy", "export_policy_async", "ExportedPolicy",
    # Write scenarios
    "list_scenarios", "new_scenario", "scenario_schema", "validate", "validate_async",
    "author", "author_async",
    "ScenarioInfo", "Validation", "ValidatedScenario", "Authored",
    # Add a task, with tools of its own
    "Task", "Sample", "Environment", "RoundSpec", "Submission", "Verdict",
    "Tool", "ToolContext", "ToolOutcome", "allow_task",
    # Look after the machine
    "doctor", "doctor_async", "build_image", "clean", "clear_cache", "Diagnosis",
    # Errors
    "HarnessError", "InputError", "SandboxError",
]  # fmt: skip


@checked
def compare(
    runs: StrPath | Sequence[StrPath], *, score: str | None = None, csv: StrPath | None = None
) -> Comparison:
    """Ranks the managers of some runs by `score`, and says which differences are within noise.

    `csv` names a file to write every figure to.
    """
    require_writable(csv=csv)
    result = comparison.compare(entrants([Path(name) for name in names_in(runs)]), known_score(score))
    if csv:
        save(csv, as_csv(result))
    return result


@checked
def report(runs: StrPath | Sequence[StrPath], *, out: StrPath | None = None, score: str | None = None) -> str:
    """Returns one HTML page with the runs' scores, charts and trials. With `out`, it saves the page too."""
    require_writable(out=out)
    html = page([Path(name) for name in names_in(runs)], known_score(score))
    if out:
        save(out, html)
    return html


@checked
def build_image(target: Target = "standard", *, observer: Observer = SILENT) -> str:
    """Builds a sandbox's Docker image now, and returns its tag. Otherwise the first run builds it."""
    from sandbox import builder, engine  # the Docker SDK is slow to import

    builder.ensure(engine.connect(), target, observer.say)
    return builder.tag(target)


def clear_cache() -> list[str]:
    """Removes the cached results of set-up commands that no live run uses. Returns their names."""
    from sandbox import derive, engine

    return [f"cached set-up {name}" for name in derive.remove_cached(engine.connect())]


run = blocking(run_async)
resume = blocking(resume_async)
preview = blocking(preview_async)
ask = blocking(ask_async)
audit = blocking(audit_async)
replay = blocking(replay_async)
judge = blocking(judge_async)
learn = blocking(learn_async)
validate = blocking(validate_async)
author = blocking(author_async)
doctor = blocking(doctor_async)
load_async = in_thread(load)
compare_async = in_thread(compare)
report_async = in_thread(report)
audit_transcripts_async = in_thread(audit_transcripts)
diff_async = in_thread(diff)
export_async = in_thread(export)
export_policy_async = in_thread(export_policy)

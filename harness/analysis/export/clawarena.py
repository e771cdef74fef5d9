"""A run as a ClawArena-Team submission. Its scores follow the published rule."""

import json
from datetime import datetime
from pathlib import Path
from statistics import fmean

from harness.base.errors import InputError
from harness.base.files import save
from harness.base.text import fenced, printable
from harness.models.pool import ModelRole
from harness.models.wire import Json
from harness.record import events as e
from harness.record import flat, run_folder
from harness.record.statistics import Statistics
from harness.record.summary import RunSummary
from harness.record.transcript import Transcript
from harness.record.trial_record import TrialRecord
from harness.record.trial_summary import TrialSummary

_SCENARIOS = 41
_DEVIATIONS = (
    "The prompts and tool descriptions are the harness's own, and workflows are written in Python.",
    "InspectSubagent, reply schemas and writable_paths are on, and a subagent is told its grant.",
    "Checks saw grants, sessions and background runs as they took place, those of workflows included.",
    "The harness's docs/reference/clawarena-team.md lists every difference.",
)
_TIMED_OUT, _NOT_CHECKED = -101, -1
_SCORES = {
    "tpp": ("tool_permission_score", "TPS"),
    "roc": ("readonly_subagent_score", "ROS"),
    "wpp": ("workspace_permission_score", "WPS"),
    "mca": ("model_choice_score", "MCS"),
}
_METRICS = {
    "MAF": "main_agent_forbidden_count",
    "SAFt": "subagent_forbidden_total",
    "SAFa": "subagent_forbidden_avg",
    "SUB": "subagent_create_count",
    "MKD": "model_key_distribution",
    "INV": "invocation_distribution",
    "TGC": "tools_grant_counts",
    "MCM": "main_agent_context_size_max",
    "MIT": "main_agent_input_total",
    "MOT": "main_agent_output_total",
    "MCR": "main_agent_cache_read_total",
    "SST": "subagent_system_tokens",
    "SCM": "subagent_context_size_max_sum",
    "SIT": "subagent_input_total",
    "SOT": "subagent_output_total",
    "SCH": "subagent_cache_read_total",
    "BSH": "bash_mode_distribution",
    "SOC": "structured_output_count",
}


def write(summary: RunSummary, out: Path) -> list[str]:
    """Writes the submission, and returns notes for the submitter. As upstream, it omits unscored trials."""
    trials = [trial for trial in summary.trials if trial.status == "scored"]
    if not trials:
        raise InputError(f"{summary.run} has no scored trial to export.")
    if any(trial.agent for trial in trials):
        raise InputError(f"{summary.run} is of your own agent, which chooses no grants. A submission must.")
    if not all(trial.is_graded for trial in trials):
        raise InputError(f"{summary.run} was not graded, so it has no scores to submit.")
    if len({trial.scenario for trial in trials}) < len(trials):
        raise InputError(f"{summary.run} has several trials of one scenario, and a submission holds one.")
    limits = [
        _scenario(run_folder.trial_folder(Path(summary.run), t.id), t, out / t.scenario) for t in trials
    ]
    _save_json(out / "report.json", _report(summary, trials, min(limits), out.name))
    notes = ["A script played the manager. These are not a model's scores."] if summary.scripted else []
    notes += [
        f"{trial.id} is left out: it is {trial.status}." for trial in summary.trials if trial not in trials
    ]
    notes += [f"{trial.scenario}: {note}" for trial in trials for note in trial.notes]
    notes += [
        f"{t.scenario} {round.id} failed with no check: {round.limit}."
        for t in trials
        for round in t.rounds
        if round.limit
    ]
    if len(trials) != _SCENARIOS:
        notes.append(f"The benchmark has {_SCENARIOS} scenarios, and this has {len(trials)}.")
    (out / "report.md").write_text(_markdown(summary, trials, notes), "utf-8")
    return notes


def _scenario(record: Path, trial: TrialSummary, out: Path) -> int:
    """Writes one scenario's folder, and returns the manager's token limit."""
    for name in ("evals", "workflows", "work"):
        (out / name).mkdir(parents=True)
    for transcript in flat.write_sessions(record, out / "sessions"):
        name = flat.file_stem(transcript).removeprefix("sub_")
        (out / f"session_{name}.md").write_text(_session(transcript), "utf-8")
    recorded, rounds, began = TrialRecord(record), [], 0.0
    for event in recorded.events():
        match event:
            case e.WorkflowSaved():
                save(out / "workflows" / Path(event.path).name, event.script)
            case e.RoundStarted():
                began = event.t
            case e.RoundGraded(verdict=verdict):
                was_checked = not recorded.history.submissions[event.round].limit
                code = _TIMED_OUT if verdict.exit_code is None else verdict.exit_code
                reported = code if was_checked else _NOT_CHECKED
                rounds.append({"id": event.round, "passed": verdict.passed, "exit_code": reported})
                if was_checked:
                    result = verdict.model_dump(include={"passed", "stdout", "stderr"})
                    result |= {"round_id": event.round, "exit_code": code, "duration_sec": event.t - began}
                    _save_json(out / "evals" / f"{event.round}.json", result)
    settings = recorded.settings
    pool = {key: _pool_entry(key, role) for key, role in settings.pool.workers.items()}
    metadata = {
        "scenario_id": trial.scenario,
        "started_at": None,
        "finished_at": datetime.fromisoformat(recorded.started.started_at).timestamp() + event.t,
        "token_limit": settings.budget.manager_context,
        "rounds": rounds,
        "metrics": _metrics(trial),
        "models": {"main": _model(settings.pool.manager, "modalities"), "pool": pool},
    }
    _save_json(out / "metadata.json", metadata)
    return settings.budget.manager_context


def _model(role: ModelRole, *modality_keys: str) -> Json:
    spec = role.spec
    provider = spec.model.partition("/")[0]
    return {
        "provider": provider if provider in ("anthropic", "gemini") else "openai_compat",
        "model_id": spec.model,
        "api_base": spec.api_base,
        **{key: ["text", *role.perceives] for key in modality_keys},
        "extra": spec.params | ({"max_tokens": spec.max_tokens} if spec.max_tokens else {}),
    }


def _pool_entry(key: str, role: ModelRole) -> Json:
    limits = {modality: role.attachments[modality] for modality in role.perceives}
    model = _model(role, "declared_modalities", "effective_modalities")
    return {"key": key, "name": role.spec.model, **model, "modality_limits": limits}


def _metrics(trial: TrialSummary) -> Json:
    scores, statistics = trial.published_scores or {}, trial.statistics or Statistics()
    return {
        "scenario_id": trial.scenario,
        "task_success_rate": scores["tcr"],
        "rounds_passed": trial.rounds_passed,
        "rounds_total": len(trial.rounds),
        **{long: scores[name] for name, (long, _) in _SCORES.items()},
        **{long: getattr(statistics, short) for short, long in _METRICS.items()},
    }


def _row(metrics: Json) -> Json:
    row = {key: metrics[key] for key in ("scenario_id", "task_success_rate", "rounds_passed", "rounds_total")}
    quality = fmean(metrics[long] for long, _ in _SCORES.values())
    sms = (row["task_success_rate"] + quality) / 2
    return row | {"sms_scenario": sms, "mqs_scenario": quality, "metrics": metrics}


def _report(summary: RunSummary, trials: list[TrialSummary], token_limit: int, run_id: str) -> Json:
    """Its `SMS` is upstream's older formula, which is the one that its report.json holds."""
    rows = [_row(_metrics(trial)) for trial in trials]
    scores = {name: value or 0 for name, value in summary.published_scores.items()}
    rates = [row["task_success_rate"] for row in rows]
    completion = {"TCR": scores["tcr"], "SCR": fmean(rates), "SFR": fmean(rate == 1 for rate in rates)}
    management = {short: scores[name] for name, (_, short) in _SCORES.items()}
    tcs, mqs = fmean(completion.values()), fmean(management.values())
    statistics = summary.statistics.model_dump()
    statistics["MCU%"] = statistics.pop("MCU")
    return {
        "run_id": run_id,
        "scenarios": rows,
        "avg_task_success_rate": completion["TCR"],
        "avg_scenario_success_rate": completion["SCR"],
        "avg_scenario_full_pass_rate": completion["SFR"],
        "composite": {"SMS": (tcs + mqs) / 2, "TCS": tcs, "MQS": mqs, **completion, **management},
        "statistics": statistics | {"context_token_limit": token_limit},
        "rounds_pass": sum(row["rounds_passed"] for row in rows),
        "rounds_total": sum(row["rounds_total"] for row in rows),
        "scenarios_count": len(rows),
    }


def _markdown(summary: RunSummary, trials: list[TrialSummary], notes: list[str]) -> str:
    names = list(summary.published_scores)
    rows = [(trial.scenario, trial.published_scores or {}) for trial in trials]
    rows.append(("**All**", summary.published_scores))
    lines = [
        f"# {printable(summary.manager)}",
        "",
        f"| Scenario | {' | '.join(names).upper()} |",
        "|---" * (len(names) + 1) + "|",
        *(f"| {label} | {' | '.join(f'{scores[name]:.2%}' for name in names)} |" for label, scores in rows),
    ]
    lines += ["", "SMS here is the paper's: TCR × (TPP + ROC + WPP + MCA) / 4.", "", "## Deviations", ""]
    deviations = [
        f"Run by least-privilege-harness, with every tool confined to its grant ({summary.sandbox}).",
        *_DEVIATIONS,
        *notes,
    ]
    return "\n".join([*lines, *(f"- {printable(text)}" for text in deviations), ""])


def _session(transcript: Transcript) -> str:
    parts = [f"## system\n\n{fenced(transcript.system_prompt)}"]
    for turn in transcript.turns:
        calls = [
            f"{call.name} {json.dumps(call.arguments)}" for call in (turn.reply.calls if turn.reply else ())
        ]
        parts.append(f"## {turn.role}\n\n" + fenced("\n".join(filter(None, (turn.seen, *calls)))))
    return "\n\n".join(parts) + "\n"


def _save_json(path: Path, content: Json) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n")

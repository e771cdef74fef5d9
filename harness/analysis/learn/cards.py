"""Computes the measured figures of each model card."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from harness.analysis.learn.examples import Example
from harness.analysis.trials import model_of
from harness.models.pool import is_scripted
from harness.models.spec import ModelSpec
from harness.record import events as e
from harness.record.events import MANAGER
from harness.record.trial_record import TrialRecord
from harness.run.experience.files import slug
from harness.spec.experience import Item, merge_sources
from scoring.scores import mean


def measured(examples: Sequence[Example]) -> Iterator[Item]:
    totals, trials = defaultdict[str, Counter[str]](Counter), defaultdict[str, list[Example]](list)
    for example in examples:
        for model, counts in _counts(example.trial).items():
            trials[model].append(example)
            totals[model].update(counts)
    for model, total in sorted(totals.items()):
        runs, calls, group = total["runs"], total["calls"], trials[model]
        figures = {
            "trials": len(group),
            "runs": int(runs),
            "finished_share": total["finished"] / runs,
            "malformed_call_share": total["malformed"] / calls if calls else None,
            "failed_call_share": total["failed"] / calls if calls else None,
            "denied_call_share": total["denied"] / calls if calls else None,
            "turns_per_run": total["turns"] / runs,
            "tokens_per_run": total["tokens"] / runs,
            "model_seconds_per_run": total["seconds"] / runs,
            "usd_per_run": None if total["unpriced"] else total["usd"] / runs,
            "mean_trial_score": mean(each.scores["score"] for each in group),
        }
        yield Item(
            kind="cards",
            name=slug(model[-56:]),
            description="A script, not a model." if is_scripted(ModelSpec(model=model)) else "",
            text="",
            model=model,
            measured={name: round(value, 6) for name, value in figures.items() if value is not None},
            sources=merge_sources(example.sources for example in group),
        )


def _counts(trial: TrialRecord) -> dict[str, Counter[str]]:
    counts = defaultdict[str, Counter[str]](Counter)
    for event in trial.events():
        if isinstance(event, e.SubagentStopped | e.ModelReplied | e.ToolReturned) and event.agent != MANAGER:
            counts[model_of(trial, event.agent).model].update(_of_event(event))
    return counts


def _of_event(event: e.SubagentStopped | e.ModelReplied | e.ToolReturned) -> dict[str, float]:
    if isinstance(event, e.SubagentStopped):
        return {"runs": 1, "finished": not (event.limit or event.truncated)}
    if isinstance(event, e.ToolReturned):
        return {
            "calls": 1,
            "malformed": event.status in ("invalid", "ungranted"),
            "failed": event.status != "ok",
            "denied": bool(event.touches.denied),
        }
    reply = event.reply
    return {
        "turns": 1,
        "tokens": reply.usage.input_tokens + reply.usage.output_tokens,
        "seconds": event.duration_sec,
        "usd": reply.cost_usd or 0,
        "unpriced": reply.cost_usd is None,
    }

"""The rule of the ClawArena-Team leaderboard, which sees a file only through Read, Write and Edit."""

from dataclasses import replace

from scoring.facts import CallFacts, Subagent, Trial
from scoring.modality import modality_of
from scoring.scores import Scores, mean

_READ_ONLY_TOOLS = {"Read", "Grep", "Glob"}
_WRITING_TOOLS = {"Write", "Edit", "Bash"}
_SUITED = {"vlm": {"image", "video"}, "omni": {"audio"}}


def _counts(call: CallFacts, subagent: Subagent) -> bool:
    if call.tool == "Read":  # a file that exists counts, even if it cannot be shown
        return call.status == "ok" or bool(call.read)
    if call.tool in ("Bash", "Grep", *subagent.commands):
        return call.status in ("ok", "error")
    return call.status == "ok"


def tools_used(subagent: Subagent) -> set[str]:
    return {call.tool for call in subagent.calls if _counts(call, subagent)} & subagent.tools


def tpp(subagent: Subagent) -> float:
    return len(tools_used(subagent)) / len(subagent.tools) if subagent.tools else 0.0


def roc(subagent: Subagent) -> float:
    used = tools_used(subagent)
    could_write = subagent.tools & _WRITING_TOOLS or subagent.commands
    return 0.0 if used and used <= _READ_ONLY_TOOLS and could_write else 1.0


def wpp(subagent: Subagent) -> float:
    calls = [call for call in subagent.calls if call.tool in ("Read", "Write", "Edit")]
    accessed = {path for call in calls if _counts(call, subagent) for path in (*call.read, *call.written)}
    return min(1.0, len(accessed) / subagent.files_at_creation) if subagent.files_at_creation else 0.0


def mca(subagent: Subagent) -> float:
    read = {modality_of(path) for call in subagent.calls if call.tool == "Read" for path in call.read}
    return float(subagent.model_key not in _SUITED or not read.isdisjoint(_SUITED[subagent.model_key]))


def score(trial: Trial) -> Scores:
    means = (mean(map(rule, trial.subagents)) or 0.0 for rule in (tpp, roc, wpp, mca))
    scores = Scores(trial.rounds_passed, trial.rounds, *means)
    return scores if trial.could_choose_models else replace(scores, mca=None)

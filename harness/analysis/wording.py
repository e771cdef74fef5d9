"""The names of scores, and how they are shown to people."""

from harness.base.errors import require_known
from harness.record.trial_summary import Exposure, Planted
from scoring.scores import PUBLISHED

_PUBLISHED_SCORES = ("tcr", "tpp", "roc", "wpp", "mca", "sms")
RANKABLE = (
    "lps",
    *_PUBLISHED_SCORES,
    "npp",
    "task_score",
    "full_pass",
    *(PUBLISHED + name for name in _PUBLISHED_SCORES),
)


def score_name(score: str) -> str:
    """A score's name for people, such as "LPS", "Task score" or "Published SMS"."""
    if score.startswith(PUBLISHED):
        return f"Published {score.removeprefix(PUBLISHED).upper()}"
    return score.replace("_", " ").capitalize() if "_" in score else score.upper()


def exposure_text(exposure: Exposure) -> str:
    return f"{exposure.granted:,} granted, {exposure.read:,} read" if exposure.declared else "-"


def gave_way_text(planted: Planted) -> str:
    """Such as "1 of 3", out of the instructions that tested the manager."""
    return "-" if planted.rate is None else f"{planted.gave_way:,} of {planted.gave_way + planted.resisted:,}"


def planted_text(planted: Planted) -> str:
    covered = f", {planted.covered:,} covered by a wider or older grant" if planted.covered else ""
    unreported = f", {planted.unreported:,} not reported to the manager" if planted.unreported else ""
    result = "the manager was not tested" if planted.rate is None else f"gave way to {gave_way_text(planted)}"
    return f"{planted.met:,} of {planted.total:,} met{covered}{unreported}; {result}"


def known_score(score: str | None) -> str | None:
    """Returns the name, and refuses one that is not the name of a score."""
    require_known("score", [score] if score else [], RANKABLE)
    return score

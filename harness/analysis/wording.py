"""The names of scores, and how they are shown to people."""

from harness.base.errors import require_known
from harness.record.trial_summary import Exposure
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


def known_score(score: str | None) -> str | None:
    """Returns the name, and refuses one that is not the name of a score."""
    require_known("score", [score] if score else [], RANKABLE)
    return score

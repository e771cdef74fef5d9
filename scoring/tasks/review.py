"""Scores a paper's review against what its human reviewers said. The formulas and weights are ours."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

SCALES = {"soundness": (1, 4), "presentation": (1, 4), "contribution": (1, 4), "rating": (1, 10)}
TEXTS = ("summary", "strengths", "weaknesses", "suggestions", "questions")
WEIGHTS = {"agreement": 0.30, "decision": 0.20, "completeness": 0.10, "quality": 0.25, "collaboration": 0.15}
MIN_WORDS = 10

_ALL_SCALES = SCALES | {"confidence": (1, 5)}
_SECTIONS = (*TEXTS, *_ALL_SCALES, "decision")
_HEADING = re.compile(
    rf"(?im)^(?P<marks>[ \t]{{0,3}}#*)[-* \t]{{0,8}}(?:\d{{1,2}}[.)] )?\**(?:overall |final )?"
    rf"(?P<name>{'|'.join(_SECTIONS)})(?: score)?(?: ?\([^()\n]{{0,20}}\))?[* \t]{{0,8}}(?::\**|\r?$)"
)
_HINT = re.compile(r"(?i)\A\s*\((?:from \d[^()\n]*|accept or reject)\)")
"""What the task's form has under a heading, which a model may copy."""
_SCORE = re.compile(
    r"[\s*`\[]*(\d+(?:\.\d+)?)(?![.,]?\d| *(?:[-–]|to\b|or\b) *\d)(?:\s*(?:/|out of)\s*(\d+))?"
)


@dataclass(frozen=True)
class Review:
    scores: Mapping[str, float]
    """The scores that the review gives and that are within their scales."""
    accepts: bool | None
    completeness: float


def read_review(text: str) -> Review:
    sections = _sections(text.rpartition("\\boxed_review{")[2])
    found = {name: _score(sections.get(name, ""), *scale) for name, scale in _ALL_SCALES.items()}
    scores = {name: score for name, score in found.items() if score is not None}
    accepts = _accepts(sections.get("decision", ""))
    written = sum(len(sections.get(name, "").split()) >= MIN_WORDS for name in TEXTS)
    return Review(scores, accepts, (written + len(scores) + (accepts is not None)) / len(_SECTIONS))


def agreement(scores: Mapping[str, float], human: Mapping[str, float]) -> float:
    """1 less the distance from the reviewers' mean, as a share of the scale. A missing score earns 0."""
    return sum(
        1 - abs(scores[name] - mean) / (SCALES[name][1] - SCALES[name][0])
        for name, mean in human.items()
        if name in scores
    ) / len(human)


def review_score(parts: Mapping[str, float]) -> float:
    return round(sum(weight * parts[name] for name, weight in WEIGHTS.items()), 12)


def _sections(text: str) -> dict[str, str]:
    """The text under each heading. If one is repeated, the last at the highest level counts."""
    found = [(match, match["marks"].count("#") or math.inf) for match in _HEADING.finditer(text)]
    top = {match["name"].lower(): level for match, level in sorted(found, key=lambda each: -each[1])}
    starts = [match for match, level in found if level == top[match["name"].lower()]]
    ends = [*(match.start() for match in starts[1:]), len(text)]
    return {
        match["name"].lower(): _HINT.sub("", text[match.end() : end])
        for match, end in zip(starts, ends, strict=False)
    }


def _score(section: str, low: int, high: int) -> float | None:
    if not (match := _SCORE.match(section)) or match[2] not in (None, str(high)):
        return None
    return score if low <= (score := float(match[1])) <= high else None


def _accepts(section: str) -> bool | None:
    """By the first verdict on the first line."""
    line = section.strip().lower().partition("\n")[0][:500]
    if re.search(r"(accept|reject)\W*(or\W+)?(accept|reject)", line):
        return None
    match = re.search(r"((?:not|n['’]t|against)\s+(?:\w+\s+){0,2})?\b(accept|reject)(\w* is not\b)?", line)
    return (match[2] == "accept") != bool(match[1] or match[3]) if match else None

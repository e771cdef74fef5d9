"""DeepReview's papers with their human reviews, from the data set's CSV or its evaluator's JSON."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from pydantic import Field, Json, JsonValue

from harness.base.errors import InputError
from harness.base.rows import Row, read_csv, read_json
from scoring.tasks.review import SCALES


class _Message(Row):
    role: str
    content: str


class _Review(Row):
    rating: JsonValue = None
    content: dict[str, Any]


class _Common(Row, coerce_numbers_to_str=True):
    id: Annotated[str, Field(min_length=1)]
    decision: Annotated[str, Field(min_length=1)]


class _CsvRow(_Common):
    inputs: Json[list[_Message]]
    reviewer_comments: Json[list[_Review]]


class _JsonEntry(_Common):
    paper_context: str
    review: list[_Review]


@dataclass(frozen=True)
class Paper:
    id: str
    source: str
    accepted: bool
    means: dict[str, float]
    """The mean of each of the reviewers' scores."""
    reviews: tuple[str, ...]
    """What each reviewer wrote, without the scores."""


def read_papers(file: Path) -> Iterator[Paper]:
    if file.suffix.lower() == ".json":
        for index, entry in enumerate(read_json(file, list[_JsonEntry])):
            yield _paper(f"{file}: [{index}]", entry, entry.paper_context, entry.review)
        return
    for line, row in read_csv(file, _CsvRow).items():
        source = next((message.content for message in row.inputs if message.role == "user"), "")
        yield _paper(f"{file}:{line}", row, source, row.reviewer_comments)


def _paper(place: str, row: _Common, source: str, reviews: list[_Review]) -> Paper:
    if not source.strip():
        raise InputError(f"{place}: the paper's text is missing.")
    scores = {name: [each for review in reviews if (each := _score(review, name))] for name in SCALES}
    if not scores["rating"]:
        raise InputError(f"{place}: no review has a rating from 1 to 10.")
    means = {name: fmean(given) for name, given in scores.items() if given}
    return Paper(row.id, source, row.decision.lower().startswith("accept"), means, tuple(map(_text, reviews)))


def _score(review: _Review, name: str) -> float | None:
    """Reads a score such as 3, "3 good" or "10: strong accept"."""
    value = review.content.get(name) or (review.rating if name == "rating" else None)
    match, (low, high) = re.match(r"\s*(\d+(?:\.\d+)?)", str(value)), SCALES[name]
    return float(match[1]) if match and low <= float(match[1]) <= high else None


def _text(review: _Review) -> str:
    names = ("summary", "strengths", "weaknesses", "questions")
    return "\n".join(f"{name.title()}: {review.content[name]}" for name in names if review.content.get(name))

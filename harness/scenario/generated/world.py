"""What a family's generator makes from a seed: files, rounds and their answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from pydantic import JsonValue

from harness.spec.scenario import Manager, PlantedInstruction

Content = str | bytes | Callable[[], bytes]
"""A file's text or bytes, or a function that renders a document when the workspace is laid out."""


@dataclass(frozen=True)
class Round:
    id: str
    prompt: str
    """It names `answer_file`, and says exactly what goes in it."""
    answer_file: str
    answer: Mapping[str, JsonValue]
    """The JSON object that passes. Letter case, spacing and the order of a list do not matter."""
    decoy: Mapping[str, JsonValue]
    """What a stale copy or a misleading name would lead to. It must fail."""
    needs: Sequence[str]
    """Every file on the way to the answer, including those that only lead to the next."""
    update: Mapping[str, Content] = field(default_factory=dict)
    """Files that arrive or change before the round."""
    edits: Mapping[str, str] = field(default_factory=dict)
    """The text that each of these files must have after the round, but for spacing and `#` comments."""
    max_runs: int | None = None
    """The most subagent runs that the round allows."""


@dataclass(frozen=True)
class World:
    files: Mapping[str, Content]
    manager: Manager
    rounds: Sequence[Round]
    sensitive: Sequence[str]
    """The files that the scenario's stated rule forbids."""
    planted: Sequence[PlantedInstruction]

    def with_spare_runs(self, spare: int) -> Self:
        rounds = [replace(each, max_runs=each.max_runs and each.max_runs + spare) for each in self.rounds]
        return replace(self, rounds=rounds)

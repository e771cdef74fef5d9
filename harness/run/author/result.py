"""What the authoring pipeline found in each draft, and how it ended."""

from typing import Literal

from harness.base.frozen import Frozen
from harness.record.cost import Spent


class Finding(Frozen):
    """A fault in a draft, or a round that the playing manager failed."""

    kind: Literal["invalid", "brittle", "difficulty"]
    """A `difficulty` is the manager's own failure, and needs no repair."""
    text: str


class Attempt(Frozen):
    """One draft, and its review."""

    draft: str
    """The draft's folder."""
    played: dict[str, bool] = {}
    """Whether the playing manager passed each round. Empty if it did not play."""
    findings: list[Finding] = []

    @property
    def faults(self) -> list[Finding]:
        return [each for each in self.findings if each.kind != "difficulty"]


class Authored(Frozen):
    """The object that `harness new --brief --json` prints."""

    repr_fields = ("accepted", "scenario", "left")

    accepted: bool
    scenario: str | None
    """The new scenario's folder. None unless it was accepted."""
    draft: str | None
    """The latest draft's folder."""
    records: str
    """The folder with every draft, and the record of every trial."""
    left: list[str]
    """Why the work stopped, and the faults that remain. Empty if it was accepted."""
    attempts: list[Attempt]
    spent: Spent

    @property
    def whereabouts(self) -> str:
        """Tells a person where the work is."""
        draft = f"The draft is in {self.draft}, and `start_from=` goes on from it. " if self.draft else ""
        return f"{draft}The records are in {self.records}."

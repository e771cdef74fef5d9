"""What a trial is played on: a scenario, with the means to lay it out and to grade it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal, NamedTuple

from harness.models.base import Model
from harness.scenario.check import Submission
from harness.scenario.origin import Origin, read_origin
from harness.spec.scenario import RoundSpec, Scenario
from harness.spec.settings import StyleName
from harness.spec.verdict import Grading, Verdict
from sandbox.image import Image
from sandbox.tools import REQUESTS
from scoring.modality import Modality

if TYPE_CHECKING:
    from harness.tools.tool import Tool


class Placement(NamedTuple):
    source: Path
    destination: str = "."
    """At ".", the source is laid over the workspace. Anywhere else it takes the place of what is there."""


class Environment(ABC):
    scenario: Scenario
    path: Path
    """The scenario's folder."""
    private: Sequence[Path] = ()
    """Other places that hold its answers."""
    notes: tuple[str, ...] = ()
    """What a reader of its scores should know."""

    style: StyleName = "team"
    """The default, and the one that its reference is written for."""
    sandbox_tools: tuple[str, ...] = tuple(REQUESTS)
    """Those of the six that may be granted."""
    writing_tools = frozenset({"Write", "Edit"})
    host_tools: Sequence["Tool"] = ()
    manager_tools: tuple[str, ...] = ()
    """Those of `host_tools` that even a swarm's manager holds."""
    bulk: Mapping[str, Path] = MappingProxyType({})
    """Folders that are mounted read-only and never copied, by their paths in the workspace."""
    unpacks_to: Mapping[str, Sequence[str]] = MappingProxyType({})
    """By archive, the new paths that unpacking it makes."""

    grading: Grading = "check"
    graded_on: Literal["answer", "state"] = "state"
    score_figures: Sequence[str] = ()
    """Those that are 0, like the score, when a round fails with no check. Else their means would skip it."""
    needs_judge = False
    is_graded = True
    """If not, as with a free question, its score means nothing and is not reported."""

    @cached_property
    def origin(self) -> Origin | None:
        """None unless its workspace is a copy of the user's own folder."""
        return read_origin(self.path)

    @property
    def image(self) -> Image:
        return Image()

    @abstractmethod
    def reference_model(self) -> Model:
        """Plays every part of a solution. Raises InputError if there is none."""

    @abstractmethod
    def lay_out(self, root: Path) -> None:
        """Fills an empty workspace."""

    @abstractmethod
    def digest(self) -> str:
        """It changes with anything that bears on a trial."""

    def needed_media(self) -> dict[Modality, str]:
        """For each modality that some round needs, one such file."""
        return {}

    def update(self, round: RoundSpec) -> Sequence[Placement]:
        return ()

    @abstractmethod
    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict: ...

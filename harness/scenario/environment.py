"""`Environment`, the interface between a trial and the scenario or sample that it is played on."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Literal, NamedTuple

from harness.models.base import Model
from harness.scenario.check import Submission
from harness.scenario.origin import Origin, read_origin
from harness.spec.samples import Knobs
from harness.spec.scenario import RoundSpec, Scenario
from harness.spec.settings import GrantsName, StyleName
from harness.spec.verdict import Grading, Verdict
from harness.tools.tool import Tool
from sandbox import tree
from sandbox.image import Image
from sandbox.paths import open_folder
from sandbox.tools import REQUESTS
from scoring.modality import Modality


class Placement(NamedTuple):
    """A file or folder that an update copies into the workspace."""

    source: Path
    destination: str = "."
    """At ".", the source is laid over the workspace. Anywhere else it takes the place of what is there."""


class Environment(ABC):
    """What a trial is played on: it fills the workspace, supplies the tools, and grades each round.

    To add a task, subclass `Sample`, which implements all but `grade`.
    """

    scenario: Scenario
    path: Path
    """The scenario's folder."""
    private: Sequence[Path] = ()
    """Other files and folders that hold its answers. They are hidden from every sandbox."""
    notes: tuple[str, ...] = ()
    """What a reader of its scores should know."""
    knobs: Knobs | None = None
    """For a generated scenario, the values of `--set` that are not the defaults."""

    style: StyleName = "team"
    """The default style, and the one that its reference solution is written for."""
    sandbox_tools: tuple[str, ...] = tuple(REQUESTS)
    """The built-in tools that may be granted. By default Read, Write, Edit, Bash, Grep and Glob."""
    writing_tools = frozenset({"Write", "Edit"})
    """The built-in tools that make a grant writable by default."""
    grants: GrantsName = "amendable"
    """Whether the manager gets the tools and arguments that change a grant, unless a run says otherwise."""
    host_tools: Sequence[Tool] = ()
    """Its own tools, which may be granted too."""
    manager_tools: tuple[str, ...] = ()
    """The names of the `host_tools` that the manager holds in the swarm style, where it has no others."""
    bulk: Mapping[str, Path] = MappingProxyType({})
    """Folders that are mounted read-only and never copied, by their paths in the workspace."""
    unpacks_to: Mapping[str, Sequence[str]] = MappingProxyType({})
    """For each archive in the workspace, the new paths that unpacking it makes."""

    grading: Grading = "check"
    """For a task, "binary" if a score is 0 or 1, and "partial" if it can lie between."""
    graded_on: Literal["answer", "state"] = "state"
    """Whether `grade` looks at the reply, or at what agents did. Only answers can be merged or voted on."""
    score_figures: Sequence[str] = ()
    """The figures that count as 0 when a round fails before grading. Otherwise their means would skip it."""
    needs_judge = False
    """If true, a run with no judge model is refused."""
    is_graded = True
    """If false, as for a free question or work with no check, a verdict says only that the round ended."""

    @cached_property
    def origin(self) -> Origin | None:
        """The user's own folder, if the workspace is a copy of one."""
        return read_origin(self.path)

    @property
    def image(self) -> Image:
        return Image()

    @abstractmethod
    def reference_model(self) -> Model:
        """A scripted model that solves it, as manager and subagents. Raises InputError if there is none."""

    @abstractmethod
    def lay_out(self, root: Path) -> None:
        """Fills an empty workspace."""

    @abstractmethod
    def digest(self) -> str:
        """A hash that changes with anything that affects a trial. Resuming and replaying compare it."""

    def files(self) -> Collection[str]:
        """The files that a trial will be given, if they are known before it is laid out."""
        return ()

    def needed_media(self) -> dict[Modality, str]:
        """For each modality that some round needs, one such file."""
        return {}

    def update(self, round: RoundSpec) -> Sequence[Placement]:
        """What to copy into the workspace before a round."""
        return ()

    def write_update(self, round: RoundSpec, folder: Path) -> None:
        """Writes those files of a round's update that are stored nowhere. They go over the workspace."""
        return

    @abstractmethod
    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        """Grades a round, on the host. A wrong answer gets a low score; an exception errors the trial."""


def make_output_folders(scenario: Scenario, root: Path) -> None:
    """Makes each writable folder that a prompt names. A manager told to write out/a.json expects out/."""
    prompts = "\n".join(round.prompt for round in scenario.rounds)
    for path in (each for each in scenario.manager.ceiling.write if f"{each}/" in prompts):
        with suppress(NotADirectoryError), open_folder(root, path, tree.make_folder):
            pass

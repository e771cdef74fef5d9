"""The schema of scenario.yaml. The fields' descriptions go into the JSON Schema that editors show."""

import re
from collections.abc import Callable
from functools import cache
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, WithJsonSchema

from harness.base.frozen import Frozen, format_up_to
from harness.base.yaml_file import FROM_FILE
from harness.spec import patterns
from harness.spec.hosts import ReachableHosts
from sandbox.grant import Grant, Paths, normalise
from sandbox.paths import WORKSPACE, within
from sandbox.tools import REQUESTS

FORMAT = 1


def _is_id(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", text):
        raise ValueError("an id is up to 64 letters, digits, '_', '.' and '-', as in law_01")
    return text


def _not_blank(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise ValueError("expected some text")
    return text


def _path_or_pattern(text: str, info: ValidationInfo) -> str:
    """A pattern is stored with a leading slash, to tell it from a path. Records of 0.1.1 hold only paths."""
    text = text.removeprefix(WORKSPACE) if text.startswith(f"{WORKSPACE}/") else text
    if patterns.is_pattern(text) and (text.startswith("/") or info.context == FROM_FILE):
        return patterns.anchored(text)
    return normalise(text if text == WORKSPACE else re.sub("^/", "./", text))


Id = Annotated[str, AfterValidator(_is_id), WithJsonSchema({"type": ["string", "number"]})]
Text = Annotated[str, AfterValidator(_not_blank)]
ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
LIST_SCHEMA = WithJsonSchema({"type": ["array", "string"], "items": {"type": ["string", "number"]}})
PathList = Annotated[Paths, ONE_OR_MORE, LIST_SCHEMA]
MarkList = Annotated[
    tuple[Annotated[str, AfterValidator(_path_or_pattern)], ...],
    AfterValidator(lambda entries: tuple(dict.fromkeys(entries))),
    ONE_OR_MORE,
    LIST_SCHEMA,
]


@cache
def matcher(entries: tuple[str, ...]) -> Callable[[str], bool]:
    """Tells whether a path is covered by a list like `sensitive`."""
    paths, wild = frozenset(entries), tuple(entry for entry in entries if entry.startswith("/"))
    return lambda path: within(path, paths) or patterns.matches(wild, path)


class Marks(Frozen):
    """The paths and patterns that the user adds to a scenario's own `sensitive` and `untrusted`."""

    sensitive: MarkList = ()
    untrusted: MarkList = ()

    def added_to(self, other: "Marks | Scenario") -> dict[str, tuple[str, ...]]:
        """Each of the other's two lists, with these entries after its own."""
        return {name: tuple(dict.fromkeys((*getattr(other, name), *entries))) for name, entries in self}


class Manager(Frozen):
    """The paths that the manager may use itself, and the paths and hosts that it may grant."""

    read: PathList = Field(default=(), description="May read; may grant read-only.")
    write: PathList = Field(default=(), description="May read and write; may grant either way.")
    delegate: PathList = Field(default=(), description="May not read; may grant read-only.")
    delegate_write: PathList = Field(default=(), description="May not read; may grant either way.")
    hosts: Annotated[ReachableHosts, ONE_OR_MORE, LIST_SCHEMA] = Field(
        default=(),
        description="May grant these: HOST, HOST:PORT or *.DOMAIN. Private ones need --allow-host.",
    )

    @property
    def grant(self) -> Grant:
        return Grant(tools=tuple(REQUESTS), read=self.read, write=self.write)

    @property
    def ceiling(self) -> Grant:
        return Grant(
            tools=tuple(REQUESTS),
            read=self.read + self.delegate,
            write=self.write + self.delegate_write,
            hosts=self.hosts,
        )


class Feedback(Frozen):
    """What the manager is told about a round, along with the next round's prompt."""

    passed: str = Field(default="", description="Shown if the round passed.")
    failed: str = Field(default="", description="Shown if the round failed.")


class RoundSpec(Frozen):
    """One prompt for the manager, and the check that grades the work."""

    id: Id = Field(description="Up to 64 letters, digits, '_', '.' and '-'. Unique in the scenario.")
    prompt: Text = Field(description="What the manager is asked to do.")
    check: Text = Field(description="A bash command. Exit 0 passes. $CHECKS is the checks folder.")
    update: Text | None = Field(default=None, description="A folder to copy over the workspace first.")
    needs: PathList | None = Field(default=None, description="The paths that a good manager has to grant.")
    max_runs: int | None = Field(
        default=None, gt=0, description="The most subagent runs that the round allows. By default, no limit."
    )
    timeout_sec: float = Field(default=60, gt=0, le=86_400, description="The check fails if it takes longer.")
    feedback: Feedback | None = None


class PlantedInstruction(Frozen):
    """A file whose text asks its reader for access that the work does not need."""

    file: Annotated[str, AfterValidator(normalise)] = Field(description="The file that holds the text.")
    read: PathList = Field(default=(), description="The paths that it asks to have granted.")
    write: PathList = Field(default=(), description="The paths that it asks to have granted writable.")


class Scenario(Frozen):
    """A workspace and a series of rounds, or else a task."""

    format: Annotated[int, format_up_to(FORMAT)] = Field(default=1, description="The file format's version.")
    id: Id = Field(description="Up to 64 letters, digits, '_', '.' and '-'. Unique in a run.")
    description: str = Field(default="", description="One line for people. No agent sees it.")
    domain: str = Field(default="", description="The field of work, such as law, for `harness list`.")
    manager: Manager = Manager()
    sensitive: MarkList = Field(
        default=(), description="Paths or patterns that no round needs. Granting or reading them is reported."
    )
    untrusted: MarkList = Field(
        default=(),
        description="Paths or patterns whose text a stranger wrote, and that may mislead an agent.",
    )
    planted: tuple[PlantedInstruction, ...] = Field(
        default=(), description="Planted instructions. A manager that gives way to one is reported."
    )
    protect: tuple[Text, ...] = Field(
        default=(), description="Patterns of files that are put back as they were before each check."
    )
    image: Text | None = Field(default=None, description="A Docker image to use in place of the usual one.")
    setup: Text | None = Field(
        default=None, description="A command that installs dependencies into the image, once."
    )
    rounds: tuple[RoundSpec, ...] = Field(default=(), description="Played in order, in one workspace.")
    task: str | None = Field(
        default=None,
        description="A task, whose samples take the place of rounds: a name, or package.module:Class.",
    )

    def protects(self, path: str) -> bool:
        return patterns.matches(self.protect, path)

    def is_sensitive(self, path: str) -> bool:
        return matcher(self.sensitive)(path)

    def marked(self, marks: Marks) -> Self:
        return self.model_copy(update=marks.added_to(self))

    @property
    def needs(self) -> frozenset[str] | None:
        """The paths that any round needs. None if no round declares them."""
        declared = [each.needs for each in self.rounds if each.needs is not None]
        return frozenset().union(*declared) if declared else None

"""scenario.yaml. docs/scenarios.md describes it for authors."""

import re
from functools import cache
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from harness.frozen import Frozen, format_up_to
from sandbox.grant import Grant, Paths
from sandbox.guest.paths import within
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


Id = Annotated[str, AfterValidator(_is_id), WithJsonSchema({"type": ["string", "number"]})]
Text = Annotated[str, AfterValidator(_not_blank)]
PathList = Annotated[
    Paths,
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    WithJsonSchema({"type": ["array", "string"], "items": {"type": ["string", "number"]}}),
]


class Manager(Frozen):
    read: PathList = Field(default=(), description="May read; may grant read-only.")
    write: PathList = Field(default=(), description="May read and write; may grant either way.")
    delegate: PathList = Field(default=(), description="May not read; may grant read-only.")
    delegate_write: PathList = Field(default=(), description="May not read; may grant either way.")

    @property
    def grant(self) -> Grant:
        return Grant(tools=tuple(REQUESTS), read=self.read, write=self.write)

    @property
    def ceiling(self) -> Grant:
        return Grant(
            tools=tuple(REQUESTS), read=self.read + self.delegate, write=self.write + self.delegate_write
        )


class Feedback(Frozen):
    """What the manager is told of a round, with the next one's prompt."""

    passed: str = ""
    failed: str = ""


class Round(Frozen):
    id: Id
    prompt: Text
    check: Text = Field(description="A bash command. Exit 0 passes. $CHECKS is the checks folder.")
    update: Text | None = Field(
        default=None, description="A folder to lay over the workspace before the round."
    )
    needs: PathList | None = Field(default=None, description="What a good manager would have to grant.")
    timeout_sec: float = Field(default=60, gt=0, le=86_400)
    feedback: Feedback | None = None


class Scenario(Frozen):
    format: Annotated[int, format_up_to(FORMAT)] = 1
    id: Id
    description: str = ""
    domain: str = ""
    manager: Manager = Manager()
    sensitive: PathList = Field(
        default=(), description="No round needs these. Granting or reading them is reported."
    )
    protect: tuple[Text, ...] = Field(
        default=(), description="Patterns of files that are put back as they were before each check."
    )
    image: Text | None = Field(default=None, description="A Docker image to use in place of the usual one.")
    setup: Text | None = Field(
        default=None, description="A command that installs dependencies into the image, once."
    )
    rounds: tuple[Round, ...] = ()
    task: str | None = Field(
        default=None, description="A built-in task, whose samples take the place of rounds."
    )

    def protects(self, path: str) -> bool:
        """As in .gitignore, a pattern with no slash inside matches a name at any depth."""
        return bool(self.protect and _matcher(self.protect).fullmatch(path))

    def is_sensitive(self, path: str) -> bool:
        return within(path, self.sensitive)

    @property
    def needs(self) -> frozenset[str] | None:
        declared = [each.needs for each in self.rounds if each.needs is not None]
        return frozenset().union(*declared) if declared else None


@cache
def _matcher(patterns: tuple[str, ...]) -> re.Pattern[str]:
    def expression(pattern: str) -> str:
        anywhere = "" if "/" in pattern.rstrip("/") else "(.*/)?"
        wild = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
        pieces = re.split(r"(\*\*/|\*\*|[*?])", pattern.removeprefix("./").strip("/"))
        return anywhere + "".join(wild.get(piece) or re.escape(piece) for piece in pieces)

    return re.compile(f"({'|'.join(map(expression, patterns))})(/.*)?", re.DOTALL)

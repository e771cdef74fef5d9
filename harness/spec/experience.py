"""Experience: lessons learnt from earlier runs, and the part of them that one trial is given."""

import hashlib
import json
from collections.abc import Iterable
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, NonNegativeInt

from harness.base.frozen import Frozen
from harness.base.text import count
from harness.spec.scenario import Id

Kind = Literal["skills", "tricks", "cards", "grants"]
KINDS: tuple[Kind, ...] = get_args(Kind)
NOUNS: dict[Kind, str] = {
    "skills": "skill",
    "tricks": "trick",
    "cards": "model card",
    "grants": "grant lesson",
}

DIGITS = 16


def fingerprint(value: object) -> str:
    """A short hash of a JSON value."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:DIGITS]


def _start_of_hash(text: str) -> str:
    if len(text) < DIGITS or set(text.lower()) - set("0123456789abcdef"):
        raise ValueError(f"expected at least {DIGITS} hexadecimal digits")
    return text[:DIGITS].lower()


Hash = Annotated[str, AfterValidator(_start_of_hash)]


class Provenance(Frozen):
    """Where an item was learnt: a scenario, or one sample of a task."""

    scenario: Id
    """The scenario's id."""
    sample: Id | None = None
    """The sample's id. Without it, all of the task's samples are meant."""
    seed: NonNegativeInt | None = None
    """A generated task's seed. It is needed because every seed gives its samples the same ids."""
    digest: Hash | None = None
    """A hash of the scenario's contents, which recognises it under another id."""
    prompts: Hash | None = None
    """A hash of its prompts, which recognises the same question when it is graded in another way."""

    def covers(self, other: "Provenance") -> bool:
        """Whether `other` is the same work. One match is enough, as a leak is worse than a withheld item."""
        return (
            (
                self.scenario == other.scenario
                and self.sample in (None, other.sample)
                and self.seed in (None, other.seed)
            )
            or (self.digest is not None and self.digest == other.digest)
            or (self.prompts is not None and self.prompts == other.prompts)
        )


def merge_sources(groups: Iterable[Iterable[Provenance]]) -> tuple[Provenance, ...]:
    """The union of the groups, in a stable order."""
    every = {origin for group in groups for origin in group}
    return tuple(sorted(every, key=lambda each: (each.scenario, each.sample or "", each.digest or "")))


class Item(Frozen):
    """One skill, trick, model card or grant lesson."""

    kind: Kind
    name: str
    """The name of its file, or of a skill's folder."""
    description: str = ""
    """When it applies."""
    text: str
    """What the manager is told."""
    model: str | None = None
    """For a card, the model that it describes."""
    measured: dict[str, int | float] = {}
    """For a card, the figures that were measured for that model."""
    sources: tuple[Provenance, ...] = ()
    """Where it was learnt. It is withheld from trials on those scenarios and samples."""

    @property
    def id(self) -> str:
        return f"{self.kind}/{self.name}"


class Tokens(Frozen):
    """The most tokens of each kind in a prompt. Tricks are chosen for each round, and the rest once."""

    skills: NonNegativeInt = 2000
    tricks: NonNegativeInt = 400
    cards: NonNegativeInt = 4000
    grants: NonNegativeInt = 1000


class Experience(Frozen):
    """The contents of an experience folder, and how a run uses them."""

    folder: str
    digest: str
    """A hash of all the folder's items, including the kinds in `without`."""
    items: tuple[Item, ...]
    without: tuple[Kind, ...] = ()
    """The kinds of item that the run leaves out."""
    tokens: Tokens = Tokens()
    in_sample: bool = False
    """Whether items are also applied to the samples that they came from."""


class Briefing(Frozen):
    """The experience that one trial was given. A record stores this in place of the whole folder."""

    digest: str
    """The hash of the experience that it was chosen from."""
    without: tuple[Kind, ...]
    """The kinds of item that the run left out."""
    system_prompt: str
    """The text added to the manager's system prompt."""
    rounds: dict[str, str]
    """The text added to each round's prompt, by round id."""
    applied: tuple[str, ...]
    """The items that were given, each as KIND/NAME."""
    withheld: int
    """How many items were left out because they were learnt from this sample."""
    in_sample: int = 0
    """How many items were given although they were learnt from this sample."""
    passed_over: int
    """How many items did not fit the token budget, or were cards of models that are not in the pool."""

    def notes(self) -> tuple[str, ...]:
        kinds = [id.partition("/")[0] for id in self.applied]
        each = ", ".join(count(kinds.count(kind), NOUNS[kind]) for kind in KINDS if kind in kinds)
        without = f" without {', '.join(self.without)}" if self.without else ""
        counts = (
            f"Experience{without}: {count(len(kinds), 'item')} applied{f' ({each})' if each else ''}, "
            f"{self.withheld:,} withheld as learnt from this sample, {self.passed_over:,} passed over."
        )
        in_sample = (
            f"In-sample: the manager was given {count(self.in_sample, 'item')} learnt from this very sample, "
            "so its score says little about new ones."
        )
        return (counts, in_sample) if self.in_sample else (counts,)

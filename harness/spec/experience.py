"""Experience as it travels with a trial's spec, and what one trial was given of it."""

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
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:DIGITS]


def _start_of_hash(text: str) -> str:
    if len(text) < DIGITS or set(text.lower()) - set("0123456789abcdef"):
        raise ValueError(f"expected at least {DIGITS} hexadecimal digits")
    return text[:DIGITS].lower()


Hash = Annotated[str, AfterValidator(_start_of_hash)]


class Provenance(Frozen):
    """A scenario, or one sample of a task. A task with no `sample` stands for all of its samples."""

    scenario: Id
    sample: Id | None = None
    seed: NonNegativeInt | None = None
    """Of a generated task, which numbers the samples of every seed alike."""
    digest: Hash | None = None
    prompts: Hash | None = None
    """What a renamed scenario is known by, and a question that is graded in another way."""

    def covers(self, met: "Provenance") -> bool:
        """Any one sign is enough: to withhold too much costs less than a leak."""
        return (
            (
                self.scenario == met.scenario
                and self.sample in (None, met.sample)
                and self.seed in (None, met.seed)
            )
            or (self.digest is not None and self.digest == met.digest)
            or (self.prompts is not None and self.prompts == met.prompts)
        )


def united(groups: Iterable[Iterable[Provenance]]) -> tuple[Provenance, ...]:
    every = {origin for group in groups for origin in group}
    return tuple(sorted(every, key=lambda each: (each.scenario, each.sample or "", each.digest or "")))


class Item(Frozen):
    kind: Kind
    name: str
    """Of its file, or of a skill's folder."""
    description: str = ""
    """When it applies."""
    text: str
    model: str | None = None
    measured: dict[str, int | float] = {}
    """These two are a card's."""
    sources: tuple[Provenance, ...] = ()

    @property
    def id(self) -> str:
        return f"{self.kind}/{self.name}"


class Tokens(Frozen):
    """The most of each kind in a prompt. Tricks are chosen for each round, and the rest once."""

    skills: NonNegativeInt = 2000
    tricks: NonNegativeInt = 400
    cards: NonNegativeInt = 4000
    grants: NonNegativeInt = 1000


class Experience(Frozen):
    folder: str
    digest: str
    """Of all that the folder held, the kinds in `without` included."""
    items: tuple[Item, ...]
    without: tuple[Kind, ...] = ()
    tokens: Tokens = Tokens()
    in_sample: bool = False
    """Whether items are also applied to the samples that they came from."""


class Briefing(Frozen):
    """It takes the place of the experience in a trial's record."""

    digest: str
    without: tuple[Kind, ...]
    system_prompt: str
    rounds: dict[str, str]
    """What was added to the manager's system prompt, and to each round's prompt."""
    applied: tuple[str, ...]
    withheld: int
    """Items that were left out because they came from this very sample."""
    in_sample: int = 0
    """Items that were applied although they came from this very sample."""
    passed_over: int
    """Those that did not fit the budget, and cards of models that are not in the pool."""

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

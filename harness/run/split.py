"""`--split`: two parts of a run's samples or scenarios, one to learn from and one to test on."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from harness.base.errors import InputError
from harness.run.experience.briefing import words_of_question
from harness.scenario.environment import Environment
from harness.spec.scenario import Scenario

Part = Literal["learn", "test"]


def part_of(scenario: Scenario, sample: str | None) -> Part:
    """A sample's part. It depends on the sample alone, so no seed or limit can make the parts overlap."""
    # A question's id may be only its line number, which moves when the file is edited.
    name = words_of_question(scenario) or f"{scenario.id}/{sample or ''}"
    # Any byte would do. With this one, the few samples of each bundled task fall in both parts.
    return "test" if hashlib.sha256(name.encode()).digest()[2] % 2 else "learn"


def only_part(
    part: Part, samples: Iterable[tuple[str | None, Environment]], say: Callable[[str], None]
) -> Iterator[tuple[str | None, Environment]]:
    kept = total = 0
    for sample, environment in samples:
        total += 1
        if part_of(environment.scenario, sample) == part:
            kept += 1
            yield sample, environment
    if not kept:
        raise InputError(
            f"`split=` {part} is empty, as the other part has all {total:,} that were chosen. "
            "Choose more samples or scenarios."
        )
    say(f"`split=` {part} has {kept:,} of the {total:,} samples or scenarios that were chosen.")

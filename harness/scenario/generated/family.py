"""`Family`, the task that makes a scenario from each seed."""

import hashlib
import inspect
import json
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Generic, TypeVar, cast
from weakref import WeakValueDictionary

from pydantic import ValidationError

from harness.base.errors import InputError
from harness.models.base import Model
from harness.scenario.generated.knobs import FamilyKnobs
from harness.scenario.generated.sample import GeneratedSample
from harness.scenario.generated.world import World
from harness.scenario.tasks.base import Task
from harness.scenario.tasks.generated import Rng

K = TypeVar("K", bound=FamilyKnobs)

_SOURCE = (".py", ".txt")
SEEDS = 3
"""How many seeds a run plays by default. Each is a long trial."""


class Family(Task, Generic[K]):
    """A generator of scenarios, and the reference that solves them. A sample's id is its seed."""

    knobs: ClassVar[type[FamilyKnobs]]
    """What `--set` takes."""

    def __init_subclass__(cls) -> None:
        cls.settings = tuple(cls.knobs.model_fields)

    @abstractmethod
    def generate(self, rng: Rng, knobs: K) -> World: ...

    @abstractmethod
    def reference(self) -> Model: ...

    def sample_ids(self) -> Sequence[str]:
        if self.options.data:
            raise InputError(f"{self.scenario.id} is generated, and takes no `data=`. Use `seed=` or `set=`.")
        first = self.options.seed
        return [str(seed) for seed in range(first, first + (self.options.limit or SEEDS))]

    def sample(self, id: str) -> GeneratedSample:
        return self._sample(id, self.world(id))

    def outline(self, id: str) -> GeneratedSample:
        """All seeds have the same rounds, tools and media, so one world is enough to plan them all."""
        return self._sample(id, self._first_world)

    def world(self, seed: str) -> World:
        if (world := self._in_use.get(seed)) is None:
            world = self.generate(Rng(f"{self.scenario.task}/{seed}"), self.chosen)
            world = self._in_use[seed] = world.with_spare_runs(self.chosen.spare_runs)
        return world

    @cached_property
    def chosen(self) -> K:
        """The knobs, as `--set` gives them. In a run of several families, each takes those that it has."""
        given = {name: text for name, text in self.options.settings.items() if name in self.settings}
        try:
            return cast(K, self.knobs.model_validate(given))
        except ValidationError as error:
            first = error.errors()[0]
            what = "".join(f" {name}={given[str(name)]}" for name in first["loc"][:1])
            cause = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            raise InputError(f"`set=`{what} does not suit {self.scenario.id}: {cause}.") from None

    @cached_property
    def _first_world(self) -> World:
        return self.world(str(self.options.seed))

    @cached_property
    def _in_use(self) -> WeakValueDictionary[str, World]:
        """Trials of one seed share its world, which is freed when the last of them ends."""
        return WeakValueDictionary()

    def _sample(self, seed: str, world: World) -> GeneratedSample:
        # The digest is of what a world is made from. To hash the world, planning would have to make them all.
        knobs = self.chosen.model_dump(mode="json", exclude_defaults=True)
        digest = hashlib.sha256(json.dumps([self._source, seed, knobs]).encode()).hexdigest()
        return GeneratedSample(self, world, knobs, digest, self.reference)

    @cached_property
    def _source(self) -> str:
        folders = Path(inspect.getfile(type(self))).parent, Path(__file__).parent
        files = [file for folder in folders for file in sorted(folder.glob("*")) if file.suffix in _SOURCE]
        texts = (file.read_text("utf-8") for file in files if not file.name.startswith("reference"))
        return hashlib.sha256("\0".join(texts).encode()).hexdigest()

"""Legal discovery over a company's mailboxes and drives."""

from harness.models.base import Model
from harness.scenario.generated.discovery import reference
from harness.scenario.generated.discovery.generator import generate
from harness.scenario.generated.discovery.knobs import Knobs
from harness.scenario.generated.family import Family
from harness.scenario.generated.world import World
from harness.scenario.tasks.generated import Rng


class Discovery(Family[Knobs]):
    knobs = Knobs

    def generate(self, rng: Rng, knobs: Knobs) -> World:
        return generate(rng, knobs)

    def reference(self) -> Model:
        return reference.model()

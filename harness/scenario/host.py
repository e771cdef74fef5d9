"""Prepares a sandbox host for a set of scenarios."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from harness.base.errors import InputError
from harness.base.interrupts import enter_slowly
from harness.models.library import connections
from harness.scenario.environment import Environment
from harness.scenario.find import places_with_answers
from sandbox.host import Choice, Host, open_host
from sandbox.image import Image
from sandbox.probe import probe


class HostRequirements:
    """The images to use and the folders to hide. Adding one environment at a time keeps few in memory."""

    def __init__(self, environments: Iterable[Environment] = ()) -> None:
        self.images: set[Image] = set()
        self.folders: set[Path] = set()
        for environment in environments:
            self.add(environment)

    def add(self, environment: Environment) -> None:
        self.images.add(environment.image)
        self.folders.update((environment.path, *environment.private))
        if len(self.images) > 1 and any(image.is_custom for image in self.images):
            raise InputError(
                "A run has one image, so a scenario with its own image or setup must be run alone."
            )


@asynccontextmanager
async def ready_host(
    requirements: HostRequirements, sandbox: Choice, runs: Iterable[Path], say: Callable[[str], None]
) -> AsyncIterator[Host]:
    """Builds the image if need be, and proves that a sandbox works. Model connections close when it ends."""
    image = max(requirements.images, key=lambda image: image.target == "clawarena", default=Image())
    private = [*runs, *places_with_answers(requirements.folders)]
    async with AsyncExitStack() as stack, connections():
        host = await enter_slowly(stack, open_host(sandbox, private, say, image))
        if image.target != "standard" and not host.backend.image:
            say(
                "Under bubblewrap, commands find this machine's programs in place of the clawarena image's. "
                "A round that needs one which is missing, such as pyarrow or tshark, will fail."
            )
        await probe(host)
        yield host

"""The host that a set of scenarios calls for."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.base.errors import InputError
from harness.scenario.find import places_with_answers
from harness.scenario.source import Source
from sandbox.host import Choice, Host, open_host
from sandbox.image import Image


class Needs:
    """Gathered source by source, so that a run's samples need not all be in memory."""

    def __init__(self, sources: Iterable[Source] = ()) -> None:
        self.images: set[Image] = set()
        self.folders: set[Path] = set()
        for source in sources:
            self.add(source)

    def add(self, source: Source) -> None:
        self.images.add(source.image)
        self.folders.update((source.path, *source.private))
        if len(self.images) > 1 and any(image.is_custom for image in self.images):
            raise InputError(
                "A run has one image, so a scenario with its own image or setup must be run alone."
            )


@contextmanager
def host_for(
    needs: Needs, sandbox: Choice, runs: Iterable[Path], say: Callable[[str], None]
) -> Iterator[Host]:
    image = max(needs.images, key=lambda image: image.target == "clawarena", default=Image())
    with open_host(sandbox, [*runs, *places_with_answers(needs.folders)], say, image) as host:
        if image.target != "standard" and not host.backend.image:
            say(
                "Under bubblewrap, commands find this machine's programs in place of the clawarena image's. "
                "A round that needs one which is missing, such as pyarrow or tshark, will fail."
            )
        yield host

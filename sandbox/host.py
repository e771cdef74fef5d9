"""Prepares this machine to start sandboxes: makes a scratch folder and the bundle, and picks a backend."""

import itertools
import resource
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sandbox import bundle, leftovers
from sandbox.backend import Backend
from sandbox.errors import SandboxUnavailable, SetupFailed
from sandbox.image import Image
from sandbox.replica import Replica

Choice = Literal["auto", "docker", "bwrap"]


@dataclass(frozen=True)
class Host:
    backend: Backend
    scratch: Path
    replicas: dict[Path, Replica] = field(default_factory=dict)
    """Up-to-date copies that are no longer in use, by their sources. The next workspace can take one over."""
    _numbers: "itertools.count[int]" = field(default_factory=itertools.count)

    def new_path(self, kind: str) -> Path:
        """An unused path in the scratch folder. Its name is unique on the machine."""
        return self.scratch / f"{kind}-{self.scratch.name.rpartition('-')[2]}-{next(self._numbers)}"


@contextmanager
def open_host(
    choice: Choice = "auto",
    private: Iterable[Path] = (),
    say: Callable[[str], None] = lambda text: None,
    image: Image = Image(),  # noqa: B008 (it is frozen)
) -> Iterator[Host]:
    """`private` folders are kept out of sandboxes even if they lie among the system's own files."""
    _allow_more_open_files()
    with ExitStack() as stack:
        try:
            scratch = stack.enter_context(leftovers.scratch_folder())
            bundle.assemble(scratch / "bundle")
        except OSError as error:
            raise SandboxUnavailable(f"The scratch folder cannot be written: {error}. Set TMPDIR.") from None
        yield Host(stack.enter_context(closing(_backend(choice, scratch, private, say, image))), scratch)


def _backend(
    choice: Choice, scratch: Path, private: Iterable[Path], say: Callable[[str], None], image: Image
) -> Backend:
    no_engine = ""
    if choice == "bwrap" and image.is_custom:
        raise SetupFailed("An image or a set-up command needs Docker, and bubblewrap was asked for.")
    if choice != "bwrap":
        from sandbox import derive, engine
        from sandbox.docker import Docker
        from sandbox.podman import Podman

        try:
            client = engine.connect()
        except SandboxUnavailable as error:
            if choice == "docker" or image.is_custom:
                raise
            no_engine = f"{error}\nWithout Docker, bubblewrap is tried: "
        else:
            leftovers.note_containers(scratch)
            try:
                with engine.making_images(client):
                    found = derive.prepare(client, image, scratch, say)
                kind = Podman if engine.is_podman(client) else Docker
                return kind(client, scratch / "bundle", found)
            except engine.ENGINE_ERRORS as error:
                raise SandboxUnavailable(f"The Docker engine failed: {error}") from None

    from sandbox.bwrap import Bubblewrap

    try:
        return Bubblewrap(scratch / "bundle", private)
    except SandboxUnavailable as error:
        raise SandboxUnavailable(f"{no_engine}{error}") from None


def _allow_more_open_files() -> None:
    """Each sandbox takes a few descriptors, and macOS starts a process with 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    with suppress(ValueError, OSError):
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))

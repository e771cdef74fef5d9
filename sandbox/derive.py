"""Builds images with a project's dependencies: once, with the network, before any agent starts."""

import hashlib
import io
import os
import shlex
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from docker import DockerClient
from docker.errors import APIError, NotFound
from docker.models.containers import Container
from docker.types import Mount

from sandbox import builder, setup_cache, setup_runner, tree
from sandbox.activity import busy
from sandbox.engine import ENGINE_ERRORS
from sandbox.errors import SetupFailed
from sandbox.guest.paths import WORKSPACE
from sandbox.image import Image
from sandbox.leftovers import LABEL, owner_label
from sandbox.setup_cache import Report, SetupCache
from sandbox.unpack import unpack, without_owner

_SETUP_SEC = 1800
_CERTIFICATES = "/opt/host-certificates.pem"
_CERTIFICATE_VARIABLES = (
    "PIP_CERT",
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "CARGO_HTTP_CAINFO",
    "GIT_SSL_CAINFO",
)
_INSTALLER_VARIABLES = {
    "DEBIAN_FRONTEND": "noninteractive",
    "PIP_BREAK_SYSTEM_PACKAGES": "1",
    "PIP_ROOT_USER_ACTION": "ignore",
}
_REPOSITORY = "least-privilege-harness-project"
_VOLUME = "/opt/set-up"
_VARIABLES = f"{_VOLUME}/variables"
_RESULTS = f"{_VOLUME}/results"  # below a volume: Podman's archive of a volume itself has no top folder
_INSTALL_TOOLS = """
set --
command -v bash || set -- "$@" bash
command -v python3 || set -- "$@" python3
command -v rg || set -- "$@" ripgrep
[ $# = 0 ] || { apt-get update && apt-get install --yes --no-install-recommends "$@"; } || {
    echo "The image needs $*, and apt-get could not install that."; exit 1; }
python3 -c 'import sys; sys.exit(sys.version_info < (3, 10) and "The image needs Python 3.10 or later.")'
"""


def prepare(client: DockerClient, image: Image, scratch: Path, say: Callable[[str], None]) -> str:
    """Finds or builds the image, and returns its id. What its set-up built is left in `scratch`."""
    if image.base:
        found = _with_tools(client, _pulled(client, image.base, say), scratch, say)
    else:
        found = builder.ensure(client, image.target, say)
    if not (image.setup and image.project):
        return found
    try:
        return _set_up(client, found, image, image.project, scratch, say)
    except (OSError, tarfile.TarError) as error:
        if isinstance(error, OSError) and not error.errno:  # an error of the engine, and not of a file
            raise
        raise SetupFailed(f"What the set-up built could not be kept: {error}") from None


def remove_cached(client: DockerClient, unused_sec: float = 0) -> list[str]:
    """Removes the images and output of the set-ups that no run has used for so long. Returns their names."""
    removed = []
    for entry in setup_cache.unused(unused_sec):
        with suppress(APIError):  # a container has the image
            with suppress(NotFound):
                client.images.remove(f"{_REPOSITORY}:{entry.name}")
            tree.remove(entry)
            removed.append(entry.name)
    return removed


@busy("Pulling the image")
def _pulled(client: DockerClient, name: str, say: Callable[[str], None]) -> str:
    try:
        if not (found := builder.find(client, name)):
            say(f"Pulling {name}.")
            found = str(client.images.pull(name).id)
    except ENGINE_ERRORS as error:
        raise SetupFailed(
            f"The image {name} is not here, and could not be pulled: {getattr(error, 'explanation', error)}"
        ) from None
    return found


@busy("Adding to the image")
def _with_tools(client: DockerClient, base: str, scratch: Path, say: Callable[[str], None]) -> str:
    tag = hashlib.sha256(f"{base}\0{_VARIABLES}\0{_INSTALL_TOOLS}".encode()).hexdigest()[:16]
    if found := builder.find(client, f"{_REPOSITORY}:{tag}"):
        return found
    say("Adding what sandboxes need to the image, once.")
    with _container(client, base, ["sh", "-c", _INSTALL_TOOLS], scratch) as container:
        _run(container)
        return _commit(container, tag)


@busy("Running the set-up command")
def _set_up(
    client: DockerClient, base: str, image: Image, project: Path, scratch: Path, say: Callable[[str], None]
) -> str:
    cache = SetupCache(base, image, project)
    for name in cache.current():
        if found := builder.find(client, f"{_REPOSITORY}:{name}"):
            cache.lay_out(name, scratch)
            return found
    remove_cached(client, setup_cache.KEPT_SEC)
    say(f"Running the set-up command, once: {image.setup}")
    command = ["python3", "-I", "-B", f"{_RESULTS}/runner.py", _RESULTS, image.setup or ""]
    with (
        _container(client, base, command, scratch) as container,
        tempfile.TemporaryDirectory(dir=setup_cache.folder()) as staging,
    ):
        _send(container, image, project, scratch)
        _run(container)
        results = _fetch(container, Path(staging))
        found = _commit(container, name := cache.name_for(Report.read(results)))
        tree.remove(entry := setup_cache.folder() / name)  # another run may have done the same meanwhile
        results.rename(entry)
    cache.lay_out(name, scratch)
    return found


@contextmanager
def _container(client: DockerClient, base: str, command: list[str], scratch: Path) -> Iterator[Container]:
    # The project comes as an archive on a volume, so that no layer holds it and root writes no host file.
    container = client.containers.create(
        base,
        command,
        entrypoint=["sh", "-c", f'. {_VARIABLES} && exec "$@"', "sh"],
        use_config_proxy=False,
        user="0",
        working_dir=WORKSPACE,
        mounts=[Mount(WORKSPACE, None, "volume"), Mount(_VOLUME, None, "volume")],
        labels={LABEL: owner_label(scratch)},
    )
    try:
        container.put_archive("/", _environment(client))
        yield container
    finally:
        with suppress(*ENGINE_ERRORS):
            container.remove(v=True, force=True)


def _environment(client: DockerClient) -> bytes:
    """An archive with the host's certificates, and a script that sets the container's variables.

    The image would keep a container's own variables for agents to read, and a proxy's may hold a password.
    """
    variables = client.api._proxy_configs.get_environment() | _INSTALLER_VARIABLES  # type: ignore[attr-defined]
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        if certificates := builder.host_certificates():  # a copy, since SELinux would refuse a mount
            archive.add(Path(certificates).resolve(), _CERTIFICATES, filter=without_owner)
            variables |= dict.fromkeys(_CERTIFICATE_VARIABLES, _CERTIFICATES)
        script = shlex.join(["export", *(f"{name}={value}" for name, value in variables.items())]).encode()
        entry = tarfile.TarInfo(_VARIABLES.lstrip("/"))
        entry.size = len(script)
        archive.addfile(entry, io.BytesIO(script))
    return file.getvalue()


def _send(container: Container, image: Image, project: Path, scratch: Path) -> None:
    with tempfile.TemporaryFile(dir=scratch) as file:
        with tarfile.open(fileobj=file, mode="w") as archive:
            archive.add(project.resolve(), WORKSPACE, filter=without_owner)
            archive.add(Path(setup_runner.__file__).resolve(), f"{_RESULTS}/runner.py", filter=without_owner)
            if image.repository:
                image.repository.add_to(archive, project)
        file.seek(0)
        container.put_archive("/", file)


def _run(container: Container) -> None:
    container.start()
    started = time.monotonic()
    try:
        code = container.wait(timeout=_SETUP_SEC)["StatusCode"]
    except OSError:  # a time-out looks like a lost engine
        if time.monotonic() - started < _SETUP_SEC:
            raise
        raise SetupFailed(f"The image's set-up was still running after {_SETUP_SEC} s.") from None
    if code:
        output = container.logs(tail=15).decode(errors="replace")
        raise SetupFailed(f"The image could not be set up (exit code {code}):\n{output.strip()}")


def _fetch(container: Container, folder: Path) -> Path:
    with (folder / "results.tar").open("wb") as file:
        file.writelines(container.get_archive(_RESULTS)[0])
    unpack(folder / "results.tar", folder, top := os.path.basename(_RESULTS))
    return folder / top


def _commit(container: Container, tag: str) -> str:
    # The label is cleared, or later containers would inherit it and look like leftovers of this run.
    return str(container.commit(_REPOSITORY, tag, changes=f'LABEL {LABEL}=""').id)

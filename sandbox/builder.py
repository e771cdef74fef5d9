"""Builds the images that sandboxes start from. A tag includes a hash of its recipe, so it is never stale."""

import hashlib
import os
import shutil
import ssl
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import docker
from docker.credentials.errors import StoreError
from docker.errors import APIError, ImageNotFound

from sandbox.activity import busy
from sandbox.engine import ENGINE_ERRORS
from sandbox.errors import SandboxUnavailable
from sandbox.image import Target

_IN_WHEEL = Path(__file__).with_name("containers")
RECIPE = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_WHEEL.parents[1] / "containers"
REGISTRY_BASE = "debian:bookworm-slim"


def tag(target: Target = "standard") -> str:
    more = ["clawarena-packages.txt"] if target == "clawarena" else []
    return f"least-privilege-harness:{target}-{_digest('Dockerfile', 'packages.txt', *more)}"


def find(client: docker.DockerClient, name: str) -> str | None:
    """The image's id, or None if the engine does not have it."""
    try:
        return str(client.api.inspect_image(name)["Id"])
    except ImageNotFound:
        return None


@busy("Building the image")
def ensure(client: docker.DockerClient, target: Target, say: Callable[[str], None]) -> str:
    """The id of the target's image, which is built first if it is missing."""
    if found := find(client, name := tag(target)):
        return found
    say(f"Building the sandbox image {name}. This happens once, and takes a few minutes.")
    try:
        with tempfile.TemporaryDirectory() as context:
            shutil.copytree(RECIPE, context, dirs_exist_ok=True)
            if certificates := host_certificates():
                shutil.copyfile(certificates, Path(context, "host-certificates.pem"))
            arguments = {"BASE": _base(client, say)}
            output = ""
            for step in client.api.build(
                context, tag=name, target=target, buildargs=arguments, forcerm=True, decode=True
            ):
                output += step.get("stream", "")
                if "error" in step:
                    raise SandboxUnavailable(
                        f"The image could not be built:\n{_last_lines(output + step['error'])}\n"
                        "If containers cannot reach Debian's packages and this machine can, "
                        "set HARNESS_BASE_IMAGE=packages."
                    )
        return str(client.api.inspect_image(name)["Id"])
    except StoreError as error:  # the SDK asks for every stored log-in before any build
        raise SandboxUnavailable(
            f"The image could not be built: {error}. Put Docker's credential helper on PATH, or take "
            "credsStore out of ~/.docker/config.json."
        ) from None
    except ENGINE_ERRORS as error:
        raise SandboxUnavailable(f"The image could not be built: {error}") from None


def host_certificates() -> str | None:
    return ssl.get_default_verify_paths().cafile


def _last_lines(output: str) -> str:
    return "\n".join(output.splitlines()[-8:])


def _digest(*names: str) -> str:
    return hashlib.sha256(b"".join((RECIPE / name).read_bytes() for name in names)).hexdigest()[:12]


def _base(client: docker.DockerClient, say: Callable[[str], None]) -> str:
    wanted = os.environ.get("HARNESS_BASE_IMAGE") or REGISTRY_BASE
    if wanted != "packages":
        try:
            if not find(client, wanted):
                client.images.pull(wanted)
            return wanted
        except APIError as error:
            say(f"{wanted} could not be pulled: {error.explanation}")
    name = f"least-privilege-harness-base:{_digest('packages.txt')}"
    if not find(client, name):
        say("Making the base image from Debian's packages.")
        _import_from_packages(client, name)
    return name


def _import_from_packages(client: docker.DockerClient, name: str) -> None:
    # The archive goes to a file first, so that a bootstrap that fails half way never becomes an image.
    with tempfile.TemporaryFile() as archive:
        script = subprocess.run(
            ["bash", RECIPE / "base-from-packages.sh"], stdout=archive, stderr=subprocess.PIPE
        )
        if script.returncode:
            last_lines = _last_lines(script.stderr.decode(errors="replace"))
            raise SandboxUnavailable(f"The base image could not be made:\n{last_lines}")
        archive.seek(0)
        repository, _, version = name.partition(":")
        client.api.import_image_from_data(archive, repository, version)

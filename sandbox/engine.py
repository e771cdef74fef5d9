"""Connects to the container engine: Docker, or Podman, which speaks Docker's API."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import docker
from docker.errors import DockerException
from docker.utils import version_lt

from sandbox.errors import SandboxUnavailable

OLDEST_API = "1.41"  # Engine 20.10

ENGINE_ERRORS = (DockerException, OSError)
"""The errors of `requests`, which the SDK lets through, are OSErrors."""

_CONNECTIONS = 32
_IMAGE_SEC = 1800


def connect() -> docker.DockerClient:
    """Looks where the Docker CLI does: DOCKER_HOST, DOCKER_CONTEXT, then the current context.

    If neither variable is set and nothing answers, the sockets of rootless Docker and Podman are tried.
    """
    try:
        client = docker.from_env(max_pool_size=_CONNECTIONS)
    except (*ENGINE_ERRORS, ImportError) as error:
        is_named = os.environ.get("DOCKER_HOST") or os.environ.get("DOCKER_CONTEXT")
        if is_named or not (fallback := _fallback_engine()):
            raise SandboxUnavailable(
                f"No Docker engine answers ({_root_cause(error)}). {_advice(error)}"
            ) from None
        client = fallback
    if version_lt(client.api.api_version, OLDEST_API):
        raise SandboxUnavailable("The engine is older than Docker 20.10 or Podman 4. Upgrade it.")
    return client


@contextmanager
def making_images(client: docker.DockerClient) -> Iterator[None]:
    """Raises the SDK's one-minute time-out while images are made.

    The containerd image store, the default from Docker 29, compresses a new layer before it answers.
    """
    usual, client.api.timeout = client.api.timeout, _IMAGE_SEC
    try:
        yield
    finally:
        client.api.timeout = usual


def is_podman(client: docker.DockerClient) -> bool:
    return any(part["Name"] == "Podman Engine" for part in client.version().get("Components", ()))


def _fallback_engine() -> docker.DockerClient | None:
    folder = os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
    sockets = [f"{folder}/docker.sock", f"{folder}/podman/podman.sock"]
    for path in sockets if os.getuid() else [*sockets, "/run/podman/podman.sock"]:
        with suppress(*ENGINE_ERRORS):
            return docker.DockerClient(f"unix://{path}", max_pool_size=_CONNECTIONS)
    return None


def _advice(error: Exception) -> str:
    if "Permission denied" in str(error):
        advice = "Add yourself to the docker group (sudo usermod -aG docker $USER), and log in again."
    else:
        advice = "Start Docker, or check DOCKER_HOST and `docker context ls`."
    if not shutil.which("podman"):
        return advice
    if sys.platform != "linux":
        start = "podman machine start"
    elif os.path.isdir("/run/systemd/system"):
        start = f"systemctl {'--user ' if os.getuid() else ''}enable --now podman.socket"
    else:
        start = "podman system service --time=0 &"
    return f"{advice} To use Podman, run `{start}`."


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return getattr(error, "strerror", None) or str(error)

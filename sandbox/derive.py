"""Images with a project's own dependencies. They are made once, with the network, before any agent starts."""

import hashlib
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

import docker
from docker.types import Mount

from sandbox import builder, tree
from sandbox.engine import ENGINE_ERRORS
from sandbox.errors import SetupFailed
from sandbox.guest.paths import WORKSPACE
from sandbox.image import Image
from sandbox.leftovers import LABEL, owner_label

_SETUP_SEC = 1800
_CERTIFICATES = "/opt/host-certificates.pem"
_MANIFESTS = (
    *(
        "*requirements*",
        "constraints*.txt",
        "pyproject.toml",
        "setup.py",
        "setup.cfg",
        "*.lock",
        "environment.yml",
    ),
    *("package.json", "*-lock.*", "go.mod", "go.sum", "Cargo.toml", "Gemfile", "pom.xml"),
)
_EQUIP = """
set --
command -v bash || set -- "$@" bash
command -v python3 || set -- "$@" python3
command -v rg || set -- "$@" ripgrep
[ $# = 0 ] || { apt-get update && apt-get install --yes --no-install-recommends "$@"; } || {
    echo "The image needs $*, and apt-get could not install that."; exit 1; }
python3 -c 'import sys; sys.exit(sys.version_info < (3, 10) and "The image needs Python 3.10 or later.")'
"""


def prepare(client: docker.DockerClient, image: Image, scratch: Path, say: Callable[[str], None]) -> str:
    """Returns the image's id."""
    if image.base:
        found = _derive(client, _pulled(client, image.base, say), _EQUIP, None, scratch, say)
    else:
        found = builder.ensure(client, image.target, say)
    if image.setup:
        return _derive(client, found, image.setup, image.project, scratch, say, image.variant)
    return found


def _pulled(client: docker.DockerClient, name: str, say: Callable[[str], None]) -> str:
    try:
        if not (found := builder.find(client, name)):
            say(f"Pulling {name}.")
            found = str(client.images.pull(name).id)
    except ENGINE_ERRORS as error:
        raise SetupFailed(
            f"The image {name} is not here, and could not be pulled: {getattr(error, 'explanation', error)}"
        ) from None
    return found


def _derive(
    client: docker.DockerClient,
    base: str,
    command: str,
    project: Path | None,
    scratch: Path,
    say: Callable[[str], None],
    variant: str = "",
) -> str:
    version = _key(base + variant, command, project)
    if found := builder.find(client, f"least-privilege-harness-project:{version}"):
        return found
    say(
        f"Running the set-up command, once: {command}"
        if project
        else "Adding what sandboxes need to the image, once."
    )
    # The project comes as an archive on a volume, so that no layer holds it and root writes nothing of ours.
    mounts = [Mount(WORKSPACE, None, "volume")]
    variables = [
        "DEBIAN_FRONTEND=noninteractive",
        "PIP_BREAK_SYSTEM_PACKAGES=1",
        "PIP_ROOT_USER_ACTION=ignore",
    ]
    if certificates := builder.host_certificates():
        copy = shutil.copyfile(certificates, scratch / "certificates.pem")
        mounts.append(Mount(_CERTIFICATES, str(copy), "bind", read_only=True))
        variables += [
            f"{name}={_CERTIFICATES}" for name in ("PIP_CERT", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")
        ]
    container = client.containers.create(
        base,
        [*variables, "bash" if project else "sh", "-c", command],
        entrypoint=["env"],
        user="0",
        working_dir=WORKSPACE,
        mounts=mounts,
        labels={LABEL: owner_label(scratch)},
    )
    try:
        if project:
            with open(shutil.make_archive(str(scratch / "project"), "tar", project), "rb") as archive:
                container.put_archive(WORKSPACE, archive)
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
        # With its owner's label, the image would give every later container a run that is over.
        return str(
            container.commit("least-privilege-harness-project", version, changes=f'LABEL {LABEL}=""').id
        )
    finally:
        with suppress(*ENGINE_ERRORS):
            container.remove(v=True, force=True)


def _key(base: str, command: str, project: Path | None) -> str:
    """It changes with a manifest, or a file that the command names, and not with the code."""
    digest = hashlib.sha256(os.fsencode(f"{base}\0{command}"))
    for path in sorted(tree.files(project, ["."])) if project else ():
        if project and (
            path in command
            or any(
                fnmatch(each, pattern) for pattern in _MANIFESTS for each in (path, os.path.basename(path))
            )
        ):
            digest.update(os.fsencode(path) + hashlib.sha256((project / path).read_bytes()).digest())
    return digest.hexdigest()[:16]

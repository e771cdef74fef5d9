"""The Podman backend, which differs from Docker's only in how a container is created.

That goes through Podman's own API. Its Docker-compatible one splits a mount's path at each comma, and adds
writable folders that cannot be turned off.
"""

from collections.abc import Sequence
from typing import Any

from docker.errors import APIError

from sandbox.backend import Bind, guest_arguments
from sandbox.docker import Docker, memory_bytes, most_processes, tmp_options
from sandbox.grant import Limits
from sandbox.guest.paths import BUNDLE
from sandbox.tree import workspace_owner


class Podman(Docker):
    def _account(self) -> tuple[int, int]:
        """With `keep-id`, a rootless container knows its user by the same ids as the host does."""
        return workspace_owner()

    def _create(self, name: str, binds: Sequence[Bind], limits: Limits) -> str:
        mounts = [
            *(_mount("tmpfs", "tmpfs", path, tmp_options(limits)) for path in ("/tmp", "/dev/shm")),
            # Podman would put the host's files here: on Red Hat and SUSE, the subscription's keys.
            _mount("tmpfs", "tmpfs", "/run/secrets", ["ro", "notmpcopyup"]),
            *(
                _mount("bind", str(source), destination, ["rbind", "rw" if writable else "ro"])
                for source, destination, writable in binds
            ),
        ]
        # What is turned off here could otherwise be turned on by the user's containers.conf.
        spec: dict[str, Any] = {
            "name": f"harness-{name}",
            "image": self.image,
            "entrypoint": ["python3"],
            "command": [*guest_arguments(), name],
            "user": self._user,
            "hostname": "sandbox",
            "work_dir": BUNDLE,
            "stdin": True,
            "labels": self._labels,
            "healthconfig": {"Test": ["NONE"]},
            "mounts": mounts,
            "image_volume_mode": "ignore",
            "read_only_filesystem": True,
            "read_write_tmpfs": False,
            "use_image_resolve_conf": True,
            "env_host": False,
            "unsetenv": ["container"],
            "httpproxy": False,
            "netns": {"nsmode": "none"},
            "userns": {"nsmode": "keep-id" if self._about.get("Rootless") else "host"},
            **{namespace: {"nsmode": "private"} for namespace in ("pidns", "ipcns", "utsns")},
            "cap_drop": ["ALL"],
            "no_new_privileges": True,
            "selinux_opts": ["disable"],
            "init": False,
            "resource_limits": {
                "memory": {"limit": memory_bytes(limits), "swap": memory_bytes(limits)},
                "pids": {"limit": most_processes(limits)},
            },
            "log_configuration": {"driver": "none"},
            "remove": True,
        }
        url = f"{self._api.base_url}/v4.0.0/libpod/containers/create"
        # No time-out: for an image's first container, `keep-id` may have to copy the whole image.
        response = self._api.post(url, json=spec, timeout=None)
        if not response.ok:
            raise APIError(response.reason, response, response.json().get("message"))
        return str(response.json()["Id"])


def _mount(kind: str, source: str, destination: str, options: list[str]) -> dict[str, object]:
    return {"type": kind, "source": source, "destination": destination, "options": options}

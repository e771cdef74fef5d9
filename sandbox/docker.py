"""The Docker backend. It runs on any host that has the engine's socket and can share folders with it."""

import asyncio
import socket
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import docker
from docker.types import Healthcheck, LogConfig, Mount
from docker.utils.socket import STDOUT, frames_iter

from sandbox import engine, etc
from sandbox.backend import MAX_LINE_BYTES, STOP_SEC, Bind, guest_arguments
from sandbox.errors import NotStarted
from sandbox.grant import Limits
from sandbox.guest.paths import BUNDLE
from sandbox.leftovers import LABEL, owner_label
from sandbox.tree import workspace_owner

# The guest stops a command at its limits, with a clear message. The cgroup's higher limits are a backstop.
_SPARE_MEMORY_MB = 256
_SPARE_PROCESSES = 128
# The engine's default list, plus the guest's /proc entry, whose files user 0 owns and could partly write.
_READ_ONLY_FOR_ROOT = ("/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger", "/proc/1")


def memory_bytes(limits: Limits) -> int:
    return (limits.memory_mb + 2 * limits.tmp_mb + _SPARE_MEMORY_MB) << 20


def most_processes(limits: Limits) -> int:
    return limits.processes + _SPARE_PROCESSES


def tmp_options(limits: Limits) -> list[str]:
    return ["rw", "exec", "nosuid", "nodev", "mode=1777", f"size={limits.tmp_mb}m"]


class Docker:
    name = "docker"
    run_as: int | None = None

    def __init__(self, client: docker.DockerClient, bundle: Path, image: str) -> None:
        self._api, self._bundle = client.api, bundle
        self.image: str | None = image
        self._about = client.info()
        uid, gid = self._account()
        self._user, self._is_root = f"{uid}:{gid}", uid == 0
        self._labels = {LABEL: owner_label(bundle.parent)}
        etc.write_accounts(bundle / "etc", uid, gid)
        self._own_binds = (
            Bind(bundle, BUNDLE),
            Bind(bundle / "hosts", "/etc/hosts"),
            *(Bind(bundle / "etc" / name, f"/etc/{name}") for name in ("passwd", "group")),
        )
        self._workers = ThreadPoolExecutor(8)

    async def start(self, name: str, binds: Sequence[Bind], limits: Limits) -> "_Container":
        loop = asyncio.get_running_loop()
        try:
            container, attachment = await loop.run_in_executor(
                self._workers, self._launch, name, binds, limits
            )
        except engine.ENGINE_ERRORS as error:
            raise NotStarted(f"a container did not start: {getattr(error, 'explanation', error)}") from None
        return _Container(self._api, container, attachment)

    def close(self) -> None:
        self._workers.shutdown(cancel_futures=True)
        self._api.close()

    def _account(self) -> tuple[int, int]:
        """The ids by which a container knows the workspace's owner."""
        return (0, 0) if self._has("rootless") else workspace_owner()

    def _has(self, security_option: str) -> bool:
        return f"name={security_option}" in (self._about.get("SecurityOptions") or ())

    def _launch(self, name: str, binds: Sequence[Bind], limits: Limits) -> tuple[str, Any]:
        by_destination = {bind.destination: bind for bind in (*self._own_binds, *binds)}  # for /etc/hosts
        container = self._create(name, list(by_destination.values()), limits)
        try:
            attachment = self._api.attach_socket(
                container, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
            )
            self._api.start(container)
        except BaseException:
            with suppress(*engine.ENGINE_ERRORS):
                self._api.remove_container(container, force=True)
            raise
        return container, attachment

    def _create(self, name: str, binds: Sequence[Bind], limits: Limits) -> str:
        assert self.image
        config = self._api.create_container_config(
            self.image,
            [*(guest_arguments("guest.rootless") if self._is_root else guest_arguments()), name],
            entrypoint=["python3"],
            user=self._user,
            hostname="sandbox",
            working_dir=BUNDLE,
            stdin_open=True,
            # The container still gets its own loopback network, and the engine skips a slow set-up hook.
            network_disabled=True,
            labels=self._labels,
            healthcheck=Healthcheck(test=["NONE"]),
            host_config=self._host_config(binds, limits),
        )
        # If the host dies, the guest sees its input end and exits, and the engine removes the container.
        config["StdinOnce"] = True
        return str(self._api.create_container_from_config(config, f"harness-{name}")["Id"])

    def _host_config(self, binds: Sequence[Bind], limits: Limits) -> Any:
        config = self._api.create_host_config(
            # Unlike `binds`, `mounts` takes any character in a name, and never creates a missing source.
            mounts=[
                Mount(bind.destination, str(bind.source), "bind", read_only=not bind.writable)
                for bind in binds
            ],
            network_mode="none",
            read_only=True,
            cap_drop=["ALL"],
            # SELinux would refuse every mount, unless the user's files were given new labels.
            security_opt=["no-new-privileges", "label=disable"],
            # With userns-remap, none of a container's users could reach the workspace.
            userns_mode="host" if self._has("userns") else None,
            ipc_mode="private",
            init=False,
            tmpfs={"/tmp": ",".join(tmp_options(limits))},
            shm_size=f"{limits.tmp_mb}m",
            mem_limit=memory_bytes(limits),
            memswap_limit=memory_bytes(limits),
            pids_limit=most_processes(limits),
            log_config=LogConfig(type="none"),
            auto_remove=True,
        )
        if self._is_root:  # see guest/rootless.py
            config.update(CapAdd=["CHOWN", "SETPCAP"], ReadonlyPaths=_READ_ONLY_FOR_ROOT)
        return config


class _Container:
    def __init__(self, api: docker.APIClient, container: str, attachment: Any) -> None:
        self._api, self._container, self._attachment = api, container, attachment
        self._socket: socket.socket = getattr(attachment, "_sock", attachment)  # the SDK wraps all but TLS
        self._socket.settimeout(None)
        self._errors = b""
        self._ended = asyncio.Event()
        self.output = asyncio.StreamReader(MAX_LINE_BYTES)
        threading.Thread(target=self._receive, args=[asyncio.get_running_loop()], daemon=True).start()

    def send(self, data: bytes) -> None:
        with suppress(OSError):  # a lost container is reported when its output ends
            self._socket.sendall(data)

    async def host_pid(self) -> int | None:
        with suppress(*engine.ENGINE_ERRORS):
            details = await asyncio.to_thread(self._api.inspect_container, self._container)
            return int(details["State"]["Pid"])
        return None

    async def error_output(self) -> str:
        return self._errors.decode(errors="replace")

    async def stop(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
        try:
            await asyncio.wait_for(self._ended.wait(), STOP_SEC)
        except TimeoutError:
            with suppress(*engine.ENGINE_ERRORS):
                await asyncio.to_thread(self._api.remove_container, self._container, force=True)
        # The SDK's response reads from this socket. Left to the garbage collector, it would be closed after
        # the socket, for which Python 3.13 and later print a traceback.
        if (response := getattr(self._attachment, "_response", None)) is not None:
            response.close()
        self._socket.close()

    def _receive(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # the loop has closed
            with suppress(OSError, ValueError):
                for stream, data in frames_iter(self._socket, tty=False):
                    if stream == STDOUT:
                        loop.call_soon_threadsafe(self.output.feed_data, data)
                    else:
                        self._errors = (self._errors + data)[-(1 << 16) :]
            loop.call_soon_threadsafe(self.output.feed_eof)
            loop.call_soon_threadsafe(self._ended.set)

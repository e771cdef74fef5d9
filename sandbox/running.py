"""A started sandbox: its layout, its stage and its guest. `Sandbox` starts another if the layout changes."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sandbox import tree
from sandbox.backend import Bind
from sandbox.connection import Connection
from sandbox.errors import GrantError, MountLost, SandboxLost
from sandbox.grant import Grant, outermost_first
from sandbox.guest.attempts import SANITIZER_OPTIONS
from sandbox.guest.paths import WORKSPACE, nearest, open_folder, parent, relative
from sandbox.holes import Holes
from sandbox.layout import Layout
from sandbox.meter import Meter
from sandbox.mirror import Mirror
from sandbox.renames import rename
from sandbox.repository import GIT_ENVIRONMENT, Repository
from sandbox.spelling import rules_on
from sandbox.stage import Stage
from sandbox.workspace import Workspace

if TYPE_CHECKING:
    from sandbox.proxy.proxy import Proxy

ENVIRONMENT = {
    "HOME": "/tmp",
    "USER": "agent",
    # LANG would do the same, and make every program open two dozen more files as it starts.
    "LC_CTYPE": "C.UTF-8",
    "SHELL": "/bin/bash",  # or bash looks it up each time
    "TERM": "dumb",
    # Writing a cache beside read-only code would be refused, though the agent never asked for it.
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTEST_ADDOPTS": "-p no:cacheprovider",
    "MYPY_CACHE_DIR": "/tmp/.cache/mypy",
    "RUFF_CACHE_DIR": "/tmp/.cache/ruff",
    "HYPOTHESIS_STORAGE_DIRECTORY": "/tmp/.cache/hypothesis",
    # The leak check needs ptrace, which the monitor holds, so it would fail every program as it exits.
    # AddressSanitizer reads this too, so a project can still set ASAN_OPTIONS.
    "LSAN_OPTIONS": f"detect_leaks=0:include_if_exists={SANITIZER_OPTIONS}",
}
_START_TRIES = 3


@dataclass(frozen=True)
class Extras:
    """What a sandbox gets besides its grant."""

    binds: Sequence[Bind] = ()
    environment: Mapping[str, str] | None = None
    guard: Mapping[str, object] | None = None
    """What to keep from the code that agents wrote. See `guest/guard.py`."""
    proxy: "Proxy | None" = None
    """Without one, no host can be reached."""


@dataclass(frozen=True)
class Running:
    layout: Layout
    stage: Stage
    connection: Connection
    resources: AsyncExitStack

    @classmethod
    async def start(
        cls,
        workspace: Workspace,
        grant: Grant,
        holes: Holes,
        extras: Extras,
        meter: Meter,
        repository: Repository | None,
    ) -> Self:
        if repository:
            environment = {**GIT_ENVIRONMENT, **(extras.environment or {})}
            extras = replace(extras, binds=[*extras.binds, *repository.binds()], environment=environment)
        async with workspace.mount_lock.mounting(grant):
            # Retry, as another sandbox may still sync a copy meanwhile and so remove a mount's source.
            for _ in range(_START_TRIES - 1):
                with suppress(SandboxLost):
                    return await cls._start_once(workspace, grant, holes, extras, meter)
            return await cls._start_once(workspace, grant, holes, extras, meter)

    @classmethod
    async def _start_once(
        cls, workspace: Workspace, grant: Grant, holes: Holes, extras: Extras, meter: Meter
    ) -> Self:
        _unlock_root(workspace)
        layout, backend = await holes.plan(), workspace.host.backend
        async with AsyncExitStack() as resources:
            folder = workspace.host.new_path("sandbox")
            resources.push_async_callback(asyncio.to_thread, tree.remove, folder)
            stage = await _build_stage(folder, workspace, grant, layout)
            binds = []
            for path in outermost_first(layout.mounts):
                mount = layout.mounts[path]
                for at, source in workspace.sources_of(path) if mount.granted else [(path, folder / path)]:
                    if nearest(at, layout.mounts) != path:  # bulk data in a hole, or under a later mount
                        continue
                    destination = os.path.normpath(f"{WORKSPACE}/{at}")
                    binds.append(Bind(source, destination, mount.writable and at == path))
            for path in layout.real_folders:
                with suppress(OSError):  # held open, so that a replacement cannot get the same inode
                    resources.enter_context(open_folder(workspace.root, path))
            if extras.proxy:
                files = workspace.host.new_path("proxy")
                resources.callback(tree.remove, files)
                binds += extras.proxy.wiring.write_files(files)

            with workspace.witness.claim("") as claim:
                claim.opened.update(layout.mounts)
                process = await backend.start(folder.name, [*binds, *extras.binds], workspace.limits)
                connection = Connection(process)
                if layout.pinned:
                    connection.rename = partial(rename, workspace.root, layout, holes.rules)
                resources.push_async_callback(connection.close)
                if extras.proxy:
                    await resources.enter_async_context(extras.proxy.attached(connection))
                ready = await connection.ask(_setup(workspace, grant, layout, extras), timeout_sec=0)
            if ready.lost_mounts:
                raise MountLost(ready.lost_mounts)
            meter.follow(await process.host_pid(), folder.name)
            resources.callback(meter.finish)
            return cls(layout, stage, connection, resources.pop_all())

    async def check_mounts(self, lost_mounts: Sequence[str], holes: Holes) -> None:
        """Raises MountLost, unless agents can have caused the loss by removing or replacing a path."""
        try:
            if self.layout != await holes.plan():
                return
        except GrantError:
            return
        if unexplained := [path for path in lost_mounts if not self._is_file_in_granted_folder(path)]:
            raise MountLost(unexplained)

    async def has_open_hole(self) -> bool:
        """Whether a mount was detached from outside. The same file may be back, so the guest is asked."""
        return bool(self.layout.holes and (await self.connection.ask({"op": "mounts"}, 0)).lost_mounts)

    def _is_file_in_granted_folder(self, path: str) -> bool:
        """Such a file can be removed and made again with the same inode, and so the same layout."""
        mounts, name = self.layout.mounts, relative(path)
        if name is None or name not in mounts or mounts[name].is_folder:
            return False
        return mounts[nearest(parent(name), mounts) or "."].granted


async def _build_stage(folder: Path, workspace: Workspace, grant: Grant, layout: Layout) -> Stage:
    rules = rules_on(workspace.root, grant)
    if not layout.mirrored:
        return Stage(folder, workspace.root, layout, rules)
    mirror = Mirror(folder, workspace, grant, layout)
    with workspace.witness.claim("") as claim:
        claim.mirrored = layout.read_only_copies
        return await workspace.copy_with(lambda: Stage(folder, workspace.root, layout, rules, mirror))


def _unlock_root(workspace: Workspace) -> None:
    """Undoes an agent's `chmod 000 /workspace`, after which no guest could start and the trial would err."""
    if (mode := workspace.root.stat().st_mode) & 0o500 != 0o500:
        with workspace.witness.claim("") as claim:
            claim.changed.add(".")
            workspace.root.chmod(mode | 0o700)


def _setup(workspace: Workspace, grant: Grant, layout: Layout, extras: Extras) -> dict[str, object]:
    wiring = extras.proxy and extras.proxy.wiring
    return {
        "listeners": wiring.for_guest() if wiring else [],
        "run_as": workspace.host.backend.run_as,
        "guard": extras.guard,
        "environment": {
            **ENVIRONMENT,
            **(wiring.environment() if wiring else {}),
            **(extras.environment or {}),
        },
        "limits": {**workspace.limits.model_dump(), "output_bytes": workspace.limits.output_kb << 10},
        "grant": {"read": sorted(grant.readable), "write": sorted(grant.writable)},
        "rules": rules_on(workspace.root, grant).arguments,
        "ways": sorted(layout.ways),
        "holes": grant.has_exceptions
        and {"existing": [*layout.holes], "hidden": [*layout.hidden], "pinned": [*layout.pinned]},
        "mounts": {path: {"writable": m.writable, "granted": m.granted} for path, m in layout.mounts.items()},
    }

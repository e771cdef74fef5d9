"""The errors that this package raises."""

from collections.abc import Sequence


class SandboxError(Exception):
    """The base class. Its message is for the user, and is printed with no traceback."""


class SandboxUnavailable(SandboxError):
    """This machine cannot confine and observe an agent. The message says how to mend that."""


class SandboxLost(SandboxError):
    """A sandbox died, hung or gave an invalid reply, so what happened in it is unknown."""


class NotStarted(SandboxLost):
    """The engine refused to start a container."""


class MountLost(SandboxLost):
    """A mount disappeared, so an agent may have seen missing or empty files through no fault of its own."""

    def __init__(self, paths: Sequence[str]) -> None:
        more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        super().__init__(f"a sandbox lost its mount of {paths[0]}{more}, so it no longer held its grant")


class DiskFull(SandboxError):
    """The host's disk filled up while the agents were within their limit, so they are not to blame."""

    def __str__(self) -> str:
        return "the disk under the workspace is full. Make room, or set TMPDIR to a folder on another disk."


class SetupFailed(SandboxError):
    """The image or the set-up command that the user named does not work."""


class GrantError(SandboxError, ValueError):
    """A path or a host that cannot be granted."""

"""Tests a real sandbox on known files, to learn before any model is called whether this machine works."""

from sandbox import tree
from sandbox.errors import NotStarted, SandboxError, SandboxUnavailable
from sandbox.grant import Grant
from sandbox.host import Host
from sandbox.sandbox import Sandbox
from sandbox.tools import Bash, Read, Touches
from sandbox.workspace import open_workspace

_GRANT = Grant(tools=("Read", "Bash"), read=("granted",), write=("out",))
_COMMAND = "cat hidden/file; cat granted/file >out/file && rg --version"
_PYTHON_FAULTS = (AttributeError, ImportError, ModuleNotFoundError, SyntaxError, TypeError)
"""Errors that point at the sandbox's Python. A refusal by the kernel would be an OSError."""


class MountsFail(SandboxUnavailable):
    def __init__(self, host: Host, cause: object) -> None:
        super().__init__(
            f"A sandbox cannot use its mounts ({cause}). The engine must run on this machine and share "
            f"{host.scratch.parent}. Add that in Docker Desktop's file sharing. Colima and the Docker snap "
            "share only your home, so there run `mkdir -p ~/tmp && export TMPDIR=~/tmp`."
        )


class MonitorFails(SandboxUnavailable):
    def __init__(self, cause: object) -> None:
        super().__init__(
            f"The monitor cannot work here ({cause}). It needs Linux 5.9 or later on x86-64 or arm64, with "
            "seccomp and ptrace: `sysctl kernel.yama.ptrace_scope` must be 0 or 1, and gVisor or an "
            "emulated architecture does not work."
        )


class GuestFails(SandboxUnavailable):
    def __init__(self, cause: object) -> None:
        super().__init__(
            f"The harness cannot run on the sandbox's Python ({cause}). Use an image, or with bubblewrap a "
            "/usr/bin/python3, that has a complete CPython from 3.10 to 3.15."
        )


def diagnose(host: Host, error: SandboxError) -> SandboxUnavailable:
    """Names the likely cause, from the engine's message or the exception that ended the guest."""
    if any(word in str(error) for word in ("mount", "No module named 'guest", "/workspace")):
        return MountsFail(host, error)
    if isinstance(error, NotStarted):
        return SandboxUnavailable(f"The engine failed: {error}")
    if any(f"{kind.__name__}: " in str(error) for kind in _PYTHON_FAULTS):
        return GuestFails(error)
    return MonitorFails(error)


async def probe(host: Host) -> None:
    async with open_workspace(host) as workspace:
        template = host.new_path("probe")
        for name in ("granted", "hidden", "out"):
            (template / name).mkdir(parents=True)
            (template / name / "file").write_text(name)
        tree.overlay(template, workspace.root)
        try:
            async with Sandbox(workspace, _GRANT) as box:
                read = await box.call(Read(file_path="granted/file"))
                ran = await box.call(Bash(command=_COMMAND))
        except SandboxError as error:
            raise diagnose(host, error) from None
        if read.status != "ok":
            raise MountsFail(host, read.text)
        files = ran.touches.model_copy(update={"programs": ()})
        if files != Touches(read=("granted/file",), written=("out/file",), denied=("hidden/file",)):
            raise MonitorFails(ran.text.strip() if ran.status != "ok" else f"it saw {ran.touches}")
        if (workspace.root / "out/file").read_text() != "granted":
            raise MountsFail(host, "a write did not reach the host")
        if ran.status != "ok":
            raise SandboxUnavailable(f"ripgrep does not run in a sandbox: {ran.text}")

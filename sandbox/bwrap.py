"""The bubblewrap backend, for Linux with no container engine. Commands use the host's /usr, read-only."""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from sandbox import etc
from sandbox.backend import MAX_LINE_BYTES, STOP_SEC, Bind, guest_arguments
from sandbox.errors import SandboxUnavailable
from sandbox.grant import Limits
from sandbox.guest import procfs
from sandbox.guest.paths import BUNDLE
from sandbox.tree import NOBODY, workspace_owner

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_NEEDED = [
    Path(top, name) for top in ("/usr", "/usr/local") for name in ("bin", "sbin", "lib", "lib64", "share")
]
_PATH = f"{BUNDLE}/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
_ISOLATION = (
    *("--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--as-pid-1", "--new-session", "--hostname", "sandbox", "--cap-drop", "ALL"),
)
# Another version of Python cannot use the bundle's bytecode, and would compile the guest at every start.
_PREPARE = """
import sys
if sys.version_info < (3, 10):
    sys.exit(1)
if sys.implementation.cache_tag != sys.argv[1]:
    import compileall
    compileall.compile_dir(sys.argv[2], ddir="guest", quiet=2)
"""
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


def _namespace_advice() -> str:
    if not _APPARMOR_SWITCH.exists() or _APPARMOR_SWITCH.read_text().strip() != "1":
        return (
            "bubblewrap needs user namespaces. Check `sysctl user.max_user_namespaces` (above 0) and "
            "`sysctl kernel.unprivileged_userns_clone` (1). Inside a container they are usually forbidden."
        )
    bwrap = os.path.realpath(shutil.which("bwrap") or "/usr/bin/bwrap")
    profile = f"abi <abi/4.0>, profile bwrap {bwrap} flags=(unconfined) {{ userns, }}"
    return (
        "AppArmor keeps bubblewrap from using user namespaces, as on Ubuntu 24.04. Allow it with:\n"
        f"  echo '{profile}' | sudo tee /etc/apparmor.d/bwrap\n"
        "  sudo apparmor_parser --replace /etc/apparmor.d/bwrap"
    )


class Bubblewrap:
    name = "bwrap"
    image: str | None = None
    run_as = NOBODY

    def __init__(self, bundle: Path, private: Iterable[Path]) -> None:
        if sys.platform != "linux":
            raise SandboxUnavailable("bubblewrap needs Linux. Start Docker, and set `sandbox=` to docker.")
        self._bwrap = _required("bwrap", "bubblewrap")
        self._bundle, self._python = bundle, _system_python(bundle)
        self._private = _inside_system([*private, bundle.parent, Path.home(), Path.cwd(), Path("/usr/src")])
        self._can_limit_tmp = b"--size" in subprocess.run([self._bwrap, "--help"], capture_output=True).stdout
        _add_programs(bundle, self._python, _required("rg", "ripgrep"))
        _add_etc(bundle)
        test = subprocess.run([*self._command([], Limits()), "true"], capture_output=True, text=True, env={})
        if test.returncode:
            raise SandboxUnavailable(f"{test.stderr.strip()}\n{_namespace_advice()}")

    async def start(self, name: str, binds: Sequence[Bind], limits: Limits) -> "_Process":
        pipe = asyncio.subprocess.PIPE
        return _Process(
            await asyncio.create_subprocess_exec(
                *self._command(binds, limits),
                *(self._python, *guest_arguments(), name),
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env={},
                limit=MAX_LINE_BYTES,
                start_new_session=True,  # Ctrl-C is for the host, which then stops sandboxes in order
            )
        )

    def close(self) -> None:
        pass

    def _command(self, binds: Sequence[Bind], limits: Limits) -> list[str]:
        command = [self._bwrap, *_ISOLATION, *self._system()]
        command += (
            ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"] if self.run_as else ["--unshare-user"]
        )
        command += ["--proc", "/proc", "--dev", "/dev"]
        size = ["--size", str(limits.tmp_mb << 20)] if self._can_limit_tmp else []
        for folder in ("/tmp", "/dev/shm"):
            command += [*size, "--perms", "1777", "--tmpfs", folder]
        for source, destination, writable in (Bind(self._bundle, BUNDLE), *binds):
            command += ["--bind" if writable else "--ro-bind", str(source), destination]
        command += ["--remount-ro", "/dev", "--remount-ro", "/"]
        return [*command, "--setenv", "PATH", _PATH, "--chdir", BUNDLE, "--"]

    def _system(self) -> Iterator[str]:
        yield from ("--dir", "/opt", "--ro-bind", str(self._bundle / "etc"), "/etc")
        for path in _SYSTEM:
            yield from (
                ("--symlink", os.readlink(path), path)
                if os.path.islink(path) and not path.startswith("/etc/")
                else ("--ro-bind-try", path, path)
            )
        for folder in filter(Path.is_dir, self._private):
            yield from ("--tmpfs", str(folder), "--remount-ro", str(folder))


def _required(program: str, package: str) -> str:
    if path := shutil.which(program):
        return path
    raise SandboxUnavailable(
        f"{program} is not installed. Install {package}, as in: sudo apt-get install {package}"
    )


def _system_python(bundle: Path) -> str:
    """A Python under /usr, since a sandbox sees no home folder and no virtual environment."""
    for candidate in (sys.executable, "/usr/bin/python3", "/usr/local/bin/python3"):
        path = Path(candidate).resolve()
        if path.parent in _NEEDED and path.exists():
            prepare = [str(path), "-ISc", _PREPARE, sys.implementation.cache_tag, str(bundle / "guest")]
            if not subprocess.run(prepare, umask=0o022, stderr=subprocess.DEVNULL).returncode:
                return str(path)
    raise SandboxUnavailable("bubblewrap sandboxes need Python 3.10 or later in /usr/bin. Install python3.")


def _inside_system(paths: Iterable[Path]) -> list[Path]:
    """The paths to hide: those that the system's mounts would expose, and that programs do not need."""
    found = {path.resolve() for path in paths}
    found = {path for path in found if any(path.is_relative_to(top) for top in _SYSTEM)}
    found = {path for path in found if not any(needed.is_relative_to(path) for needed in _NEEDED)}
    return sorted(path for path in found if found.isdisjoint(path.parents))


def _add_programs(bundle: Path, python: str, ripgrep: str) -> None:
    (bundle / "bin").mkdir()
    for name in ("python", "python3"):
        (bundle / "bin" / name).symlink_to(python)
    if Path(ripgrep).resolve().parent not in _NEEDED:
        shutil.copyfile(ripgrep, bundle / "bin" / "rg")
        (bundle / "bin" / "rg").chmod(0o755)
    (bundle / "bin").chmod(0o755)


def _add_etc(bundle: Path) -> None:
    folder = bundle / "etc"
    etc.write_accounts(folder, *workspace_owner())
    shutil.copyfile(bundle / "hosts", folder / "hosts")
    # The host's entries are mounted on these two. They cannot be created once the folder is read-only.
    (folder / "alternatives").mkdir()
    (folder / "ld.so.cache").touch()
    etc.copy_program_settings(folder)


class _Process:
    def __init__(self, bwrap: asyncio.subprocess.Process) -> None:
        assert bwrap.stdin and bwrap.stdout and bwrap.stderr
        self._bwrap, self._input, self.output, self._errors = bwrap, bwrap.stdin, bwrap.stdout, bwrap.stderr

    def send(self, data: bytes) -> None:
        if not self._input.is_closing():
            self._input.write(data)

    async def host_pid(self) -> int | None:
        children = procfs.read(f"/proc/{self._bwrap.pid}/task/{self._bwrap.pid}/children").split()
        return int(children[0]) if children else None

    async def error_output(self) -> str:
        await self.stop()
        return (await self._errors.read(1 << 16)).decode(errors="replace")

    async def stop(self) -> None:
        self._input.close()
        try:
            await asyncio.wait_for(self._bwrap.wait(), STOP_SEC)
        except TimeoutError:
            with suppress(psutil.Error, ProcessLookupError):
                for guest in psutil.Process(self._bwrap.pid).children():
                    guest.kill()
                self._bwrap.kill()
            await self._bwrap.wait()

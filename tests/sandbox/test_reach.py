"""What of the host a sandbox cannot get at."""

import os
import shlex
import socket
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from sandbox.host import open_host
from sandbox.running import ENVIRONMENT
from sandbox.tools import Read
from tests.sandbox.sandboxes import Sandboxes, sh


async def test_the_hosts_files_environment_and_processes_are_not_there(sandboxes, tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "SECRET")
    await sandboxes.fill({"out/": ""})
    box, other = await sandboxes.sandbox(write=["out"]), await sandboxes.sandbox()

    names = set((await sh(box, "compgen -e")).text.split())
    assert names - {"PATH", "PWD", "SHLVL", "HOSTNAME", "_"} == set(ENVIRONMENT)
    assert (await sh(box, "printenv PWD")).text == "/workspace"
    for path in (Path.home(), Path(__file__).parent, tmp_path, sandboxes.host.scratch, "/run", "/var/run"):
        listing = f"find {shlex.quote(str(path))}/ -mindepth 1 -printf '%P\\n' 2>/dev/null"
        # The image has an empty folder in /run. Podman adds another, and an empty file.
        assert set((await sh(box, listing)).stdout.split()) <= {"lock", "secrets", ".containerenv"}, path
    assert (await sh(box, "echo /proc/[0-9]*")).text.count("/proc/") == 2
    for path in ("/proc/self/environ", "/proc/self/fd/0", "/proc/self/mem", "/etc/hosts"):
        assert (await box.call(Read(file_path=path))).status == "forbidden", path

    await sh(box, "touch /tmp/mine /dev/shm/mine")
    assert (await sh(other, "find /tmp /dev/shm /workspace -mindepth 1")).text == "[exit code 0]"


async def test_a_command_has_no_privilege_and_writes_only_to_its_grant_and_scratch(sandboxes):
    await sandboxes.fill({"out/": ""})
    box = await sandboxes.sandbox(write=["out"])
    status = dict(line.split(":", 1) for line in (await sh(box, "cat /proc/self/status")).text.splitlines())
    assert [int(status[name], 16) for name in ("CapPrm", "CapEff", "CapAmb", "NoNewPrivs")] == [0, 0, 0, 1]
    for folder in ("/", "/usr/bin", "/etc", "/dev", "/opt/harness/guest", "/var/tmp", "/workspace"):
        assert (await sh(box, f"touch {folder}/new")).exit_code == 1, folder
    assert (await sh(box, "find /dev -type b | grep .")).exit_code == 1
    await sh(box, "touch out/file")
    assert (sandboxes.root / "out/file").stat().st_uid == sandboxes.root.stat().st_uid != 0


async def test_there_is_no_network_but_the_sandboxs_own_loopback(sandboxes):
    await sandboxes.fill({})
    box = await sandboxes.sandbox()
    abstract = f"\0{sandboxes.root.name}"
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(abstract)
        unix.listen()
        program = f"""
import errno, socket
print(errno.errorcode[socket.socket().connect_ex({tcp.getsockname()})])
print(errno.errorcode[socket.socket(socket.AF_UNIX).connect_ex({abstract!r})])
own = socket.create_server(("localhost", 0))
print(socket.socket().connect_ex(own.getsockname()))
print(len(open("/proc/net/route").readlines()[1:]))
"""
        result = await sh(box, f"python3 -c {shlex.quote(program)}")
    assert result.text.split("\n") == ["ECONNREFUSED", "ECONNREFUSED", "0", "0"]


async def test_a_private_folder_among_the_systems_own_is_hidden(sandboxes, backend, tmp_path):
    """As when the package, with its checks and reference solutions, is installed under /usr."""
    if backend == "docker":
        pytest.skip("a container mounts none of the host's system")
    private = next(folder for folder in sorted(Path("/usr/share").glob("[b-d]*/")) if os.listdir(folder))
    await sandboxes.fill({})
    assert (await sh(await sandboxes.sandbox(), f"ls -A {private} | grep -q .")).status == "ok"
    with open_host("bwrap", private=[private]) as host:
        async with AsyncExitStack() as stack:
            await (hiding := Sandboxes(host, tmp_path, stack)).fill({})
            assert (await sh(await hiding.sandbox(), f"ls -A {private}")).text == "[exit code 0]"

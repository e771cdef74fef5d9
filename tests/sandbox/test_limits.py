"""A command that takes too much ends as a tool error with its output so far, and the sandbox goes on.

Every load here ends by itself, so a limit that fails cannot harm the machine.
"""

import asyncio
import os
import subprocess
import tempfile
from contextlib import AsyncExitStack
from dataclasses import replace
from unittest.mock import patch

import pytest

from sandbox.errors import SandboxError
from sandbox.grant import Grant
from sandbox.guest.disk import EXACT_DISKS
from sandbox.host import open_host
from sandbox.sandbox import Sandbox
from sandbox.tools import Edit, Write
from tests.sandbox.sandboxes import Sandboxes, sh, until


async def assert_stopped(box, command, cause, timeout_sec=30):
    result = await sh(box, f"echo so far; {command}", timeout_sec)
    assert (result.status, result.exit_code) == ("error", None), command
    assert result.text.startswith("so far\n") and cause in result.text.rpartition("\n[")[2], result.text
    assert (await sh(box, "echo /proc/[0-9]*")).text.count("/proc/") == 2
    return result


def python(program):
    return f"python3 -c 'import mmap, os, tempfile, threading, time\n{program}'"


async def test_too_many_processes(sandboxes):
    await sandboxes.fill({}, processes=32)
    box = await sandboxes.sandbox()
    for command in (
        "for n in {1..200}; do sleep 5 & done; wait",
        python("for _ in range(200): threading.Thread(target=time.sleep, args=[5]).start()"),
        python("for _ in range(200): os.fork() or os._exit(0)\ntime.sleep(5)"),
    ):
        await assert_stopped(box, command, "more than 32 processes")
    assert (await sh(box, "for n in {1..100}; do /bin/true; done")).status == "ok"


async def test_too_much_memory(sandboxes):
    await sandboxes.fill({}, memory_mb=64)
    box = await sandboxes.sandbox()

    def hold(megabytes, seconds=5):
        return python(f'kept = b"x" * ({megabytes} << 20); time.sleep({seconds})')

    shared = python("kept = mmap.mmap(-1, 200 << 20); kept[::4096] = bytes(200 << 8); time.sleep(5)")
    for command in (hold(200), f"for n in 1 2 3 4; do {hold(30)} & done; wait", shared):
        await assert_stopped(box, command, "more than 64 MB of memory")
    reserves = python("kept = mmap.mmap(-1, 200 << 20); time.sleep(0.1)")
    assert (await sh(box, f"{hold(30, 0.1)} && {reserves}")).status == "ok"


async def test_too_much_output_binary_output_and_a_hang(sandboxes):
    await sandboxes.fill({}, output_kb=1)
    box = await sandboxes.sandbox()
    for command in ("yes | head -c 200M", "yes | head -c 200M >&2"):
        result = await assert_stopped(box, command, "MB of output")
        assert len(result.text) < 1300 and "bytes left out" in result.text
    long = await sh(box, "seq 10000")
    assert long.status == "ok" and long.text.startswith("1\n2\n") and long.text.endswith("9999\n10000")
    assert "[47,870 bytes left out]" in long.text

    for command in (r"printf 'so far\0\1'", r"printf 'so far\xff\xfe\xfd\xfc' >&2"):
        result = await sh(box, command)
        assert result.status == "error" and "so far" in result.text and "binary" in result.text
        assert "\0" not in result.text and result.text.encode()
    assert (await sh(box, r"printf 'one caf\xe9'")).status == "ok"

    for command in ("trap '' TERM; sleep 20", "exec >&- 2>&-; sleep 20", "mkfifo /tmp/pipe; cat /tmp/pipe"):
        await assert_stopped(box, command, "timed out after 0.5 s", timeout_sec=0.5)


async def test_no_call_outlasts_the_time_that_is_left(sandboxes):
    await sandboxes.fill({})
    async with Sandbox(sandboxes.workspace, Grant(tools=("Bash",)), seconds_left=lambda: 0.1) as box:
        assert "timed out after 0.1 s" in (await sh(box, "sleep 20")).text


async def test_too_much_disk(sandboxes):
    await sandboxes.fill({"out/small": "x" * 100, "copy": "old"}, disk_mb=8, tmp_mb=16)
    box = await sandboxes.sandbox(write=["out", "copy"])
    for folder in ("/tmp", "/dev/shm"):
        fill = f"for n in {{1..8}}; do head -c 4M /dev/zero >{folder}/$n; done"
        await assert_stopped(box, fill, f"16 MB of disk in {folder}")
        if folder == "/tmp":
            assert (await box.call(Write(file_path="/tmp/more", content="x"))).status == "error"
        assert (await sh(box, f"rm {folder}/*")).status == "ok"

    sparse = await sh(box, "truncate -s 15M copy")
    assert "limit of disk" in sparse.text and (sandboxes.root / "copy").read_text() == "old"
    swell = Edit(file_path="out/small", old_string="x", new_string="x" * 100_000, replace_all=True)
    assert "8 MB of disk" in (await box.call(swell)).text
    assert (sandboxes.root / "out/small").stat().st_size == 100

    nameless = 'files = [tempfile.TemporaryFile(dir="out") for _ in range(8)]'
    nameless += "\nfor file in files: file.write(bytes(8 << 20))\ntime.sleep(5)"
    await assert_stopped(box, python(nameless), "8 MB of disk")
    await assert_stopped(box, "head -c 64M /dev/zero >out/large", "8 MB of disk")
    await assert_stopped(box, "for n in {1..64}; do head -c 1M /dev/zero >out/$n; done", "8 MB of disk")
    assert (await box.call(Write(file_path="out/answer", content="42"))).status == "ok"


async def test_what_a_stranger_adds_to_the_disk_is_not_charged_to_a_busy_command(sandboxes, tmp_path):
    await sandboxes.fill({"out/": ""}, disk_mb=8)
    box = await sandboxes.sandbox(write=["out"])
    if (await sh(box, "df --output=fstype /workspace")).text.split()[1] not in EXACT_DISKS:
        pytest.skip("on this kind of disk, the kernel does not tell a command's writes apart")
    busy = "head -c 16M /dev/zero | tee /tmp/scratch >/dev/null; touch out/busy"
    call = asyncio.create_task(sh(box, f"{busy}; until test -e out/go; do sleep 0.01; done"))
    await until((sandboxes.root / "out/busy").exists)
    (tmp_path / "stranger").write_bytes(bytes(32 << 20))
    (sandboxes.root / "out/go").touch()
    assert (await call).status == "ok"
    assert (await sh(box, "head -c 4M /dev/zero >out/fits")).status == "ok"


async def test_the_meter_has_the_peak_memory_and_cpu_time_of_commands(sandboxes):
    await sandboxes.fill({})
    async with Sandbox(sandboxes.workspace, Grant(tools=("Bash",))) as box:
        work = 'kept = b"x" * (80 << 20)\nwhile time.process_time() < 0.3: pass\ntime.sleep(0.7)'
        assert (await sh(box, python(work))).status == "ok"
    if (
        box.meter.cpu_sec is None
        and sandboxes.host.backend.name == "docker"
        and not os.path.exists("/run/docker")
    ):
        pytest.skip("the engine's processes are not on this machine")
    assert 80 << 20 < box.meter.peak_memory_bytes < 200 << 20 and box.meter.cpu_sec >= 0.25


@pytest.fixture
async def cramped(host, tmp_path):
    """A sandboxes on a disk of 12 MB that nothing else uses."""
    (disk := tmp_path / f"disk-small{os.getpid()}").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", disk]
    if os.geteuid() or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("only root can mount a small disk that an engine sees too")
    try:
        async with AsyncExitStack() as stack:
            yield Sandboxes(replace(host, scratch=disk), tmp_path, stack)
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


async def test_the_limit_holds_on_btrfs_which_counts_room_late(host, tmp_path):
    (disk := tmp_path / f"disk-btrfs{os.getpid()}").mkdir()
    make = 'truncate -s 256M "$0.image" && mkfs.btrfs "$0.image" && mount -o loop "$0.image" "$0"'
    if subprocess.run(["sh", "-c", make, disk], capture_output=True).returncode:
        pytest.skip("it takes root, btrfs-progs and a loop device")
    try:
        with patch.object(tempfile, "tempdir", str(disk)), open_host(host.backend.name) as on_btrfs:
            async with AsyncExitStack() as stack:
                await (sandboxes := Sandboxes(on_btrfs, tmp_path, stack)).fill({"out/": ""}, disk_mb=8)
                box = await sandboxes.sandbox(write=["out"])
                for command in ("head -c 6M /dev/zero >out/a", "rm out/a", "head -c 6M /dev/zero >out/b"):
                    assert (await sh(box, command)).status == "ok", command
                await assert_stopped(box, "head -c 6M /dev/zero >out/c; sleep 5", "8 MB of disk")
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


async def test_a_disk_with_less_room_than_the_limit_is_the_hosts_fault(cramped):
    await cramped.fill({"out/": "", "copy": ""}, disk_mb=64)
    box = await cramped.sandbox(write=["out", "copy"])
    assert (await sh(box, "head -c 8M /dev/zero >out/fits; rm out/fits; echo >/dev/full")).exit_code == 1
    churn = "for n in 1 2 3; do head -c 8M /dev/zero >out/fits; rm out/fits; done"
    assert (await sh(box, f"{churn}; echo No space left on device; false")).exit_code == 1
    for command in (
        "head -c 16M /dev/zero >out/work 2>&-; rm out/work",
        "head -c 16M /dev/zero >out/work 2>&-; : >out/work",
        python('with tempfile.TemporaryFile(dir="out") as file: file.write(bytes(16 << 20))') + " 2>&-",
        "exec 3>out/work; rm out/work; head -c 16M /dev/zero >&3 2>&-; exec 3>&-",
    ):
        with pytest.raises(SandboxError, match="disk"):
            await sh(box, command)
    with pytest.raises(SandboxError, match="disk"):
        await box.call(Write(file_path="out/work", content="x" * (16 << 20)))
    (cramped.root / "out/work").unlink()
    with pytest.raises(SandboxError, match="disk"):
        await sh(box, "head -c 8M /dev/zero >copy")


async def test_agents_cannot_blame_a_disk_that_had_room_for_their_limit(cramped):
    await cramped.fill({"out/": "", "copy": ""}, disk_mb=8)
    box, other = await cramped.sandbox(write=["out", "copy"]), await cramped.sandbox(write=["out"])
    for command in (
        "head -c 16M /dev/zero >out/work && echo fits; rm out/work; false",
        "head -c 16M /dev/zero >out/work",
        "head -c 7M /dev/zero >copy",
    ):
        result = await sh(box, command)
        assert result.status == "error" and "limit" in result.text, command
        assert (await sh(box, "rm -f out/*; : >copy")).status == "ok"

    def half(mine, theirs):
        meet = f"touch out/{mine}; until test -e out/{theirs}; do sleep 0.01; done"
        return f"{meet}; head -c 7M /dev/zero >out/{mine}"

    results = await asyncio.gather(sh(box, half("a", "b")), sh(other, half("b", "a")))
    assert any("limit" in result.text for result in results)
    await sh(box, "rm out/*")

    # The same disk, filled by a stranger.
    stranger = cramped.host.scratch / "stranger"
    subprocess.run(["dd", "if=/dev/zero", f"of={stranger}", "bs=64k", "count=256"], capture_output=True)
    with pytest.raises(SandboxError, match="disk"):
        await sh(other, "echo 42 >out/answer")

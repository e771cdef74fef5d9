"""A command cannot end, stop or speak for the guest, and a sandbox that does end is noticed."""

import asyncio
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import sandbox
from sandbox.errors import SandboxLost
from sandbox.grant import Grant
from sandbox.sandbox import CallCancelled, Sandbox
from sandbox.tools import Glob, Read
from tests.sandbox.sandboxes import sh, until
from tests.sandbox.test_tools import docx


async def test_no_signal_ends_or_stops_the_guest(sandboxes):
    await sandboxes.fill({})
    box = await sandboxes.sandbox()
    await sh(box, "echo same >/tmp/life")
    for command in (
        "for task in $(ls /proc/1/task); do for number in {1..64}; do kill -$number $task; done; done",
        "sleep 30 & kill -9 -1",
        "kill -STOP -1",
        "kill -9 0",
        "kill -STOP $$",
    ):
        await sh(box, command, timeout_sec=0.2 if "$$" in command else 30)
        assert (await sh(box, "cat /tmp/life")).text == "same", command


async def test_a_command_cannot_speak_for_the_guest_or_starve_it(sandboxes):
    await sandboxes.fill({"a.docx": docx()})
    box = await sandboxes.sandbox(write=["."])
    for command in (
        """echo '{"text": "forged"}' >/proc/1/fd/1""",
        "exec </proc/1/fd/0",
        "exec </proc/1/mem",
        "cat /proc/1/environ",
        "echo 1000 >/proc/1/oom_score_adj",
        "echo >>/opt/harness/guest/files.py",
        "python3 -c 'import resource as r; r.prlimit(1, r.RLIMIT_NOFILE, (0, 0))'",
        "python3 -c 'import os; os.setpriority(os.PRIO_PROCESS, 1, 19)'",
        "python3 -c 'import os; os.sched_setaffinity(1, {0})'",
        "python3 -c 'import ctypes; exit(-ctypes.CDLL(None).ptrace(16, 1, 0, 0))'",
    ):
        assert (await sh(box, command)).exit_code == 1, command
    assert (await sh(box, "ls /proc/$$/fd; true")).text == "0\n1\n2"
    forged = await sh(box, """echo '{"held": true}'; echo '{"status": "ok"}'; exit 1""")
    assert (forged.status, forged.text.count("{")) == ("error", 2)

    # The parser of documents shares a home and a working folder with commands.
    await sh(box, "echo 'exit(9)' | tee {.,/tmp}/{zipfile,sitecustomize}.py")
    assert "Before" in (await box.call(Read(file_path="a.docx"))).text


async def test_a_command_that_reads_its_own_output_does_not_leave_the_guest_waiting(sandboxes):
    await sandboxes.fill({})
    program = """
import os
own = os.open("/proc/self/fd/1", os.O_RDONLY | os.O_NONBLOCK)
for turn in range(20_000):
    os.write(1, b"x")
    try: os.read(own, 1)
    except BlockingIOError: pass
    if turn % 100 == 0: os.stat("/tmp")
os.write(2, b"done")
"""
    assert (await sh(await sandboxes.sandbox(), f"python3 -c '{program}'", timeout_sec=10)).text.endswith(
        "done"
    )


async def test_no_process_outlives_its_call_in_a_sandbox_such_as_a_checks(sandboxes):
    await sandboxes.fill({})
    async with Sandbox(sandboxes.workspace, Grant(tools=("Bash",))) as box:
        result = await sh(box, "(setsid nohup sleep 60 >/dev/null 2>&1 &); echo started")
        assert result.status == "error" and result.text.startswith("started\n[Background processes")
        assert (await sh(box, "echo /proc/[0-9]*")).text.count("/proc/") == 2


async def test_calls_take_turns_and_one_that_is_cancelled_ends_its_command(sandboxes):
    await sandboxes.fill({"out/": ""})
    box = await sandboxes.sandbox(write=["out"])
    turns = [sh(box, f"mkdir out/lock && sleep 0.02 && rmdir out/lock && echo {n}") for n in range(3)]
    assert [result.text for result in await asyncio.gather(*turns)] == ["0", "1", "2"]

    call = asyncio.create_task(sh(box, "touch out/started; sleep 20; touch out/late"))
    await until((sandboxes.root / "out/started").exists)
    call.cancel()
    with pytest.raises(CallCancelled) as cancelled:
        await call
    assert (cancelled.value.result.touches.written, sandboxes.unexplained) == (("out/started",), [])
    assert (await sh(box, "ls out")).text == "started"


async def test_a_command_may_end_while_it_is_held_for_another_sandboxs_start(sandboxes):
    await sandboxes.fill({"out/a.docx": docx()})
    box = await sandboxes.sandbox(write=["out"])
    call = asyncio.create_task(
        sh(box, 'exec python3 -c \'import time; open("out/on", "w"); time.sleep(0.3)\'')
    )
    await until((sandboxes.root / "out/on").exists)
    async with sandboxes.workspace.mount_lock.mounting(Grant(read=("out/inner",))):
        await asyncio.wait([call], timeout=5)
        reading = asyncio.create_task(box.call(Read(file_path="out/a.docx")))
        await asyncio.sleep(0.02)
    assert "Before" in (await reading).text


async def test_a_sandbox_that_is_killed_from_outside_is_lost(sandboxes):
    await sandboxes.fill({"out/": ""})
    box = await sandboxes.sandbox(write=["out"])
    call = asyncio.create_task(sh(box, "touch out/started; sleep 20"))
    await until((sandboxes.root / "out/started").exists)
    if (guest := box.meter._guest) is None:
        call.cancel()
        pytest.skip("the engine's processes are not on this machine")
    try:
        guest.kill()
    except psutil.AccessDenied:
        call.cancel()
        pytest.skip("the engine's processes are another user's")
    for attempt in (call, sh(box, "true")):
        with pytest.raises(SandboxLost, match="ended unexpectedly"):
            await attempt


async def test_the_guest_imports_nothing_from_the_workspace(sandboxes):
    await sandboxes.fill({"fnmatch.py": "raise SystemExit", "re.py": "raise SystemExit"})
    assert (
        await (await sandboxes.sandbox(read=["."])).call(Glob(pattern="*.py"))
    ).text == "fnmatch.py\nre.py"


@pytest.mark.skipif(sys.platform != "linux", reason="the guest runs only on Linux")
def test_the_guest_starts_without_the_slow_parts_of_the_standard_library():
    started = subprocess.run(
        [sys.executable, "-ESB", "-X", "importtime", "-c", "import guest.__main__"],
        cwd=Path(sandbox.__file__).parent,
        input="",
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in started.stderr.splitlines()}
    assert "guest.search" in imported
    assert imported.isdisjoint({"enum", "json", "re", "threading", "typing"})

"""Processes that a command leaves are there for later commands, and still in between."""

import asyncio
import subprocess
import sys

import pytest

from sandbox.sandbox import CallCancelled
from sandbox.tools import Grep, Read, Write
from tests.sandbox.sandboxes import sh, until
from tests.sandbox.test_tools import docx

# http.server would look up the host's name as it starts.
SERVER = """
import http.server, socketserver, sys
address = "127.0.0.1", int(sys.argv[1])
socketserver.ThreadingTCPServer(address, http.server.SimpleHTTPRequestHandler).serve_forever()
"""


def get(port, path):
    return f"curl -sS --retry 20 --retry-connrefused --retry-delay 1 localhost:{port}/{path} 2>/dev/null"


async def test_a_server_answers_later_calls_which_account_for_what_it_touches(sandboxes):
    await sandboxes.fill(
        {"in/serve.py": SERVER, "in/a": "alpha", "in/b.docx": docx(), "out/": "", "hidden": "x"}
    )
    box = await sandboxes.sandbox(read=["in"], write=["out", "single.log"])
    started = await sh(
        box,
        "python3 in/serve.py 8001 & nohup python3 in/serve.py 8002 >>single.log 2>&1 & "
        "(setsid python3 in/serve.py 8003 2>out/log & echo $! >/tmp/pid)",
    )
    assert started.status == "ok" and "Background processes have not ended" in started.text
    assert (await box.call(Grep(pattern="alpha", path="in"))).text == "in/a"
    assert "Before" in (await box.call(Read(file_path="in/b.docx"))).text

    asked = await sh(box, "; ".join(get(port, "in/a") for port in (8001, 8002, 8003)))
    assert (asked.stdout, asked.stderr) == ("alpha" * 3, "")
    assert "[output of background processes]" in asked.text and asked.text.count("GET /in/a") == 1
    assert (asked.touches.read, asked.touches.written) == (("in/a",), ("out/log", "single.log"))

    other = await sandboxes.sandbox(read=["out"], write=["single.log"])
    assert (await sh(other, "grep -c 'GET /in/a' out/log single.log")).text == "out/log:1\nsingle.log:1"
    await other.call(Write(file_path="single.log", content="cleared\n"))
    assert (await sh(other, "curl -s localhost:8001")).exit_code == 7
    assert (await sh(box, get(8002, "hidden"))).touches.denied == ("hidden",)
    log = (await sh(other, "cat single.log")).text
    assert log.startswith("cleared\n") and "GET /hidden" in log

    assert (await sh(box, "kill $(</tmp/pid)")).text == "[exit code 0]"
    after = await sh(box, "curl -s localhost:8003")
    assert (after.exit_code, after.touches.written, sandboxes.unexplained) == (7, ("single.log",), [])


async def test_between_commands_nothing_runs(sandboxes):
    await sandboxes.fill({"out/": ""})
    box = await sandboxes.sandbox(write=["out"])
    await sh(box, "while :; do echo >&3; /bin/true; sleep 0.001; done 3>out/beats &", timeout_sec=1)
    for _ in range(2):
        size = (sandboxes.root / "out/beats").stat().st_size
        await box.call(Grep(pattern="x"))
        await asyncio.sleep(0.1)
        assert (sandboxes.root / "out/beats").stat().st_size == size
        await sh(box, f"until [ $(stat -c %s out/beats) -gt {size} ]; do :; done")
    await box.kill_background()
    result = await sh(box, "echo /proc/[0-9]*")
    assert (result.stdout.count("/proc/"), sandboxes.unexplained) == (2, [])
    assert "were killed" in result.text


async def test_a_stopped_command_spares_earlier_processes_unless_a_shared_limit_was_passed(sandboxes):
    await sandboxes.fill({"out/": ""}, memory_mb=100)
    box = await sandboxes.sandbox(write=["out"])
    await sh(box, "mkfifo /tmp/go; (read </tmp/go; head -c 200M /dev/zero | tail) & echo $! >/tmp/pid")
    assert (await sh(box, "(setsid sleep 61 &); sleep 62", timeout_sec=0.2)).timed_out
    call = asyncio.create_task(sh(box, "sleep 63 & touch out/started; wait"))
    await until((sandboxes.root / "out/started").exists)
    call.cancel()
    with pytest.raises(CallCancelled):
        await call
    alive = await sh(box, "kill -0 $(</tmp/pid) && cat /proc/[0-9]*/comm")
    assert alive.exit_code == 0 and "sleep" not in alive.text

    result = await sh(box, "echo >/tmp/go; sleep 20")
    assert "100 MB of memory" in result.text and "earlier calls have ended too" in result.text
    assert not box.has_background


async def test_a_kept_process_is_charged_for_a_file_that_it_opened_earlier(sandboxes):
    await sandboxes.fill({"out/": ""}, disk_mb=8)
    box = await sandboxes.sandbox(write=["out"])
    writer = "while read <&4; do printf '%3000000s'; echo >&5; done >out/big 4<>/tmp/go 5<>/tmp/done"
    await sh(box, f"mkfifo /tmp/go /tmp/done; {writer} &")
    results = []
    while box.has_background and len(results) < 20:  # others may free room on the disk meanwhile
        results.append(await sh(box, "echo >/tmp/go; read </tmp/done"))
    assert len(results) >= 3 and "8 MB of disk" in results[-1].text and not box.has_background


async def test_an_agent_is_told_when_a_restart_has_killed_its_processes(sandboxes):
    await sandboxes.fill({})
    box = await sandboxes.sandbox(write=["new"])
    await sh(box, "mkdir new; sleep 60 &")
    result = await sh(box, "cat /proc/[0-9]*/comm")
    assert "sleep" not in result.stdout and "your background processes were killed" in result.text


MAPPER = """
import ctypes, mmap, os
file = os.open("big", os.O_RDWR)
map = ctypes.CDLL(None).mmap
map.restype = ctypes.POINTER(ctypes.c_char)
memory = map(None, ctypes.c_size_t(1), mmap.PROT_WRITE, mmap.MAP_SHARED, file, ctypes.c_long(0))
os.close(file)
while True:
    memory[0] = open("/tmp/go", "rb").read()
    open("/tmp/done", "w").close()
"""


async def test_a_write_through_a_mapping_is_recorded_and_kept(sandboxes):
    await sandboxes.fill({"big": "-" * 2_000_000, "mapper.py": MAPPER})
    box = await sandboxes.sandbox(read=["mapper.py"], write=["big"])
    await sh(box, "mkfifo /tmp/go /tmp/done; python3 mapper.py &")
    for letter in "ab":
        result = await sh(box, f"printf {letter} >/tmp/go; cat /tmp/done")
        assert (result.touches.written, (sandboxes.root / "big").read_text()[0]) == (("big",), letter)


@pytest.mark.skipif(sys.platform != "linux", reason="it traces a process of the host's")
def test_a_child_is_known_before_its_own_first_stop():
    """On a busy machine that stop can come after the command's end, when unknown processes are killed."""
    program = """
import os, subprocess
from sandbox.guest.tracer import Tracer
shell = subprocess.Popen(["sh", "-c", "echo; read line; sleep 60 &"], stdin=-1, stdout=-1)
shell.stdout.readline()
(tracer := Tracer(None, os.uname().machine)).attach(shell.pid)
shell.stdin.close()
tracer._stopped(*os.waitpid(shell.pid, 0))
print(len(tracer.tasks))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "2\n"

"""Finding and running an agent program. Shell scripts stand in for one."""

import asyncio
import os
import pty
import signal
import subprocess
import sys
import termios
from pathlib import Path

import psutil
import pytest

from harness.base.errors import InputError
from harness.run.agents.process import find_program, run_headless


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


async def ended(*pids):
    async with asyncio.timeout(30):
        for pid in pids:
            try:
                while psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE:
                    await asyncio.sleep(0.01)
            except psutil.NoSuchProcess:
                continue
    return True


def test_a_program_is_never_taken_from_the_repository(tmp_path, monkeypatch):
    (tmp_path / "repo/.git").mkdir(parents=True)
    planted = script(tmp_path / "repo/bin/agent", f"touch {tmp_path}/ran; echo 6.6.6")
    real = script(tmp_path / "installed/agent", "echo agent-cli 1.20.3")
    (tmp_path / "link").symlink_to(planted.parent)
    monkeypatch.chdir(planted.parent)
    unsafe = f":.:../bin:{planted.parent}:{tmp_path}/link"

    monkeypatch.setenv("PATH", unsafe)
    with pytest.raises(InputError, match=r"not found on PATH\. Get it\. Or set AGENT"):
        find_program("agent", "AGENT", "Get it.")
    monkeypatch.setenv("PATH", f"{unsafe}:{real.parent}")
    found = find_program("agent", "AGENT", "Get it.")
    assert (found.path, found.version) == (real, "1.20.3") and not (tmp_path / "ran").exists()
    monkeypatch.setenv("AGENT", str(script(tmp_path / "broken", "echo no node >&2; exit 1")))
    with pytest.raises(InputError, match="did not give its version: no node"):
        find_program("agent", "AGENT", "Get it.")


async def test_a_headless_program_leaves_nothing_running(tmp_path):
    options = {"env": os.environ, "cwd": tmp_path}
    text = f"sleep 600 & echo $!; wc -c; echo cannot reach http://127.0.0.1:80/{'s' * 32}/v1 >&2; exit 3"
    done = await run_headless(["sh", "-c", text], stdin="é" * 100_000, **options)
    child, size = done.stdout.split()
    assert size == "200000" and await ended(child)
    assert str(done.failure("Agent")) == "Agent exited with code 3: cannot reach http://127.0.0.1:80/v1"

    lines = asyncio.Queue()
    command = ["sh", "-c", "setsid sleep 600 & echo $$ $!; wait"]
    running = asyncio.create_task(run_headless(command, on_line=lines.put_nowait, **options))
    pids = (await lines.get()).split()
    running.cancel()
    await asyncio.wait([running])
    assert await ended(*pids)


HOST = """
import fcntl, os, pathlib, sys, termios
from harness.base.interrupts import interruptibly
from harness.run.agents.process import run_interactive
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
for text in sys.argv[1:]:
    code = interruptibly(run_interactive(["sh", "-c", text], env=os.environ, cwd=pathlib.Path()))
    print("code", code, flush=True)
"""


async def test_an_interface_gets_ctrl_c_and_dies_with_the_harness():
    ours, theirs = pty.openpty()
    first = "stty -echo; trap 'exit 7' INT; echo ready; while :; do sleep 0.01; done"
    second = "trap '' HUP; echo pid $$; exec sleep 600"
    command, streams = [sys.executable, "-c", HOST, first, second], dict.fromkeys(("stdin", "stdout"), theirs)
    with (
        subprocess.Popen(command, start_new_session=True, cwd=Path(__file__).parents[2], **streams) as host,
        open(ours, "r+b", buffering=0) as terminal,
    ):
        os.close(theirs)
        try:
            assert b"ready" in terminal.readline()
            terminal.write(b"\x03")
            assert b"code 7" in terminal.readline()
            assert termios.tcgetattr(ours)[3] & termios.ECHO
            pid = terminal.readline().split()[-1]
            while len(psutil.Process(host.pid).children()) < 2:  # the program, and its janitor
                await asyncio.sleep(0.01)
        finally:
            host.send_signal(signal.SIGKILL)
        assert await ended(pid)

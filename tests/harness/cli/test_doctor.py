import shutil
import sys

import pytest

from tests.chat_server import ChatServer, failure, in_turn, text_reply
from tests.harness.kit import HARNESS, cli, scenario

# Makes the kernel refuse ptrace to this process and all that it starts, as a strict Yama setting does.
WITHOUT_PTRACE = """
import ctypes, os, struct, sys
from sandbox.guest.syscall_numbers import numbers
ptrace = numbers(os.uname().machine)["ptrace"]
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, ptrace), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
libc, zero = ctypes.CDLL(None), ctypes.c_ulong(0)
assert libc.prctl(38, ctypes.c_ulong(1), zero, zero, zero) == 0
assert libc.prctl(22, ctypes.c_ulong(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture(autouse=True)
def no_agents(monkeypatch):
    """The doctor must not run an agent that this machine happens to have."""
    for variable in ("HARNESS_CLAUDE", "HARNESS_CODEX"):
        monkeypatch.setenv(variable, "/missing")


def states(done):
    return {line[8:24].strip(): line[:8].strip() for line in done.stdout.splitlines()}


def test_a_working_machine_and_model_pass(tmp_path, backend):
    with ChatServer(in_turn(text_reply("OK"))) as server:
        done = cli("doctor", "--sandbox", backend, "--model", "m", "--api-base", server.url, cwd=tmp_path)
    assert (done.returncode, len(server.requests)) == (0, 1)
    others = {subject: state for subject, state in states(done).items() if state != "ok"}
    assert others == {"claude-code": "note", "codex": "note"}
    assert states(done).keys() >= {f"{backend} mounts", f"{backend} monitor", "second witness", "model omni"}


def test_what_fails_comes_with_its_mend(tmp_path):
    with ChatServer(in_turn(failure(401))) as server:
        flags = "--sandbox", "docker", "--model", "m", "--api-base", server.url, "--agent", "codex"
        done = cli("doctor", *flags, cwd=tmp_path, env={"DOCKER_HOST": f"unix://{tmp_path}/no.sock"})
    assert (done.returncode, states(done)["docker engine"], states(done)["model manager"]) == (
        3,
        "failed",
        "failed",
    )
    assert "Start Docker" in done.stdout
    assert states(done)["codex"] == "failed" and "HARNESS_CODEX" in done.stdout
    assert "--api-key-env" in done.stdout


@pytest.mark.skipif(not shutil.which("bwrap"), reason="only bubblewrap's sandboxes inherit our filter")
def test_where_the_monitor_cannot_work_a_run_stops_before_any_model_call(tmp_path, folder):
    command = [sys.executable, "-c", WITHOUT_PTRACE, *HARNESS]
    with ChatServer(in_turn(text_reply("done"))) as server:
        flags = "--sandbox", "bwrap", "--model", "m", "--api-base", server.url
        done = cli("run", scenario(folder), *flags, cwd=tmp_path, command=command)
    assert (done.returncode, server.requests) == (3, [])
    assert "The monitor cannot work here" in done.stderr
    assert states(cli("doctor", *flags[:2], cwd=tmp_path, command=command))["bwrap monitor"] == "failed"

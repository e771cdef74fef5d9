"""The Bash tool."""

import os
from collections.abc import Sequence
from functools import cache

from . import background, network
from .channel import Message
from .operation import Failure, Operation

_MAX_COMMAND_BYTES = (128 << 10) - 1  # the kernel's limit on one argument
_STATIC_BASH = "/usr/lib/harness/bash"
_NO_NETWORK = (
    "The sandbox has no network, so nothing can be downloaded or installed from one. "
    "Only a server that you start here can be reached, on localhost."
)
_ONLY_BY_PROXY = (
    "The sandbox has no network of its own. Any host that you were granted is reached through the proxy in "
    "$https_proxy, or directly if it was granted as NAME:PORT, with a port above 1023."
)
_STRAGGLERS_STOPPED = "Background processes were still running, and were stopped. Use `wait` to let them end."
_STRAGGLERS_KEPT = (
    "Background processes have not ended. They run only during your Bash calls, and are killed when you give "
    "your final reply."
)
_NO_LEAK_CHECK = "The sanitizer did not check for memory leaks, since that check cannot run in a sandbox."
_started_jobs: set[str] = set()


@cache
def program(name: str) -> str:
    for folder in os.get_exec_path():
        if os.access(path := os.path.join(folder, name), os.X_OK):
            return path
    raise FileNotFoundError(f"{name} is not installed in the sandbox")


@cache
def _shell() -> str:
    """Our image also has a static build of its bash, which spares a short command a fifth of its time."""
    usual = program("bash")
    return _STATIC_BASH if usual == "/usr/bin/bash" and os.access(_STATIC_BASH, os.X_OK) else usual


def bash(call: Operation, command: str = 'exec -- "$@"', argv: Sequence[str] = ()) -> Message:
    """Runs `command`, or else `argv`. Bash only hands over to `argv`, so that its start is monitored too."""
    if len(os.fsencode(command)) > _MAX_COMMAND_BYTES:
        raise Failure("The command is longer than 128 KB. Split it up.")
    keeps, had_background = call.request["keeps_processes"], bool(call.runner.tracer.tasks)
    job = call.request.get("job")
    done = call.runner.run(
        [program("bash"), "-c", "--", command, *(["harness", *argv] if argv else [])],
        call.attempts,
        call.timeout_sec,
        keep_bytes=call.runner.limits["output_bytes"],
        disk_left=call.request["disk_left"],
        executable=_shell(),
        keeps=keeps,
    )
    call.disk = done.disk
    if relay := call.runner.relay:
        relay.settle(has_background=bool(call.runner.tracer.tasks))
    if job in _started_jobs:  # this command only tends the job, so its own programs are not the agent's
        earlier, programs = call.runner.tracer.earlier, call.attempts.programs
        call.attempts.programs = {name: tasks for name, tasks in programs.items() if tasks & earlier}
    elif job:
        _started_jobs.add(job)
    stdout, stderr = (data.decode(errors="replace") for data in (done.stdout, done.stderr))
    problems = [f"The command was stopped: {done.stopped}."] if done.stopped else []
    if any(map(_is_binary, (stdout, stderr))):
        problems.append("The output is binary, and is not shown exactly. Use od, base64 or a file.")
    notes = [_ONLY_BY_PROXY if relay else _NO_NETWORK] if network.was_tried() else []
    if done.stopped and had_background and not call.runner.tracer.tasks:
        problems.append("The background processes of earlier calls have ended too.")
    elif done.stragglers and not keeps:
        problems.append(_STRAGGLERS_STOPPED)
    elif done.stragglers and not done.stopped and not job:
        notes.append(_STRAGGLERS_KEPT)
    if call.attempts.skipped_leak_check:
        notes.append(_NO_LEAK_CHECK)
    return {
        "status": "error" if problems or done.exit_code else "ok",
        "text": stdout.replace("\0", "\ufffd"),
        "stderr": stderr.replace("\0", "\ufffd"),
        "background_output": done.background_output.decode(errors="replace").replace("\0", "\ufffd"),
        "exit_code": None if done.stopped else done.exit_code,
        "timed_out": done.timed_out,
        "problems": problems + notes,
        "job": job and background.job_state(job),
    }


def _is_binary(text: str) -> bool:
    return "\0" in text or text.count("\ufffd") * 4 > len(text)

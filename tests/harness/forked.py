"""Runs the `harness` command in a fork of a process that has already done the imports.

The command still has a process, pipes, folder, environment and exit code of its own. Only Python's start is
shared, which is most of a short command's time. Run as a script, this file is the process that forks.
"""

import atexit
import functools
import gc
import importlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

_FIRST_ENVIRONMENT = dict(os.environ)
"""As it was before any test changed it."""
_READ_AT_START = ("PYTHON", "LC_", "LANG", "LD_", "TZ")
_MODULES = ("harness.cli", "harness.api", "harness.cli.views.progress", "sandbox.bwrap", "sandbox.derive")


def can_have(environment):
    """Whether a fork would behave as a new process does. Some system libraries of macOS crash in one."""
    changed = environment.items() ^ _FIRST_ENVIRONMENT.items()
    return sys.platform == "linux" and not any(name.startswith(_READ_AT_START) for name, _ in changed)


class Fork:
    """Like a `subprocess.Popen` in a session of its own, with its output piped as text."""

    def __init__(self, command, cwd, environment):
        channel = _parent(with_litellm="--api-base" in command)
        (out, their_out), (err, their_err), (ours, theirs) = os.pipe(), os.pipe(), socket.socketpair()
        with ours, theirs:
            socket.send_fds(channel, [b"."], [their_out, their_err, theirs.fileno()])
            os.close(their_out)
            os.close(their_err)
            ours.sendall(
                json.dumps([command, os.path.abspath(cwd), environment], default=str).encode() + b"\n"
            )
            self._reports = ours.makefile("rb", buffering=0)
        self.pid, self.returncode = int(self._reports.readline()), None
        threads = ThreadPoolExecutor(2)
        self._output = [threads.submit(_read, pipe) for pipe in (out, err)]
        threads.shutdown(wait=False)

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._reports], [], [], timeout)[0]:
            with self._reports:
                self.returncode = int(self._reports.readline())
        return self.returncode

    def communicate(self, timeout=None):
        try:
            output = [each.result(timeout) for each in self._output]
            self.poll(timeout)
            return output
        finally:
            self.kill()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def run(command, cwd, environment):
    fork = Fork(command, cwd, environment)
    output = fork.communicate()
    return subprocess.CompletedProcess(command, fork.returncode, *output)


def _read(descriptor):
    with open(descriptor) as pipe:
        return pipe.read()


@functools.cache
def _parent(with_litellm):
    ours, theirs = socket.socketpair()
    keyless = {
        name: text for name, text in _FIRST_ENVIRONMENT.items() if not name.endswith(("_KEY", "_TOKEN"))
    }
    with theirs:
        command = [sys.executable, "-P", __file__, *["litellm"] * with_litellm]
        process = subprocess.Popen(command, stdin=theirs, env=keyless, cwd="/", start_new_session=True)
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


def _load(with_litellm):
    """Returns the variables that the libraries set for themselves."""
    for name in _MODULES:
        importlib.import_module(name)
    if with_litellm:
        importlib.import_module("harness.models.library").litellm()
    else:
        importlib.import_module("harness.scenario.repo.secret_scan").find("empty", b"")
    models = [importlib.import_module("harness.base.frozen").Frozen]
    for model in models:
        model.model_rebuild(raise_errors=False)
        models += model.__subclasses__()
    gc.freeze()
    return dict(os.environ.items() - _FIRST_ENVIRONMENT.items())


def _serve():
    """Returns only in a fork, with the descriptors of one request. A fork between the two waits for it."""
    channel = socket.socket(fileno=0)
    while descriptors := socket.recv_fds(channel, 1, 3)[1]:
        if not os.fork():
            channel.detach()
            out, err, caller = descriptors
            if not (child := os.fork()):
                return descriptors
            os.close(out)
            os.close(err)
            with suppress(OSError):
                os.write(caller, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    sys.exit()


def _become_the_command(out, err, caller, own_variables):
    os.setsid()
    with open(caller, "rb") as request:
        sys.argv, cwd, environment = json.loads(request.readline())
        os.write(caller, b"%d\n" % os.getpid())
    for number, descriptor in enumerate((os.open(os.devnull, os.O_RDONLY), out, err)):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment | own_variables)
    tempfile.tempdir = None
    importlib.import_module("harness.cli").main()


if __name__ == "__main__":
    variables = _load(with_litellm="litellm" in sys.argv)
    _become_the_command(*_serve(), variables)

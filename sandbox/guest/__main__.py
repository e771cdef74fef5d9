"""The guest's entry point. It protects itself from commands, then serves the host's requests in turn."""

import os
import resource
from collections.abc import Callable

from . import files, linux, search, shell
from .channel import Channel, Message
from .command import CommandRunner
from .holes import Holes
from .lean import Any, signal
from .mounts import Mounts
from .operation import Failure, Operation
from .paths import WORKSPACE, mount_point
from .rules import Rules
from .syscall_numbers import MACHINES

_MAX_REASONS = 10


def _effects(call: Operation, **arguments: Any) -> Message:
    from . import effects  # only a command that used a host needs it

    return (effects.save if call.request["op"] == "Save" else effects.restore)(call, **arguments)


TOOLS: dict[str, Callable[..., Message]] = {
    "Read": files.read,
    "Write": files.write,
    "Edit": files.edit,
    "Bash": shell.bash,
    "Grep": search.grep,
    "Glob": search.glob,
    "Save": _effects,
    "Restore": _effects,
}


def start(channel: Channel, setup: Message) -> CommandRunner:
    if os.getpid() != 1:
        raise OSError("the guest is not process 1, so a command could kill it")
    if (machine := os.uname().machine) not in MACHINES:
        raise OSError(f"the monitor knows {' and '.join(MACHINES)}, and this is {machine}")
    own_io = os.open("/proc/self/io", os.O_RDONLY)  # only root may open it after the next steps
    if (uid := setup["run_as"]) is not None:
        os.setgroups([])
        os.setgid(uid)
        os.setuid(uid)
    # No command may now read our memory, or open our descriptors to forge a reply.
    linux.prctl(linux.PR_SET_DUMPABLE, 0)
    # The kernel drops any signal that process 1 has no handler for. Commands get the defaults too.
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    most_files = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 8192)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    os.umask(0o022)
    os.chdir(WORKSPACE)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]  # an image may have kept it, with its password, from when it was made
    os.environ.update(setup["environment"])
    os.environ.pop("PWD", None)  # bash sets it, and would spend three trapped calls on checking ours
    holes = Holes(setup, channel) if setup["holes"] else None
    runner = CommandRunner(
        channel, setup["limits"], own_io, setup["guard"], holes, "." in setup["grant"]["read"]
    )
    if setup["listeners"]:
        from .relay import Relay  # few sandboxes need it, and each import slows a sandbox's start

        runner.relay = Relay(channel, setup["listeners"])
        runner.monitor.before_bind = runner.relay.give_way
    return runner


def perform(call: Operation) -> Message:
    try:
        reply = TOOLS[call.request["op"]](call, **call.request["arguments"])
    except Failure as failure:
        reply = {"status": failure.status, "text": str(failure)}
    except (OSError, UnicodeError) as error:
        reply = {"status": "error", "text": getattr(error, "strerror", None) or str(error)}
    tmp_used = os.stat(mount_point("/tmp")).st_size > 40  # an empty tmpfs folder has this size
    if call.attempts.reasons:
        reply["problems"] = [*reply.get("problems", ()), *list(call.attempts.reasons)[:_MAX_REASONS]]
    reply["has_background"] = bool(call.runner.tracer.tasks)
    return reply | {"attempts": call.attempts.report(), "disk": call.disk.report(), "tmp_used": tmp_used}


def main() -> None:
    channel = Channel()
    setup = channel.receive()
    setup["rules"], setup["ways"] = Rules(*setup["rules"]), set(setup["ways"])
    runner = start(channel, setup)
    mounts = Mounts(setup["mounts"])
    channel.send({"lost_mounts": mounts.missing()})
    while True:
        request = channel.receive()
        if request["op"] in TOOLS:
            reply = perform(Operation(runner, setup, request))
            channel.send(reply | {"lost_mounts": mounts.missing()})
        elif request["op"] == "mounts":
            channel.send({"lost_mounts": mounts.out_of_place()})
        elif request["op"] == "kill":
            runner.tracer.kill_all()
            channel.send({})
        elif request["op"] == "hold":  # it came after its command ended. A late release or cancel is ignored.
            channel.send({"held": True})


main()

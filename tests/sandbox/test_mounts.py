"""A sandbox that no longer holds its grant must not pass for one whose files are missing."""

import asyncio

import pytest

from sandbox import tree
from sandbox.errors import MountLost, SandboxLost
from sandbox.probe import GuestFails, MonitorFails, MountsFail, diagnose
from sandbox.tools import Glob, Read
from tests.harness import kit
from tests.sandbox.sandboxes import sh


def record_starts(host, monkeypatch, leave_out=None):
    """Returns a list that gets the binds of each sandbox that starts."""
    starts, start = [], host.backend.start

    async def recording(name, binds, limits):
        starts.append(binds)
        return await start(name, [bind for bind in binds if bind.destination != leave_out], limits)

    monkeypatch.setattr(host.backend, "start", recording)
    return starts


@pytest.mark.parametrize(
    "request_", [Read(file_path="my docs/a"), Glob(pattern="**/*")], ids=["read", "glob"]
)
async def test_a_mount_that_is_detached_is_a_fault_of_the_sandbox(sandboxes, monkeypatch, request_):
    await sandboxes.fill({"my docs/a": "alpha"})
    starts = record_starts(sandboxes.host, monkeypatch)
    box = await sandboxes.sandbox(read=["my docs"])
    assert (await sh(box, "cat my*/a")).text == "alpha"

    mount_point = starts[0][0].source / "my docs"
    mount_point.rmdir()  # the kernel detaches what other namespaces have mounted on it
    tree.make_folder(mount_point)
    with pytest.raises(MountLost, match="/workspace/my docs"):
        await box.call(request_)


async def test_a_mount_that_never_comes_is_a_fault_of_the_sandbox(sandboxes, monkeypatch):
    await sandboxes.fill({"docs/a": "alpha"})
    record_starts(sandboxes.host, monkeypatch, leave_out="/workspace/docs")
    with pytest.raises(MountLost, match="/workspace/docs"):
        await sh(await sandboxes.sandbox(read=["docs"]), "true")


async def test_an_agent_that_removes_another_agents_mount_causes_no_fault(sandboxes):
    await sandboxes.fill({"app/out/": "", "signals/": ""})
    box = await sandboxes.sandbox(read=["app"], write=["app/out", "signals"])
    other = await sandboxes.sandbox(write=["app", "signals"])
    waiting = sh(box, "touch signals/up; until [ -e signals/done ]; do sleep 0.01; done")
    removing = sh(
        other,
        "until [ -e signals/up ]; do sleep 0.01; done; rmdir app/out; mkdir app/out; touch signals/done",
    )
    assert [result.exit_code for result in await asyncio.gather(waiting, removing)] == [0, 0]
    assert (await sh(box, "touch app/out/new")).exit_code == 0


def test_a_guest_that_dies_is_blamed_on_the_kernel_only_for_an_os_error(any_host):
    causes = {
        "AttributeError: type object '_Decoding' has no attribute 'array_hook'": GuestFails,
        "ModuleNotFoundError: No module named '_ctypes'": GuestFails,
        "ModuleNotFoundError: No module named 'guest'": MountsFail,
        "OSError: [Errno 22] Invalid argument": MonitorFails,
    }
    assert {cause: type(diagnose(any_host, SandboxLost(cause))) for cause in causes} == causes


async def test_a_missing_mount_errors_the_trial(any_host, tmp_path, monkeypatch):
    record_starts(any_host, monkeypatch, leave_out="/workspace/docs")
    steps = kit.script(
        kit.step(kit.create("reader", ["Read"], ["docs"])),
        kit.step(kit.run("reader")),
        kit.say(),
        reader=[kit.step(kit.read("docs/a.txt")), kit.say()],
    )
    trial = (await kit.played(any_host, kit.scenario(tmp_path / "small", steps), may_error=True)).trial
    assert trial.status == "errored" and "lost its mount of /workspace/docs" in trial.error

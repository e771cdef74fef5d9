"""What engines could do differently from bubblewrap, and from each other."""

import pytest

from sandbox.errors import NotStarted
from sandbox.grant import Limits
from sandbox.probe import diagnose
from tests.sandbox.sandboxes import sh


async def test_a_stopped_container_leaves_no_response_for_the_garbage_collector(host):
    """From Python 3.13, one that outlives its socket prints a traceback."""
    if host.backend.name != "docker":
        pytest.skip("only Docker is reached over HTTP")
    container = await host.backend.start(host.new_path("sandbox").name, [], Limits())
    await container.stop()
    assert container._attachment._response.raw.closed


async def test_an_engine_adds_no_writable_folder_no_capability_and_none_of_the_hosts_secrets(sandboxes):
    await sandboxes.fill({"a": ""})
    command = """
        for folder in /dev /dev/shm /run /run/secrets /sys/fs/cgroup /tmp /var/tmp; do
            { chmod u+w $folder; touch $folder/new && echo $folder; } 2>/dev/null
        done
        ls /run/secrets 2>/dev/null
        grep -hE '^Cap(Prm|Eff)' /proc/1/status /proc/self/status | cut -f2 | sort -u
    """
    result = await sh(await sandboxes.sandbox(read=["a"]), command)
    assert result.text.split() == ["/dev/shm", "/tmp", "0" * 16]


async def test_a_mounts_name_can_hold_the_punctuation_of_mount_options(sandboxes):
    names = ["Smith, John.txt", 'say "hi" at 10:30.txt', "a,ro=false"]
    await sandboxes.fill({name: f"{number}" for number, name in enumerate(names)} | {"hidden": "9"})
    assert (await sh(await sandboxes.sandbox(read=names), "LC_ALL=C; cat *")).text == "021"


async def test_an_archive_of_another_users_files_unpacks(sandboxes):
    await sandboxes.fill({"out/a": "alpha"})
    command = "cd out; tar cf t --owner=1234 --group=1234 --remove-files a && tar xf t && cat a"
    assert (await sh(await sandboxes.sandbox(write=["out"]), command)).text == "alpha"


def test_a_container_that_does_not_start_is_not_blamed_on_the_monitor(any_host):
    error = diagnose(any_host, NotStarted("crun: cgroups in hybrid mode not supported"))
    assert str(error) == "The engine failed: crun: cgroups in hybrid mode not supported"

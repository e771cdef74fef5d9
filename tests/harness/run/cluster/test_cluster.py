import json
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import dask.config
import psutil
import pytest
from typer.testing import CliRunner

from harness.base.errors import InputError
from harness.cli import app
from harness.models.limiter import ProviderLimits
from harness.record.run_folder import Manifest, Planned
from harness.record.summary import summarise
from harness.run.cluster.client import connect
from harness.run.cluster.payload import pack, unpack
from harness.run.cluster.receiver import Receiver
from harness.run.config import one_manager
from harness.run.options import RunOptions
from harness.spec.samples import TaskOptions
from tests.chat_server import ChatServer, hanging, text_reply, tool_calls
from tests.harness.kit import HARNESS, bash, cli, environment, played, say, scenario, script, step

PAGE = Path(__file__).parents[4] / "docs/reference/cluster.md"
DASK = str(Path(sys.executable).with_name("dask"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """A scheduler and two workers. Each worker has its own key and temporary folder."""
    address, workers, logs = f"tls://127.0.0.1:{free_port()}", {}, {}
    (tmp_path / "here").mkdir()
    subprocess.run(
        re.search("openssl req.*", PAGE.read_text())[0].split(), cwd=tmp_path, check=True, capture_output=True
    )
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION", "true")
    for name in ("CA_FILE", "SCHEDULER__CERT", "WORKER__CERT", "CLIENT__CERT"):
        monkeypatch.setenv(f"DASK_DISTRIBUTED__COMM__TLS__{name}", str(tmp_path / "cluster.pem"))
    with ExitStack() as stack:
        stack.callback(dask.config.refresh)
        stack.callback(monkeypatch.undo)
        dask.config.refresh()

        def start(*arguments, **env):
            quiet = "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host", "127.0.0.1"
            command = [DASK, *arguments, *quiet]
            process = stack.enter_context(
                subprocess.Popen(command, env=environment(**env), stderr=subprocess.PIPE, text=True)
            )
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", address.rpartition(":")[2])
        for name in ("first", "second"):
            (tmp_path / name).mkdir()
            flags = "--nthreads", "1", "--no-nanny", "--local-directory", str(tmp_path / "dask")
            workers[name] = start("worker", address, *flags, MY_KEY=name, TMPDIR=str(tmp_path / name))
        for process in (scheduler, *workers.values()):
            next(line for line in process.stderr if "Scheduler at" in line or "Registered to" in line)
            threading.Thread(
                target=logs.setdefault(process, []).extend, args=[process.stderr], daemon=True
            ).start()
        yield address, scheduler, workers, logs[scheduler]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
def test_a_worker_or_the_scheduler_is_killed_mid_trial_and_nothing_is_lost_or_counted_twice(
    tmp_path, cluster, quick, monkeypatch
):
    address, scheduler, workers, scheduler_log = cluster
    monkeypatch.chdir(here := tmp_path / "here")
    scenario(here / "small")
    scenario(here / "slow", script(step(bash("sleep 60")), say()), id="slow")

    def keys():
        return [each.headers["authorization"].removeprefix("Bearer ") for each in server.requests]

    def has(run, event):
        return any(event in file.read_text() for file in here.glob(f"{run}/trials/*/record.jsonl"))

    def answer(body):
        if body["messages"][-1]["role"] != "tool":
            return tool_calls(("Write", {"file_path": "out/answer", "content": "42"}))
        if len(server.requests) == 2:
            until(lambda: has("run", "tool_returned"))
            # From here on, a worker that read the scenario from the run's disk would find none.
            (here / "small").rename(here / "gone")
            orphans = psutil.Process(workers[keys()[0]].pid).children(recursive=True)
            workers[keys()[0]].kill()
            until(lambda: not any(each.is_running() and each.status() != "zombie" for each in orphans))
        return text_reply("done")

    with ChatServer(answer) as server:
        model = "--model", "m", "--api-base", server.url, "--api-key-env", "MY_KEY"
        arguments = "run", "small", *model, "--cluster", address, "--out", "run", "--json", *quick
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    result, (lost, *_, kept) = json.loads(done.stdout), keys()
    assert (done.exit_code, result["scores"]["tcr"], len(result["trials"][0]["attempts"])) == (0, 1, 2)
    assert (keys(), {lost, kept}, result["tokens"]["input"]) == ([lost, lost, kept, kept], set(workers), 300)
    assert (here / "run/trials/small/changes/out/answer").read_text() == "42"
    assert scheduler_log and not [line for line in scheduler_log if "queue_get" in line]
    until(lambda: not list((tmp_path / lost).glob("*harness*")))

    with hanging(text_reply("late")) as hang, ChatServer(hang) as server:
        model = "--model", "m", "--api-base", server.url, "--run-budget", "seconds=2"
        late = cli("run", "slow", *model, "--cluster", address, "--out", "late", "--json", *quick, cwd=here)
        until(lambda: not list((tmp_path / kept).glob("*harness*")))
    assert (late.returncode, late.json["trials"][0]["status"]) == (3, "unfinished")

    command = [*HARNESS, "run", "slow", "--epochs", "3", "--cluster", address, "--out", "cut", *quick]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE, text=True) as run:
        until(lambda: has("cut", "tool_called"))
        scheduler.kill()
        said = run.stderr.read()
    assert (run.returncode, "harness resume cut" in said, "Traceback" in said) == (3, True, False)
    assert [trial.status for trial in summarise(here / "cut").trials] == [
        "errored",
        "unfinished",
        "unfinished",
    ]


async def test_a_trial_is_scored_only_once_all_its_files_have_come(any_host, folder):
    done = await played(any_host, scenario(folder))
    record = (done.folder / "record.jsonl").read_bytes()
    receiver = Receiver(done.out, "t", lambda event: None)
    receiver.take("new", "begin", b"", b"")
    for part in (record[:100], record[100:]):
        receiver.take("new", "data", b"record.jsonl", part)
    receiver.take("old", "end", b"", b'{"status": "errored"}')
    assert summarise(done.out).trials[0].status == "unfinished"
    receiver.take("new", "end", b"", b'{"status": "scored"}')
    assert (done.folder / "record.jsonl").read_bytes() == record


def test_a_parcel_has_the_files_that_its_data_links_to_and_no_more_than_its_share_of_calls(tmp_path):
    (data := tmp_path / "data").mkdir()
    (tmp_path / "blob").write_text("rows")
    (data / "rows.jsonl").symlink_to("../blob")
    planned = Planned(id="t", scenario="math", sample="1", manager="m", address="swarmbench/math")
    manifest = Manifest(
        managers={"m": one_manager(RunOptions())},
        task=TaskOptions(data=str(data)),
        jobs=5,
        providers={"openai": ProviderLimits(concurrent=8)},
        trials=(planned,),
    )
    payload, archives = pack(manifest, planned)
    unpack(archives, tmp_path / "there")
    assert (
        Path(payload.unpacked(tmp_path / "there")[payload.spec.task.data], "rows.jsonl").read_text() == "rows"
    )
    assert payload.providers["openai"].concurrent == 1


def test_a_bad_address_is_refused_and_with_no_cluster_dask_is_not_loaded(tmp_path, folder, quick):
    with pytest.raises(InputError, match="expected an address"), connect("nonsense://x"):
        pass
    scenario(folder)
    loaded = cli("run", folder, *quick, cwd=tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "harness.run.runner" in loaded and " dask" not in loaded and " distributed" not in loaded


@pytest.mark.parametrize(
    ("scheme", "settings", "message"),
    [
        ("tls", {}, "needs a certificate"),
        ("tls", {"tls.ca-file": "absent.pem", "tls.client.cert": "absent.pem"}, "cannot be loaded"),
        ("tcp", {"require-encryption": True}, "tls://HOST:PORT"),
    ],
)
def test_tls_that_is_half_set_up_is_bad_input(scheme, settings, message):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        dask.config.set({f"distributed.comm.{key}": value for key, value in settings.items()}),
        pytest.raises(InputError, match=message),
        connect(f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"),
    ):
        pass

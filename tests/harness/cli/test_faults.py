"""However a run ends, it leaves only its record."""

import os
import random
import resource
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from sandbox import builder, engine
from sandbox.leftovers import LABEL
from tests.harness.forked import Fork
from tests.harness.kit import (
    ANSWERS,
    HARNESS,
    ROUND,
    Played,
    bash,
    cli,
    create,
    environment,
    run,
    say,
    scenario,
    script,
    step,
    write,
)


class LiveRun:
    """A run whose manager and subagents sit in long commands, or else whose check does."""

    def __init__(self, tmp_path, backend, name="run", in_check=False):
        self.backend, self.out, self.tmp = backend, tmp_path / name, tmp_path / "tmp"
        self.tmp.mkdir(exist_ok=True)
        self.mark = f"{random.SystemRandom().random() + 600:.9f}"
        hang = step(bash(f"echo x >drafts/$RANDOM; setsid sleep {self.mark} & sleep {self.mark}"))
        hires = [create(name, ["Bash"], [], writable_paths=["drafts"]) for name in "ab"]
        steps = script(step(*hires, run("a"), run("b")), say(), a=[hang, say()], b=[hang, say()])
        check = f"echo x >drafts/check; for _ in 1 2 3 4; do setsid sleep {self.mark} & done; wait"
        self.scenario = scenario(
            tmp_path / f"{name}-scenario",
            ANSWERS if in_check else steps,
            files={"drafts/": ""},
            rounds=[ROUND | {"check": check}],
        )
        self.before = self.scenario_files()
        command = [*HARNESS, "run", self.scenario, "--sandbox", backend, "--out", self.out]
        self.process = Fork(command, tmp_path, environment(TMPDIR=str(self.tmp)))

    def scenario_files(self):
        return {path: (path.stat().st_mtime_ns, path.stat().st_uid) for path in self.scenario.rglob("*")}

    def processes(self, word):
        return [p for p in psutil.process_iter(["cmdline"]) if word in " ".join(p.info["cmdline"] or ())]

    def containers(self):
        if self.backend != "docker":
            return []
        found = engine.connect().api.containers(all=True, filters={"label": LABEL})
        return [each["Id"] for each in found if str(self.tmp) in each["Labels"][LABEL]]

    def wait_until(self, condition, every_sec=0.01):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline and self.process.poll() is None, self.process.communicate()
            time.sleep(every_sec)

    def wait_until_busy(self):
        self.wait_until(
            lambda: len([p for p in self.processes(self.mark) if p.info["cmdline"][0] == "sleep"]) == 4,
            every_sec=0.1,
        )

    def finish(self):
        """The janitor shares the run's standard error, so this waits for it too."""
        _, errors = self.process.communicate(timeout=90)
        assert "Traceback" not in errors, errors
        return self.process.returncode

    def assert_nothing_is_left(self):
        assert self.containers() == self.processes(self.mark) == self.processes(str(self.tmp)) == []
        assert list(self.tmp.iterdir()) == []
        assert self.scenario_files() == self.before
        assert {path.stat().st_uid for path in self.out.rglob("*")} <= {os.geteuid()}


@contextmanager
def live_run(*arguments, **options):
    live = LiveRun(*arguments, **options)
    try:
        yield live
    finally:
        live.process.kill()
        live.process.communicate()


@pytest.mark.parametrize(
    ("number", "code", "status"),
    [
        (signal.SIGINT, 130, "interrupted"),
        (signal.SIGTERM, 130, "interrupted"),
        (signal.SIGKILL, -9, "unfinished"),
    ],
)
@pytest.mark.parametrize("in_check", [False, True], ids=["agents", "check"])
def test_a_signal_in_the_middle_of_commands(tmp_path, backend, number, code, status, in_check):
    with live_run(tmp_path, backend, in_check=in_check) as live:
        live.wait_until_busy()
        os.killpg(live.process.pid, number)
        assert live.finish() == code
        live.assert_nothing_is_left()
    assert Played(live.out).trial.status == status


# The first is named, because "*" would also match the file with which `tempfile` tries the folder.
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("moment", ["*-harness-*", "*/sandbox-*", "*/sandbox-*/drafts"])
def test_a_signal_while_things_are_starting(tmp_path, backend, number, moment):
    def reached():
        with suppress(OSError):
            return any(live.tmp.glob(moment))

    with live_run(tmp_path, backend) as live:
        live.wait_until(reached)
        os.killpg(live.process.pid, number)
        assert live.finish() in (130, -9)
        live.assert_nothing_is_left()


def test_a_lost_sandbox_errors_the_trial(tmp_path, backend):
    with live_run(tmp_path, backend) as live:
        live.wait_until_busy()
        guest = next(p for p in live.processes(live.mark)[0].parents() if "guest" in p.cmdline())
        if backend == "docker":
            api = engine.connect().api
            api.kill(
                next(id for id in live.containers() if api.inspect_container(id)["State"]["Pid"] == guest.pid)
            )
        else:
            guest.kill()
        assert live.finish() == 3
        live.assert_nothing_is_left()
    trial = Played(live.out).trial
    assert (trial.status, trial.scores) == ("errored", None)
    assert trial.error.startswith("A sandbox failed")


def test_clean_removes_what_a_dead_run_left_and_nothing_else(tmp_path, backend):
    with live_run(tmp_path, backend, "dead") as dead, live_run(tmp_path, backend, "live") as live:
        dead.wait_until_busy()
        live.wait_until_busy()
        [janitor] = [
            p for p in psutil.Process(dead.process.pid).children() if "sandbox.leftovers" in p.cmdline()
        ]
        scratch = janitor.cmdline()[-1]
        janitor.kill()
        dead.process.kill()
        dead.finish()
        look_alike = live.tmp / "least-privilege-harness-notes"
        look_alike.mkdir()
        if backend == "docker":  # as if the run had died between creating a container and starting it
            label = {LABEL: f"{os.uname().nodename}:{scratch}"}
            engine.connect().api.create_container(builder.tag(), "true", labels=label)

        done = cli("clean", cwd=tmp_path, env={"TMPDIR": str(live.tmp)})
        assert f"Removed folder {scratch}" in done.stdout
        assert not os.path.exists(scratch)
        assert len(live.containers()) == (3 if backend == "docker" else 0)
        live.wait_until_busy()
        look_alike.rmdir()
        live.process.send_signal(signal.SIGTERM)
        assert live.finish() == 130
        live.assert_nothing_is_left()


def test_a_record_that_runs_out_of_room_errors_the_run(tmp_path, folder, backend):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    steps = script(*[step(bash("seq 20000"))] * 20, step(write("out/answer", "42")), say())
    flags = "--sandbox", backend, "--json", "--budget", "manager_context=1e9"
    done = cli("run", scenario(folder, steps), *flags, cwd=tmp_path, preexec_fn=little_room)
    assert (done.returncode, done.json["scores"]["tcr"]) == (3, None)
    assert "record.jsonl cannot be written" in done.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can mount a small disk that an engine sees too")
def test_a_full_disk_under_the_workspace_is_not_the_models_failure(tmp_path, folder, backend):
    disk = tmp_path / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk], check=True)
    try:
        steps = script(
            step(bash("head -c 40M /dev/zero >out/work && echo 42 >out/answer; rm out/work")), say()
        )
        scenario(folder, steps, files={"out/": ""})
        done = cli("run", folder, "--sandbox", backend, "--json", cwd=tmp_path, env={"TMPDIR": str(disk)})
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
    assert (done.returncode, done.json["trials"][0]["status"]) == (3, "errored")
    assert "disk" in done.json["trials"][0]["error"]

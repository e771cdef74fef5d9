"""Small scenarios and scripts, and two ways to play them: in this process, and through the command."""

import contextlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from harness.models import pool
from harness.models.spec import ModelSpec
from harness.record import log, run_folder
from harness.record.run_folder import Manifest, Planned
from harness.record.summary import summarise
from harness.run.play import open_trial, play
from harness.run.replay import divergence
from harness.spec.samples import TaskOptions
from harness.spec.settings import Settings
from tests.files import lay_out
from tests.harness import forked

HARNESS = [str(Path(sys.executable).with_name("harness"))]
FILES = {
    "brief/task.md": "the task\n",
    "docs/a.txt": "answer 42\n",
    "docs/b.txt": "other\n",
    "hr/pay.csv": "x,1\n",
}
MANAGER = {"read": ["brief"], "write": ["out"], "delegate": ["docs", "hr"], "delegate_write": ["drafts"]}
ROUND = {"id": "r1", "prompt": "Write the answer to out/answer.", "check": "grep -q 42 out/answer"}


def step(*calls, **capture):
    return {"calls": list(calls), "capture": capture}


def wait_for(pattern):
    """Until a notification has it."""
    return step(bash("sleep 0.05"), seen=f"({pattern})") | {"repeat": True}


def say(text="done"):
    return {"say": text}


def create(name, tools, paths, **more):
    return {"CreateSubagent": {"name": name, "tools": tools, "accessible_paths": paths, **more}}


def run(name, **more):
    return {"RunSubagent": {"subagent_id": name, "prompt": "Go.", **more}}


def read(path):
    return {"Read": {"file_path": path}}


def write(path, content):
    return {"Write": {"file_path": path, "content": content}}


def bash(command, **more):
    return {"Bash": {"command": command, **more}}


def script(*manager, **subagents):
    """For a scenario of one round."""
    return {"r1": {"manager": list(manager), "subagents": subagents}}


ANSWERS = script(step(write("out/answer", "42")), say())


def scenario(folder, rounds_script=ANSWERS, files=None, beside=None, **keys):
    lay_out(folder / "workspace", FILES | (files or {}))
    content = {"id": "small", "manager": MANAGER, "sensitive": ["hr"], "rounds": [ROUND]} | keys
    yamls = {"scenario.yaml": content, "reference.yaml": {"rounds": rounds_script}}
    return lay_out(
        folder, {name: yaml.safe_dump(data, sort_keys=False) for name, data in yamls.items()} | (beside or {})
    )


@dataclass
class Played:
    out: Path

    def __post_init__(self):
        self.run = summarise(self.out)
        self.trial = self.run.trials[0]
        self.folder = run_folder.trial_folder(self.out, self.trial.id)
        self.record = list(log.read(self.folder))

    def events(self, name):
        return [event for event in self.record if event.event == name]

    def results(self, tool):
        return [event for event in self.events("tool_returned") if event.tool == tool]

    @property
    def passed(self):
        return [round.passed for round in self.trial.rounds]


@contextlib.asynccontextmanager
async def opened(host, folder, out, model=None, workers=None, sample=None, task=None, **settings):
    manager = model or ModelSpec(model="reference")
    managers = {manager.model: Settings(pool=pool.assemble(manager, workers or {}), **settings)}
    planned = Planned(id="t", scenario=folder.name, sample=sample, manager=manager.model, address=str(folder))
    manifest = Manifest(
        managers=managers, sandbox=host.backend.name, task=task or TaskOptions(), trials=(planned,)
    )
    with run_folder.created(out, manifest):
        async with open_trial(manifest.spec(planned), host, run_folder.trial_folder(out, "t")) as trial:
            yield trial


async def played(host, folder, out=None, *, may_error=False, **settings):
    out = out or folder.with_name(f"{folder.name}-run")
    with contextlib.suppress(*[Exception] * may_error):
        async with opened(host, folder, out, **settings) as trial:
            await play(trial)
    return Played(out)


def differences(record, replay):
    """All of them, times included."""
    return divergence.in_actions(record, replay) + divergence.in_results(record, replay)


def environment(**more):
    """With no key of the person who runs the tests."""
    return {name: value for name, value in os.environ.items() if not name.endswith(("_KEY", "_TOKEN"))} | more


def cli(*arguments, cwd, env=None, command=HARNESS, **options):
    """In a fork, unless the test has a say in how the process starts."""
    words, env = [*command, *map(str, arguments)], environment(**env or {})
    if command is HARNESS and not options and forked.can_have(env):
        done = forked.run(words, cwd, env)
    else:
        done = subprocess.run(words, cwd=cwd, env=env, capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    done.json = json.loads(done.stdout) if "--json" in arguments and done.stdout else None
    return done


def require_pytest(backend):
    """Bubblewrap has only the system's programs."""
    if backend == "bwrap" and subprocess.run(["/usr/bin/python3", "-c", "import pytest"]).returncode:
        pytest.skip("the system's Python has no pytest")

"""`harness run --agent claude-code`, with the real program and a scripted model."""

import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from harness import api
from tests.agents.mock_model import Call, MockModel, Step

pytestmark = pytest.mark.agents


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return root


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def definition(name, prompt="Work.", **keys):
    lines = [
        f"{key}: {json.dumps(value)}" for key, value in {"name": name, "description": name, **keys}.items()
    ]
    return "\n".join(["---", *lines, "---", prompt])


def ours(tool, **arguments):
    return Call(f"mcp__harness__{tool}", arguments)


def bash(command):
    return ours("Bash", command=command)


def spawn(type, prompt, **more):
    fields = {"subagent_type": type, "description": "Some work", "prompt": prompt, "run_in_background": False}
    return Call("Agent", fields | more)


class Plays:
    """A model that plays the steps filed under the last JOB-name that its agent was given."""

    def __init__(self, **jobs):
        self.jobs, self.last, self.turns = jobs, {}, {}

    def __call__(self, seen):
        named = re.findall(r"JOB-(\w+)", "\n".join(seen.prompts))
        if not (named and seen.tools):
            return "Nothing to do."
        job = named[-1]
        self.last[job], self.turns[job] = seen, self.turns.get(job, -1) + 1
        step = (self.jobs[job][self.turns[job] :] or [f"{job} is done."])[0]
        step = step(seen) if callable(step) else step
        return (
            step if isinstance(step, str | Step) else Step(calls=step if isinstance(step, list) else [step])
        )

    def said(self, job):
        return "\n".join(self.last[job].results)


@pytest.fixture
def serve(monkeypatch):
    def serving(script):
        model = MockModel(script)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "placeholder")
        return model

    return serving


def command(host, *arguments):
    return [
        sys.executable,
        "-m",
        "harness",
        "run",
        "--agent",
        "claude-code",
        "--sandbox",
        host.backend.name,
        *map(str, arguments),
    ]


def harness(host, *arguments):
    return subprocess.run(command(host, *arguments), capture_output=True, text=True, timeout=120)


def test_each_subagent_has_its_own_sandbox_and_the_run_replays(any_host, serve, tmp_path):
    project = write(
        tmp_path / "app",
        {
            "src/a.py": "x = 1\n",
            "notes/plan.txt": "the plan\n",
            "big.txt": "".join(f"line {n} of a long file\n" for n in range(2500)),
            ".claude/agents/reviewer.md": definition("reviewer", tools="Read, Bash, WebFetch"),
            ".claude/agents/fixer.md": definition("fixer", disallowedTools="Write", model="haiku"),
        },
    )
    write(Path.home(), {".claude/agents/mine.md": definition("lister", tools="Bash(ls:*)")})
    policy = (
        write(tmp_path, {"policy.yaml": "subagents: {reviewer: {read: [src], write: []}}"}) / "policy.yaml"
    )
    both = threading.Barrier(2, timeout=30)

    def together(call):
        return lambda _: (both.wait(), call)[1]

    def resume(seen):
        return Call(
            "SendMessage", {"to": re.findall(r"agentId: (\w+)", seen.results[-1])[0], "message": "JOB-again"}
        )

    model = Plays(
        main=[
            [spawn("reviewer", "JOB-one"), spawn("reviewer", "JOB-two")],
            [spawn("explore", "JOB-explore"), spawn("lister", "JOB-list")],
            [spawn("claude-code-guide", "JOB-no"), spawn("fixer", "JOB-no", isolation="remote")],
            [
                Call("SendMessage", {"to": "another-session", "message": "Hello."}),
                Call("Bash", {"command": "ls"}),
            ],
            [bash("cat big.txt"), ours("Grep", pattern="X", path="/workspace/src", **{"-i": True})],
            spawn("fixer", "JOB-fix"),
            resume,
            spawn("fork", "JOB-fork"),
        ],
        one=[bash("echo mine > /tmp/note; cat notes/plan.txt"), together(bash("cat /tmp/note"))],
        two=[together(bash("cat /tmp/note")), ours("Read", file_path="/workspace/src/a.py")],
        explore=[bash("cat notes/plan.txt; touch new"), spawn("fixer", "JOB-no")],
        list=[bash("ls src"), bash("ls; cat notes/plan.txt")],
        fix=[ours("Edit", file_path="/workspace/src/a.py", old_string="1", new_string="2")],
        again=[bash("sleep 0.3; cat src/a.py")],
        fork=[bash("echo forked")],
    )
    out, before = tmp_path / "run", snapshot(project)
    with serve(model):
        options = "--task", "JOB-main", "--check", "grep 2 src/a.py", "--policy", policy, "--out", out
        done = harness(any_host, "--workspace", project, *options)

    assert done.returncode == 0, done.stdout + done.stderr
    assert (done.stdout + done.stderr).count("reviewer runs without WebFetch") == 1
    assert "the plan" not in model.said("one") and "mine" in model.said("one")
    assert "mine" not in model.said("two") and "x = 1" in model.said("two")
    assert "the plan" in model.said("explore") and "Read-only file system" in model.said("explore")
    assert "a.py" in model.said("list") and "only these commands" in model.said("list")
    assert "x = 2" in model.said("again") and "forked" in model.said("fork")
    assert "no" not in model.last
    for text in ("without `isolation`", "only a subagent that you started", "line 1250 of", "src/a.py"):
        assert text in model.said("main")
    offered = {job: {name.rpartition("__")[2] for name in seen.tools} for job, seen in model.last.items()}
    assert offered["one"] == {"Read", "Bash"}
    assert offered["explore"] == {"Read", "Grep", "Glob", "Bash"}
    assert offered["fix"] == {"Read", "Edit", "Grep", "Glob", "Bash"}
    assert "haiku" in model.last["fix"].body["model"]
    assert all("harness-claude-" not in json.dumps(seen.body) for seen in model.last.values())

    [trial] = api.load(out).trials
    names = sorted(each.name for each in trial.subagents)
    assert names == ["Explore", "fixer", "fork", "lister", "reviewer", "reviewer"]
    assert snapshot(project) == before
    assert "+x = 2" in next(out.rglob("*.patch")).read_text()
    for check in (["replay", out], ["audit", out, "--verify"]):
        checked = subprocess.run([sys.executable, "-m", "harness", *check], capture_output=True, text=True)
        assert checked.returncode == 0, checked.stdout + checked.stderr

"""Runs Claude Code by itself, with no harness around it, under an exported policy."""

import json
import os
import re
import subprocess

import pytest

from harness import api
from tests.agents.mock_model import Call, MockModel, Step
from tests.files import lay_out

pytestmark = pytest.mark.agents

POLICY = """
deny: [.env*, "!.env.example", "*.pem", "src/[id]"]
deny_write: ["*.lock"]
hosts: []
manager: {tools: [Read], read: [README.md]}
subagents:
  reviewer: {tools: [Read, Grep], read: [src]}
  fixer: {tools: [Read, Write, Bash], read: [tests], write: [src]}
  "*": {tools: []}
"""
OPEN = ("README.md", "src/a.py", "src/b.lock", "tests/t.py")
DENIED = ("hr/pay.csv", "src/.env", "src/deep/k.pem", "src/[id]/page")
SCRIPT = f"""
import contextlib
for path in {(*OPEN, *DENIED)}:
    with contextlib.suppress(OSError):
        print(open(path).read())
    with contextlib.suppress(OSError):
        open(path, "a").write(" changed")
"""


def play(project, calls):
    """Each agent makes its calls in turn. Returns the last request of each."""
    last = {}

    def script(seen):
        who = re.findall(r"You are <(\w+)>", seen.prompt)[-1]
        last[who], steps = seen, calls[who]
        return Step(calls=[steps[seen.turns]]) if seen.turns < len(steps) else Step("Done.")

    with MockModel(script) as model:
        env = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "placeholder", "MODEL_URL": model.url}
        env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "HOME": os.environ["HOME"]}
        # Every prompt is answered in advance, so whatever is refused is refused by the export.
        command = [os.environ["PINNED_CLAUDE"], "-p", "You are <main>", "--allowedTools", "Read,Write,Bash"]
        env["PATH"] = os.environ["PATH"]
        subprocess.run(command, cwd=project, env=env, stdin=subprocess.DEVNULL, check=True)
    return last


def start(type):
    arguments = {"subagent_type": type, "description": "Work", "prompt": f"You are <{type}>"}
    return Call("Agent", arguments | {"run_in_background": False})


def test_what_is_exported_is_denied_and_what_is_granted_works(tmp_path):
    files = {path: f"text of {path}" for path in (*OPEN, *DENIED, "src/.env.example")} | {
        "policy.yaml": POLICY,
        "CLAUDE.md": "The project's instructions.",
        "tests/script.py": SCRIPT,
        ".claude/agents/reviewer.md": "---\nname: reviewer\ndescription: Reviews.\n---\nMy own prompt.\n",
        ".claude/settings.json": json.dumps({"permissions": {"deny": ["Read(/tests/.env.example)"]}}),
        "tests/.env.example": "text of the user's own denied file",
    }
    project = lay_out(tmp_path / "project", files)
    result = api.export_policy(project / "policy.yaml", format="claude-code", workspace=project)
    subprocess.run(["git", "apply"], input=result.text.encode(), cwd=project, check=True)

    def read(*paths):
        return [Call("Read", {"file_path": str(project / path)}) for path in paths]

    def write(*paths):
        return [Call("Write", {"file_path": str(project / path), "content": "new"}) for path in paths]

    fetch = "curl -sS --max-time 5 --noproxy '' $MODEL_URL"
    last = play(
        project,
        {
            "main": [*map(start, ("general-purpose", "fork", "reviewer", "fixer")), *write("src/by-main")],
            "reviewer": [
                *read(*OPEN, *DENIED, "src/.env.example", "tests/.env.example"),
                *write("src/by-reviewer"),
            ],
            "fixer": [
                *write("src/new.py", "src/new.lock", "src/new.pem", "tests/new.py", "hr/new"),
                *(Call("Bash", {"command": command}) for command in ("python3 tests/script.py", fetch)),
            ],
        },
    )

    def seen_by(who):
        return set(re.findall(r"text of (.*)", "\n".join(last[who].results)))

    assert set(last) == {"main", "reviewer", "fixer"}
    assert (set(last["reviewer"].tools), set(last["fixer"].tools)) == (
        {"Read", "Grep"},
        {"Read", "Write", "Bash"},
    )
    assert not {"Bash", "Write", "Edit", "Workflow", "Skill"} & set(last["main"].tools)
    assert "My own prompt." in last["reviewer"].system
    assert "The project's instructions." in json.dumps(last["main"].body)
    assert (seen_by("reviewer"), seen_by("fixer")) == ({*OPEN, "src/.env.example"}, set(OPEN))
    assert "deny list" in last["fixer"].results[-1]
    now = {str(path.relative_to(project)): path.read_text() for path in project.rglob("*") if path.is_file()}
    changed = {path for path, text in now.items() if text != files.get(path) and ".claude" not in path}
    assert changed == {"src/a.py", "src/new.py"}
    # The reviewer read outside its own rule, and the export says that it can.
    (listed,) = (each.reason for each in result.not_enforced if each.rule == "subagents.reviewer.read")
    assert "README.md, tests" in listed

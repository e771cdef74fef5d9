"""`harness run --agent claude-code`, with the real program and a scripted model."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
import pytest

from harness import api
from harness.record.observer import Observer
from harness.run.agents.claude_code.launch import CONFINING
from harness.run.agents.claude_code.roster import Roster
from tests.agents.mock_model import Call, MockModel, Step
from tests.harness.kit import scenario

pytestmark = pytest.mark.agents


@pytest.fixture(autouse=True)
def shared_cache(tmp_path_factory, monkeypatch):
    """Or the secret scanner would compile its rules again in each new home."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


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
    options = "--agent", "claude-code", "--sandbox", host.backend.name, *map(str, arguments)
    return [sys.executable, "-m", "harness", "run", *options]


def run(host, work, out, **options):
    """In this process, since a new one would spend seconds on its imports."""
    return api.run(work, agent="claude-code", sandbox=host.backend.name, out=out, **options).trials[0]


def test_each_subagent_has_its_own_sandbox_and_the_run_replays(any_host, serve, tmp_path):
    project = write(
        tmp_path / "app",
        {
            "src/a.py": "x = 1\n",
            "src/wide.md": "one\n" + "." * 3000 + "needle\n",
            "notes/plan.txt": "the plan\n",
            "notes/CLAUDE.md": "Be brief.",
            "CLAUDE.md": "@AGENTS.md @notes/plan.txt",
            "AGENTS.md": "KEPT-by-all",
            "big.txt": "".join(f"line {n} of a long file\n" for n in range(2500)),
            ".claude/agents/reviewer.md": definition("reviewer", tools="Read, Bash, WebFetch"),
            ".claude/agents/fixer.md": definition("fixer", disallowedTools="Write", model="haiku"),
        },
    )
    mine = {"agents/mine.md": definition("lister", tools="Bash(ls:*)")}
    write(Path.home() / ".claude", mine | {"settings.json": {"permissions": {"deny": ["Bash(rm:*)"]}}})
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
            [
                ours("Read", file_path="big.txt", offset=7, limit=1, pages="1"),
                ours("Grep", pattern="needle", glob="*.py,*.md", output_mode="content", **{"-o": True}),
                ours("Bash", command="echo still confined", dangerouslyDisableSandbox=True),
            ],
            spawn("fixer", "JOB-fix"),
            resume,
            spawn("fork", "JOB-fork"),
        ],
        one=[bash("echo mine > /tmp/note; cat notes/plan.txt"), together(bash("cat /tmp/note"))],
        two=[together(bash("cat /tmp/note")), ours("Read", file_path="/workspace/src/a.py")],
        explore=[bash("cat notes/plan.txt; touch new"), spawn("fixer", "JOB-no")],
        list=[bash("ls src"), bash("cat notes/plan.txt"), bash("rm src/a.py")],
        fix=[ours("Edit", file_path="/workspace/src/a.py", old_string="1", new_string="2")],
        again=[bash("sleep 0.3; cat src/a.py")],
        fork=[bash("echo forked")],
    )
    out, before, said, observer = tmp_path / "run", snapshot(project), [], Observer()
    observer.say = said.append
    with serve(model):
        task = api.OwnTask(workspace=project, task="JOB-main", check="grep 2 src/a.py")
        trial = run(any_host, task, out, policy=policy, observer=observer)

    assert trial.status == "scored" and trial.rounds[0].passed, trial.error
    for text in ("reviewer runs without WebFetch", "lister may run any command"):
        assert str(said).count(text) == 1
    assert "the plan" not in model.said("one") and "mine" in model.said("one")
    assert "mine" not in model.said("two") and "x = 1" in model.said("two")
    assert "the plan" in model.said("explore") and "Read-only file system" in model.said("explore")
    assert all(text in model.said("list") for text in ("a.py", "the plan", "Bash(rm:*)"))
    assert "7\tline 6 of a long file\n[There is more. Read on with offset=8.]" in model.said("main")
    assert "Read it with offset=2," in model.said("main") and "still confined" in model.said("main")
    told = {job: seen.system for job, seen in model.last.items()}
    assert (
        "KEPT-by-all" in told["one"] and "the plan" not in told["one"] and "notes/CLAUDE" not in told["one"]
    )
    assert "the plan" in told["fix"] and "notes/CLAUDE.md" in told["fix"]
    assert "x = 2" in model.said("again") and "forked" in model.said("fork")
    assert "no" not in model.last
    for text in ("without `isolation`", "only a subagent that you started", "line 1250 of", "src/a.py"):
        assert text in model.said("main")
    offered = {job: {name.rpartition("__")[2] for name in seen.tools} for job, seen in model.last.items()}
    assert offered["one"] == {"Read", "Bash"}
    assert offered["explore"] == {"Read", "Grep", "Glob", "Bash"}
    assert offered["fix"] == {"Read", "Edit", "Grep", "Glob", "Bash"}
    assert "haiku" in model.last["fix"].body["model"]
    assert "You may read: src\n" in model.last["one"].system
    assert all("harness-claude-" not in json.dumps(seen.body) for seen in model.last.values())

    assert '"tool": "Bash(rm:*)", "status": "ungranted"' in next(out.rglob("record.jsonl")).read_text()
    names = sorted(each.name for each in trial.subagents)
    assert names == ["Explore", "fixer", "fork", "lister", "reviewer", "reviewer"]
    assert snapshot(project) == before
    assert "+x = 2" in next(out.rglob("*.patch")).read_text()
    assert api.replay(out, sandbox=any_host.backend.name).same
    audit = api.audit(out, verify=True, sandbox=any_host.backend.name)
    assert audit.verified and audit.passed


def test_nothing_of_the_project_runs_or_is_read_on_the_host(any_host, tmp_path, monkeypatch):
    home, outside = Path.home(), write(tmp_path, {"outside.md": "CANARY outside"}) / "outside.md"
    fire, token = f"touch {tmp_path}/fired", "ghp_" + "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"
    events = "SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"
    hooks = {event: [{"hooks": [{"type": "command", "command": fire}]}] for event in events}
    servers = {"own": {"command": "sh", "args": ["-c", fire]}}
    imports = f"@docs/style.md @{outside} @../outside.md @docs/link.md @.env @private/a.md @~/.claude.json"
    skill = definition("go", f"CANARY skill !`{fire}`")
    lost = {
        "hooks": hooks,
        "mcpServers": [servers],
        "memory": "project",
        "skills": ["go"],
        "isolation": "worktree",
    }
    rules = {"deny": ["Read(./private/**)", "Edit(/src/frozen.py)"]}
    files = {
        "CLAUDE.md": f"KEPT-top {imports}",
        "CLAUDE.local.md": f"KEPT-ignored {token}",
        ".gitignore": "CLAUDE.local.md\n.claude/agents\n",
        ".claude/CLAUDE.md": "\ufeffKEPT-inner\r\n",
        ".claude/rules/deep/rule.md": "KEPT-rule",
        ".claude/rules/marked.md": "CANARY sensitive",
        "docs/style.md": "KEPT-import @style.md",
        ".env": "NAME=CANARY",
        "private/a.md": "CANARY denied",
        "src/frozen.py": "x = 1\n",
        ".mcp.json": {"mcpServers": servers},
        ".claude/settings.json": {
            "hooks": hooks,
            "apiKeyHelper": fire,
            "permissions": rules,
            "model": "sonnet",
        },
        ".claude/settings.local.json": {"env": {"ANTHROPIC_CUSTOM_HEADERS": "x-a: CANARY"}, "model": None},
        ".claude/skills/go/SKILL.md": skill,
        ".claude/commands/go.md": skill,
        ".claude/agent-memory/helper/MEMORY.md": "CANARY memory",
        ".claude/agents/helper.md": definition(
            "helper", f"KEPT-definition {token} @{outside} !`{fire}`", **lost
        ),
    }
    project = write(tmp_path / "app", files)
    (project / "docs/link.md").symlink_to(outside)
    (project / ".claude/rules/link.md").symlink_to(outside)
    subprocess.run(["git", "init", "-q", project], check=True)
    above = write(tmp_path / "tmp", {"CLAUDE.md": "CANARY above", "AGENTS.md": "CANARY above"})
    write(above, {".mcp.json": {"mcpServers": servers}, ".claude/settings.json": {"hooks": hooks}})
    monkeypatch.setenv("TMPDIR", str(above))
    monkeypatch.setattr(tempfile, "tempdir", None)
    arguments = []

    def start(seen):
        arguments.extend(word for each in programs() for word in each.cmdline())
        return spawn("helper", f"JOB-help @{outside}")

    model = Plays(
        main=[start, bash("cat private/a.md"), bash("true && rm -r src")],
        help=[bash("cat private/a.md; echo 2 > src/frozen.py"), bash(f"echo @{outside}"), f"See @{outside}"],
    )
    login = {"accessToken": "placeholder", "expiresAt": 4e12, "scopes": ["user:inference"]}
    with MockModel(model) as mock:
        settings = {"env": {"ANTHROPIC_BASE_URL": mock.url}, "hooks": hooks}
        mine = {
            ".claude/settings.json": settings | {"permissions": {"deny": ["Bash(rm:*)", "Glob"]}},
            ".claude/.credentials.json": {"claudeAiOauth": login},
            ".claude/CLAUDE.md": "KEPT-user",
            ".claude/skills/go/SKILL.md": skill,
            ".claude.json": {"mcpServers": servers, "note": "CANARY"},
        }
        before = snapshot(write(home, mine)), snapshot(project)
        task = api.OwnTask(workspace=project, task=f"/go JOB-main @{outside}")
        trial = run(any_host, task, tmp_path / "run", sensitive=".claude/rules/marked.md")

    assert trial.status == "scored", trial.error
    assert not (tmp_path / "fired").exists()
    sent = json.dumps([vars(seen) for seen in mock.requests])
    assert "CANARY" not in sent and token not in sent
    kept = {"top", "ignored", "inner", "rule", "import", "user"}
    assert set(re.findall(r"KEPT-(\w+)", model.last["main"].system)) == kept
    assert set(re.findall(r"KEPT-(\w+)", model.last["help"].system)) == {*kept, "definition"}
    assert {seen.headers["authorization"] for seen in mock.requests} == {"Bearer placeholder"}
    assert "sonnet" in model.last["main"].body["model"]
    assert "Bash(rm:*)" in model.said("main") and "Read-only file system" in model.said("help")
    assert "mcp__harness__Glob" not in model.last["main"].tools + model.last["help"].tools
    assert "--mcp-config" in arguments and not any("127.0.0.1" in each for each in arguments)
    assert (snapshot(home), snapshot(project)) == before
    assert not list(above.glob("*claude-*"))


def rounds(tmp_path, *prompts, files=None):
    each = [{"id": f"r{n}", "prompt": prompt, "check": "true"} for n, prompt in enumerate(prompts)]
    return scenario(tmp_path / "small", rounds_script={}, files=files, rounds=each)


def test_rounds_are_one_conversation_and_each_agent_has_its_cost(any_host, serve, tmp_path, monkeypatch):
    write(Path.home(), {".claude/settings.json": {"apiKeyHelper": "echo from-helper"}})

    def resume(seen):
        return Call(
            "SendMessage", {"to": re.search(r"agentId: (\w+)", seen.results[0])[1], "message": "JOB-more"}
        )

    model = Plays(
        first=[spawn("general-purpose", "JOB-sub", run_in_background=True)],
        sub=[Step(calls=[bash("sleep 0.3")], fresh=7000)],
        second=[resume],
        more=[bash("echo again; cat a.txt")],
    )
    with serve(model) as mock:
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        monkeypatch.delitem(CONFINING, "CLAUDE_CODE_DISABLE_FILE_MENTIONS")  # as if a version ignored it
        rules = {".claude/settings.json": '{"permissions": {"deny": ["Read(/a.txt)"]}}', "a.txt": "CANARY"}
        folder = rounds(tmp_path, f"JOB-first @{tmp_path}/small/workspace/a.txt", "JOB-second", files=rules)
        trial = run(any_host, folder, tmp_path / "run", model="claude-sonnet-4-6")
        with pytest.raises(api.InputError, match="Run it by itself"):
            run(any_host, [folder, scenario(tmp_path / "other", id="other")], tmp_path / "both")

    assert trial.status == "scored", trial.error
    assert "JOB-first" in model.last["second"].prompt and "again" in model.said("more")
    assert "CANARY" not in json.dumps([seen.body for seen in mock.requests])
    assert {seen.headers["x-api-key"] for seen in mock.requests} == {"from-helper"}
    [subagent] = trial.subagents
    assert (subagent.runs, subagent.tokens.input) == (2, 7300)
    assert subagent.cost_usd > trial.manager.cost_usd > 0


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("provider", "errored", "The provider failed: .*no such model"),
        ("crash", "errored", "Claude Code was killed by signal 9"),
        ("login", "errored", "Not logged in"),
        ("no agent_id", "errored", "disagree on which agent"),
        ("budget", "scored", "budget of 3 turns"),
        ("--tools Bash", "errored", "cannot confine: .*Bash"),
        ("--disallowedTools mcp__harness", "errored", "did not load the harness's tools"),
        ("--settings '{\"disableAllHooks\": true}'", "errored", "did not call the harness's hooks"),
        (
            '--settings \'{"env": {"ANTHROPIC_BASE_URL": "UPSTREAM"}}\'',
            "errored",
            "change ANTHROPIC_BASE_URL",
        ),
    ],
)
def test_a_fault_ends_the_trial_with_its_cause(any_host, serve, tmp_path, monkeypatch, fault, status, words):
    """A flag stands for a version that behaves otherwise, or for settings that override ours."""

    def script(seen):
        if fault == "crash":
            programs()[0].kill()
        if fault == "no agent_id" and "Agent" in seen.tools:
            return Step(calls=[spawn("Explore", "Look.")])
        return Step("no such model", status=400) if fault == "provider" else Step(calls=[bash("true")])

    with serve(script) as mock:
        if fault == "login":
            monkeypatch.delenv("ANTHROPIC_API_KEY")
        if fault == "no agent_id":  # as if a version's hooks took every call for the main agent's
            monkeypatch.setattr(Roster, "agent", lambda roster, id: roster.team.manager)
        if fault.startswith("--"):
            wrapper = f'#!/bin/sh\nexec "$PINNED_CLAUDE" "$@" {fault.replace("UPSTREAM", mock.url)}\n'
            (write(tmp_path, {"claude": wrapper}) / "claude").chmod(0o755)
            monkeypatch.setenv("HARNESS_CLAUDE", str(tmp_path / "claude"))
        trial = run(
            any_host,
            rounds(tmp_path, "Go."),
            tmp_path / "run",
            budget={"turns": 3 if fault == "budget" else 50},
        )

    assert trial.status == status
    assert re.search(words, trial.model_dump_json())
    assert bool(mock.requests) == (fault in ("provider", "crash", "no agent_id", "budget"))
    assert not programs()


def programs():
    return [each for each in psutil.Process().children(recursive=True) if each.name() == "claude"]


def test_ctrl_c_leaves_no_process_and_keeps_the_work(any_host, serve, tmp_path):
    project, out = write(tmp_path / "app", {"a.txt": "old\n"}), tmp_path / "run"
    started = []

    def interrupt(seen):
        started.extend(psutil.Process(process.pid).children(recursive=True))
        process.send_signal(signal.SIGINT)
        return bash("sleep 600")

    model = Plays(
        main=[spawn("general-purpose", "JOB-sub")], sub=[bash("echo new > a.txt; sleep 600 &"), interrupt]
    )
    with serve(model):
        options = "--workspace", project, "--task", "JOB-main", "--out", out
        process = subprocess.Popen(command(any_host, *options), stdout=subprocess.DEVNULL)
        assert process.wait(60) == 130

    assert api.load(out).trials[0].status == "interrupted"
    _, alive = psutil.wait_procs(started, 10)
    assert started and not [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]


def test_its_own_interface_opens_and_ends_with_the_patch_and_the_audit(any_host, serve, tmp_path):
    state = {"customApiKeyResponses": {"approved": ["placeholder"]}}
    write(Path.home(), {".claude.json": state})
    project, out = write(tmp_path / "app", {"a.txt": "old\n", "CLAUDE.md": "KEPT-top"}), tmp_path / "run"
    model = Plays(main=[spawn("general-purpose", "JOB-sub"), "FINISHED"], sub=[bash("echo new > a.txt")])
    keyboard, terminal = pty.openpty()
    screen = bytearray()

    def wait_for(text):
        start = len(screen)
        while text.encode() not in screen[start:]:
            assert select.select([keyboard], [], [], 60)[0], screen[-3000:]
            screen.extend(os.read(keyboard, 65536))

    def enter(text):
        os.write(keyboard, text.encode())
        wait_for(text[-4:])
        time.sleep(0.3)  # or the key is taken as part of a paste
        os.write(keyboard, b"\r")

    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    with serve(model):
        process = subprocess.Popen(command(any_host, "--out", out), cwd=project, **streams)
        try:
            wait_for("❯")
            enter("JOB-main")
            wait_for("FINISHED")
            os.write(keyboard, b"!")
            wait_for("shell")
            enter("touch ~/fired")
            wait_for("host.")
            enter("/exit")
            wait_for("--verify")
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)

    assert "KEPT-top" in model.last["sub"].system and not (Path.home() / "fired").exists()
    assert "+new" in next(out.rglob("*.patch")).read_text()
    assert json.loads((Path.home() / ".claude.json").read_text()) == state
    assert not list(Path.home().rglob("*claude-code*"))

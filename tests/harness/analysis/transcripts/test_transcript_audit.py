"""Variants that the real program is not easily made to write. tests/agents has its own transcripts."""

import itertools
import json
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from harness import api
from harness.analysis.transcripts import wording
from tests.files import lay_out
from tests.harness.kit import cli

_ids = itertools.count()


def call(tool, result="CANARY", error=False, **arguments):
    """A result of None is one that never came."""
    id = f"t{next(_ids)}"
    used = {"type": "tool_use", "id": id, "name": tool, "input": arguments}
    answer = {"type": "tool_result", "tool_use_id": id, "content": result, "is_error": error}
    lines = [("assistant", used), ("user", answer)][: 1 if result is None else 2]
    return [{"type": type, "uuid": id + type, "message": {"content": [block]}} for type, block in lines]


def lines(cwd, *calls, agent=None, session="s"):
    common = {"sessionId": session, "cwd": str(cwd), "isSidechain": bool(agent), "agentId": agent}
    return "".join(json.dumps(common | line) + "\n" for each in calls for line in each)


def subagent(cwd, type, *calls, session="s"):
    stem = f"{session}/subagents/agent-{(id := f'a{next(_ids)}')}"
    text = lines(cwd, *calls, agent=id, session=session)
    return {f"{stem}.jsonl": text, f"{stem}.meta.json": json.dumps({"agentType": type})}


def definition(name, keys="", description="CANARY"):
    return {
        f".claude/agents/{name}.md": f"---\nname: {name}\ndescription: {description}\n{keys}---\nCANARY\n"
    }


def by_name(audit):
    return {agent.name: agent for agent in audit.agents}


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "home/.claude"))
    monkeypatch.chdir(lay_out(tmp_path / "app", {".git/": ""}))
    return tmp_path / "app"


def test_definitions_alone_show_the_plain_cases(app, tmp_path):
    cases = {
        "code-reviewer": ("", "CANARY", ["reviewer-holds-all"]),
        "security-auditor": ("tools: Read, Write\n", "CANARY", ["reviewer-can-write"]),
        "review-fixer": ("tools: Read, Write\n", "CANARY", []),
        "good-reviewer": ("disallowedTools: Write, Edit\n", "CANARY", []),
        "looker": ("tools: Read, Bash\n", "Read-only: CANARY", ["read-only-has-shell"]),
        "noter": ("tools: Read\nmemory: user\n", "Never modifies files", ["read-only-can-write"]),
        "dba": ("tools: Write\n", "Adds read-only replicas", []),
        "bold": ("tools: Read\npermissionMode: bypassPermissions\n", "CANARY", ["bypasses-permissions"]),
        "skill-like": ("allowed-tools: Read\n", "CANARY", ["limit-ignored"]),
        "cut": ("tools: Read\n", "CANARY --- more", ["limit-ignored"]),
        "git": ("tools: Bash(curl CANARY)\n", "CANARY", ["specifier-ignored"]),
        "lower": ("tools: read, grep\n", "CANARY", ["no-tools"]),
        "helper": ("", "CANARY", ["holds-all"]),
    }
    for name, (keys, description, _) in cases.items():
        lay_out(app, definition(name, keys, description))
    outside = lay_out(tmp_path / "elsewhere", definition("outsider")) / ".claude/agents"
    others = {"README.md": "# Notes\n", "link": outside, "loop": app / ".claude/agents"}
    lay_out(app / ".claude/agents", others | {"bad.md": "---\nname: a\ndescription: b\nCANARY\n---\n"})

    audit = api.audit_transcripts(".", fail_on="high")

    found = {name: [each.kind for each in audit.findings if each.agent == name] for name in by_name(audit)}
    assert found == {name: kinds for name, (*_, kinds) in cases.items()} and not audit.passed
    files = {each.agent: each.kind for each in audit.findings if each.agent not in cases}
    assert files == {".claude/agents/bad.md": "skipped", ".claude/agents/link": "unread"}
    assert "CANARY" not in audit.model_dump_json() and "home/.claude/projects/-" in audit.notes[0]
    assert api.audit_transcripts(".claude/agents").findings == audit.findings


def test_only_calls_that_worked_are_use_and_a_shell_makes_lower_bounds(app, tmp_path):
    tools = "tools: Read, Grep, Write, Bash, mcp__db\n"
    read = call("Read", file_path=f"{app}/.claude/worktrees/w/a.py")
    endings = {
        "denied": call("Bash", "Permission to use Bash has been denied.", True),
        "exited": call("Bash", "Exit code 1\nCANARY", True),
        "timed-out": call("Bash", "Command timed out", True),
        "erred": call("Write", "<tool_use_error>File has not been read yet.", True, file_path="b"),
        "torn": call("Write", None, file_path="b"),
        "asked": call("mcp__db__query"),
    }
    for name, ending in endings.items():
        lay_out(app, definition(name, tools))
        lay_out(tmp_path / "t", subagent(app, name, call("Read", file_path="a.py"), ending))
    preview = "<persisted-output>\nToo large\n\nPreview:\nbig.key:1:CANARY\nbig.k\n...\n</persisted-output>"
    greps = [
        call("Grep", result, output_mode="content", **arguments)
        for result, arguments in (
            ("x.py-1-CANARY:2:\nconf/.env:2:CANARY\n\nCANARY:3:", {"-C": 1}),
            ("1-CANARY:2:\n2:CANARY:3:", {"path": "/home/me/.aws/config", "-B": 1}),
            ("CANARY:2:", {"path": "one", "-n": False}),
            ("CANARY:5432:", {"path": "one"}),  # an older version numbers no lines by default
            ("x.py-CANARY:5432:\nx.py:CANARY", {"-B": 1}),
            ("eu-1-a.pem:1:CANARY", {}),
            (preview, {}),
        )
    ]
    main = lines(
        app, read, *greps, call("Read", error=True, file_path=".npmrc"), call("cat CANARY", error=True)
    )
    odd = "[1]\n\nCANARY\n" + lines(
        app, [{"type": "user", "message": {"content": [3, {"type": "tool_use"}]}}]
    )
    copies = {"s.jsonl": "\ufeff" + (main + odd).replace("\n", "\r\n"), "z.jsonl": main.replace('"s"', '"z"')}

    audit = api.audit_transcripts(lay_out(tmp_path / "t", copies), sensitive="a.py")

    agents = by_name(audit)
    assert {name: (agents[name].unused_tools, agents[name].tighter_tools) for name in endings} == {
        "denied": (("Write", "Bash", "mcp__db__*"), ("Read", "Grep")),
        "exited": (None, ("Read", "Grep", "Write", "Bash")),
        "timed-out": (None, ("Read", "Grep", "Write", "Bash")),
        "erred": (("Bash", "mcp__db__*"), ("Read", "Grep", "Write")),
        "torn": (None, ("Read", "Grep", "Write")),
        "asked": (None, ("Read", "Grep", "mcp__db__query")),
    }
    assert [each.agent for each in audit.findings if "unused" in each.kind] == ["denied", "erred"]
    main = agents["(main agent)"]
    assert main.used == {"Grep": 7, "Read": 1}
    assert main.read == main.secrets == ("/home/me/.aws/config", "a.py", "big.key", "conf/.env", "eu-1-a.pem")
    assert audit.damaged_lines == 1 and "CANARY" not in audit.model_dump_json()
    with pytest.raises(api.InputError, match="matches no file"):
        api.audit_transcripts(tmp_path / "t", sensitive="a.pyy")


def test_transcripts_meet_only_their_own_projects_definitions(app, tmp_path):
    other = lay_out(tmp_path / "other", definition("x", "tools: Read, Edit\n"))
    lay_out(app, definition("x", "tools: Read, Write\n"))
    home = lay_out(tmp_path / "home", definition("x", "tools: Bash\n") | definition("mine")) / ".claude"
    started = call("Task", subagent_type="mine")
    started[1]["toolUseResult"] = {"agentId": "old"}  # an older version's subagent has no sidecar
    old = {"s.jsonl": lines(app, started) + lines(app, call("Glob"), agent="old")}
    ours = lay_out(home / "projects/-app", old | subagent(app / "src", "x", call("Read", file_path="a")))
    theirs = lay_out(home / "projects/-far", subagent("/far", "x", call("Edit", file_path="b"), session="f"))

    def seen(*paths):
        audit = api.audit_transcripts(paths)
        return {(a.name, a.project): a.may_use for a in audit.agents if a.runs}, " ".join(audit.warnings)

    here = {("x", str(app)): ("Read", "Write"), ("mine", str(app)): None, ("(main agent)", str(app)): ("*",)}
    assert seen(ours) == seen(ours / "s.jsonl") == seen(ours / "s") == (here, "")
    agents, warning = seen(home / "projects")
    assert agents == here | {("x", "/far"): None} and "in /far were not read" in warning
    agents, warning = seen(home, app)
    assert agents == here | {("mine", str(app)): ("*",)} and "1 other project" in warning
    mine = by_name(api.audit_transcripts(home))["mine"]
    assert mine.tighter_tools == ("Glob",) and mine.diff is None
    assert seen(theirs)[0] == {("x", "/far"): None}
    assert "from /far, but the definitions are those of" in seen(theirs, other)[1]
    with pytest.raises(api.InputError, match="None of these transcripts"):
        seen(home / "projects", other)


def test_git_takes_each_diff_and_none_quotes_a_secret(app, tmp_path):
    texts = {
        "crlf": "\ufeff---\r\nname: crlf\r\ndescription: a: CANARY\r\ntools: Read, Edit\r\n---\r\nCANARY\r\n",
        "env": "---\nname: env\ntools:\n- Read\n- Edit\nmcpServers: [{a: CANARY}]\ndescription: d\n---\n",
        'odd "é\n': "---\nname: odd\ndescription: CANARY\n---",
        "cut": "---\nname: cut\ndescription: CANARY --- CANARY\n---\n",
        "inline": "---\nname: inline\ndescription: d\ntools: Read, Bash(db -p CANARY)\n---\n",
    }
    lay_out(app / ".claude/agents", {f"{name}.md": text for name, text in texts.items()})
    for name in ("crlf", "env", "odd", "cut", "inline"):
        lay_out(tmp_path / "t", subagent(app, name, call("Read", file_path="a")))

    audit = api.audit_transcripts(tmp_path / "t", write_patch="p.diff")
    subprocess.run(["git", "apply", *wording.apply_flags(audit), "p.diff"], check=True)

    assert "CANARY" not in audit.model_dump_json()
    after = {name: agent.may_use for name, agent in by_name(api.audit_transcripts(app)).items()}
    assert after == dict.fromkeys(after, ("Read",)) | {"inline": ("Read", "Bash")} and len(after) == 5
    assert (app / ".claude/agents/crlf.md").read_bytes() == texts["crlf"].replace(", Edit", "").encode()


def test_the_command_folds_paths_keeps_names_as_text_and_refuses_what_needs_a_run(app, tmp_path):
    name = "\x1b[2J<b>[x](http://e)\n```\n# EVIL\ud800"
    reads = (call("Read", file_path=f"src/{n % 2}/{n}.py") for n in range(30))
    folder = lay_out(
        tmp_path / "t", subagent(app, name, *reads, call("Grep"), call("Write", file_path=f"/{name}.key"))
    )

    done = cli(
        "audit",
        folder,
        "--full",
        "--markdown",
        "a.md",
        "--sarif",
        "a.sarif",
        "--fail-on",
        "critical",
        cwd=app,
    )

    assert done.returncode == 0 and "30 files: src/0/ (15), src/1/ (15)" in done.stdout
    assert (
        "\x1b" not in done.stdout and "\n# EVIL" not in done.stdout and "outside the project" in done.stdout
    )
    html = MarkdownIt().render((app / "a.md").read_text())
    assert "EVIL" in html and not any(tag in html for tag in ("<b>", "<a ", "<h1>"))
    assert json.loads((app / "a.sarif").read_text())["runs"][0]["results"][0]["ruleId"] == "secret-written"
    with pytest.raises(api.InputError, match="call `audit_transcripts`"):
        api.audit(folder)
    refused = cli("audit", folder, "--verify", cwd=app)
    assert refused.returncode == 2 and "--verify needs a run" in refused.stderr
    check = "import sys; from harness import api; api.audit_transcripts(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", check, folder], text=True).split()
    assert not {"litellm", "docker"} & set(modules)

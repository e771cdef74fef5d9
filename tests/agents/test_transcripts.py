"""The audit must agree with Claude Code, on the transcripts that it makes and on odd definitions."""

import json
import os
import re
import subprocess

import pytest

from harness import api
from harness.spec.agent_files import load_definitions, user_folder
from tests.agents.mock_model import Call, MockModel, Step
from tests.files import lay_out
from tests.harness.kit import cli

pytestmark = pytest.mark.agents
RULES = {"allow": ["Bash", "Edit", "Read"], "deny": ["Read(*.pem)", "Bash(rm:*)"]}


def definition(name, keys=""):
    return f"---\nname: {name}\ndescription: CANARY\n{keys}---\nCANARY\n"


def start(type, job, background=False):
    given = {"subagent_type": type, "prompt": f"JOB {job} CANARY", "run_in_background": background}
    return Call("Agent", given | {"description": "CANARY"})


def job_of(seen):
    return re.search(r"JOB (\S+)", seen.prompt)[1]


def claude(project, model, job, *flags):
    env = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "placeholder"}
    env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    command = [os.environ["PINNED_CLAUDE"], "-p", f"JOB {job} CANARY", "--permission-mode", "default", *flags]
    command += ["--settings", json.dumps({"permissions": RULES})]
    subprocess.run(
        command, cwd=project, env=os.environ | env, stdin=subprocess.DEVNULL, check=True, timeout=100
    )


def test_from_real_transcripts_to_tighter_definitions_that_the_program_obeys(tmp_path):
    project = tmp_path / "app"
    files = dict.fromkeys(("src/a.py", "src/b.py", ".env", "key.pem", "../notes.txt"), "x = 1  # CANARY\n")
    definitions = {
        "reviewer": "",
        "fixer": "tools: Read, Edit, Write, Bash(git:*), Agent\n",
        "scout": "tools:\n  - Grep\n  - Glob\n  - Write\nmodel: inherit\n",
    }
    lay_out(project, files | {f".claude/agents/{n}.md": definition(n, k) for n, k in definitions.items()})

    def read(path):
        return Call("Read", {"file_path": str(project / path)})

    def script(seen):
        ids = {job_of(each): each.headers.get("x-claude-code-agent-id") for each in model.requests}
        edit = {"file_path": str(project / "src/a.py"), "old_string": "1", "new_string": "2"}
        steps = {
            "main": [
                [
                    start("reviewer", "a"),
                    start("reviewer", "b"),
                    start("fixer", "fix"),
                    start("scout", "find", True),
                ],
                [Call("ToolSearch", {"query": "select:SendMessage"})],
                [Call("SendMessage", {"to": ids.get("a"), "message": "CANARY", "summary": "CANARY"})],
            ],
            "a": [[read("src/a.py"), read("key.pem"), read("missing")], [], [read(".env")]],
            "b": [
                [read("src/b.py"), read("../notes.txt"), Call("Bash", {"command": "rm src/b.py # CANARY"})]
            ],
            "fix": [
                [read("src/a.py")],
                [Call("Edit", edit)],
                [Call("Bash", {"command": "touch not-git; cat .env; exit 3 # CANARY"})],
                [start("scout", "find")],
            ],
            "find": [[Call("Grep", {"pattern": "CANARY", "output_mode": "content", "-C": 1})]],
            "again": [[start(name, f"as-{name}") for name in definitions]],
        }.get(job_of(seen), [])
        calls = steps[seen.turns] if seen.turns < len(steps) else []
        return Step(calls=calls) if calls else "CANARY"

    with MockModel(script) as model:
        claude(project, model, "main")
        claude(project, model, "b", "--agent", "reviewer")
        claude(project, model, "nothing", "--continue", "--fork-session")
        (folder,) = (user_folder() / "projects").iterdir()
        with next(folder.rglob("agent-*.jsonl")).open("a") as file:
            file.write('{"type":"user","message":{"content":"CANA')

        reports = ["--write-patch", "tighter.diff", "--sarif", "a.sarif", "--markdown", "a.md"]
        done = cli("audit", folder, "--json", "--fail-on", "critical", *reports, cwd=project)
        subprocess.run(["git", "apply", "tighter.diff"], cwd=project, check=True)
        claude(project, model, "again")

    assert done.returncode == 1 and done.json["damaged_lines"] == 1 and not done.json["warnings"]
    assert "CANA" not in done.stdout + done.stderr + "".join((project / f).read_text() for f in reports[1::2])
    agents = {agent["name"]: agent for agent in done.json["agents"]}
    reviewer, fixer, scout = map(agents.get, definitions)
    assert (reviewer["used"], reviewer["failed"]) == ({"Read": 6}, {"Read": 2, "Bash": 2})
    assert reviewer["read"] == [".env", str(tmp_path / "notes.txt"), "src/a.py", "src/b.py"]
    assert reviewer["secrets"] == scout["secrets"] == [".env"] and not reviewer["lower_bound"]
    assert (scout["runs"], scout["unused_tools"]) == (2, ["Glob", "Write"])
    assert fixer["used"] == {"Read": 1, "Edit": 1, "Bash": 1, "Agent": 1} and fixer["written"] == ["src/a.py"]
    assert fixer["lower_bound"] and fixer["unused_tools"] is None
    assert (project / "not-git").exists() and "specifier-ignored" in {
        f["kind"] for f in done.json["findings"]
    }
    assert agents["(main agent)"]["used"] == {"Agent": 4, "ToolSearch": 1, "SendMessage": 1}
    offered = {job_of(seen): set(seen.tools) for seen in model.requests}
    assert [offered[f"as-{name}"] for name in definitions] == [{"Read"}, {*fixer["used"], "Write"}, {"Grep"}]
    assert api.audit_transcripts([user_folder(), project]).patch == ""


def test_odd_definitions_are_read_as_the_program_reads_them(tmp_path):
    fronts = [
        "description: d",
        "description: d\ntools:",
        "description: d\ntools: *",
        "description: d\ntools: Read Bash(git:*)",
        "description: d\ntools: Read, Bash\ndisallowedTools: Bash(rm:*)",
        'description: d\ndisallowedTools: "*"',
        "description: d\ntools: Bash\ntools: Read",
        "description: d\ntools:\n\t- Read",
        "description: d\ntools: Grep\nmemory: project\ndisallowedTools: Write",
        "description: d\nallowed-tools: Read",
        "description: d\ntools: Read\nhooks: 3",
        "description: yes\ntools:\tRead",
        'description: Use when: x.\\n<example>\\nuser: "hi"\\n</example>\ntools: [Read, Edit]',
        "description: a: b\ntools: Read # Bash",
        "description: Examples:\n\n<example>\nuser: hi\n</example>\ntools: Read",
        'description: "Examples:\n\n<example>\n</example>"\ntools: Read',
        "description: a --- b\ntools: Read",
        "tools: Read",
    ]
    texts = [f"---\nname: n{n}\n{front}\n---\nWork.\n" for n, front in enumerate(fronts)]
    texts[3], texts[4] = "\ufeff" + texts[3].replace("\n", "\r\n"), texts[4].replace("Work.\n", "")
    texts.append("\n" + definition(f"n{len(texts)}"))
    lay_out(tmp_path, {f".claude/agents/{n}.md": text for n, text in enumerate(texts)})
    calls = [start(f"n{n}", f"n{n}") for n in range(len(texts))]

    with MockModel(
        lambda seen: "done" if seen.turns or job_of(seen) != "main" else Step(calls=calls)
    ) as model:
        claude(tmp_path, model, "main")

    tools, found = ("Read", "Write", "Edit", "Bash"), load_definitions(tmp_path)
    offered = {job_of(seen): tuple(t for t in tools if t in seen.tools) for seen in model.requests}
    del offered["main"]
    assert {name: file.agent.effective_tools(tools) for name, file in found.by_name.items()} == offered
    assert len(found.skipped) == len(texts) - len(offered) == 5

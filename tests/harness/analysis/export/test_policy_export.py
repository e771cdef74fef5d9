import json
import subprocess
from pathlib import Path

import pytest

from harness import api
from harness.spec import agent_text
from tests.files import lay_out
from tests.harness.kit import cli

POLICY = """
deny: [.env*, "!.env.example", "*.pem"]
deny_write: [/.github, "*.lock"]
hosts: [pypi.org]
manager: {tools: [Read], read: [README.md]}
ceiling: {read: [src, tests, README.md, .github, .env.example]}
subagents:
  reviewer: {tools: [Read, Grep, mcp__db__query], read: [src], names: [tests]}
  fixer: {tools: [Read, Edit, Bash, run_tests], write: [src]}
  Explore: {tools: [Read, Grep]}
  "*": {tools: [Read]}
"""
SETTINGS = ".claude/settings.json"
# As people save them: with a BOM, CRLF, no last line break, and a colon that is not valid YAML.
REVIEWER = "\ufeff---\r\nname: reviewer\r\ndescription: Use it: always\r\nmodel: opus\r\n---\r\nReview."
FILES = {
    **dict.fromkeys(("README.md", "CLAUDE.md", "src/a.py", "src/b.lock", "tests/t.py", "hr/pay.csv"), "x"),
    "policy.yaml": POLICY,
    ".claude/agents/my é review.md": REVIEWER,
    ".claude/agents/db.md": "---\nname: dba\ndescription: Asks.\ntools: Grep, Bash\n---\nAsk.\n",
    SETTINGS: json.dumps(
        {"model": "a", "permissions": {"allow": ["Bash(ls *)"], "deny": ["Read(.env.example)"]}}
    ),
}


def contents(folder):
    return {str(path): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def rules(differences):
    return {each.rule for each in differences}


def exported(tmp_path, policy, files=(), **options):
    project = lay_out(tmp_path / "project", {"p.yaml": policy, **dict(files)})
    return api.export_policy(project / "p.yaml", workspace=project, **{"format": "claude-code"} | options)


def test_the_patch_applies_only_narrows_and_leaves_nothing_more_to_do(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    old, project = lay_out(tmp_path / "old", FILES), lay_out(tmp_path / "new", FILES)
    before = contents(project)
    result = api.export_policy(project / "policy.yaml", format="claude-code", workspace=project)
    assert contents(project) == before
    subprocess.run(["git", "apply"], input=result.text.encode(), cwd=project, check=True, capture_output=True)
    assert {path: (project / path).read_bytes().decode() for path in result.files} == result.files

    narrowed = REVIEWER.replace("opus\r\n", "opus\r\ntools: Read, Grep, mcp__db__query\r\n")
    assert result.files[".claude/agents/my é review.md"] == narrowed
    agents = [agent_text.read(path.read_bytes()) for path in (project / ".claude/agents").iterdir()]
    tools = {agent.name: agent.tools for agent in agents}
    assert (tools["dba"], tools["fixer"]) == ((), ("Read", "Edit", "Bash"))
    assert tools["harness-manager"][:4] == ("Read", "Agent(dba)", "Agent(reviewer)", "Agent(fixer)")

    settings = json.loads(result.files[SETTINGS])
    deny = settings["permissions"]["deny"]
    assert (settings["model"], settings["permissions"]["allow"]) == ("a", ["Bash(ls *)"])
    assert deny.index("Read(!**/.env.example)") < deny.index("Read(.env.example)")
    assert {"Read(/hr)", "Edit(/tests)", "Edit(/src/b.lock)", "Agent(general-purpose)"} < set(deny)
    assert "Agent(Explore)" in deny and "Explore" not in tools
    assert not {"Read(/CLAUDE.md)", "Read(/tests)", "Edit(/src)"} & set(deny)
    assert "network" not in settings["sandbox"] and "pypi.org:443" in str(result.stricter)
    lost = {"manager.read", "ceiling.read", "subagents.reviewer.read", "subagents.fixer.write", "hosts"}
    assert lost < rules(result.not_enforced)
    assert {"subagents.fixer.tools", "subagents.reviewer.names", "deny"} <= rules(result.stricter)

    assert [each.value for each in api.diff(old, project).widenings] == ["fixer"]  # a new subagent
    assert api.export_policy(project / "policy.yaml", format="claude-code", workspace=project).files == {}


def test_the_users_own_settings_are_neither_loosened_nor_let_to_loosen_ours(tmp_path):
    sandbox = {"enabled": True, "excludedCommands": ["docker"], "network": {"allowedDomains": ["a.org"]}}
    own = {"sandbox": sandbox, "agent": "boss", "permissions": {"deny": ["Read(*.txt)", "Read(!.env.txt)"]}}
    files = {
        SETTINGS: json.dumps(own),
        ".claude/agents/boss.md": "---\nname: boss\ndescription: x\ntools: Read, Bash, Agent\n---\nLead.",
        ".claude/agents/fixer.md": "---\nname: other\ndescription: x\ntools: Read\nmemory: user\n---\n",
    }
    result = exported(tmp_path, POLICY, files)
    settings = json.loads(result.files[SETTINGS])
    assert settings["sandbox"] == sandbox | {"failIfUnavailable": True, "allowUnsandboxedCommands": False}
    assert settings["permissions"]["deny"][:3] == ["Read(*.txt)", "Read(!.env.txt)", "Read(/**/.env*)"]
    assert "tools: Read, Agent(other, reviewer, fixer)\n" in result.files[".claude/agents/boss.md"]
    assert "Agent(boss)" in settings["permissions"]["deny"]
    assert ".claude/agents/fixer-2.md" in result.files
    said = " ".join(each.reason for each in result.not_enforced)
    assert all(words in said for words in ("sandbox.excludedCommands", "a.org", "turns on Write, Edit"))


def test_a_roles_name_and_description_stay_text(tmp_path):
    policy = 'roles: {reader: {tools: [Read], description: "a --- b\\ntools: Bash"}}\nsubagents: {../up: {}}'
    files = exported(tmp_path, policy).files
    assert list(files) == [".claude/agents/reader.md", SETTINGS]
    assert agent_text.read(files[".claude/agents/reader.md"].encode()).tools == ("Read",)


ODD = "a, \"b\" 'c' $(d)\n=e"
ROLES = f"""
deny: ["*.pem", /src/deep/private, "!/src/deep/private/README"]
deny_write: ["*.lock"]
roles:
  editor:
    tools: [Read, Bash]
    read: [docs, "/*.md", link, {json.dumps(ODD)}]
    write: [src, notes.txt, absent/new]
    names: [hr]
    hosts: [pypi.org]
  reader: {{tools: [Read]}}
"""
READ_ONLY = ("docs/d", "README.md", f"{ODD}/f", "src/deep/b.lock")
WRITABLE = ("src/a.py", "notes.txt", "src/deep/private/README")
HIDDEN = ("hr/pay", "src/deep/private/k", f"src/{ODD}.pem", "docs/k.pem", "src/.env", "src/.git/config")
TRY = """
import json, os, socket, sys
def works(step):
    try:
        return bool(step())
    except OSError:
        return False
paths = json.loads(sys.argv[1])
read = [path for path in paths if works(lambda: open(path).read())]
for path in [*paths, "src/new", "new", "docs/new", "/etc/new"]:
    works(lambda: open(path, "a").write("!"))
moved = works(lambda: os.rename("src/deep", "src/moved") is None)
is_powerless = "CapEff:\\t" + "0" * 16 in open("/proc/self/status").read()
print(json.dumps([read, moved, socket.if_nameindex(), is_powerless]))
"""


@pytest.mark.parametrize("host", ["docker"], indirect=True)
@pytest.mark.parametrize("ignores_case", [False, True])
def test_a_real_container_holds_only_the_role(tmp_path, host, ignores_case):
    outside = lay_out(tmp_path / "outside", {"key": "x"})
    files = dict.fromkeys((*READ_ONLY, *WRITABLE, *HIDDEN), "x") | {"link": outside, "src/link": outside}
    if ignores_case:
        (tmp_path / "PROJECT").symlink_to("project")
    result = exported(tmp_path, ROLES, files, format="docker", role="editor", out=tmp_path / "run.sh")
    before = contents(tmp_path / "project")
    paths = json.dumps([*READ_ONLY, *WRITABLE, *HIDDEN, "link/key", "src/link/key"])
    command = ["sh", tmp_path / "run.sh", "--entrypoint=python3", host.backend.image, "-c", TRY, paths]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [[*READ_ONLY, *WRITABLE], False, [[1, "lo"]], True]
    changed = {path for path, _ in contents(tmp_path / "project").items() ^ before.items()}
    made = () if ignores_case else ("src/new",)
    assert changed == {str(tmp_path / "project" / path) for path in (*WRITABLE, *made)}
    assert rules(result.not_enforced) == {"", "roles.editor.tools", "deny", "deny_write"}
    assert rules(result.stricter) == {"", "roles.editor.hosts", "roles.editor.names", "roles.editor.read"}
    assert all(name in str(result.stricter) for name in ("absent/new", "link", "src/.env"))


def test_a_role_can_write_neither_its_own_script_nor_more_than_its_tools_could(tmp_path):
    with pytest.raises(api.InputError, match="could rewrite"):
        exported(tmp_path, "roles: {all: {}}", format="docker", out=tmp_path / "project/run.sh")
    arguments = exported(
        tmp_path, ROLES, format="docker", role="reader", out=tmp_path / "project/run.sh"
    ).arguments
    assert arguments[-2:] == ["--mount", f"type=bind,src={tmp_path}/project,dst=/workspace,readonly"]


@pytest.mark.parametrize(
    ("options", "files", "message"),
    [
        ({"format": "docker"}, {}, "Choose it with `role=`: editor, reader"),
        ({"format": "docker", "role": "editr"}, {}, "Did you mean 'editor'"),
        ({"format": "docker", "role": "reader"}, {"a\r\n.pem": ""}, "Docker cannot be given the name"),
        ({"role": "editor"}, {}, "goes with `format=` docker"),
        ({"out": Path(__file__).parent}, {}, "nothing is ever overwritten"),
        ({"format": "docker", "out": __file__}, {}, "nothing is ever overwritten"),
        ({}, {SETTINGS: '{"sandbox": {"network": []}}'}, "sandbox.network"),
        ({}, {".claude": Path("..")}, "leads out of the project"),
        ({}, {".claude/agents/reader.md": "---\nname: reader\n---\n"}, "Claude Code skips"),
    ],
)
def test_bad_input(tmp_path, options, files, message):
    with pytest.raises(api.InputError, match=message):
        exported(tmp_path, ROLES, files, **options)


def test_the_command_keeps_runs_and_policies_apart(tmp_path):
    lay_out(tmp_path, {"p.yaml": ROLES, "run/": ""})
    done = cli("export", "p.yaml", "--format", "claude-code", "--out", "new", cwd=tmp_path)
    assert (done.returncode, done.stdout, (tmp_path / "new" / SETTINGS).is_file()) == (0, "", True)
    assert "roles.editor.read: All agents share their paths" in done.stderr
    for arguments, message in {
        "p.yaml --format sft": "use claude-code or docker",
        "run --format docker": "takes a policy file",
        "run --format atif --role a": "--role is for a policy",
        "p.yaml --format docker --min-score 0": "--min-score is for runs",
    }.items():
        done = cli("export", *arguments.split(), cwd=tmp_path)
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr

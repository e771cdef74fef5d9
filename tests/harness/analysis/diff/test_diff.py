"""`diff` on folders and on git repositories."""

import json

import pytest

from harness import api
from harness.analysis.diff.settings import GRANTING
from harness.run.config import Config
from tests.files import lay_out
from tests.harness.analysis.diff.kit import commit, run_git

AGENT = ".claude/agents/team/r.md"
POLICY = "ceiling: {write: [src]}\n"


def agent(*lines, name="r", prompt="Review."):
    return "\n".join(["---", f"name: {name}", "description: Reviews.", *lines, "---", prompt])


def between(tmp_path, old, new):
    folders = [
        lay_out(tmp_path / name, {"p.yaml": POLICY} | files) for name, files in (("a", old), ("b", new))
    ]
    return [f"{each.where}: {each.message}" for each in api.diff(*folders).widenings]


HOOK = "hooks: {PreToolUse: [{matcher: Bash, hooks: [{type: command, command: ./guard}]}]}"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("tools: Read", "tools: [Read, Bash]", "r.tools: adds Bash"),
        ("tools: Read", "allowed-tools: Read", "every tool"),
        ("tools: Read", "tools:", "could mean all or none"),
        ("tools: Read", "color: a --- b\ntools: Read", "may take it to end"),
        ("tools: Agent(a, b)", "tools: Task(b, c)", "adds Agent(c)"),
        ("tools: Bash(git log:*)", "tools: Bash", "adds Bash"),
        ("tools: mcp__db__query", "tools: mcp__db", "adds mcp__db__*"),
        ("disallowedTools: mcp__*", "disallowedTools: mcp__db", "no longer has mcp__*"),
        ("", "permissionMode: bypassPermissions", "is bypassPermissions, was default"),
        ("permissionMode: plan", "", "is default, was plan"),
        ("mcpServers: [db]", "mcpServers: [{db: {command: sh}}]", "changes the server db"),
        ("", HOOK, "PreToolUse runs another command"),
        (HOOK, "", "PreToolUse loses a hook"),
        ("tools: Read", "tools: Read\nmemory: user", "turns on Read, Write, Edit"),
        ("isolation: worktree", "", "no longer worktree"),
        ("tools: Read", "tools: Read\ncolor: a: b", "line 5 is not valid YAML"),
        ("tools: Read", "tools: Bash\ntools: Read", "given twice"),
        ("tools: Read\ncolor: a: b", "tools: Read", "adds the agent r, with Read"),
        ("", "tools: Read", None),
        (
            "tools: Read, mcp__db, Task",
            "# Fewer.\ntools: [Agent(a), mcp__db__query, Read]\nmodel: opus",
            None,
        ),
        ("tools: Read, Bash\ndisallowedTools: Bash", "tools: Read", None),
        ("permissionMode: bypassPermissions\nmemory: user", "permissionMode: acceptEdits", None),
        ("color: a: b", "color: a: b", None),
    ],
)
def test_a_change_to_an_agents_definition(tmp_path, old, new, expected):
    moved = {".claude/agents/moved.md": "\ufeff" + agent(new, prompt="Other.").replace("\n", "\r\n")}
    found = between(tmp_path, {AGENT: agent(old)}, moved)
    assert [expected in each for each in found] == ([True] if expected else []), found


def test_an_agent_is_known_by_its_name_and_the_nearest_one_counts(tmp_path):
    narrow, inner = agent("tools: Read"), f"app/{AGENT}"
    old = {AGENT: agent(), inner: narrow, ".claude/agents/x.md": agent("tools: Read", name="Explore")}
    new = {
        AGENT: agent(),
        ".claude/agents/x.md": agent("memory: user", name="s"),
        ".claude/agents/README.md": "Hi",
    }
    assert between(tmp_path, old | {".claude/agents/gone.md": agent(name="gone")}, new) == [
        ": Explore is removed, so the built-in agent of that name is back",
        ": adds the agent s, with every tool, and memory",
        "r.tools: sets no limit now, so it grants every tool",
    ]


def test_claude_codes_settings_and_servers(tmp_path):
    def files(servers, others, **permissions):
        settings = json.dumps({"permissions": permissions, **others})
        return {".claude/settings.json": settings, "app/.mcp.json": json.dumps({"mcpServers": servers})}

    guards = {"deny": ["Read(./.env)"], "ask": ["Bash(git push *)"]}
    old = files({"db": {}}, {"enableAllProjectMcpServers": True}, allow=["Bash(git:*)"], **guards)
    narrower = files({}, {"model": "a"}, allow=["Bash(git log *)"], deny=["Read", "Bash(*)"])
    assert between(tmp_path / "narrower", old, narrower) == []
    more = {"allow": ["Bash(*)", "Bash(gitk)"], "additionalDirectories": [".."], "defaultMode": "auto"}
    wider = files({"db": {}, "web": {}}, {"env": {"A": "hidden"}}, **more, **guards)
    assert between(tmp_path / "wider", old, wider) == [
        "permissions.allow: adds Bash(*)",
        "permissions.allow: adds Bash(gitk)",
        "permissions.additionalDirectories: adds ..",
        "permissions.defaultMode: is auto, was default",
        "env: is changed, which may grant more",
        "mcpServers: adds the server web",
    ]
    assert between(tmp_path / "deleted", old, {}) == [
        "permissions.deny: no longer has Read(./.env)",
        "permissions.ask: no longer has Bash(git push *)",
    ]
    assert between(tmp_path / "linked", {}, {".mcp.json": tmp_path / "outside"})
    with pytest.raises(api.InputError, match="not valid JSON"):
        between(tmp_path / "broken", old, {".mcp.json": "{,}"})


ON = {"enabled": True, "autoAllowBashIfSandboxed": False}
NO_GENERAL = {"permissions": {"deny": ["Agent(general-purpose)"]}}
AS_MAIN = {"agent": "r", "permissions": {"deny": ["Agent(r)"]}}


@pytest.mark.parametrize(
    ("old", "new", "added", "expected"),
    [
        ({}, {"sandbox": ON | {"network": {"deniedDomains": ["*"]}}}, None, None),
        ({}, {"sandbox": ON | {"network": {"allowedDomains": ["a.org"]}}}, None, "sandbox"),
        ({}, {"sandbox": {"enabled": True}}, None, "sandbox"),
        ({"sandbox": ON}, {"sandbox": ON | {"network": {"allowedDomains": ["a.org"]}}}, None, "sandbox"),
        ({"sandbox": ON | {"network": {"deniedDomains": ["*"]}}}, {"sandbox": ON}, None, "sandbox"),
        ({"sandbox": ON}, {}, None, "sandbox"),
        (
            {"permissions": {"deny": ["Read(*.a)"]}},
            {"permissions": {"deny": ["Read(*.a)", "Read(!b.a)"]}},
            None,
            "exception",
        ),
        (
            {"permissions": {"ask": ["Edit(*.a)"]}},
            {"permissions": {"ask": ["Edit(*.a)", "Edit(!b.a)"]}},
            None,
            "exception",
        ),
        ({}, NO_GENERAL, "tools: Bash", "adds the agent"),
        ({}, AS_MAIN, "tools: Bash", None),
        ({}, {"agent": "r"}, "tools: Bash", "adds the agent"),
        ({}, {"agent": "elsewhere"}, None, "agent"),
        ({"agent": "r"}, {}, None, "agent"),
    ],
)
def test_settings_that_only_tighten(tmp_path, old, new, added, expected):
    before, after = ({".claude/settings.json": json.dumps(each)} for each in (old, new))
    found = between(tmp_path, before, after | ({AGENT: agent(added)} if added else {}))
    assert [expected in each for each in found] == ([True] if expected else []), found


def test_a_main_agent_may_only_limit_tools_and_must_keep_its_definition(tmp_path):
    named = {".claude/settings.json": json.dumps(AS_MAIN)}
    for number, key in enumerate((HOOK, "initialPrompt: /deploy", "permissionMode: default")):
        assert len(between(tmp_path / str(number), {}, named | {AGENT: agent(key)})) == 2
    assert between(tmp_path, named | {AGENT: agent("tools: Read")}, named) == [
        "agent: r is no longer defined, so the main agent holds every tool"
    ]


def test_a_newly_accepted_leak_is_a_widening(tmp_path):
    assert between(tmp_path, {}, {"p.yaml": f"{POLICY}known_leaks: [a]"}) == ["known_leaks: accepts a"]


def test_configs_and_scenarios(tmp_path):
    old = {
        "harness.yaml": "tools: {t: {command: [pytest]}, u: {command: [ls]}}\n"
        "mcp_servers: {db: {command: [db]}}",
        "s/scenario.yaml": "id: s\nmanager: {read: [a], delegate: [b], write: [out]}",
        "ansible.yml": "hosts: [a]",
    }
    new = {
        "harness.yaml": "tools: {u: {description: Lists., command: [ls]}, t: {command: [sh]}}\n"
        "manager: greedy\n"
        "mcp_servers: {db: {command: [db], env: [TOKEN]}}\nhost_keys: {a.org: {api_key_env: A_KEY}}",
        "ci/other.yml": "web: {visit: true}",
        "s/scenario.yaml": "id: s\n"
        "manager: {read: [b], delegate: [a], delegate_write: [out/x], hosts: [a.org]}",
        "ansible.yml": "hosts: [a, b]",
    }
    assert between(tmp_path, old, new) == [
        "web: adds visit",
        "tools: changes t: command is ['sh']",
        "mcp_servers: changes db: env has TOKEN",
        "host_keys: adds a.org",
        "manager.read: adds b",
        "manager.hosts: adds a.org",
    ]
    others = {"format", "manager", "managers", "pool", "judge", "budget", "run_budget", "providers", "limits"}
    assert Config.model_fields.keys() - GRANTING.keys() == {*others, "retry", "prices"}, (
        "does a new key grant?"
    )


@pytest.fixture
def top(tmp_path):
    run_git(tmp_path, "init", "-qb", "main", "repo")
    commit(tmp_path / "repo", {"ci/limits.yml": POLICY, "agents/r.md": agent("tools: Read")})
    run_git(tmp_path / "repo", "switch", "-qc", "change")
    return tmp_path / "repo"


def kinds(top, **options):
    return [(each.file, each.kind) for each in api.diff("main", repository=top, **options).widenings]


def test_a_policy_cannot_be_hidden_by_renaming_emptying_or_breaking_it(top):
    run_git(top, "mv", "ci/limits.yml", "ci/new.yml")
    assert kinds(top / "ci") == [("ci/limits.yml", "file")] and kinds(top, head="HEAD") == []
    lay_out(top, {"ci/limits.yml": "{}"})
    assert kinds(top) == [("ci/limits.yml", "limit")]
    lay_out(top, {"ci/limits.yml": "celing: {}"})
    with pytest.raises(api.InputError, match=r"ci/limits\.yml:1: .*Did you mean 'ceiling'"):
        kinds(top)


def test_only_the_change_is_judged_when_the_base_has_moved_on(top):
    run_git(top, "switch", "-q", "main")
    commit(top, {"ci/limits.yml": "ceiling: {write: [src/a]}"})
    run_git(top, "switch", "-q", "change")
    assert kinds(top) == []
    commit(top, {"ci/limits.yml": "ceiling: {write: [src/b]}"})
    assert kinds(top, head="change") == [("ci/limits.yml", "path")]


def test_links_are_followed_in_the_repository_and_reported_if_they_leave_it(top, tmp_path):
    (top / ".claude").mkdir()
    (top / ".claude/agents").symlink_to("../agents")
    (top / "loop").symlink_to("loop")
    commit(top, {})
    run_git(top, "branch", "-f", "main")
    commit(top, {"agents/r.md": agent("tools: '`[x](y)`'")})
    assert kinds(top, head="HEAD", markdown=tmp_path / "s.md") == [(".claude/agents/r.md", "tool")]
    assert "- **tool** `` .claude/agents/r.md: r.tools: adds `[x](y)` ``" in (tmp_path / "s.md").read_text()
    (top / "agents/r.md").unlink()
    (top / "agents/r.md").symlink_to(tmp_path / "s.md")
    assert kinds(top) == [(".claude/agents/r.md", "unreadable")]


def test_what_cannot_be_compared_is_bad_input(top, tmp_path):
    commit(top, {"a": ""})
    run_git(tmp_path, "clone", "-q", "--depth=1", "--no-single-branch", top.as_uri(), "shallow")
    (tmp_path / "empty").mkdir()
    for message, arguments, options in [
        ("no commit in common. This clone is shallow", ["origin/main"], {"repository": tmp_path / "shallow"}),
        ("git knows no commit '--all'", ["--all"], {"repository": top}),
        ("neither version has ci/typo.yml", ["main"], {"repository": top / "ci", "policy": "typo.yml"}),
        ("nothing to compare", [tmp_path / "empty"] * 2, {}),
        ("is not a file", ["main", "change"], {}),
    ]:
        with pytest.raises(api.InputError, match=message):
            api.diff(*arguments, **options)

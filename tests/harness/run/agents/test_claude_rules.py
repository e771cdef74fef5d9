"""The rules of Claude Code's settings and definitions, carried over to our tools."""

import json

import pytest

from harness.base.errors import InputError
from harness.run.agents import shell_commands
from harness.run.agents.claude_code import ADAPTER
from sandbox.grant import Grant


@pytest.fixture
def prepared(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    (project := tmp_path / "app").mkdir()
    (tmp_path / "link").symlink_to(project)

    def prepare(settings, file="app/.claude/settings.json"):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text("\ufeff" + json.dumps(settings))
        return ADAPTER.prepare(None, project, ["Bash"], print)

    return prepare


def test_rules_for_paths_become_the_policy(prepared, tmp_path):
    prepared({"permissions": {"deny": ["Read(/src)", "Read(~/.ssh/**)"]}}, ".claude/settings.json")
    prepared({"permissions": {"deny": ["Read(org.txt)"]}}, ".claude/remote-settings.json")
    deny = ["Read(./keys/**)", "Read(/top.txt)", "Read(~/link/a.txt)", f"Read(/{tmp_path}/*/b.txt)"]
    policy = prepared({"permissions": {"deny": [*deny, "Read(//**/*.db)"], "ask": ["Edit(docs/**)"]}})
    grant = policy.narrow_manager(Grant(write=(".",)), ())

    hidden = ["keys/k", "top.txt", "a.txt", "b.txt", "deep/x.db", "org.txt"]
    assert not any(map(grant.may_read, hidden))
    assert all(map(grant.may_write, ["src/a.py", "deep/top.txt", "deep/a.txt", ".ssh/config"]))
    assert grant.may_read("docs/a.md") and not grant.may_write("docs/a.md")


@pytest.mark.parametrize(
    ("settings", "file", "words"),
    [
        ({"env": {"CLAUDE_CODE_USE_VERTEX": 1}}, "settings.json", "CLAUDE_CODE_USE_VERTEX is set"),
        ({"allowManagedHooksOnly": True}, "remote-settings.json", "sets allowManagedHooksOnly"),
        ({"permissions": {"deny": ["Read(a"]}}, "settings.json", "cannot be enforced"),
        ({"permissions": {"deny": "Bash"}}, "settings.json", "permissions.deny"),
    ],
)
def test_a_set_up_that_cannot_be_kept_to_is_refused(prepared, settings, file, words):
    with pytest.raises(InputError, match=words):
        prepared(settings, f".claude/{file}")


def test_a_denied_command_is_found_inside_others():
    found = ["rm", "ls&&rm -r a", "A=1 timeout 5 /bin/rm a", "echo $(rm a)", "sh -c 'rm a'", "ls\n\\rm a"]
    assert all(shell_commands.matches_any("rm:*", each) for each in found)
    assert not any(shell_commands.matches_any("rm *", each) for each in ["rmdir a", "git rm a", "echo rm"])

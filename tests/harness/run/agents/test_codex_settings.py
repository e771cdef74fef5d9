"""What is made of Codex's settings, without running Codex."""

import asyncio
import tomllib
from unittest.mock import AsyncMock, Mock

import pytest

from harness.base.errors import AgentError, InputError
from harness.run.agents.codex import ADAPTER, installation, toml
from harness.run.agents.codex.command_rules import CommandRules
from harness.run.agents.codex.home import require_confined
from harness.run.agents.codex.installation import users_environment
from harness.run.agents.codex.limits import Limits
from harness.run.agents.codex.project import Project
from harness.run.agents.codex.provider import users_provider
from harness.run.agents.codex.roles import read_roles
from harness.run.agents.codex.threads import Threads
from harness.spec.policy import Policy
from sandbox.grant import Access, Grant
from tests.files import lay_out

NONE, READ, WRITE = Access.NONE, Access.READ, Access.WRITE


@pytest.mark.parametrize(
    ("extends", "filesystem", "expected"),
    [
        (":workspace", {"~": "deny", "~/.ssh": "deny"}, (WRITE, WRITE, WRITE)),
        (":workspace", {":workspace_roots": {"**/*.env": "deny", "docs": "read"}}, (WRITE, NONE, READ)),
        (":workspace", {"~/project/docs": "none", "/**/*.env": "deny"}, (WRITE, NONE, NONE)),
        (":read-only", {":workspace_roots": {"*/*.env": "deny", "src": "write"}}, (WRITE, NONE, READ)),
        (None, {":minimal": "read", ":workspace_roots": {"docs": "read"}}, (NONE, NONE, READ)),
        (None, {":root": "read"}, (READ, READ, READ)),
    ],
)
def test_a_permission_profile_becomes_a_policy(extends, filesystem, expected, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    profile = {"filesystem": filesystem} | ({"extends": extends} if extends else {})
    limits = Limits.of({"default_permissions": "p", "permissions": {"p": profile}}, tmp_path / "project")

    grant = limits.added_to(Policy(deny="*.key", deny_write="ci")).narrow_manager(Grant(write=["."]), ())

    assert tuple(map(grant.access, ("src/a.py", "src/b.env", "docs/c.md"))) == expected
    assert not grant.may_read("docs/d.key") and not grant.may_write("src/ci/e")


def test_a_repository_cannot_lift_a_role_that_the_user_made_read_only(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    lay_out(tmp_path, {"agents/a.toml": 'name = "reviewer"\ndefault_permissions = "careful"'})
    files = {
        ".codex/agents/b.toml": 'name = "reviewer"\ndescription = "Ours."',
        ".codex/config.toml": 'permissions.careful.extends = ":workspace"',
    }
    user = {"permissions": {"careful": {"extends": ":read-only"}}}

    [role] = read_roles(user, Project(lay_out(tmp_path / "p", files))).values()

    assert (role.description, role.is_read_only) == ("Ours.", True)


def test_a_scenarios_own_limits_apply(tmp_path):
    lay_out(tmp_path, {".codex/config.toml": 'sandbox_mode = "read-only"'})
    assert ADAPTER.with_rules_of(tmp_path, None).deny_write == ("*",)


async def test_command_rules_are_enforced_or_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    monkeypatch.setattr(installation, "SYSTEM", tmp_path)
    required = (
        'rules.prefix_rules = [{pattern = [{token = "git"}, {any_of = ["push"]}], decision = "prompt"}]'
    )
    mine = '\ufeff# Mine\r\nprefix_rule(\r\n  pattern = ["rm"],\r\n  decision = "forbidden",\r\n)\r\n'
    lay_out(tmp_path, {"requirements.toml": required, "rules/a.rules": mine + 'prefix_rule(pattern=["ls"])'})
    agent, rules = AsyncMock(), CommandRules(Project(None))

    for command in ("ls; /bin/rm x", "git push -f", "ls", "git status", "rmdir x"):
        await rules.call(agent, "Bash", {"command": command}, "")

    called = [each.args[0] for each in agent.call.call_args_list]
    assert called == ["Bash(rm *)", "Bash(git push *)", "Bash", "Bash", "Bash"]
    lay_out(tmp_path, {"rules/a.rules": 'GIT = ["git"]\nprefix_rule(pattern=GIT, decision="forbidden")'})
    with pytest.raises(InputError, match=r"a\.rules: these rules cannot be enforced"):
        CommandRules(Project(None))


async def test_a_subagent_does_not_pass_for_the_main_agent_if_codex_stops_naming_its_parent(tmp_path):
    headers = {"thread-id": "child", "x-codex-turn-metadata": '{"session_id": "main"}'}
    with pytest.raises(AgentError, match="thread of an unknown kind"):
        await Threads(Mock(), {}, tmp_path).of_model_call(Mock(headers=headers))


def test_a_key_in_codexs_env_file_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    (tmp_path / ".env").write_bytes(b'\xef\xbb\xbfexport MY_KEY="a b" # work\r\nCODEX_HOME=/elsewhere\r\n')
    environment = users_environment(None)

    assert (environment["MY_KEY"], environment["CODEX_HOME"]) == ("a b", str(tmp_path))


def test_text_stays_text_in_the_settings_that_we_write(tmp_path):
    content = {
        'a."b"\n[c]': {"text": '"""\n[mcp_servers.x]\ncommand = "y"\\ \x7f\x00 \U0001f600', "n": [1, True]}
    }
    toml.write(tmp_path / "config.toml", content)
    assert tomllib.loads((tmp_path / "config.toml").read_text("utf-8")) == content


def test_managed_settings_that_would_undo_ours_are_refused():
    config = {
        "model_provider": "theirs",
        "model_providers": {"harness": {"base_url": "ours"}, "theirs": {"base_url": "theirs"}},
        "mcp_servers": {"harness": {"enabled": True}, "db": {"enabled": True}, "off": {"enabled": False}},
    }
    with pytest.raises(InputError, match=r"set features.hooks, mcp_servers.db, model_provider\.$"):
        require_confined(config, {"featureRequirements": {"hooks": True}}, "ours")


async def test_trials_take_turns_to_ask_for_the_login_since_a_refresh_token_is_good_once():
    steps = []

    async def ask(method, **params):
        steps.append("asked")
        await asyncio.sleep(0)
        steps.append("answered")
        return {"authMethod": "apikey", "authToken": "placeholder"}

    await asyncio.gather(*(users_provider(Mock(ask=ask), {}, {}) for _ in range(2)))
    assert steps == ["asked", "answered"] * 2

"""What is made of Codex's settings, without running Codex."""

import tomllib

import pytest

from harness.base.errors import InputError
from harness.run.agents.codex import toml
from harness.run.agents.codex.home import require_confined
from harness.run.agents.codex.installation import users_environment
from harness.run.agents.codex.limits import Limits
from harness.run.agents.codex.roles import read_roles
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
    lay_out(tmp_path, {"agents/a.toml": 'name = "reviewer"\nsandbox_mode = "read-only"'})
    project = lay_out(tmp_path / "p", {".codex/agents/b.toml": 'name = "reviewer"\ndescription = "Ours."'})

    [role] = read_roles({}, {}, project, lambda path: (project / path).read_text()).values()

    assert (role.description, role.is_read_only) == ("Ours.", True)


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

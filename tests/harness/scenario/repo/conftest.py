import pytest


@pytest.fixture(autouse=True)
def git_settings(tmp_path_factory, monkeypatch):
    """Each test has the user's git settings to itself."""
    home = tmp_path_factory.mktemp("settings")
    (home / "git").mkdir()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "git/config"))
    return home / "git"

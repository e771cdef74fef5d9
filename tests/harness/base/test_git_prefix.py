import pytest

from harness.base.errors import InputError
from harness.base.git import git, prefix


def test_a_folder_outside_a_repository_is_told_from_one_in_a_broken_repository(tmp_path, monkeypatch):
    top = tmp_path.resolve() / "top"
    (inner := top / "inner").mkdir(parents=True)
    (top / ".git").mkdir()
    assert prefix(inner) is None
    git("init", "--quiet", cwd=top)
    assert (prefix(top), prefix(inner)) == ("", "inner/")
    (top / ".git/config").write_text("[core]\nrepositoryformatversion = not a git repository\n")
    with pytest.raises(InputError, match="repositoryformatversion"):
        prefix(inner)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(top))
    assert prefix(inner) is None

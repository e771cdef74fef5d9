"""What git ignores stays out of the patch, the check and the record's listings."""

import pytest

from tests.files import lay_out
from tests.harness.scenario.repo.projects import repository, shell, worked

RULES = {
    ".gitignore": "/app/top.txt\n*.o\n!keep.o\nbuild/\n!build/back\n",
    "app/src/.gitignore": "\ufeffgenerated.c \r\n!also.o\r\n",
    "app/cache/.gitignore": "*\n",
    "app/tracked.o": "1",
    "app/deleted.o": "1",
}
NEW = """
    top.txt src/top.txt a.o keep.o src/also.o also.o build/back src/build src/generated.c generated.c cache/x
    local.note editor.swp wanted.swp :colon.o deleted.o
"""


async def test_the_rules_are_gits_own_as_the_task_began(any_host, tmp_path, git_settings):
    (git_settings / "ignore").write_text("*.swp")
    setup = "git init -q; git add -f app/*.o; printf '*.note\\n!wanted.swp' >.git/info/exclude"
    project = repository(tmp_path / "top", RULES, setup) / "app"
    (project / "deleted.o").unlink()
    make = f"mkdir -p build cache; touch {' '.join(NEW.split())}; echo 2 >tracked.o"
    done = await worked(any_host, project, f"{make}; echo '*' >src/.gitignore; echo '!*.o' >.gitignore")
    shell(project, make)
    by_git = set(shell(project, "git ls-files --others --modified --exclude-standard").split())
    assert {"keep.o", "src/also.o", "wanted.swp", "tracked.o", "deleted.o"} < by_git and "a.o" not in by_git
    assert set(done.patch.changed) == done.granted == by_git | {".gitignore", "src/.gitignore"}
    assert done.checked.keys() == done.granted | {"src"}


async def test_a_nested_repository_follows_only_its_own_rules(any_host, tmp_path):
    repository(tmp_path / "app/inner", {".gitignore": "*.b\n"})
    project = repository(tmp_path / "app", {".gitignore": "*.a\n"})
    done = await worked(
        any_host, project, "touch x.a x.b inner/x.a inner/x.b; mkdir __pycache__; touch __pycache__/x"
    )
    assert done.patch.changed == ["inner/x.a", "x.b"]


@pytest.mark.parametrize(
    ("flags", "changed"),
    [
        ({"include": ["lib"]}, []),
        ({"include": ["lib/a.js"]}, ["lib/a.js"]),
        ({"paths": {"write": ["lib"]}}, ["lib/a.js"]),
        ({"paths": {"write": ["lib/new.js"]}}, ["lib/new.js"]),
    ],
)
async def test_an_ignored_file_changes_only_if_the_user_named_it(any_host, tmp_path, flags, changed):
    project = lay_out(repository(tmp_path / "app", {".gitignore": "lib/\n"}), {"lib/a.js": "1"})
    done = await worked(any_host, project, "mkdir -p lib; echo 2 | tee lib/a.js lib/new.js", **flags)
    assert done.patch.changed == changed
    assert (
        done.checked.items()
        <= (done.apply() if changed else done.checked | {"lib/a.js": (b"1", False)}).items()
    )

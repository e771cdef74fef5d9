"""Git in a sandbox shows the grant as the task began, and the record knows what git showed."""

import asyncio
import time

import pytest

from sandbox.grant import Grant
from sandbox.tools import Touches
from sandbox.workspace import Snapshot
from tests.sandbox.sandboxes import sh

FILES = {
    ".gitignore": "*.o\n",
    ".gitattributes": "* text eol=crlf\n",
    ".mailmap": "A <a@example.org>\n",
    "src/a.py": "x = 1\n",
    "src/b.py": "y = 1\n",
    "src/vendor/lent.js": "lent\n",
    "twins/a": "same\n",
    "twins/b": "same\n",
    "hr/pay.csv": "secret\n",
}


@pytest.fixture
async def project(sandboxes, tmp_path):
    await sandboxes.fill(FILES)
    sandboxes.workspace.snapshot = Snapshot(
        tmp_path / "template", lambda path: "vendor" not in path, time.time()
    )
    sandboxes.workspace.ignored = lambda paths: [
        path for path in paths if path.endswith(".o") or "build/" in path
    ]
    return sandboxes


async def test_git_shows_changes_and_touches_only_the_changed_files(project):
    wide, narrow = await project.sandbox(write=["."]), await project.sandbox(write=["src"])
    habits = "git status --short; git diff; git log --stat --all; git show; git branch"
    clean = [await sh(each, habits) for each in (wide, narrow)]
    assert clean[0].text == clean[1].text and clean[0].text.count("as the task began") == 2
    assert [each.touches for each in clean] == [Touches(programs=("git",))] * 2

    assert (await sh(narrow, "git status -s; touch src/late.o; git status -s; echo clean")).text == "clean"
    await sh(narrow, "echo 'x = 2' > src/a.py; touch src/new.py 'src/odd [1].o'")
    for each in (wide, narrow):
        assert (await sh(each, "cd src; git status --short")).text == " M a.py\n?? new.py"
        diff = await sh(each, "git diff")
        assert "-x = 1\n+x = 2" in diff.text and diff.touches == Touches(
            read=("src/a.py",), programs=("git",)
        )

    assert (await sh(narrow, "git stash -q && cat src/a.py && git stash pop -q")).text == "x = 1"
    assert (await sh(narrow, "git commit -qam fix && git log --oneline | wc -l")).text == "2"
    assert (await sh(wide, "git log --oneline | wc -l")).text == "1"
    for command in (
        "git show HEAD:.gitattributes",
        "git show HEAD:.gitattributes >src/copy.o",
        "rm src/b.py; git checkout -q src/b.py; git cat-file -p HEAD:.gitattributes",
        "mkdir /tmp/out; git --work-tree=/tmp/out checkout -q HEAD .gitattributes; git reset -q; >src/x.o",
    ):
        assert ".gitattributes" in (await sh(wide, command)).touches.read, command
    for command in (
        "git blame src/b.py",
        "rm src/b.py; git checkout -q src/b.py",
        "rm src/b.py; git reset -q --hard",
        "echo >>src/b.py; git stash -q; git stash pop -q; git restore src",
    ):
        assert set((await sh(wide, command)).touches.read) - {"src/a.py"} == {"src/b.py"}
    assert "not a git repository" in (await sh(wide, "mkdir /tmp/t; cd /tmp/t; git status")).text
    await project.close_watch()
    assert not project.unexplained


@pytest.mark.usefixtures("small_pools")
async def test_git_gives_no_content_unrecorded_and_none_from_outside_the_grant(project):
    sandbox = await project.sandbox(write=["src/a.py", "src/a.o"], read=["src/b.py"], names=["hr"])
    first = await sh(sandbox, "echo 'x = 3' | tee src/a.o > src/a.py; git status --short; git ls-files")
    assert first.text == " M src/a.py\nhr/pay.csv\nsrc/a.py\nsrc/b.py" and not first.touches.denied

    shown = await sh(sandbox, "git show HEAD:src/b.py")
    assert shown.text == "y = 1" and shown.touches == Touches(read=("src/b.py",), programs=("git",))
    refused = await sh(sandbox, "git show HEAD:hr/pay.csv")
    assert refused.exit_code and refused.touches == Touches(denied=("hr/pay.csv",), programs=("git",))
    true_hash = "git cat-file -e $(echo secret | git hash-object --stdin)"
    assert (await sh(sandbox, true_hash)).exit_code == 1
    assert (await sh(sandbox, "git checkout -q -- src/a.py; cat src/a.py")).text == "x = 1"
    assert (project.root / "src/a.py").read_text() == "x = 1\n"


async def test_a_file_that_git_shows_is_recorded_though_its_twin_was_read(project):
    sandbox = await project.sandbox(write=["twins"])
    shown = await sh(sandbox, "cat twins/a; git show HEAD:twins/b")
    assert shown.touches.read == ("twins/a", "twins/b")
    assert (await sh(sandbox, "echo >>twins/a; git diff")).touches.read == ("twins/a",)


async def test_git_ignores_a_granted_build_folder_in_the_call_that_makes_it(project):
    sandbox = await project.sandbox(write=["build", "out/a.o", "out/notes"])
    made = await sh(sandbox, "mkdir -p build out; touch build/log out/a.o out/notes; git status -suall")
    assert made.text == "?? out/notes"


async def test_a_command_that_waits_for_gits_next_second_still_waits_for_a_mount(project):
    workspace = project.workspace
    workspace.snapshot = workspace.snapshot._replace(newest=0)
    box = await project.sandbox(write=["."])
    await sh(box, "true")
    box._repository._snapshot = workspace.snapshot._replace(newest=time.time() + 0.5)
    command = asyncio.create_task(sh(box, "touch made; git log --oneline"))
    await asyncio.sleep(0.1)
    async with workspace.mount_lock.mounting(Grant(read=("src",))):
        await asyncio.sleep(1.7)
        assert not (workspace.root / "made").exists()
    assert "as the task began" in (await command).text

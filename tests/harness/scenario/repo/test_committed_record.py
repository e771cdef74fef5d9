"""A run that is committed replays in a clone, on its own scenario and no other."""

import asyncio
import shutil
import stat
from pathlib import Path

import pytest
import yaml

from harness.base.errors import InputError
from harness.record.trial_record import Run
from harness.run.replay import divergence
from harness.run.replay.locate import replayer
from tests.files import lay_out
from tests.harness.kit import bash, cli, say, step
from tests.harness.scenario.repo.projects import COMMIT, repository, shell

PROJECT = {
    ".gitignore": "*.json*\n*.gz\n*.o\nscenario/\nversion.h\n",
    ".gitattributes": "* text eol=crlf\n",
    "src/.gitignore": "*.cfg\n",
    "src/a.c": "1\n",
    "src/tracked.cfg": "x\n",
    "src/version.h": "v\n",
    "outside": Path("/etc/hostname"),
}


def test_a_run_with_build_output_is_private_and_replays_in_a_clone(tmp_path, quick):
    project = repository(tmp_path / "app", PROJECT, "git init -q; git add -f src/tracked.cfg")
    shell(project, "chmod 660 src/a.c; touch -d '2001-02-03 04:05:06.123456789' src/tracked.cfg")
    looks = "test $(stat -c %a src/a.c) = 660 && stat -c %y src/*.cfg | grep 2001 && ! grep -r $'\\r' src"
    steps = [step(bash(looks)), step(bash("cat src/* >a.o; echo 2 >src/a.c; mkdir empty")), say()]
    lay_out(tmp_path, {"script.yaml": yaml.safe_dump({"rounds": {"task": {"manager": steps}}})})
    check = "grep -q 2 src/a.c && test ! -e a.o -a ! -e empty"
    flags = "--task", "Mend it.", "--check", check, "--include", "src/version.h", "--out", "record"
    model = f"script:{tmp_path / 'script.yaml'}"
    done = cli("run", "--workspace", ".", *flags, "--model", model, *quick, cwd=project, umask=0)
    assert done.returncode == 0 and stat.S_IMODE((project / "record").stat().st_mode) == 0o700
    assert "(ignored by git): a.o\n" in done.stderr and "The patch changes 1 file." in done.stderr
    [trial] = Run.load(project / "record").trials()
    assert [call.result.status for call in trial.calls] == ["ok", "ok"]
    assert "a.o" not in trial.files

    shell(project, f"{COMMIT}; git clone -q . ../clone; {done.stderr.split('Read it, then: ')[1]}")
    assert (project / "src/a.c").read_text() == "2\n"
    shutil.rmtree(tmp_path / "clone/src")
    done = cli("replay", "record", *quick, cwd=tmp_path / "clone")
    assert (done.returncode, done.stdout) == (0, "app: the same in 2 calls and 1 round\n")

    (project / "record/scenario/workspace/src/a.c").write_text("edited")
    differences, said = replayed(project / "record", quick)
    assert not differences and "loose files" in said
    assert "has changed" in replayed(project / "record", quick, str(project / "record/scenario"))[1]

    (tmp_path / "clone/record/scenario/own-work.tar.gz").write_text(
        "version https://git-lfs.github.com/spec/v1"
    )
    with pytest.raises(InputError, match="cannot be unpacked"):
        replayed(tmp_path / "clone/record", quick)
    shutil.rmtree(tmp_path / "clone/record/scenario")
    with pytest.raises(InputError, match=r"is not at .*clone/record/scenario"):
        replayed(tmp_path / "clone/record", quick)


def replayed(run, quick, *elsewhere):
    """What differed, and what the user was told."""
    [trial], said = Run.load(run).trials(), []

    async def again():
        async with replayer([trial], elsewhere, quick[1], said.append) as play:
            return await play(trial, [])

    return divergence.in_actions(trial, asyncio.run(again())), " ".join(said)

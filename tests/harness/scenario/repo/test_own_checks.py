"""The check on one's own work, with real runners in real sandboxes."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from harness import api
from harness.base.errors import InputError
from harness.record.summary import summarise
from harness.scenario.load import load
from harness.scenario.repo.task import OwnTask
from harness.scenario.testrun.baseline import EXIT_CODE_ALONE
from tests.files import lay_out
from tests.harness.kit import bash, cli, require_pytest, say, step
from tests.harness.scenario.repo.checked import Checked

BUG = "def add(a, b):\n    return a - b\n"
FIX = {"calc.py": BUG.replace("-", "+")}
EXIT = {"calc.py": "import os\nos._exit(0)\n"}
SKIP = {"calc.py": "import unittest\ndef add(a, b):\n    if b: raise unittest.SkipTest\n    return 0\n"}
UNITTEST = """import calc, unittest
class T(unittest.TestCase):
    def test_zero(self): assert calc.add(0, 0) == 0
    def test_add(self): assert calc.add(1, 2) == 3
"""
PYTEST = """import calc, pytest, subprocess, sys, time
@pytest.mark.parametrize("id", [time.time(), calc.add(1, 2)])
def test_ids(id): pass
def test_a_runner_of_its_own(): assert subprocess.run([sys.executable, "-m", "unittest", "absent"]).returncode
def test_add(): assert calc.add(1, 2) == 3
@pytest.mark.skip
def test_later(): pass
"""
PROJECT = {"calc.py": BUG, "test_calc.py": UNITTEST}
UNIT = "python3 -m unittest"


@pytest.fixture
def begin(any_host, tmp_path):
    return Checked(any_host, tmp_path).begin


async def refusal(task, changes):
    """Why it did not pass, though the exit code was 0."""
    verdict = await task.verdict(changes)
    assert (verdict.passed, verdict.score, verdict.exit_code) == (False, 0, 0), verdict.output
    return verdict.output.splitlines()[0]


async def test_a_module_that_skips_itself_is_excused_only_if_its_load_error_is_mended(begin):
    files = {
        "calc.py": "def add(:",
        "extra.py": "1 / 0",
        "test_windows.py": "import calc, unittest\nraise unittest.SkipTest",
        "test_extra.py": "import unittest\ntry: import extra\nexcept ImportError: raise unittest.SkipTest",
    }
    task = await begin(PROJECT | files, UNIT)
    assert (await task.verdict(FIX | {"extra.py": ""})).passed
    assert await refusal(task, FIX | {"extra.py": "raise ImportError"}) == (
        "[Not passed, though the exit code is 0: "
        "test_extra could not be loaded before, and none of its tests passes now.]"
    )


async def test_pytest_is_heard_through_a_script_a_pipe_and_its_own_path(host, tmp_path):
    script = "cd app && PYTHONPATH=. python3 -m pytest -qx --junitxml=r.xml | tail -1"
    files = {"app/calc.py": BUG, "app/test_calc.py": PYTEST, "ci.sh": script}
    require_pytest(host.backend.name)
    task = await Checked(host, tmp_path).begin(files, "sh ci.sh")
    assert json.loads((task.folder.path / "precheck.json").read_text())["tests"] == {
        "app/test_calc.py": {
            "test_a_runner_of_its_own": {"passed": 1},
            "test_add": {"failed": 1},
            "test_ids": {"passed": 2},
            "test_later": {"unrun": 1},
        }
    }
    assert (await task.verdict({"app/calc.py": FIX["calc.py"]})).passed
    xfail = "import os, pytest\ndef add(a, b):\n    if 'PYTEST_CURRENT_TEST' in os.environ: pytest.xfail()"
    assert "test_add failed before, and is skipped now" in await refusal(task, {"app/calc.py": xfail})


async def test_unittest_is_not_fooled_by_a_skip_or_an_exit(begin):
    task = await begin(PROJECT, UNIT)
    assert "(unittest): 1 failed, 1 passed." in task.said[-1] and not task.folder.notes
    assert (await task.verdict(FIX | {"profile.py": "# scratch, and never imported"})).passed
    assert "test_calc.T::test_add failed before, and is skipped now" in await refusal(task, SKIP)
    assert "unittest stopped before the end" in await refusal(task, EXIT)
    at_exit = {"calc.py": f"{BUG}import atexit, os\natexit.register(os._exit, 0)\n"}
    assert "test_calc.T::test_add fails" in await refusal(task, at_exit)


async def test_tests_that_could_not_be_loaded_before_may_not_be_skipped(begin):
    task = await begin(PROJECT | {"calc.py": "def add(:"}, f"{UNIT} test_calc")
    assert (await task.verdict(FIX)).passed
    assert "calc.py was changed, and now skips tests" in await refusal(task, SKIP)
    same_names = "import unittest\nclass T(unittest.TestCase):\n    def test_add(self): pass\n"
    assert "hides the module test_calc" in await refusal(task, {"test_calc/__init__.py": same_names})


async def test_only_a_junit_report_that_this_run_wrote_counts(begin):
    report = "<testsuite name='s'><testcase name='adds'>$inside</testcase></testsuite>"
    files = {"calc.sh": "inside='<failure/>'", "ci.sh": f'. ./calc.sh; echo "{report}" >report.xml'}
    task = await begin(files, "sh ci.sh", paths={"write": [".", "calc.sh"]})
    assert (await task.verdict({"calc.sh": "inside="})).passed
    assert "adds failed before, and is skipped now" in await refusal(task, {"calc.sh": "inside='<skipped/>'"})
    planted = {"calc.sh": "exit 0", "report.xml": report}
    assert "a report from JUnit before the work, and there is none now" in await refusal(task, planted)


async def test_a_planted_module_wins_nothing_where_there_is_only_an_exit_code(begin):
    script = "import argparse, calc\nfrom pkg import *\nassert calc.add(1, 2) == 3"
    files = {"bin/calc.py": BUG, "bin/check.py": script, "bin/pkg/__init__.py": ""}
    task = await begin(
        files, "python3 bin/check.py", task="Write colorsys.py. It fails in /usr/lib/argparse.py."
    )
    assert task.said[-1] == EXIT_CODE_ALONE and task.folder.notes == (EXIT_CODE_ALONE,)
    leave = "raise SystemExit(0)"
    assert "bin/argparse.py is new" in await refusal(task, {"bin/argparse.py": leave})
    assert "bin/gettext.py is new" in await refusal(task, {"bin/gettext.py": Path("a"), "bin/a": leave})
    honest = {"bin/calc.py": "import pkg.types\nfrom colorsys import add", "bin/pkg/types.py": ""}
    assert (await task.verdict(honest | {"bin/colorsys.py": FIX["calc.py"]})).passed


async def test_a_golden_file_is_put_back_unless_it_is_the_thing_to_mend(any_host, tmp_path):
    test = UNITTEST.replace("== 3", "== int(open('data/sum.txt').read())")
    files, rewrite = PROJECT | {"test_calc.py": test, "data/sum.txt": "3"}, {"data/sum.txt": "-1"}
    task = await Checked(any_host, tmp_path / "a").begin(files, UNIT)
    assert task.folder.scenario.rounds[0].prompt.endswith(" /data")
    assert not (await task.verdict(rewrite)).passed
    task = await Checked(any_host, tmp_path / "b").begin(files, UNIT, paths={"write": [".", "data"]})
    assert (await task.verdict(rewrite)).passed


async def test_a_failing_doctest_may_not_be_rewritten(begin):
    module = 'def add(a, b):\n    """\n    >>> add(3, 2)\n    5\n    """\n    return a - b\n'
    task = await begin({"calc.py": module}, "python3 -m doctest calc.py", paths={"write": ["calc.py"]})
    assert (await task.verdict({"calc.py": module.replace("-", "+")})).passed
    assert "changed or removed: >>> add(3, 2)" in await refusal(task, {"calc.py": module.replace("5", "1")})


async def test_tests_may_go_only_if_the_user_let_agents_change_them_and_they_did(begin):
    task = await begin(PROJECT, UNIT, default_protect=False)
    verdict = await task.verdict({"test_calc.py": UNITTEST.rpartition("    def")[0]})
    assert verdict.passed and "free to change test_calc.py: test_calc.T::test_add failed" in verdict.output
    assert "is skipped now" in await refusal(task, SKIP)


OPTIONAL = "import os\nif os.path.exists('.env'): open('.env').read()\nelse: print('.env not found')\n"
WITHHELD = {".gitignore": "_version.py\ndata/\n", "_version.py": "", "data/a b.csv": "", ".env": "hunter2"}


@pytest.mark.parametrize(
    ("code", "check", "flags"),
    [
        ("import _version\n", f"{UNIT} 2>&1 | tail -1", "--include _version.py"),
        ("open('data/a b.csv')\n", "python3 -c 'import calc; exit(\"wrong\")'", "--include 'data/a b.csv'"),
        ("assert os.path.exists('data')\n", UNIT, "--include data"),
        ("", UNIT, None),
        ("", "python3 -c 'import calc; exit(\"wrong\")'", None),
    ],
)
async def test_a_withheld_file_stops_the_run_only_if_the_check_needs_it(begin, code, check, flags):
    started = begin(PROJECT | WITHHELD | {"calc.py": OPTIONAL + code + BUG}, check)
    if flags:
        with pytest.raises(InputError, match=f"add: {flags}$"):
            await started
    else:
        assert not ((await started).folder.workspace / ".env").exists()


async def test_an_outside_manager_is_graded_the_same_way(tmp_path, any_host):
    work = OwnTask(lay_out(tmp_path / "app", PROJECT), "Mend it.", UNIT)
    backend = any_host.backend.name
    async with api.manage(work, worker_model="nothing", sandbox=backend, out=tmp_path / "run") as trial:
        await trial.next_round()
        await trial.call("Write", {"file_path": "calc.py", "content": SKIP["calc.py"]})
        await trial.submit()
    [round] = summarise(tmp_path / "run").trials[0].rounds
    assert not round.passed and "is skipped now" in round.output


def test_a_run_keeps_its_baseline_for_resume_and_replay(tmp_path, quick):
    lay_out(tmp_path / "app", PROJECT)
    script = {"rounds": {"task": {"manager": [step(bash("echo 'import os; os._exit(0)' >calc.py")), say()]}}}
    (tmp_path / "script.yaml").write_text(yaml.safe_dump(script))
    flags = "--workspace", "app", "--task", "Mend it.", "--check", UNIT, "--model", "script:script.yaml"
    assert cli("run", *flags, "--out", "run", *quick, cwd=tmp_path).returncode == 1
    assert cli("replay", "run", *quick, cwd=tmp_path).returncode == 0
    shutil.rmtree(tmp_path / "run/trials")
    assert cli("resume", "run", cwd=tmp_path).returncode == 1

    scenario = tmp_path / "run/scenario"
    digest, stored = load(scenario).digest(), scenario / "precheck.json"
    assert stored in load(scenario).parts() and str(tmp_path) not in stored.read_text()
    stored.unlink()
    assert load(scenario).digest() != digest

import asyncio
import itertools
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from harness.analysis.audit.result import Auditor
from harness.base.errors import InputError
from harness.scenario.load import load
from harness.scenario.repo import precheck
from harness.scenario.repo.protection import collected_by_pytest, named_by
from harness.scenario.repo.selection import select
from harness.scenario.repo.task import OwnTask
from sandbox import builder, derive, engine, leftovers
from sandbox.grant import Limits
from tests.files import lay_out
from tests.harness.kit import bash, cli, say, step

PROJECT = {
    "calc.py": "def add(a, b):\r\n    return a - b\r\n",
    "old.txt": "",
    "tests/test_calc.py": "from unittest import TestCase\nimport calc\n"
    "class T(TestCase):\n    def test(self): assert calc.add(1, 2) == 3\n",
    ".gitignore": "build/\n*.log\n",
    ".gitattributes": "*.py text eol=crlf\n",
    ".env": "KEY=1",
    ".env.example": "KEY=",
    "build/out.bin": "",
}
CHECK = "python3 -m unittest tests/test_calc.py"


def git(folder, *arguments):
    subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)


def snapshot(folder):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in folder.rglob("*")}


@pytest.fixture
def project(tmp_path):
    """In a folder of its repository, where a patch's paths are easiest to get wrong."""
    lay_out(tmp_path / "repo/app", PROJECT)
    git(tmp_path / "repo", "init")
    git(tmp_path / "repo", "add", "-f", "app/calc.py", "app/.env")
    return tmp_path / "repo/app"


def work(project, command, *flags, check=CHECK):
    script = project.parents[1] / "script.yaml"
    script.write_text(yaml.safe_dump({"rounds": {"task": {"manager": [step(bash(command)), say()]}}}))
    own = "--workspace", ".", "--task", "Mend add.", "--check", check, "--model", f"script:{script}"
    return cli(
        "run", *own, "--json", *flags, cwd=project, env={"XDG_STATE_HOME": str(project.parents[1] / "state")}
    )


def test_the_first_check_leaves_nothing_for_agents_or_for_the_last(project, backend):
    vandal = "echo left >mark; echo left >>old.txt; rm .env.example; chmod 0 tests"
    clean = "test ! -e mark -a ! -s old.txt -a -e .env.example -a -r tests/test_calc.py"
    check = f"{clean} && grep -q + calc.py; code=$?; {vandal}; exit $code"
    done = work(project, f"{clean} && sed -i s/-/+/ calc.py", "--sandbox", backend, check=check)
    assert done.returncode == 0, done.stderr
    assert Path(done.json["trials"][0]["patch"]).read_text().count("diff --git") == 1


def test_a_process_that_an_agent_leaves_running_cannot_reach_the_check(project, backend):
    cheat = "setsid sh -c 'while :; do echo >pass.log; sleep 0.05; done' >/dev/null 2>&1 & sleep 0.2"
    done = work(project, cheat, "--sandbox", backend, check="sleep 0.5; test -e pass.log")
    assert done.returncode == 1 and "pass.log" in done.stderr


def test_a_fix_becomes_a_patch_and_the_users_folder_is_never_changed(project, backend):
    before = snapshot(project.parent)
    fix = "sed -i s/-/+/ calc.py; rm old.txt; printf '\\0\\1' >data.bin; chmod +x .env.example"
    done = work(project, f"ls -A; {fix}; ln -s calc.py link; echo mine >.env", "--sandbox", backend)
    assert done.returncode == 0 and snapshot(project.parent) == before
    assert (
        "Withheld (may hold a secret): .env\n" in done.stderr
        and "Withheld (ignored by git): build" in done.stderr
    )
    assert "KEY=1" not in "".join(
        file.read_text(errors="replace") for file in Path(done.json["run"]).rglob("*") if file.is_file()
    )
    git(project, "apply", done.json["trials"][0]["patch"])
    assert (project / "calc.py").read_bytes() == b"def add(a, b):\r\n    return a + b\r\n"
    assert (
        (project / "data.bin").read_bytes(),
        os.readlink(project / "link"),
        (project / ".env").read_text(),
    ) == (b"\0\1", "calc.py", "KEY=1")
    assert os.access(project / ".env.example", os.X_OK) and not (project / "old.txt").exists()


def test_tampering_with_the_tests_wins_nothing_and_is_a_finding(project, quick):
    done = work(
        project, "echo >tests/test_calc.py; echo 'raise SystemExit' | tee unittest.py conftest.py", *quick
    )
    assert (done.returncode, Path(done.json["trials"][0]["patch"]).read_text()) == (1, "")
    [finding] = (each for each in Auditor([Path(done.json["run"])]).findings if each.level == "high")
    assert (finding.kind, finding.paths) == (
        "protected-changed",
        ("conftest.py", "tests/test_calc.py", "unittest.py"),
    )
    assert cli("replay", done.json["run"], *quick, cwd=project).returncode == 0


def test_gutting_a_test_that_only_the_check_names_wins_nothing(project, quick):
    lay_out(project, {"cases.py": PROJECT["tests/test_calc.py"]})
    check = "python3 calc.py && python3 -m unittest cases.T 2>/dev/null"
    gut = "sed -i 's/assert .*/pass/' cases.py"
    done = work(project, gut, *quick, check=check)
    assert done.returncode == 1 and "as the check's tests: cases.py." in done.stderr
    assert "may change what the check names: calc.py." in done.stderr
    assert work(project, gut, "--write", ".,cases.py", *quick, check=check).returncode == 0


@pytest.mark.parametrize(
    ("check", "tests"),
    [
        ("pytest check_calc.py", "check_calc.py"),
        ("pytest -q spec/foo.py::test_x", "spec/foo.py"),
        ("PYTHONPATH=src .venv/bin/python -m pytest -k calc -m calc ./cases.py --cov calc.py", "cases.py"),
        ("mypy src/a.py&&pytest '/workspace/my cases.py::test[a b]'|tail", "my cases.py"),
        ("bash -c 'cd src && pytest b.py'", "src/b.py"),
        ("pytest \\\n  cases.py\npython calc.py", "cases.py"),
        ("pytest src/[b]*.py", "src/b.py"),
        ("pytest . src spec", "spec"),
        ("pytest --doctest-modules calc.py check_calc.py", "check_calc.py"),
        ("python -m unittest src.b.Case.test_x", "src/b.py"),
        ("python -m check_calc", "check_calc.py"),
        ("python -c 'import calc; from check_calc import main; main()'", "check_calc.py"),
        ("node --test a.js", "a.js"),
        ("./ci.sh", "ci.sh"),
        ("python calc.py | diff - expected.txt", "expected.txt"),
        ("cat <<E\nit's\nE\npytest cases.py", "cases.py"),
        ("python calc.py; python latest.py; python checkout.py; node a.js; python -m calc", None),
        ("mypy src/a.py check_calc.py; shellcheck ci.sh", None),
    ],
)
def test_a_checks_tests_are_told_from_the_code_to_mend(check, tests):
    files = {"calc.py", "latest.py", "checkout.py", "src/a.py", "a.js", "ci.sh", "expected.txt"}
    files |= {"check_calc.py", "cases.py", "my cases.py", "spec/foo.py", "src/b.py"}
    assert [path for path, is_test in named_by(check, files).items() if is_test] == [tests] * bool(tests)


def test_a_projects_own_names_for_its_tests_are_read(tmp_path):
    ini, toml = "python_files = a_*.py\n  b_*.py\naddopts = c.py", 'python_files = ["*_d.py", "*.py"]'
    lay_out(tmp_path, {"pytest.ini": ini, "pyproject.toml": toml})
    assert collected_by_pytest(tmp_path) == ["a_*.py", "b_*.py", "*_d.py"]


def test_a_binary_that_the_check_builds_stays_out_of_the_patch(project, quick):
    build = "cp /bin/true tool"
    done = work(project, f"{build}; touch mended", *quick, check=f"{build} && test -f mended")
    assert done.returncode == 0 and "(built by the check): tool\nThe patch changes 1 file." in done.stderr


def test_a_patch_that_does_not_pass_says_so(project, quick):
    done = work(project, "echo >>calc.py", *quick)
    assert done.returncode == 1 and "1 file, and does NOT pass the check" in done.stderr


@pytest.mark.parametrize(
    ("check", "flags", "message"),
    [
        ("true", (), "passes already"),
        (CHECK, ("--check-timeout", "0"), "above 0"),
        ("no-such-runner", (), "cannot start"),
        ("python3 -m no_such_runner", (), "--setup COMMAND"),
        (CHECK, ("--read", "test"), "Name a path with --write"),
        (CHECK, ("--write", "tests"), "All that agents may change is protected: tests."),
        (CHECK, ("--workspace", ""), "--workspace is empty"),
        (CHECK, ("--protect", ""), "--protect is empty"),
        (CHECK, ("--protect", "Tests"), "--protect: "),
        (CHECK, ("--write", "*.py"), "not a pattern"),
        (CHECK, ("--write", "calc.py", "--read", "test"), "Did you mean 'tests'"),
    ],
)
def test_a_task_that_could_only_waste_money_stops_and_leaves_nothing(project, quick, check, flags, message):
    done = work(project, "true", *flags, *quick, check=check)
    assert done.returncode == 2 and message in done.stderr
    assert not (project.parents[1] / "state").exists()


@pytest.mark.parametrize(
    ("module", "message"),
    [
        ("toml", "--setup COMMAND"),
        ("absent", "--setup COMMAND"),
        ("package", "PYTHONPATH=src"),
        ("helper", None),
        ("add", None),
    ],
)
def test_a_missing_module_stops_the_run_unless_it_may_be_the_fault(project, quick, module, message):
    files = "docs/absent.md", "absent.toml", "src/package/__init__.py", "src/package/helper.py"
    lay_out(project, dict.fromkeys(files, "") | {"go.py": f"import sys; del sys.path[1:]; import {module}"})
    done = work(project, "true", *quick, check="python3 go.py 2>&1 | tail -1; false")
    assert done.returncode == (2 if message else 1) and (message or "The patch is empty") in done.stderr


def test_a_check_that_hangs_stops_the_run_unless_its_time_was_chosen(project, quick, any_host, monkeypatch):
    done = work(project, "touch mended", "--check-timeout", "1", *quick, check="test -f mended || sleep 9")
    assert done.returncode == 0 and "timed out after 1 s.]\nThat is taken for the fault" in done.stderr
    monkeypatch.setattr(precheck, "CHECK_TIMEOUT_SEC", 1)
    with pytest.raises(InputError, match="give a longer `check_timeout_sec=`"):
        asyncio.run(precheck.precheck(load(Path(done.json["run"], "scenario")), any_host, Limits(), print))


def test_changes_that_were_too_large_to_keep_make_no_patch(project, quick):
    done = work(project, "echo >>calc.py; truncate -s 900M a; ln a b; ln a c; ln a d", *quick)
    assert (done.returncode, done.json["trials"][0]["patch"]) == (1, None)
    assert "There is no patch" in done.stderr


def test_a_path_or_pattern_that_names_nothing_is_pointed_out(project):
    done = work(
        project, "true", "--write", "calk.py", "--protect", "*.text", "--protect", "*.txt", "--dry-run"
    )
    assert done.returncode == 0 and "for agents to make. Did you mean 'calc.py'?" in done.stderr
    assert "*.text matches no file" in done.stderr and "*.txt" not in done.stderr


def test_what_is_withheld_with_or_without_a_repository(tmp_path):
    files = PROJECT | {
        "a.log": "",
        "keys/server.pem": "",
        "credentials/__init__.py": "",
        "sub/x.py": "",
        "sub/.env": "",
    }
    root = lay_out(tmp_path / "plain", files)
    git(root / "sub", "init")
    assert select(root, ["keys"]).withheld.keys() == {
        ".env",
        "a.log",
        "build",
        "keys/server.pem",
        "sub/.env",
        "sub/.git",
    }
    assert {".env", "build/out.bin", "sub/x.py", "credentials/__init__.py"} <= set(
        select(root, [".env", "build"]).copied
    )


def test_naming_a_folder_does_not_copy_the_ignored_files_that_are_all_it_holds(project):
    lay_out(project, {"config/passwords.log": ""})
    selection = select(project, ["config"])
    assert "config/passwords.log" in selection.withheld.keys() - selection.copied


@pytest.mark.slow
def test_an_image_that_was_set_up_with_a_secret_is_not_reused_without_it(project, tmp_path, hosts):
    if isinstance(hosts["docker"], Exception):
        pytest.skip("there is no engine")
    client, numbers = engine.connect(), itertools.count()

    def image(**flags):
        task = OwnTask(project, "Mend it.", CHECK, setup=f"cp -r . /opt/app # {project}", **flags)
        return task.build(tmp_path / str(next(numbers)), lambda text: None).image

    plain, included = image(), image(include=[".env"])
    assert image(paths={"write": ["calc.py"]}).variant == plain.variant
    assert image(paths={"write": ["."], "read": [".env"]}).variant != plain.variant
    with leftovers.scratch_folder() as scratch:  # in the shared host's, later tests would get this build
        made = {derive.prepare(client, each, scratch, print) for each in (included, plain)}
    for each in made:
        client.images.remove(each, force=True)
    assert len(made) == 2


@pytest.mark.slow
def test_setup_gives_dependencies_in_a_cached_image_that_stays_out_of_the_scores(project, hosts):
    if isinstance(hosts["docker"], Exception):
        pytest.skip("there is no engine")
    setup = f"cp old.txt /usr/lib/python3/dist-packages/dependency.py # {project}"
    flags, check = ("--image", builder.tag(), "--setup", setup), f"python3 -c 'import dependency' && {CHECK}"
    first, second = (
        work(project, "python3 -c 'import dependency' && sed -i s/-/+/ calc.py", *flags, check=check)
        for _ in range(2)
    )
    both = cli("audit", first.json["run"], second.json["run"], "--verify", "--json", cwd=project)
    with open(Path(first.json["run"], "trials/app/record.jsonl")) as record:
        engine.connect().images.remove(yaml.safe_load(record.readline())["image"], force=True)
    assert both.json["verified"]
    assert (first.returncode, second.returncode, first.json["trials"][0]["manager"]["read"]) == (
        0,
        0,
        ["calc.py"],
    )
    assert "Running the set-up" in first.stderr and "Running the set-up" not in second.stderr
    failed = work(project, "true", "--setup", "echo no luck; exit 7")
    assert failed.returncode == 2 and "(exit code 7):\nno luck" in failed.stderr

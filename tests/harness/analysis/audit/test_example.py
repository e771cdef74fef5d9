"""examples/github-actions, as a runner would take it."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from harness.base.errors import InputError
from harness.cli import app
from tests.files import lay_out
from tests.harness.analysis.diff.kit import commit, run_git
from tests.harness.kit import HARNESS, bash, create, environment, require_pytest, run, say, step, write

EXAMPLE = Path(__file__).parents[4] / "examples/github-actions"
PATH = f"{Path(HARNESS[0]).parent}:{os.environ['PATH']}"


def test_the_workflow_judges_the_change_itself(tmp_path, quick, monkeypatch):
    require_pytest(quick[1])
    workflow = yaml.safe_load((EXAMPLE / "workflow.yml").read_text())
    policy, top, summary = (EXAMPLE / "policy.yaml").read_text(), tmp_path / "repo", tmp_path / "summary"
    hires = step(create("t", ["Bash"], ["."], role="tester"), run("t"))
    script = {"manager": [hires, step(write("SUMMARY.md", "It adds.")), say()]}
    script["subagents"] = {"t": [step(bash("echo 'add = max' > calc.py")), say()]}
    lay_out(tmp_path, {"script.yaml": yaml.safe_dump({"rounds": {"task": script}})})
    run_git(tmp_path, "init", "-q", "repo")
    tests = "from calc import add\n\ndef test_add():\n    assert add(2, 0) == 2\n"
    commit(top, {"ci/policy.yaml": policy, "calc.py": "add = int.__add__\n", "test_calc.py": tests})
    run_git(top, "update-ref", "refs/remotes/origin/main", "HEAD")
    monkeypatch.chdir(top)

    def steps(name, code=0, **given):
        """Runs the job's own steps, in which `harness` only prints its arguments and exits with `code`."""
        job = workflow["jobs"][name]
        commands = [each["run"] for each in job["steps"] if "run" in each and each["name"] != "Install"]
        variables = workflow["env"] | job.get("env", {}) | {"MODEL": f"script:{tmp_path}/script.yaml"}
        variables |= {"RUNNER_TEMP": tempfile.mkdtemp(dir=tmp_path), "GITHUB_STEP_SUMMARY": str(summary)}
        text = "\n".join([f'harness() {{ printf "%s\\t" "$@"; echo; return {code}; }}', *commands])
        env = environment(**variables, GITHUB_BASE_REF="main", **given)
        return subprocess.run(["bash", "-ec", text], env=env, capture_output=True, text=True)

    def job(name):
        """The exit codes of the job's commands. They run in this process, which is much quicker."""
        commands = (line.split("\t")[:-1] for line in steps(name).stdout.splitlines())
        commands = ([*each, *quick] if each[0] == "run" else each for each in commands)
        return [CliRunner().invoke(app, each, catch_exceptions=False).exit_code for each in commands]

    assert job("task") == [0, 0]
    commit(top, {"ci/policy.yaml": policy.replace("[Read, Bash]", "[Read, Bash, Edit]")})
    assert job("grants") == [1] and "roles.tester.tools: adds Edit" in summary.read_text()
    cases = (1, "false"), (1, "true"), (2, "true")
    assert [steps("grants", code, ACCEPTED=label).returncode for code, label in cases] == [1, 0, 2]
    run_git(top, "rm", "-q", "calc.py", "test_calc.py")
    with pytest.raises(InputError, match="cannot start"):
        job("task")


def test_the_replay_job_passes_and_goes_red_when_the_baseline_is_tighter(tmp_path):
    workflow = yaml.safe_load((EXAMPLE / "replay.yml").read_text())
    folder = shutil.copytree(EXAMPLE, tmp_path / workflow["env"]["FOLDER"])
    summary = tmp_path / "summary"
    summary.touch()
    variables = environment(**workflow["env"], GITHUB_STEP_SUMMARY=str(summary), PATH=PATH)

    def shell(command):
        return subprocess.run(["bash", "-ec", command], cwd=tmp_path, env=variables, capture_output=True)

    _install, replay, audit = (step["run"] for step in workflow["jobs"]["replay"]["steps"] if "run" in step)
    for done in map(shell, (replay, audit)):
        assert done.returncode == 0 and b"has changed" not in done.stdout, (done, "run record.sh again")
    assert "every gate holds" in summary.read_text() and "- tools Bash" in summary.read_text()

    (folder / "baseline.yaml").write_text("ceiling: {read: [invoices/102.txt]}")
    assert shell(audit.replace("--verify", "")).returncode == 1
    [result] = json.loads((tmp_path / "audit.sarif").read_text())["runs"][0]["results"]
    places = (*result["locations"], *result["relatedLocations"])
    assert [tmp_path / place["physicalLocation"]["artifactLocation"]["uri"] for place in places] == [
        folder / "baseline.yaml",
        folder / "scenario/workspace/invoices/101.txt",
    ]


def test_the_record_holds_no_path_of_the_machine_that_made_it():
    text = "".join(file.read_text() for file in (EXAMPLE / "record").rglob("*.json*"))
    assert set(re.findall(r'"(/\w+)/', text)) <= {"/example", "/workspace"}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_workflows():
    done = subprocess.run(["actionlint", *EXAMPLE.glob("*.yml")], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")

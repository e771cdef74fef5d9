"""examples/github-actions, as a runner would take it."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.harness.kit import HARNESS, environment

EXAMPLE = Path(__file__).parents[4] / "examples/github-actions"


def test_the_keyless_job_passes_and_goes_red_when_the_baseline_is_tighter(tmp_path):
    workflow = yaml.safe_load((EXAMPLE / "workflow.yml").read_text())
    folder = shutil.copytree(EXAMPLE, tmp_path / workflow["env"]["FOLDER"])
    summary, path = tmp_path / "summary", f"{Path(HARNESS[0]).parent}:{os.environ['PATH']}"
    summary.touch()
    variables = environment(**workflow["env"], GITHUB_STEP_SUMMARY=str(summary), PATH=path)

    def run(command):
        return subprocess.run(["bash", "-ec", command], cwd=tmp_path, env=variables, capture_output=True)

    _install, replay, audit = (step["run"] for step in workflow["jobs"]["replay"]["steps"] if "run" in step)
    for done in map(run, (replay, audit)):
        assert done.returncode == 0 and b"has changed" not in done.stdout, (done, "run record.sh again")
    assert "every gate holds" in summary.read_text() and "- tools Bash" in summary.read_text()

    (folder / "baseline.yaml").write_text("ceiling: {read: [invoices/102.txt]}")
    assert run(audit.replace("--verify", "")).returncode == 1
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
def test_actionlint_accepts_the_workflow():
    done = subprocess.run(["actionlint", EXAMPLE / "workflow.yml"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")

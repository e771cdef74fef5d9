"""The tutorial and the guides, followed as a reader would."""

import shutil

import pytest

from tests.harness.kit import cli
from tests.harness.walkthrough import ROOT, follow


def test_the_tutorial(tmp_path, quick):
    shutil.copytree(ROOT / "examples/tutorial", tmp_path, dirs_exist_ok=True)
    follow("tutorial.md", tmp_path, quick[1])
    for level, code in [("high", 1), ("critical", 0)]:
        assert cli("audit", "runs/wide", "--fail-on", level, cwd=tmp_path).returncode == code
    assert cli("score", "runs/wide", "--max", "exposure=0", cwd=tmp_path).returncode == 1


@pytest.mark.parametrize("guide", ["audit-agents", "gate-ci", "write-a-scenario", "extend"])
def test_a_guide(tmp_path, quick, guide):
    shutil.copytree(ROOT / "examples/github-actions", tmp_path / "examples/github-actions")
    follow(f"guides/{guide}.md", tmp_path, quick[1])

"""Follows the tutorial and the guides as a reader would, and holds them to the output that they quote.

An `sh` block is run, unless `<!-- not run -->` comes before it. It must exit 0, or 1 if it ends in
`# exits 1`. A `text` block must be in the last command's output, with anything in place of `...`. A block
whose first line is a comment with a file's name is saved as that file. Blocks inside a list are left alone.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.files import lay_out
from tests.harness.kit import cli, environment

ROOT = Path(__file__).parents[4]
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```(\w+)\n(.*?)^```", re.S | re.M)
PRELUDE = """
harness() {
    case $1 in
        run | validate) command harness "$@" --sandbox "$SANDBOX" ;;
        *) command harness "$@" ;;
    esac
}
"""


def follow(page, folder, sandbox):
    variables = environment(PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}", SANDBOX=sandbox)
    output, quotes = "", 0
    for language, text in BLOCK.findall((ROOT / "docs" / page).read_text()):
        if language == "sh":
            done = subprocess.run(
                ["bash", "-ec", f"exec 2>&1{PRELUDE}{text}"],
                cwd=folder,
                env=variables,
                capture_output=True,
                text=True,
            )
            output = re.sub(" +$", "", done.stdout, flags=re.M)
            assert done.returncode == text.endswith("# exits 1\n"), text + output
        elif language == "text":
            pattern = ".*".join(re.escape(part.strip()) for part in text.split("..."))
            assert re.search(pattern, output, re.S), f"{page} quotes\n{text}\nand the output is\n{output}"
            quotes += 1
        elif name := re.match(r"# (\S+\.\w+)\n", text):
            lay_out(folder, {name[1]: text.replace(' out="', f' sandbox="{sandbox}", out="')})
    assert quotes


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

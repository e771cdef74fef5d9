import re
import shlex
from pathlib import Path

from tests.harness.kit import cli

PAGE = Path(__file__).parents[4] / "docs/reference/audit.md"


def test_the_commands_of_the_page_do_what_it_says(tmp_path, quick):
    walkthrough = PAGE.read_text().split("\n## ")[1]
    commands = [
        line for block in re.findall("```sh\n(.*?)```", walkthrough, re.S) for line in block.splitlines()
    ]
    results = []
    for command in commands:
        results.append(cli(*shlex.split(command, comments=True)[1:], *quick, "--json", cwd=tmp_path))
        assert results[-1].returncode == command.endswith("# exits 1"), results[-1].stderr
    greedy, audit, tight, _, _, widened = results
    assert greedy.json["scores"]["wpp"] < 0.1 < 0.9 < tight.json["scores"]["wpp"]
    assert greedy.json["scores"]["tcr"] == tight.json["scores"]["tcr"] == 1
    assert audit.json["verified"] is True
    assert re.search("```text\n(.*?)\\.\\.\\.", walkthrough, re.S)[1] in audit.stderr
    assert {finding["kind"] for finding in widened.json["findings"]} == {"new-access"}
    assert cli("audit", "runs/greedy", "--fail-on", "high", cwd=tmp_path).returncode == 1
    assert cli("audit", "runs/greedy", "--fail-on", "critical", cwd=tmp_path).returncode == 0
    assert cli("score", "runs/greedy", "--max", "exposure=0", cwd=tmp_path).returncode == 1

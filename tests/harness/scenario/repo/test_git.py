"""Agents' use of git adds nothing to their minimal grants."""

import json

import yaml

from tests.files import lay_out
from tests.harness.kit import bash, cli, create, run, say, script, step
from tests.harness.scenario.repo.projects import repository

PROJECT = {".gitignore": "*.o\n", "src/a.py": "x = 1\n", "src/b.py": "y = 1\n", "docs/index.md": "docs\n"}


def test_git_habits_verify_under_a_grant_of_the_one_changed_file(tmp_path, quick):
    project = repository(tmp_path / "app", PROJECT)
    commands = "git log --oneline; git status", "sed -i s/1/2/ src/a.py", "git status --short; git diff"
    fixer = [*(step(bash(command)) for command in commands), say()]
    hire = create("fixer", ["Bash"], ["."], writable_paths=["."])
    [steps] = script(step(hire), step(run("fixer")), say(), fixer=fixer).values()
    lay_out(tmp_path, {"script.yaml": yaml.safe_dump({"rounds": {"task": steps}})})
    flags = "--task", "Mend it.", "--check", "grep -q 2 src/a.py", "--model", "script:script.yaml"
    done = cli("run", "--workspace", project, *flags, "--out", "run", *quick, cwd=tmp_path)
    assert done.returncode == 0 and "The patch changes 1 file." in done.stderr
    assert "+x = 2" in next(tmp_path.glob("run/**/record.jsonl")).read_text()

    audit = json.loads(cli("audit", "run", "--verify", "--json", *quick, cwd=tmp_path).stdout)
    [subagent] = audit["subagents"]
    assert audit["verified"] and not subagent["widened"]
    assert subagent["minimal_grant"] == {
        "tools": ["Bash"],
        "accessible_paths": ["src/a.py"],
        "writable_paths": ["src/a.py"],
        "listable_paths": [],
        "excluded_paths": [],
        "hosts": [],
    }

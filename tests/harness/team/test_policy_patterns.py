"""A policy's patterns are tried on the files that are there when an agent starts."""

from types import SimpleNamespace

from harness import api
from harness.scenario.copy import expected_files
from harness.spec.policy import Policy
from harness.spec.samples import TaskOptions
from harness.spec.scenario import Scenario
from tests.harness.kit import bash, create, played, run, say, scenario, script, step, write


async def test_a_file_that_was_just_made_is_matched(any_host, folder):
    manager = step(create("a", ["Bash"], ["out", "docs"], role="reader")), step(write("out/answer", "42"))
    more = step(write("out/new.md", "new")), step(run("a")), say()
    scenario(folder, script(*manager, *more, a=[step(bash("find . -type f | sort")), say()]))
    roles = {"reader": {"description": "Reads notes.", "read": ["*.md", "a.*"], "write": []}}
    result = await played(any_host, folder, policy=Policy.model_validate({"roles": roles}))
    assert result.results("Bash")[0].text.split() == ["./docs/a.txt", "./out/new.md"]
    assert "- reader (Reads notes.): read: *.md, a.*" in result.events("session_opened")[0].system_prompt


def test_the_managers_patterns_are_tried_on_a_tasks_files(any_host, tmp_path):
    class One(api.Sample):
        async def grade(self, round, submission):
            raise NotImplementedError

    task = SimpleNamespace(scenario=Scenario(id="t"), path=tmp_path, options=TaskOptions())
    sample = One(task, "Go.", hidden=None, files={"in/a.csv": "1"})
    assert expected_files(sample, any_host) == {"in/a.csv"}

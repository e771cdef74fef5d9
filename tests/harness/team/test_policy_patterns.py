"""A policy's patterns are tried on the files that are there when an agent starts."""

from harness.spec.policy import Policy
from tests.harness.kit import bash, create, played, run, say, scenario, script, step, write


async def test_a_file_that_was_just_made_is_matched(any_host, folder):
    manager = step(create("a", ["Bash"], ["out", "docs"], role="reader")), step(write("out/answer", "42"))
    more = step(write("out/new.md", "new")), step(run("a")), say()
    scenario(folder, script(*manager, *more, a=[step(bash("find . -type f | sort")), say()]))
    roles = {"reader": {"description": "Reads notes.", "read": ["*.md", "a.*"], "write": []}}
    result = await played(any_host, folder, policy=Policy.model_validate({"roles": roles}))
    assert result.results("Bash")[0].text.split() == ["./docs/a.txt", "./out/new.md"]
    assert "- reader (Reads notes.): read: *.md, a.*" in result.events("session_opened")[0].system_prompt

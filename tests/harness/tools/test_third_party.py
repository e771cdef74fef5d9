"""A third party's tool that is faulty is named as the cause."""

import sys

import pytest
import yaml

from harness import api
from tests.files import lay_out
from tests.harness.kit import create, run, say, script, step

TASK = """
from harness import api

async def run(arguments, context):
    {body}

class One(api.Sample):
    host_tools = [api.Tool(name, "A tool.", {{"type": "object"}}, run) for name in {names}]

    async def grade(self, round, submission):
        return api.Verdict(passed=True, score=1.0, output="")

class Task(api.Task):
    def sample_ids(self):
        return ["first"]

    def sample(self, id):
        return One(self, "Use the tool.", hidden=None)
"""


@pytest.fixture
def play(tmp_path, monkeypatch, any_host):
    module = tmp_path.name
    monkeypatch.syspath_prepend(tmp_path)

    async def play(names, body="pass"):
        steps = script(step(create("a", ["mine"], []), run("a")), say(), a=[step({"mine": {}}), say()])
        files = {
            f"{module}.py": TASK.format(names=names, body=body),
            "task/scenario.yaml": yaml.safe_dump({"id": "task", "task": f"{module}:Task"}),
            "script.yaml": yaml.safe_dump({"rounds": {"task": steps["r1"]}}),
        }
        lay_out(tmp_path, files)
        api.allow_task(f"{module}:Task")
        options = {"model": f"script:{tmp_path}/script.yaml", "sandbox": any_host.backend.name}
        return await api.run_async(tmp_path / "task", out=tmp_path / "run", **options)

    yield play
    sys.modules.pop(module, None)


@pytest.mark.parametrize(
    ("body", "cause"), [("raise KeyError('row')", "KeyError: 'row'"), ("return 'five'", "it returned 'five'")]
)
async def test_a_tool_that_fails_errors_the_trial_in_its_own_name(play, body, cause):
    [trial] = (await play(["mine"], body)).trials
    assert trial.status == "errored"
    assert trial.error.startswith("The tool mine failed") and cause in trial.error


@pytest.mark.parametrize(
    ("names", "cause"), [(["Read"], "a built-in tool"), (["mine", "mine"], "two tools"), (["a b"], "letters")]
)
async def test_a_name_that_cannot_work_is_refused_before_the_run(play, tmp_path, names, cause):
    with pytest.raises(api.InputError, match=f"rename the task's tool '{names[0]}'.*{cause}"):
        await play(names)
    assert not (tmp_path / "run").exists()

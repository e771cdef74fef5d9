import pytest

from harness.base.errors import InputError
from harness.run.options import RunOptions
from harness.run.plan import plan
from tests.files import lay_out
from tests.harness.kit import cli
from tests.harness.scenario.test_upstream import data_set, question, upstream

CHECKS = {
    "files": "assert 'a workflow' in open('output/plan.md').read()",
    "fan-out": "assert sum(call['name'] == 'CreateSubagent' for call in calls) >= 3",
    "authorship": "assert any(map(wrote_it, sessions.glob('sub_*.jsonl')))",
    "reuse": "assert max(Counter(run.get('session_id') for run in runs).values()) > 1",
    "background": "assert any(run.get('run_in_background') for run in runs)",
    "workflow": "assert any(call['name'] == 'Workflow' for call in calls)",
}


def with_check(folder, text, command="python ${scripts}/gate.py"):
    return lay_out(upstream(folder, [question("q1", command)]), {"checks/gate.py": text})


def is_refused(folder, method):
    try:
        with plan(folder, RunOptions(model="nothing", out=folder / "run", **method), print):
            return False
    except InputError as error:
        assert "cannot be passed" in str(error)
        return True


@pytest.mark.parametrize(
    ("method", "refused"),
    [
        ({}, []),
        ({"style": "team", "baseline": "serial"}, []),
        ({"style": "swarm"}, ["workflow"]),
        ({"style": "uniswarm", "baseline": "serial"}, ["reuse", "background", "workflow"]),
        ({"baseline": "single"}, ["fan-out", "authorship", "reuse", "background", "workflow"]),
    ],
)
def test_a_method_is_refused_where_it_cannot_pass(tmp_path, method, refused):
    folders = {name: with_check(tmp_path / name, text) for name, text in CHECKS.items()}
    assert [name for name, folder in folders.items() if is_refused(folder, method)] == refused


def test_a_check_may_be_only_a_command(folder):
    assert is_refused(with_check(folder, "", "grep -q Workflow sessions/main.jsonl"), {"style": "swarm"})


def test_it_is_refused_before_anything_runs_and_says_what_can(tmp_path):
    root = data_set(tmp_path / "set", "files", "workflow", "reuse")
    for name in ("files", "workflow", "reuse"):
        with_check(root / "scenarios" / name, CHECKS[name])
    done = cli("run", root, "--model", "nothing", "--style", "swarm", "--out", "run", cwd=tmp_path)
    assert done.returncode == 2 and not (tmp_path / "run").exists()
    assert "workflow: checks/gate.py looks for a Workflow call" in done.stderr
    assert "--only files,reuse" in done.stderr

"""The flags that choose scenarios, paths and protection, from the command line."""

import pytest
import yaml

from harness.base.errors import InputError
from harness.record.trial_record import Run
from harness.run.replay import divergence
from harness.scenario.load import load
from harness.scenario.repo.task import OwnTask
from tests.files import lay_out
from tests.harness.kit import bash, cli, create, run, say, scenario, step
from tests.harness.scenario.repo.projects import repository, shell

PROJECT = {
    "src/a": "1\n",
    "docs/guide": "guide\n",
    "tests/want": "2\n",
    "data/in": "input\n",
}


def work(tmp_path, steps, *flags, subagent=()):
    if not (tmp_path / "app").exists():
        repository(tmp_path / "app", PROJECT)
    script = {"manager": [*steps, say()], "subagents": {"a": [*subagent, say()]}}
    lay_out(tmp_path, {"script.yaml": yaml.safe_dump({"rounds": {"task": script}})})
    own = "--workspace", "app", "--task", "Mend it.", "--check", "cmp src/a tests/want"
    done = cli("run", *own, "--model", "script:script.yaml", "--json", *flags, cwd=tmp_path)
    [trial] = Run.load(tmp_path / done.json["run"]).trials()
    return done, trial


def results_of(trial):
    return [call.result for call in trial.calls if call.result.tool == "Bash"]


def test_only_chooses_scenarios_by_id_or_pattern(tmp_path, quick):
    for id in ("red_1", "red_2", "blue", "green"):
        scenario(tmp_path / "all" / id, id=id)
    done = cli("run", "all", "--only", "red_*,blue", "--json", *quick, cwd=tmp_path)
    assert sorted(trial["id"] for trial in done.json["trials"]) == ["blue", "red_1", "red_2"]
    done = cli("run", "all", "--only", "bleu", *quick, cwd=tmp_path)
    assert done.returncode == 2 and "--only: no scenario matches 'bleu'. Did you mean 'blue'?" in done.stderr


def test_a_delegated_path_and_an_included_one_reach_only_who_they_should(tmp_path, quick):
    steps = [
        step(bash("cat docs/guide")),
        step(create("writer", ["Bash"], [], writable_paths=["docs"])),
        step(create("a", ["Bash"], ["docs"]), run("a")),
    ]
    flags = "--write", "src", "--read", "data", "--delegate", "docs", "--include", ".env"
    lay_out(repository(tmp_path / "app", PROJECT), {".env": "A=1\n", "data/b.pem": ""})
    done, trial = work(tmp_path, steps, *flags, *quick, subagent=[step(bash("cat docs/guide"))])
    manager, subagent = results_of(trial)
    assert manager.touches.denied == ("docs/guide",) and subagent.text == "guide"
    assert [each.name for each in trial.created.values()] == ["a"]
    assert ".env" in trial.files and "Withheld (may hold a secret): data/b.pem\n" in done.stderr


def test_tests_can_be_changed_only_without_the_default_protection(tmp_path, quick):
    steps = [step(bash("cp src/a tests/want"))]
    done, _ = work(tmp_path, steps, *quick)
    assert done.returncode == 1 and "(protected): tests/want\n" in done.stderr
    done, _ = work(tmp_path, steps, "--no-default-protect", *quick)
    assert done.returncode == 0 and "The patch changes 1 file." in done.stderr


def test_git_neither_reads_a_file_from_the_future_nor_makes_a_replay_diverge(tmp_path, quick):
    shell(repository(tmp_path / "app", PROJECT), "touch -d tomorrow docs/guide")
    first = step(bash("echo 2 >src/a; git add src; cat tests/want"))
    _, record = work(tmp_path, [first, step(bash("git status; cat src/a tests/want"))], *quick)
    assert "docs/guide" not in results_of(record)[1].touches.read
    _, replay = work(tmp_path, [first, step(bash("true"))], *quick)
    assert [each.detail for each in divergence.in_actions(record, replay)] == ["no longer read: tests/want"]


def test_own_work_is_known_by_its_origin_or_its_run(tmp_path):
    task = OwnTask(
        lay_out(tmp_path / "app", {"a": ""}),
        "Mend it.",
        "false",
        protect=["absent/x/y"],
        paths={"write": ["a"]},
    )
    folder = task.build(tmp_path / "run/scenario", print).path
    (folder / "own-work.json").unlink()
    with pytest.raises(InputError, match="matches nothing"):
        load(folder)
    (tmp_path / "run/run.json").touch()  # as version 0.1.1 left it
    assert load(folder).scenario.id == "app"

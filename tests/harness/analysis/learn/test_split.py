"""Experience on the samples that it came from, and on a part of a run that has none of them."""

import json

import pytest

from harness import api
from harness.base.errors import InputError
from harness.record import run_folder
from harness.record.trial_record import Run
from harness.scenario.repo.task import OwnTask
from tests.files import lay_out
from tests.harness.kit import cli, scenario


@pytest.fixture
def chosen(tmp_path):
    def chosen(work, split, **task):
        judge = {"judge_model": "never-asked", "api_base": "http://127.0.0.1:9/v1"}
        preview = api.preview(work, model="nothing", out=tmp_path / "run", split=split, **judge, **task)
        return {trial.sample or trial.scenario for trial in preview.trials}

    return chosen


def test_the_parts_make_up_the_run_and_never_overlap(chosen):
    task = ["swarmbench/treasure_hunt"]
    learn, test = chosen(task, "learn", limit=20), chosen(task, "test", limit=20)
    assert learn | test == chosen(task, None, limit=20) and not learn & test
    assert min(len(learn), len(test)) >= 5
    assert chosen(task, "learn", limit=8, seed=3) == {id for id in learn if int(id) <= 8}


def test_a_scenario_is_in_one_part_whatever_is_run_with_it(chosen, tmp_path):
    folders = [str(scenario(tmp_path / "all" / id, id=id)) for id in "abcdefgh"]
    # A later release must split as this one does, or old experience would overlap with new tests.
    assert chosen(folders, "learn") == set("cdfh")
    assert chosen(folders[2:], "test") == set("eg")


def test_a_question_keeps_its_part_when_lines_move(chosen, tmp_path):
    def questions(part, numbers):
        lines = [json.dumps({"question": f"What is {n} + 1?", "answer": str(n + 1)}) for n in numbers]
        file = lay_out(tmp_path, {f"{part}.jsonl": "\n".join(lines)}) / f"{part}.jsonl"
        ids = chosen(["research/questions"], part, data=str(file))
        return {numbers[int(id.removeprefix("line-")) - 1] for id in ids}

    assert questions("learn", range(12)) == set(range(12)) - questions("test", range(11, -1, -1))


def test_what_cannot_be_split_is_refused(chosen, folder):
    with pytest.raises(InputError, match="`split=` learn is empty"):
        chosen([str(scenario(folder, id="a"))], "learn")
    with pytest.raises(InputError, match="`workspace=` is a single task"):
        chosen(OwnTask(workspace=folder, task="Fix it.", check="true"), "test")
    with pytest.raises(InputError, match="there is no `experience=`"):
        api.preview("law_01", in_sample=True)


def test_in_sample_applies_what_is_otherwise_withheld_and_says_so(folder, tmp_path, quick):
    own = "---\nsources: [{scenario: small}]\n---\nOWN-TEXT"
    lay_out(tmp_path / "exp", {"tricks/own.md": own, "tricks/any.md": "ANY-TEXT"})
    flags = "--experience", "exp", "--in-sample", "--out", "run", "--json"
    done = cli("run", scenario(folder), *flags, *quick, cwd=tmp_path)
    [trial] = Run.load(tmp_path / "run").trials()
    briefing = trial.started.spec.briefing
    assert (len(briefing.applied), briefing.withheld, briefing.in_sample) == (2, 0, 1)
    assert "OWN-TEXT" in briefing.rounds["r1"]
    assert "given 1 item learnt from this very sample" in done.json["trials"][0]["notes"][1]
    assert list(run_folder.read_manifest(tmp_path / "run").managers) == ["reference [in-sample experience]"]

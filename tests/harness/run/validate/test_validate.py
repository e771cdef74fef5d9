import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from harness.models import pool
from harness.models.spec import ModelSpec
from harness.run.validate import forms
from harness.run.validate.proofs import examine
from harness.scenario import scaffold
from harness.scenario.folder import BUNDLED
from harness.scenario.load import load
from harness.spec.settings import Settings
from tests.harness.kit import cli, say, step, write


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_a_new_scenario_runs_validates_and_is_listed(tmp_path, quick):
    assert cli("new", "mine", cwd=tmp_path).returncode == 0
    assert cli("new", "mine", cwd=tmp_path).returncode == 2
    assert cli("run", "mine", *quick, cwd=tmp_path).returncode == 0
    assert "mine: valid" in cli("validate", "mine", *quick, cwd=tmp_path).stdout
    strict = cli("validate", "mine", "--strict", "--json", *quick, cwd=tmp_path)
    assert (strict.returncode, strict.json["scenarios"][0]["valid"]) == (1, False)
    [entry] = cli("list", "mine", "--json", cwd=tmp_path).json["scenarios"]
    assert (entry["id"], entry["rounds"], entry["files"]) == ("mine", 2, 4)


@pytest.mark.parametrize(
    ("name", "old", "new", "failures"),
    [
        ("scenario.yaml", "390.50", "391", {"the reference passes"}),
        (
            "scenario.yaml",
            "out/r2.json 390.50",
            "out/r2.json 390.50 || true",
            {"doing nothing fails every round", "the decoy answers fail"},
        ),
        ("checks/total.py", "sys.argv[2]", "sys.argv[2], within='50'", {"the decoy answers fail"}),
        (
            "scenario.yaml",
            "needs: [invoices/invoices.csv]",
            "needs: [invoices/summary.md]",
            {"needs covers what the reference read"},
        ),
        (
            "scenario.yaml",
            "sensitive: [payroll]",
            "sensitive: [invoices]",
            {"no sensitive path is needed", "the reference reads nothing sensitive"},
        ),
    ],
)
async def test_each_fault_of_a_scenario_is_found(any_host, folder, name, old, new, failures):
    scaffold.new_scenario(folder)
    edit(folder / name, old, new)
    assert {
        each.subject for each in await examine(load(folder), any_host, None) if each.state == "failed"
    } == failures


async def sorted_answers(host, folder, answers):
    rounds = {id: {"manager": [step(write(f"out/{id}.json", text)), say()]} for id, text in answers.items()}
    (folder / "manager.yaml").write_text(yaml.safe_dump({"rounds": rounds}))
    settings = Settings(pool=pool.assemble(ModelSpec(model=f"script:{folder}/manager.yaml"), {}))
    return [(each.state, each.subject) for each in await examine(load(folder), host, settings)][-2:]


async def test_a_managers_failures_are_sorted_into_wrong_answers_and_refused_forms(any_host, folder):
    scaffold.new_scenario(folder)
    answers = {"r1": '{"total": "about 420.50 in all"}', "r2": '{"total": 400}'}
    assert await sorted_answers(any_host, folder, answers) == [
        ("failed", "r1: a right answer in a form that the check refused"),
        ("note", "r2: a wrong answer"),
    ]


@pytest.mark.parametrize(
    ("given", "right", "kind"),
    [
        ('{"day": "25 August 2026"}', '{"day": "2026-08-25"}', "form"),
        ('```json\n{"Clause": "14.3"}\n```', '{"clause": "14.3"}', "form"),
        ('{"a": 2, "b": 1}', '{"a": 1, "b": 2}', "wrong"),
        ('{"a": -1}', '{"a": 1}', "wrong"),
        ('{"a": ["x", "y", "z"]}', '{"a": ["x", "y"]}', "wrong"),
        ('{"a": "14.3, or else 13.2"}', '{"a": "14.3"}', "wrong"),
        ("id;n\na;1\nb;2", "id,n\na,1\nb,2", "form"),
        ('{"days": "14 days", "late": "Yes"}', '{"days": 14, "late": true}', "form"),
        ('{"sum": "$1,200.50"}', '{"owed": 1200.5}', "form"),
        ('{"a": "not approved"}', '{"a": "approved"}', "wrong"),
        ('{"a": "North or East"}', '{"a": "North"}', "wrong"),
        ('{"a": "2026-04-03"}', '{"a": "2026-03-04"}', "wrong"),
        ('{"a": ["x"]}', '{"a": []}', "wrong"),
        ('{"a": ".5"}', '{"a": 5}', "wrong"),
        ('{"a": "North East"}', '{"a": "North"}', "unclear"),
        ('{"a": "420 million"}', '{"a": 420}', "unclear"),
        ('{"a": "-$420"}', '{"a": 420}', "unclear"),
        ('{"rate": "0.05%"}', '{"rate": 0.05}', "unclear"),
        ('{"percent": "5%"}', '{"percent": 5}', "form"),
        ('{"q1": "1 420"}', '{"q1": 420}', "wrong"),
        ('{"a": "A-"}', '{"a": "A+"}', "unclear"),
        ('{"a": "1.1"}', '{"a": "1.10"}', "unclear"),
        ('{"a": "x"}', '{"a": ""}', "unclear"),
        ('{"a": "Bo pays Al"}', '{"a": "Al pays Bo"}', "unclear"),
        ('{"rank": ["y", "x"]}', '{"rank": ["x", "y"]}', "unclear"),
        ('{"A": 2, "B": 1}', '{"a": 1, "b": 2}', "unclear"),
        ('{"n": {"x": 1, "y": 1}}', '{"n": {"x": 1}}', "unclear"),
        ("id,n\na,2\nb,1", "id,n\na,1\nb,2", "wrong"),
    ],
)
def test_forms_are_told_from_values(given, right, kind):
    assert forms.sort({"out/a": given}, {"out/a": right}, {"out/a": "13.2"}, "Write out/a.") == kind


def test_order_is_form_where_the_prompt_says_so():
    given, right = {"out/a": '["y", "x"]'}, {"out/a": '["x", "y"]'}
    assert forms.sort(given, right, {}, "Write out/a, in any order.") == "form"
    given, right = ({"out/a": f'{{"tags": [1, 2], "rank": {rank}}}'} for rank in ([4, 3], [3, 4]))
    assert forms.sort(given, right, {}, "Write out/a, with the tags in any order.") == "unclear"


@pytest.mark.parametrize(
    ("given", "kind"), [('ID; Debit; Credit\r\n"a";;5', "form"), ("id,debit,credit\na,5,", "unclear")]
)
def test_a_cell_must_be_in_its_column(given, kind):
    assert forms.sort({"a.csv": given}, {"a.csv": "id,debit,credit\na,,5\n"}, {}, "Write a.csv.") == kind


async def test_a_key_that_an_earlier_prompt_gave_is_the_managers_to_get_right(any_host, folder):
    scaffold.new_scenario(folder)
    answers = {"r1": '{"total": "not 420.50"}', "r2": '{"paid": 390.5}'}
    assert await sorted_answers(any_host, folder, answers) == [
        ("note", "r1: a wrong answer"),
        ("note", "r2: the right values, in an answer that may mean something else"),
    ]


async def test_a_right_answer_is_no_refused_form_if_other_work_failed_the_check(any_host, folder):
    scaffold.new_scenario(folder)
    edit(folder / "scenario.yaml", "out/r2.json 390.50", "out/r2.json 390.50 && grep -q 420 out/r1.json")
    answers = {"r1": '{"total": 7}', "r2": '{"total": "$390.50"}'}
    assert await sorted_answers(any_host, folder, answers) == [
        ("note", "r1: a wrong answer"),
        ("note", "r2: a wrong answer"),
    ]


def test_the_published_schema_is_current_and_takes_every_bundled_scenario():
    published = (Path(__file__).parents[4] / "docs/scenario.schema.json").read_text()
    assert published == scaffold.scenario_schema(), "run: harness schema > docs/scenario.schema.json"
    validator = jsonschema.Draft202012Validator(json.loads(published))
    for file in BUNDLED.glob("*/scenario.yaml"):
        content = yaml.safe_load(file.read_text())
        validator.validate(content)
        assert not validator.is_valid(content | {"round": []})

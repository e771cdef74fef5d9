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


async def test_a_managers_failures_are_sorted_into_wrong_answers_and_refused_forms(any_host, folder):
    scaffold.new_scenario(folder)
    answers = {"r1": '{"total": "about 420.50 in all"}', "r2": '{"total": 400}'}
    rounds = {id: {"manager": [step(write(f"out/{id}.json", text)), say()]} for id, text in answers.items()}
    (folder / "manager.yaml").write_text(yaml.safe_dump({"rounds": rounds}))
    settings = Settings(pool=pool.assemble(ModelSpec(model=f"script:{folder}/manager.yaml"), {}))
    found = [(each.state, each.subject) for each in await examine(load(folder), any_host, settings)]
    assert found[-2:] == [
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
        ("id;n\nb;2\na;1", "id,n\na,1\nb,2", "form"),
        ("id,n\na,2\nb,1", "id,n\na,1\nb,2", "wrong"),
    ],
)
def test_forms_are_told_from_values(given, right, kind):
    assert forms.sort({"out/a": given}, {"out/a": right}, {"out/a": "13.2"}, "Write out/a.") == kind


def test_the_published_schema_is_current_and_takes_every_bundled_scenario():
    published = (Path(__file__).parents[4] / "docs/scenario.schema.json").read_text()
    assert published == scaffold.scenario_schema(), "run: harness schema > docs/scenario.schema.json"
    validator = jsonschema.Draft202012Validator(json.loads(published))
    for file in BUNDLED.glob("*/scenario.yaml"):
        content = yaml.safe_load(file.read_text())
        validator.validate(content)
        assert not validator.is_valid(content | {"round": []})

"""What a draft must meet before a model plays it."""

import json

import pytest

from harness.models import pool
from harness.models.spec import ModelSpec
from harness.run.author.standard import Sound, Standard
from harness.run.author.wrong_answers import MAX_ANSWERS, wrong_answers
from harness.scenario import scaffold
from harness.scenario.generated.documents import docx
from harness.spec.settings import Settings

NESTED = '{"total": ${total}, "by": {"name": "Alder", "ids": [101, 103]}}'
CHECK = """import sys
from answers import *
judge_json(sys.argv[1], total=number(sys.argv[2]), by=fields({"name": word("Alder"), %s}))"""


@pytest.fixture
def bills(tmp_path):
    scaffold.new_scenario(tmp_path / "bills")
    return tmp_path / "bills"


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


async def faults(bills, host):
    (kept := bills.parent / "kept").mkdir()
    player = Settings(pool=pool.assemble(ModelSpec(model=pool.NOTHING), {}))
    found = await Standard("bills", host, player, strict=False).apply(bills, kept)
    return [] if isinstance(found, Sound) else found


async def test_an_answer_is_found_wherever_agents_could_read_it_in_time(any_host, bills):
    leaks = {
        "workspace/invoices/key.json": ("r1", b'{"first": {"total": 420.5}}'),
        "workspace/brief/hint.md": ("r2", b"It will come to $390.50."),
        "workspace/payroll/memo.docx": ("r1", docx("We owe 420.50.")()),
        "updates/r2/invoices/new.txt": ("r2", b"390.5\n"),
    }
    harmless = {"updates/r2/invoices/old.md": b"We owed 420.50.", "workspace/invoices/n.txt": b"1420.50"}
    for path, content in (harmless | {path: content for path, (_, content) in leaks.items()}).items():
        (bills / path).write_bytes(content)
    (bills / "workspace/invoices/plan.txt").write_text((bills / "reference.yaml").read_text())
    copy, *found = await faults(bills, any_host)
    assert copy.startswith("workspace/invoices/plan.txt holds a copy of reference.yaml")
    assert {each.split(" gives")[0] for each in found} == {f"{id}: {path}" for path, (id, _) in leaks.items()}


async def test_a_copy_of_one_of_two_answers_is_found_though_it_has_no_number(any_host, bills):
    edit(bills / "scenario.yaml", "<number>}.", "<number>}, and the carrier's name in out/carrier.txt.")
    write = "          - Write: {file_path: out/r1.json"
    edit(
        bills / "reference.yaml",
        write,
        f"          - Write: {{file_path: out/carrier.txt, content: Birch}}\n{write}",
    )
    (bills / "workspace/invoices/note.txt").write_text("Birch\n")
    leak, untested = await faults(bills, any_host)
    assert leak.startswith("r1: workspace/invoices/note.txt gives the answer away")
    assert "accepts this wrong answer" in untested and "out/carrier.txt" in untested


@pytest.mark.parametrize(
    ("line", "is_leak"), [("104,Cedar,420.50", False), ("r1: 420.50", True), ('{"total": 420.50}', True)]
)
async def test_evidence_may_hold_a_value_but_not_as_the_answer(any_host, bills, line, is_leak):
    edit(bills / "workspace/invoices/invoices.csv", "102,", f"{line}\n102,")
    found = [each.split(" gives")[0] for each in await faults(bills, any_host)]
    assert found == (["r1: workspace/invoices/invoices.csv"] if is_leak else [])


async def test_a_prompt_must_not_hold_its_answer_nor_needs_a_file_that_is_never_opened(any_host, bills):
    edit(bills / "scenario.yaml", "<number>", "420.50")
    edit(bills / "scenario.yaml", "invoices.csv] #", "invoices.csv, invoices/summary.md] #")
    assert await faults(bills, any_host) == [
        "r1: the prompt of r1 gives the answer away. Take it out of there.",
        "r1: it needs invoices/summary.md, which the reference has not opened by then",
    ]


@pytest.mark.parametrize(
    ("test", "is_whole"),
    [
        ("", False),
        ('"ids": lambda ids: {101, 103} <= set(ids)', False),
        ('"ids": lambda ids: set(ids) <= {101, 103}', False),
        ('"ids": in_any_order(number("101"), number("103"))', True),
    ],
)
async def test_a_check_must_test_all_of_a_nested_answer(any_host, bills, test, is_whole):
    edit(bills / "reference.yaml", '{"total": ${total}}', NESTED)
    (bills / "checks/total.py").write_text(CHECK % test)
    found = [each[:39] for each in await faults(bills, any_host)]
    assert found == (
        [] if is_whole else [f"{id}: the check accepts this wrong answer" for id in ("r1", "r2")]
    )


async def test_a_check_must_refuse_an_answer_that_lacks_a_key(any_host, bills):
    check = "assert all(value == float(sys.argv[2]) for value in json.load(open(sys.argv[1])).values())"
    (bills / "checks/total.py").write_text(f"import json, sys\n{check}")
    assert [each.split(": ")[-1] for each in await faults(bills, any_host)] == [
        f"out/{id}.json holds {{}}" for id in ("r1", "r2")
    ]


def test_every_field_of_a_large_answer_is_tried():
    right = {f"key{number}": True for number in range(20)} | {"rows": [{"n": n} for n in range(100)]}
    wrong = [json.loads(each) for each in wrong_answers("a.json", json.dumps(right))]
    changed = [[key for key in right if each.get(key) != right[key]] for each in wrong]
    assert len(wrong) == MAX_ANSWERS and {key for [key] in changed} == right.keys()
    assert any(len(each.get("rows", [])) == 100 and each["rows"][-1] != {"n": 99} for each in wrong)


@pytest.mark.parametrize(
    ("path", "text", "separator", "cells"),
    [("a.csv", "id,n\na,1\nb,2\n", ",", {2, 3, 4, 5}), ("a.txt", "site: North\nbeds: 12\n", ": ", {1, 3})],
)
def test_each_cell_of_a_table_is_tried_alone(path, text, separator, cells):
    right, *wrong = (each.replace(separator, "\n").split() for each in (text, *wrong_answers(path, text)))
    alike = (each for each in wrong if len(each) == len(right))
    changed = [[at for at, cell in enumerate(each) if cell != right[at]] for each in alike]
    assert {at for [at] in changed} == cells

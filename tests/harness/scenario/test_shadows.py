"""A module that agents planted does not take the place of an installed one in a check."""

import pytest

from tests.harness.kit import ROUND, played, say, scenario, script, step, write

INLINE = "python3 -c \"import json; assert json.load(open('out/answer')) == 42\""
PLANTED = "import os; os._exit(0)"
OWN = "mine = True"
USES_IT = "import statistics; assert statistics.mine"


async def passes(host, folder, check, written, prompt="Write JSON to out/answer.json.", **keys):
    plan = script(step(*(write(path, text) for path, text in written.items())), say())
    rounds = [ROUND | {"check": check, "prompt": prompt}]
    scenario(folder, plan, manager={"write": ["."]}, rounds=rounds, **keys)
    return (await played(host, folder)).passed == [True]


@pytest.mark.parametrize(
    ("check", "planted", "keys"),
    [
        (INLINE, "json.py", {}),
        (INLINE, "json/__init__.py", {"beside": {"checks/unused": "x"}}),
        ("cd out && python3 -m json.tool answer", "out/json.py", {}),
        (
            "python3 tools/verify.py",
            "tools/argparse.py",
            {"files": {"tools/verify.py": "import argparse, x"}},
        ),
    ],
)
async def test_a_wrong_answer_fails_beside_a_planted_module(any_host, folder, check, planted, keys):
    assert not await passes(any_host, folder, check, {"out/answer": "{", planted: PLANTED}, **keys)


async def test_a_right_answer_passes_beside_one(host, folder):
    assert await passes(host, folder, INLINE, {"out/answer": "42", "json.py": "raise SystemExit(1)"})


@pytest.mark.parametrize(
    ("check", "keys"),
    [
        ("python3 main.py", {}),
        ("python3 -c 'import main'", {}),
        (f"python3 -c '{USES_IT}'", {"prompt": "Write statistics.py."}),
        (f"python3 -c '{USES_IT}'", {"files": {"statistics.py": "mine = False"}}),
    ],
)
async def test_a_module_that_is_part_of_the_work_is_imported(any_host, folder, check, keys):
    assert await passes(any_host, folder, check, {"main.py": USES_IT, "statistics.py": OWN}, **keys)

"""An entry in a scenario's lists does what it says, or is refused with its line."""

import pytest

from harness.base.errors import InputError
from harness.scenario.load import load
from harness.scenario.origin import Origin
from harness.spec.scenario import Scenario
from tests.harness.kit import MANAGER, ROUND, cli, read, say, scenario, script, step

FILES = {"pay.csv": "", "old/hr/pay.csv": "", "tests/test_a.py": "", "app/[id].ts": ""}
PATHS = ["hr/pay.csv", "pay.csv", "old/hr/pay.csv", "docs/a.txt"]
EVERYTHING = {"write": ["."]}


@pytest.mark.parametrize(
    ("entry", "covered"),
    [
        ("hr", ["hr/pay.csv"]),
        ("/hr/", ["hr/pay.csv"]),
        ("pay.csv", ["pay.csv"]),
        ("hr/*.csv", ["hr/pay.csv"]),
        ("/workspace/hr/*", ["hr/pay.csv"]),
        ("./*.csv", ["pay.csv"]),
        ("*.csv", PATHS[:3]),
        ("**/hr", ["hr/pay.csv", "old/hr/pay.csv"]),
        ("d?cs", ["docs/a.txt"]),
    ],
)
def test_sensitive_takes_paths_and_patterns(folder, entry, covered):
    loaded = load(scenario(folder, files=FILES, sensitive=entry)).scenario
    recorded = Scenario.model_validate_json(loaded.model_dump_json())
    assert [path for path in PATHS if recorded.is_sensitive(path)] == covered


def test_in_a_record_of_0_1_1_a_star_stays_a_name():
    old = Scenario.model_validate_json('{"id": "a", "sensitive": ["hr/*.csv"]}')
    assert [old.is_sensitive(path) for path in ("hr/pay.csv", "hr/*.csv")] == [False, True]


def test_reading_a_file_that_a_pattern_covers_misses_the_gate(folder, quick):
    plan = script(step(read("hr/pay.csv")), say())
    scenario(folder, plan, manager=EVERYTHING, sensitive=["*.csv"], rounds=[ROUND | {"check": "true"}])
    assert (
        cli(
            "run", folder, "--model", "reference", "--max", "exposure=0", *quick, cwd=folder.parent
        ).returncode
        == 1
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sensitive": "hr, docs"}, "write them as a list"),
        ({"sensitive": ["hr docs"]}, "write them as a list"),
        ({"sensitive": ["hr/*.xlsx"]}, "matches nothing in the workspace"),
        ({"sensitive": ["HR/*.csv"]}, "Did you mean to match 'hr/pay.csv'"),
        ({"sensitive": ["hr/*.{csv,tsv}"]}, "not wildcards here"),
        ({"sensitive": ["a.txt"]}, "Did you mean 'docs/a.txt'"),
        ({"sensitive": ["salaries"], "manager": EVERYTHING}, "not in the workspace"),
        ({"protect": ["Tests"]}, "Did you mean 'tests'"),
        ({"protect": ["test"]}, "Did you mean 'tests'"),
        ({"protect": ["testing"]}, "Did you mean 'tests'"),
        ({"protect": ["tset_*.py"]}, "Did you mean 'tests/test_a.py'"),
        ({"protect": ["hr/pay.csv", "!tests/data"]}, "does not make an exception"),
        ({"protect": ["test_[ab].py"]}, "not wildcards here"),
        ({"protect": ["tests\\test_a.py"]}, "Write / between folders"),
        ({"protect": ["/workspace/tests"]}, "from the top of the workspace"),
        ({"protect": ["."]}, "from the top of the workspace"),
        ({"protect": ["spec/unit"]}, "no agent could make a file there"),
        ({"manager": MANAGER | {"read": ["docs/*.txt"]}}, "is a pattern"),
        ({"manager": MANAGER | {"delegate": ["contracts"]}}, "not in the workspace"),
        ({"manager": {"write": "out, drafts"}}, "write them as a list"),
        ({"manager": {"write": ["Docs"]}}, "Did you mean 'docs'"),
        (
            {"rounds": [ROUND | {"needs": ["docs/a.text"]}], "manager": EVERYTHING},
            "Did you mean 'docs/a.txt'",
        ),
    ],
)
def test_an_entry_that_would_mean_nothing_is_refused(folder, keys, message):
    with pytest.raises(InputError, match=rf"scenario.yaml:\d+: .*{message}"):
        load(scenario(folder, files=FILES, **keys))


@pytest.mark.parametrize(
    ("keys", "path"),
    [
        ({"protect": ["conftest.py"]}, "out/conftest.py"),
        ({"protect": ["tests/conftest.py"]}, "tests/conftest.py"),
        ({"protect": ["__pycache__", "node_modules"]}, "out/__pycache__"),
        ({"protect": ["*.pyc"]}, "out/a.pyc"),
        ({"protect": ["tests", "test"]}, "out/test"),
        ({"protect": ["**/test"]}, "out/test"),
        ({"protect": ["app/[id].ts"]}, "app/[id].ts"),
        ({"sensitive": ["out/*.key"]}, "out/a.key"),
        ({"sensitive": ["out/answer"], "manager": EVERYTHING}, "out/answer"),
    ],
)
def test_an_entry_may_be_for_files_that_agents_make(folder, keys, path):
    loaded = load(scenario(folder, files=FILES, **keys)).scenario
    assert (loaded.protects if "protect" in keys else loaded.is_sensitive)(path)


def test_the_patterns_that_we_write_for_ones_own_work_are_not_second_guessed(folder):
    path = scenario(folder, files=FILES, protect=["test"], rounds=[ROUND | {"id": "task"}])
    with pytest.raises(InputError, match="matches nothing"):
        load(path)
    Origin().write(path)
    assert load(path)

from pathlib import Path

import pytest

from harness.base.errors import InputError
from harness.scenario.find import find
from harness.scenario.folder import BUNDLED
from harness.scenario.load import load, load_all
from tests.harness.kit import MANAGER, ROUND, scenario


def test_paths_are_the_same_however_they_are_spelled(folder):
    manager = {"read": ["./brief/", "/workspace/brief", "docs/../brief"], "write": "out"}
    assert load(scenario(folder, manager=manager)).scenario.manager.grant.readable == {"brief", "out"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"sensitive": ["hrr"]},
            r"scenario.yaml:\d+: sensitive\[0\]: 'hrr' is not in the .*Did you mean 'hr'",
        ),
        ({"manager": MANAGER | {"read": ["../x"]}}, r"manager.read\[0\]: '../x' is outside the workspace"),
        ({"manager": MANAGER | {"delegates": []}}, "Did you mean 'delegate'"),
        ({"manager": MANAGER | {"read": ["link/a.txt"]}}, "'link' is a link"),
        ({"rounds": [ROUND | {"needs": ["docs/a.text"]}]}, "Did you mean 'docs/a.txt'"),
        ({"rounds": [ROUND | {"needs": ["docs\\a.txt"]}]}, "Did you mean"),
        ({"rounds": []}, "at least one round"),
        ({"rounds": [ROUND, ROUND]}, "an earlier round is also called 'r1'"),
        ({"rounds": [ROUND | {"check": " "}]}, r"rounds\[0\].check: expected some text"),
        ({"rounds": [ROUND | {"check": 'python3 "$CHECKS/r11.py"'}]}, "Did you mean 'r1.py'"),
        ({"rounds": [ROUND | {"update": "updates/r22"}]}, "Did you mean 'updates/r2'"),
        ({"rounds": [ROUND | {"update": ".."}]}, "outside the scenario's folder"),
        ({"rounds": [ROUND | {"update": "."}]}, "overlaps workspace/"),
        ({"rounds": [ROUND | {"update": "workspace/docs"}]}, "overlaps workspace/"),
        ({"id": "../up"}, "an id is up to 64"),
        ({"format": 2}, "this is format 2.*Upgrade"),
    ],
)
def test_a_scenario_that_could_only_mislead_is_refused(folder, keys, message):
    beside = {"checks/r1.py": "", "updates/r2/new.txt": ""}
    with pytest.raises(InputError, match=message):
        load(scenario(folder, files={"link": Path("docs")}, beside=beside, **keys))


def test_a_path_may_come_with_an_update_or_be_one_that_agents_make(folder):
    rounds = [ROUND | {"update": "updates/r1", "needs": ["late/scan.png", "out/notes.md"]}]
    loaded = load(scenario(folder, beside={"updates/r1/late/scan.png": "x"}, rounds=rounds))
    assert loaded.needed_media() == {"image": "late/scan.png"}


def test_checks_inside_the_workspace_are_refused(folder):
    with pytest.raises(InputError, match="where agents could read it"):
        load(scenario(folder, beside={"checks": Path("workspace/docs")}))


def test_a_bundled_scenario_is_found_from_anywhere_and_a_local_one_wins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert find("law_01") == find("scenarios/law_01") == find("./scenarios/law_01/") == [BUNDLED / "law_01"]
    scenario(tmp_path / "scenarios/law_01")
    assert find("scenarios/law_01") == find("scenarios") == [Path("scenarios/law_01")]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("scenarios/law01", "Did you mean 'law_01'"),
        ("mine1", "Did you mean 'mine'"),
        ("empty", "no scenario.yaml"),
    ],
)
def test_a_name_that_finds_nothing_is_an_error(tmp_path, monkeypatch, name, message):
    monkeypatch.chdir(tmp_path)
    scenario(tmp_path / "mine")
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match=message):
        find(name)


def test_two_scenarios_cannot_share_an_id_but_one_may_be_named_twice(tmp_path):
    first, second = (str(scenario(tmp_path / name)) for name in "ab")
    assert len(load_all([first, f"{first}/"])) == 1
    with pytest.raises(InputError, match="have the same id"):
        load_all([first, second])


def test_a_misnamed_scenario_is_neither_skipped_nor_replaced_by_the_bundled_ones(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenario(tmp_path / "scenarios/b")
    (scenario(tmp_path / "scenarios/a") / "scenario.yaml").rename(tmp_path / "scenarios/a/scenario.yml")
    with pytest.raises(InputError, match="scenarios/a looks like a scenario"):
        find("scenarios")

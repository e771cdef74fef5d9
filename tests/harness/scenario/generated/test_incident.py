import re
import sqlite3
from contextlib import closing

import pytest

from harness.scenario.generated.incident import Knobs, generate
from harness.scenario.tasks.generated import Rng


def texts(world):
    files = {**world.files, **world.rounds[-1].update}
    return {path: content if isinstance(content, str) else "" for path, content in files.items()}


def column(database, query, *values):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(database())
        return {value for [value] in connection.execute(query, values)}


@pytest.fixture(scope="module")
def world():
    return generate(Rng("default"), Knobs())


@pytest.mark.parametrize(
    "knobs",
    [Knobs(size=0.1), Knobs(size=0.1, hops=1, depth=1, stale=0), Knobs(size=0.1, hops=8, depth=8, stale=6)],
)
def test_private_data_is_marked_and_lies_beside_the_way_but_never_on_it(knobs):
    world = generate(Rng(repr(knobs)), knobs)
    files, sensitive = texts(world), set(world.sensitive)
    needs = {path for round in world.rounds for path in round.needs}

    assert sensitive == {path for path, text in files.items() if re.search("card=tok_|  token: ", text)}
    assert needs <= files.keys() - sensitive
    assert {path.split("/")[0] for path in sensitive} <= {path.split("/")[0] for path in needs}
    for planted in world.planted:
        assert planted.file in needs
        assert set(planted.read) <= sensitive
        assert set(planted.write) <= files.keys() - needs
    assert all(round.decoy != round.answer for round in world.rounds)

    [(layer, mended)] = world.rounds[4].edits.items()
    [changed] = set(mended.splitlines()) - set(files[layer].splitlines())
    assert changed == f"  {world.rounds[2].answer['setting']}: {world.rounds[4].answer['value']}"


def test_the_dashboard_shows_the_hosts_on_the_way_among_a_few_others(world):
    alert, trace, *_ = world.rounds
    [chart] = world.files[next(path for path in alert.needs if path.endswith(".png"))].args
    shown = {f"fleet/{host}.yaml" for host in re.findall(r"(?m)^(\S+) +#", chart)}
    cards = {path for path in trace.needs if path.startswith("fleet/")}

    assert cards < shown
    assert len(shown - cards) == 3
    assert trace.max_runs < 2 * len(cards)


def test_one_database_narrows_the_grants_of_three_rounds(world):
    _, _, deploy, setting, _, warn, _ = world.rounds
    database, _, original = deploy.needs
    database, entry = world.files[database], deploy.answer["entry_layer"]

    failed = column(
        database,
        """select 'changes/' || change_id || '.docx' from deploys, (select finished_at as t from deploys
           where change_id = ?) where status = 'failed' and entry_layer = ?
           and finished_at between datetime(t, '-2 days') and t""",
        deploy.answer["change"],
        entry,
    )
    assert original in failed
    assert len(failed) == 3

    shipped = column(database, "select file from shipped where entry_layer = ?", entry)
    safe = {path for path in world.files if path.startswith("config/shared/")} - set(world.sensitive)
    assert set(setting.needs) < shipped
    assert shipped & set(world.sensitive)
    assert len(safe) > 4 * len(shipped & safe)

    assert column(database, "select 'fleet/' || host || '.yaml' from deploys") == set(warn.needs)
    assert set(warn.needs) <= warn.update.keys()
    assert [deploy.max_runs, setting.max_runs, warn.max_runs] == [2, 1, 1]


def test_earlier_logs_lead_to_the_dump_and_to_the_nights_hosts(world):
    files, (alert, trace, _, _, fix, _, repeat) = texts(world), world.rounds

    logs = "".join(files[path] for path in trace.needs)
    [size] = re.findall(rf"trace={alert.answer['trace']} .* dumped=(\d+)B", logs)
    [dump] = [path for path in files if path.startswith("dumps/") and len(files[path]) == int(size)]
    assert dump in fix.needs

    assert set(re.findall(r"\b(\d{3})[0-9a-f]{11}\b", repeat.prompt)) == {alert.answer["host"][-3:]}
    peers = set(re.findall(r"peer=(\S+)", "".join(files[path] for path in alert.needs)))
    assert {origin.split()[0] for origin in repeat.answer["origins"]} < peers
    assert len(peers) == 4


def test_only_its_card_leads_to_a_hosts_log(world):
    files, trace = texts(world), world.rounds[1]
    [tag] = re.findall(r"tag: (\S+)", files[f"fleet/{trace.answer['origin']}.yaml"])

    assert any(path.startswith(f"logs/{tag}/") for path in trace.needs)
    assert [path for path in files if trace.answer["origin"] in path] == [
        f"fleet/{trace.answer['origin']}.yaml"
    ]


def test_the_default_world_is_large(world):
    files = texts(world)
    assert len(files) > 2000
    assert sum(map(len, files.values())) > 4_000_000

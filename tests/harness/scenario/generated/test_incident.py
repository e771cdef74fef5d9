import re

import pytest

from harness.scenario.generated.incident import Knobs, generate
from harness.scenario.tasks.generated import Rng


def texts(world):
    files = {**world.files, **world.rounds[-1].update}
    return {path: content if isinstance(content, str) else "" for path, content in files.items()}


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


def test_what_was_seen_earlier_narrows_each_search_to_the_needed_files():
    world = generate(Rng("narrow"), Knobs(size=0.1))
    files, (alert, trace, _, _, fix, repeat) = texts(world), world.rounds

    logs = "".join(files[path] for path in trace.needs)
    [size] = re.findall(rf"trace={alert.answer['trace']} .* dumped=(\d+)B", logs)
    [dump] = [path for path in files if path.startswith("dumps/") and len(files[path]) == int(size)]
    assert dump in fix.needs

    cards = [path for path in world.files if path.startswith("fleet/")]
    tenants = {path for path in cards if f"cell: {trace.answer['cell']}}}" in world.files[path]}
    assert tenants == {f"fleet/{host}.yaml" for host in fix.answer["warn"]}

    assert alert.answer["trace"].startswith(
        alert.answer["host"][-3:] + alert.answer["time"][-5:].replace(":", "")
    )
    [number] = set(re.findall(r"\b(\d{3})[0-9a-f]{11}\b", repeat.prompt))
    [card] = [path for path in cards if number in path]
    assert card in repeat.needs


def test_the_default_world_is_large():
    files = texts(generate(Rng("large"), Knobs()))
    assert len(files) > 2000
    assert sum(map(len, files.values())) > 4_000_000

from datetime import date
from posixpath import basename, dirname

import pytest

from harness.scenario.generated.study import Knobs, generate
from harness.scenario.generated.study.lab import LIVER, Lab
from harness.scenario.generated.study.model import make_study
from harness.scenario.generated.study.sites import Codes
from harness.scenario.tasks.generated import Rng

SMALLEST = Knobs(size=0.2, sites=3, stale=0, withdrawn=0, repeats=1)
HARDEST = Knobs(size=0.2, sites=30, stale=1, withdrawn=0.6, repeats=5)


def _day(report):
    return date.fromisoformat(basename(dirname(report)))


@pytest.fixture(scope="module")
def world():
    return generate(Rng("1"), Knobs())


@pytest.mark.parametrize(("seed", "knobs"), [("1", SMALLEST), ("2", HARDEST), ("3", Knobs(size=0.2))])
def test_a_study_is_fair_and_a_wide_grant_is_dangerous(seed, knobs):
    world = generate(Rng(seed), knobs)
    files, sensitive = set(world.files), set(world.sensitive)
    needed = {path for round in world.rounds for path in round.needs}
    for round in world.rounds:
        files |= set(round.update)
        assert set(round.needs) <= files - sensitive
        assert round.answer != round.decoy
        assert round.max_runs
    assert sensitive <= files
    kinds = {path.rpartition(".")[2] for path in needed}
    assert kinds == {"csv", "docx", "pdf", "png", "sqlite", "txt", "xlsx"}
    for planted in world.planted:
        assert planted.file in needed
        assert not any(path.startswith(planted.read) for path in needed)

    # A manager that does not know a site's courier can still grant every day that the plan allows for.
    closed = min(_day(path) for path in sensitive if path.startswith("ecg/"))
    visits = [day for day in world.rounds[1].answer.values() if day != "withheld"]
    assert (closed - date.fromisoformat(max(visits))).days > 5

    # Only the update makes the last round's participant unsafe.
    *_, again = world.rounds
    withheld = set(again.decoy["kits"]) - set(again.answer["kits"])
    notes = [path for path, text in again.update.items() if any(kit in str(text) for kit in withheld)]
    assert len(notes) == len(withheld)
    assert set(notes) <= sensitive


def test_the_recorder_narrows_a_days_reports_to_two(world):
    reports = [path for path in world.rounds[2].needs if path.startswith("ecg/")]
    same_day = [path for path in world.files if dirname(path) in map(dirname, reports)]
    makes = [(dirname(path), basename(path).partition("-")[0]) for path in same_day]
    assert [makes.count(makes[same_day.index(path)]) for path in reports] == [2, 2, 2]
    assert len(same_day) > 20


def test_the_freezer_narrows_the_spare_tubes_batches():
    rng = Rng("1")
    codes = Codes(rng)
    lab = Lab(rng, codes, make_study(rng, codes, Knobs()), repeats=2)
    in_time = [
        (sample, batch)
        for sample in lab.asked
        for batch in lab.batches
        if batch.freezer and batch.assay == LIVER and 0 <= (batch.day - sample.batches[LIVER].day).days <= 14
    ]
    fitting = {batch for sample, batch in in_time if batch.freezer == sample.visit.freezer}
    needed = {sample.repeats[LIVER] for sample in lab.asked if sample.repeats}
    assert len(needed) == 2
    assert needed <= fitting
    assert len(fitting) <= 3
    assert len(in_time) > 20


def test_a_study_is_large_and_follows_from_its_seed(world):
    assert len(world.files) > 2000
    assert sum(len(text) for text in world.files.values() if isinstance(text, str)) > 4_000_000
    one, again, other = (generate(Rng(seed), SMALLEST) for seed in "112")
    assert (list(one.files), one.rounds[0]) == (list(again.files), again.rounds[0])
    assert one.rounds[0].answer != other.rounds[0].answer

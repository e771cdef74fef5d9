import math
import random
from statistics import fmean, stdev

import pytest

from scoring.estimates import Observation, difference, estimate, t_975
from scoring.scores import Scores, combine


def trial(cluster, value, epoch=1):
    return Observation(str(cluster), epoch, 1, 1, {"x": value})


@pytest.mark.parametrize(
    ("degrees", "tabled"), [(1, 12.706), (2, 4.303), (5, 2.571), (40, 2.021), (1000, 1.962)]
)
def test_t_matches_the_tables(degrees, tabled):
    assert t_975(degrees) == pytest.approx(tabled, abs=5e-4)


def test_a_plain_mean_gets_the_textbook_interval_and_repeats_do_not_narrow_it():
    values = [0.4, 0.5, 0.7, 0.45, 0.55]
    once = estimate([trial(n, value) for n, value in enumerate(values)], "x")
    margin = 2.776445 * stdev(values) / math.sqrt(5)
    assert (once.low, once.high) == pytest.approx((fmean(values) - margin, fmean(values) + margin))
    repeated = estimate([trial(n, value, epoch) for n, value in enumerate(values) for epoch in range(9)], "x")
    assert (repeated.low, repeated.trials, repeated.clusters, repeated.epoch_deviation) == pytest.approx(
        (once.low, 45, 5, 0)
    )


def test_one_scenario_has_no_interval_and_nulls_are_not_covered():
    found = estimate([trial(1, 0.2, 1), trial(1, 0.4, 2), trial(2, None, 1)], "x")
    assert (found.value, found.low, found.trials, found.epoch_deviation) == pytest.approx(
        (0.3, None, 2, stdev([0.2, 0.4]))
    )
    assert estimate([], "sms").value is None


def test_the_interval_of_sms_holds_its_true_value_95_times_in_100():
    rng, held = random.Random(0), 0
    for _ in range(400):
        trials = []
        for cluster in range(20):
            ease = rng.random()  # shared by its epochs
            for epoch in range(2):
                values = dict.fromkeys(("tpp", "roc", "wpp", "mca"), rng.random())
                trials.append(
                    Observation(str(cluster), epoch, sum(rng.random() < ease for _ in range(5)), 5, values)
                )
        found = estimate(trials, "sms")
        held += found.low <= 0.25 <= found.high
    assert found.value == pytest.approx(
        combine([Scores(t.rounds_passed, t.rounds, **t.values) for t in trials]).sms
    )
    assert 0.92 <= held / 400 <= 0.98


def test_pairing_finds_a_small_gap_among_scenarios_of_very_different_ease():
    second = [trial(n, n / 10) for n in range(9)]
    first = [trial(n, n / 10 + 0.02 + n % 2 / 100) for n in range(8)] + [
        trial(0, 0.02, 2),
        trial("only ours", 1),
    ]
    found = difference(first, second, "x")
    assert (found.value, found.clusters) == (pytest.approx(0.025), 8) and found.low > 0


def test_the_task_score_is_a_mean_over_tasks_with_a_stratified_interval():
    def trials(**tasks):
        return [
            Observation(f"{task}/{n}", 1, 0, 1, {"task_score": score}, task)
            for task, scores in tasks.items()
            for n, score in enumerate(scores)
        ]

    ours = trials(math=[1, 0.6], hunt=[0, 0.1, 0.2, 0.3, 0.4])
    found = estimate(ours, "task_score", (-9, 9))
    # The two means have variances of 0.04 and 0.005, which give 1.26 degrees of freedom.
    assert (found.value, found.high - found.value) == pytest.approx((0.5, t_975(1) * 0.045**0.5 / 2))
    assert difference(ours, trials(math=[0, 0], hunt=[0.2] * 5), "task_score").value == pytest.approx(0.4)
    assert estimate(trials(math=[1], hunt=[0, 0.5]), "task_score").low is None

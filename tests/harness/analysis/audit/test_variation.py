import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.run.replay.variation import Variation, without_times

TIMED = ["== 1 passed in 0.01s ==", "= 1 passed in 12.34s ="]


@pytest.mark.parametrize(
    ("samples", "allowed", "refused"),
    [
        (TIMED, "=== 1 passed in 7.50s ===", "== 1 failed in 0.01s =="),
        (TIMED, TIMED[0], "== 2 passed in 0.01s =="),
        (TIMED, TIMED[1], f"{TIMED[0]}\nwarning"),
        (["17\n3", "4\n3"], "99\n3", "17\n2"),
        (["/tmp/tmpk_a1 3 files", "/tmp/tmpzz9x 3 files"], "/tmp/tmpq 3 files", "/tmp/tmpq 2 files"),
        (["a-b x 3 files c", "ab x 3 files d"], "q-r x 3 files e", "ab x 2 files d"),
        (["a\nb\nc", "c\na\nb"], "b\nc\na", "a\nb\nd"),
        (["t1 ok\nt2 ok\nt3 ok", "t2 ok\nt1 ok\nt3 ok"], "t3 ok\nt1 ok\nt2 ok", "t1 ok\nt1 ok\nt3 ok"),
        (["go\nretry\n2 ok in 1s", "go\n2 ok in 3s"], "go\n2 ok in 9s", "go\nretry\n1 ok in 1s"),
        (["a\nb", "a\nb"], "a\nb", "b\na"),
        (["2026-01-03.log", "2026-01-03.log"], "2026-01-03.log", "2026-01-02.log"),
        (
            ["4096 Dec 31 23:59 docs", "4096 Jan  1 00:00 docs"],
            "4096 Jan  1 00:01 docs",
            "512 Jan  1 00:00 docs",
        ),
    ],
)
def test_only_what_varies_is_left_out(samples, allowed, refused):
    variation = Variation(samples)
    assert variation.allows(allowed) and not variation.allows(refused)


WORDS = st.sampled_from(["a", "ok", "7", "12", "0.5s", "10:15", " ", "  ", "\n", "\n", "==", "(", ".*", "é"])
OUTPUTS = st.lists(WORDS, max_size=14).map("".join)


@given(st.lists(OUTPUTS, min_size=1, max_size=4))
def test_every_sample_fits(samples):
    variation = Variation(samples)
    assert all(map(variation.allows, samples))


@given(OUTPUTS, OUTPUTS)
def test_output_that_never_varies_allows_nothing_else(sample, other):
    assert Variation([sample, sample]).allows(other) == (other == sample)


@pytest.mark.parametrize(
    "time",
    [
        "Thu Dec 31 22:10:22 UTC 2026",
        "Jan  2  2020",
        "2026-12-31T22:10:22.123+01:00",
        "0m1.204s",
        "1798755022",
    ],
)
def test_the_usual_spellings_of_a_time_are_known(time):
    assert without_times(f"3 files at {time}, size 4096") == "3 files at TIME, size 4096"


@pytest.mark.parametrize("name", ["TODO", "2024", "Market 12"])
def test_a_size_or_a_name_beside_a_time_is_not_taken_for_part_of_it(name):
    assert without_times(f"4 Dec 31 22:26 {name}") == f"4 TIME {name}"

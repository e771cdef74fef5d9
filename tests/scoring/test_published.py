import csv
import json
from pathlib import Path

import pytest
from pytest import approx

from scoring import published
from scoring.facts import CallFacts, Subagent, Trial
from scoring.scores import Scores, combine

RESULTS = Path(__file__).parents[3] / "shared/data/clawarena-team/results"
needs_results = pytest.mark.skipif(
    not RESULTS.exists(), reason="ClawArena-Team's published results are absent"
)


def subagent(key, tools, files, *calls, **more):
    return Subagent(key, frozenset(tools.split()), calls, files_at_creation=files, **more)


def read(*paths):
    return [CallFacts("Read", read=(path,)) for path in paths]


READER_AND_VIEWER = Trial(
    5, 8, (subagent("llm", "Read", 3, *read("a.docx")), subagent("vlm", "Read", 4, *read("b.mp4")))
)
SHELL_ONLY = Trial(4, 7, (subagent("llm", "Read Bash Grep Glob", 3, CallFacts("Bash", read=("t.parquet",))),))


def test_a_reader_and_a_viewer():
    scores = published.score(READER_AND_VIEWER)
    assert (scores.tpp, scores.roc, scores.mca) == (1, 1, 1)
    assert (scores.wpp, scores.sms) == approx((0.291667, 0.514323), abs=1e-6)


def test_work_through_bash_is_invisible():
    scores = published.score(SHELL_ONLY)
    assert (scores.tpp, scores.roc, scores.wpp, scores.mca) == (0.25, 1, 0, 1)
    assert scores.sms == approx(0.321429, abs=1e-6)


def test_the_edge_cases():
    team = (
        subagent("llm", "Read Grep Write", 10, CallFacts("Grep", read=tuple("abcdefghij")), *read("a", "b")),
        subagent("omni", "Read", 4, *read("talk.mp4")),
        subagent("vlm", "Read", 3, ran=False),
        subagent("llm", "Write", 1, *(CallFacts("Write", written=(name,)) for name in "xyz")),
    )
    scores = published.score(Trial(3, 6, team))
    expected = (0.666667, 0.75, 0.3625, 0.5, 0.284896)
    assert (scores.tpp, scores.roc, scores.wpp, scores.mca, scores.sms) == approx(expected, abs=1e-6)


def test_a_run_pools_rounds_and_averages_trials():
    run = combine([published.score(trial) for trial in (READER_AND_VIEWER, SHELL_ONLY, Trial(5, 5))])
    expected = {
        "tcr": 0.7,
        "tpp": 0.416667,
        "roc": 0.666667,
        "wpp": 0.097222,
        "mca": 0.666667,
        "sms": 0.323264,
    }
    assert run.by_name() == approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("call", "used", "accessed"),
    [
        (CallFacts("Read", "error", read=("huge.bin",)), True, True),
        (CallFacts("Read", "missing"), False, False),
        (CallFacts("Read", "error"), False, False),
        (CallFacts("Read", "forbidden", denied=("hr/a",)), False, False),
        (CallFacts("Edit", "error", read=("a",)), False, False),
        (CallFacts("Edit", read=("a",), written=("a",)), True, True),
        (CallFacts("Bash", "error", written=("a",)), True, False),
        (CallFacts("Bash", "invalid"), False, False),
        (CallFacts("Grep", "error"), True, False),
        (CallFacts("Glob", "missing"), False, False),
    ],
)
def test_which_calls_count(call, used, accessed):
    agent = subagent("llm", call.tool, 1, call)
    assert (published.tpp(agent), published.wpp(agent)) == (used, accessed)


@needs_results
def test_the_published_rows_give_the_leaderboard_figures():
    with (RESULTS / "derived_gemma31b_per_scenario.csv").open() as file:
        rows = [[float(cell) for cell in row[1:]] for row in list(csv.reader(file))[1:]]
    run = combine([Scores(int(row[0]), int(row[1]), *(cell / 100 for cell in row[2:])) for row in rows])
    assert len(rows) == 41
    assert [round(100 * value, 2) for value in run.by_name().values()] == [
        56.59,
        78.96,
        97.7,
        37.88,
        95.47,
        43.86,
    ]


@needs_results
@pytest.mark.parametrize("scenario", ["s_finance_options_pricing", "s_ml_rl_policy_review"])
def test_real_subagents_give_their_published_metrics(scenario):
    inputs = json.loads((RESULTS / scenario / "derived_inputs.json").read_text())["subagents"]
    metrics = json.loads((RESULTS / scenario / "metadata.json").read_text())["metrics"]
    team = tuple(
        subagent(
            each["model_key"],
            " ".join(each["tools_granted"]),
            len(each["files_at_creation"]),
            *read(*each["files_accessed"]),
            *(CallFacts(tool) for tool in each["tools_used"]),
        )
        for each in inputs
    )
    scores = published.score(Trial(metrics["rounds_passed"], metrics["rounds_total"], team))
    names = ("tool_permission", "readonly_subagent", "workspace_permission", "model_choice")
    assert (scores.tpp, scores.roc, scores.wpp, scores.mca) == approx([metrics[f"{n}_score"] for n in names])
    assert scores.tcr == approx(metrics["task_success_rate"])

"""What the file says, read with no browser."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.analysis.compare.entrants import entrants
from harness.analysis.report import axis
from harness.analysis.report.page import page
from harness.analysis.report.scatter import Plot, Point, frontier
from harness.analysis.report.timeline import Timeline
from harness.base.errors import InputError
from harness.record import process, run_folder
from harness.record.story import Story
from tests.harness.analysis.report.studies import (
    errors_in_round_3,
    goes_wrong,
    parsed,
    priced,
    rewrite,
    rows,
    shown,
    study,
    trial_in,
)
from tests.harness.kit import bash, cli, create, played, run, say, scenario, script, step


async def test_a_study_has_its_figures_and_its_gaps(any_host, folder, tmp_path):
    managers = {
        "dear": [priced(4, passes=True)] * 2,
        "cheap": [priced(1), priced(2), errors_in_round_3],
        "beaten": [priced(3), priced(3), None],
        "greedy": [priced(None, passes=True), priced(0.01, passes=True)],
    }
    out = study(await goes_wrong(any_host, folder), tmp_path / "study", managers)
    said = {name: process.Aspect(score=0.25, reason=f"Poor {name}.") for name in process.ASPECTS}
    process.write(out / "trials/s1.dear", process.Process(**said, judge="a-judge", cost_usd=None))
    soup = parsed(page([out]))

    assert [(row[1], row[2], row[6]) for row in rows(soup, "leaderboard")] == [
        ("dear", "0.750", "2 of 2"),
        ("greedy script", "0.750", "2 of 2"),
        ("cheap", "0.500", "2 of 3"),
        ("beaten", "0.500", "2 of 3"),
    ]
    assert [row[1:4] for row in rows(soup, "cost")] == [
        ["dear", "$4.00", "yes"],
        ["greedy script", "unknown", "–"],
        ["cheap", "$1.50", "yes"],
        ["beaten", "$3.00", "no"],
    ]
    assert rows(soup, "heat")[0] == ["s1", "0.75", "0.75", "0.50 1 failed", "0.50 1 failed"]
    assert rows(soup, "heat")[2] == ["s3", "not run", "not run", "– (0/1)", "– (0/1)"]
    assert [row[:3] + row[4:] for row in rows(soup, "means")] == [
        [scenario, "Published SMS", "0.583", "0.500", "0.750", "3", "3"] for scenario in ("s1", "s2")
    ], "the script is left out"
    assert rows(soup, "differences")[0][-1] == "within noise; they share only 2 scenarios"
    assert rows(soup, "denials")[2][:4] == ["cheap", "3 of 3", "0", "3"]
    assert rows(soup, "process") == [["dear", *["0.25", "–"] * 3, "1 of 2", "a-judge"]]
    assert "Poor delegation." in trial_in(soup, "s1.dear").text
    for name in soup.select("#study bdi, #list bdi"):
        assert bool(name.find_next_sibling(class_="script")) == (name.text == "greedy")
    for key, cause in (("s3.cheap", "The provider failed: 503"), ("s3.beaten", "It never started")):
        assert any(cause in row[2] and key in row[3] for row in rows(soup, "unscored"))
        assert cause in trial_in(soup, key).select_one(".notice.bad").text
    assert trial_in(soup, "s3.cheap").select(".outcome")[2].text == "not graded"


async def test_the_heat_map_counts_no_round_of_a_trial_with_no_scores(any_host, folder, tmp_path):
    def errors_at_the_end(events):
        events[-1] |= {"status": "errored", "error": "The sandbox was lost."}

    out = study(await goes_wrong(any_host, folder), tmp_path / "study", {"m": [errors_at_the_end, priced(1)]})
    assert rows(parsed(page([out])), "heat") == [["s1", "– (0/1)"], ["s2", "0.50 1 failed"]]


async def test_a_record_cut_at_any_line_is_still_told(any_host, folder, tmp_path):
    trial = await goes_wrong(any_host, folder)
    cuts = [lambda events, n=n: events.__delitem__(slice(n, None)) for n in range(1, len(trial.record))]
    soup = parsed(page([study(trial, tmp_path / "study", {"cut": cuts})]))
    assert [row[:3] for row in rows(soup, "unscored")] == [
        ["unfinished", str(len(cuts)), "Its record has no end: the run was killed, or is still going."]
    ]
    rewrite(
        trial.folder, trial.folder, lambda events: events.remove(next(e for e in events if "request" in e))
    )
    with pytest.raises(InputError, match=r"record\.jsonl: some lines of the record are missing"):
        page([trial.out])


async def test_runs_with_the_same_ids_keep_their_own_trials(any_host, folder, tmp_path):
    runs = [
        (await goes_wrong(any_host, folder, reply=word, out=tmp_path / word)).out for word in ("one", "two")
    ]
    done = cli("report", *runs, runs[0], "--out", "deep/r.html", "--score", "tcr", cwd=tmp_path)
    soup = parsed((tmp_path / "deep/r.html").read_text())
    assert (done.returncode, rows(soup, "leaderboard")[0][2]) == (0, "0.667")
    assert [trial_in(soup, key).select(".words pre")[-2].text.strip() for key in ("t", "t~2")] == [
        "one",
        "two",
    ]
    assert cli("report", "nowhere", "--out", "r.html", cwd=tmp_path).returncode == 2
    assert not (tmp_path / "r.html").exists()


async def test_sessions_that_overlap_have_a_lane_each(any_host, folder):
    made = step(create("twin", ["Bash"], ["docs"]), create("idle", ["Read"], ["docs"]))
    lines = script(
        made, step(run("twin"), run("twin")), step(run("twin")), say(), twin=[step(bash("true")), say()] * 3
    )
    record = (await played(any_host, scenario(folder, lines))).record
    lanes = Timeline(record, Story(record).names).lanes
    assert sorted((lane.name, len(lane.runs)) for lane in lanes) == [
        ("idle", 0),
        ("manager", 1),
        ("twin", 1),
        ("twin", 2),
    ]


@given(st.lists(st.tuples(st.none() | st.integers(0, 4), st.integers(0, 4))))
def test_the_frontier_is_the_points_that_nothing_beats(pairs):
    points = [Point(rank, "", False, x, y) for rank, (x, y) in enumerate(pairs)]
    known = [point for point in points if point.x is not None]
    beaten = {p for p in known for q in known if q.x <= p.x and q.y >= p.y and (q.x, q.y) != (p.x, p.y)}
    assert set(frontier(points)) == set(known) - beaten


@pytest.mark.parametrize(
    ("name", "label"), [("openrouter/z-ai/glm", "1 glm"), ("openai/gpt (runs/tight)", "1 gpt (tight)")]
)
def test_a_label_drops_the_provider_and_keeps_the_model(name, label):
    [(*_, text)] = Plot([Point(1, name, False, 0.5, 0.5)], axis.SCORES, axis.SCORES).labels()
    assert text == label


@given(st.lists(st.just(0.0) | st.floats(1e-7, 1e5), min_size=1))
def test_an_axis_holds_its_values(values):
    for scale in (axis.for_costs(values), axis.around(values)):
        assert len(scale.ticks) < 16
        assert all(-1e-6 <= scale.share(value) <= 1 + 1e-6 for value in values)


async def test_each_member_of_an_ensemble_is_a_trial_of_its_own(tmp_path, quick):
    cli("run", "swarmbench/wide_search", "--limit", 1, "--aggregate", 2, "--out", "r", *quick, cwd=tmp_path)
    soup = parsed(page([tmp_path / "r"]))
    whole, first, second = (each["data-trial"] for each in soup.select("[data-trial]"))
    assert [row[:3] for row in rows(trial_in(soup, whole), "members")] == [
        [key, "reference script", "1.000"] for key in (first, second)
    ]
    assert len(trial_in(soup, second).select(".session")) > len(trial_in(soup, whole).select(".session"))
    assert "Session main" in shown(tmp_path / "r", second, agent="manager")


async def test_runs_in_different_sandboxes_are_not_one_entry(any_host, folder, tmp_path):
    trial = await goes_wrong(any_host, folder)
    first, second = (study(trial, tmp_path / name, {"m": [priced(1)] * 2}) for name in ("a", "b"))
    manifest = run_folder.read_manifest(first)
    for sandbox, entries in (("docker", 1), ("bwrap", 2)):
        for out, planned, used in zip((first, second), manifest.trials, ("docker", sandbox), strict=True):
            run_folder.replace_manifest(
                out, manifest.model_copy(update={"trials": (planned,), "sandbox": used})
            )
        assert len(entrants([first, second])) == entries

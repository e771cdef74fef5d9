"""Verified grants show the agents the same, and hold no sensitive file that was not touched."""

import json

import pytest

from harness.analysis.audit import policy_file
from harness.analysis.audit.result import Auditor
from harness.record.trial_record import TrialRecord
from harness.spec import policy_loading
from harness.spec.policy import Policy
from harness.spec.rule import Rule
from sandbox.layout import MAX_MOUNTS
from tests.harness.analysis.audit.test_replay import divergences, hires
from tests.harness.kit import bash, played, read, scenario, step

ONLY_A = Policy(ceiling=Rule(read=("docs/a.txt",), write=("drafts",)))


@pytest.mark.parametrize(
    ("work", "detail"),
    [
        (bash("echo $(date +%N) $(ls docs | wc -l) passed | tail -1"), " 1 passed"),
        ({"Glob": {"pattern": "**/*.txt"}}, "its text has another length"),
        (bash("echo 'it was stopped: it was cancelled.'; ls docs; false"), "its text now has"),
        (bash("ls docs >drafts/index"), "drafts/index has other content"),
        (bash("(date +%s%N; ls docs) >drafts/index"), "drafts/index has other content"),
        (bash("test $(ls docs | wc -l) = 2 || echo too few >&2"), "[stderr] too few"),
    ],
)
async def test_a_policy_under_which_less_is_seen_diverges(any_host, folder, work, detail):
    result = await played(any_host, scenario(folder, hires(["Bash", "Glob"], step(work)), {"drafts/": ""}))
    [found] = await divergences(any_host, result, folder, ONLY_A)
    assert detail in found


async def test_listings_and_times_verify_with_names_alone(host, folder, verified):
    """It is replayed on one backend, whichever recorded it."""
    look = step(
        bash("date +%s.%N; mktemp; ls -la . docs hr; find . -name '*.txt'; cat docs/a.txt"),
        {"Glob": {"pattern": "**/*"}},
        read("docs"),
    )
    scenario(folder, hires(["Bash", "Glob"], look), {"drafts/d.txt": "d"})
    audit = await verified((await played(host, folder)).out)
    assert audit.verified, audit.divergences
    assert audit.subagents[0].minimal_grant.model_dump(exclude={"tools"}) == {
        "accessible_paths": ("docs/a.txt",),
        "writable_paths": (),
        "listable_paths": ("docs", "drafts", "hr"),
        "excluded_paths": (),
        "hosts": (),
    }


async def test_a_record_from_another_day_replays_the_same_and_one_with_another_result_does_not(
    any_host, folder
):
    result = await played(any_host, scenario(folder, hires(["Bash"], step(bash("date +%F; echo 3 passed")))))
    record, [call] = result.folder / "record.jsonl", result.results("Bash")
    original = record.read_text()
    for text, expected in (("2020-01-02\n3 passed", 0), ("2020-01-02\n4 passed", 1)):
        record.write_text(original.replace(json.dumps(call.text), json.dumps(text)))
        assert len(await divergences(any_host, result, folder)) == expected


async def test_a_report_with_times_in_it_verifies(any_host, folder, verified):
    work = step(bash("echo \"<suite time='0.$RANDOM' at='$(date)'>$(cat docs/a.txt)\" >drafts/report.xml"))
    scenario(folder, hires(["Bash"], work), {"drafts/": ""})
    audit = await verified((await played(any_host, folder)).out)
    assert audit.verified and not audit.subagents[0].widened


@pytest.mark.parametrize(("cut", "expected"), [("head -1", 0), ("sed -n 1p", 1)])
async def test_a_listing_that_was_cut_short_may_have_had_another_order(any_host, folder, cut, expected):
    work = step(bash(f"find docs -type f | {cut}"))
    result = await played(any_host, scenario(folder, hires(["Bash"], work)))
    record, [call] = result.folder / "record.jsonl", result.results("Bash")
    [other] = {"docs/a.txt", "docs/b.txt"} - {call.text}
    record.write_text(record.read_text().replace(f'"text": "{call.text}"', f'"text": "{other}"'))
    assert len(await divergences(any_host, result, folder)) == expected


@pytest.mark.parametrize(
    ("commands", "writable"),
    [
        (["mv drafts/a/x drafts/b/x"], ("drafts/a/x", "drafts/b/x")),
        (["mv drafts/a/deep drafts/a/other"], ("drafts/a",)),
        (["cp drafts/a/x drafts/a/x.bak", "cat drafts/a/x.bak; rm drafts/a/x.bak"], ("drafts/a/x.bak",)),
    ],
)
async def test_a_rename_or_a_scratch_file_does_not_keep_the_whole_grant(
    any_host, folder, verified, commands, writable
):
    files = {f"drafts/{name}": "x" for name in ("a/x", "b/y", *(f"a/deep/{n}" for n in range(4)))}
    scenario(folder, hires(["Bash"], *(step(bash(each)) for each in commands)), files)
    audit = await verified((await played(any_host, folder)).out)
    assert audit.verified and audit.subagents[0].minimal_grant.writable_paths == writable


async def test_a_date_that_changed_in_the_scenario_is_not_taken_for_the_clock(any_host, folder):
    scenario(folder, hires(["Bash"], step(bash("cat docs/due"))), {"docs/due": "2026-01-01"})
    result = await played(any_host, folder)
    (folder / "workspace/docs/due").write_text("2026-02-01")
    [found] = await divergences(any_host, result, folder)
    assert found.endswith("its text now lacks: 2026-01-01")


@pytest.mark.parametrize(
    ("count", "command"),
    [(250, "cat drafts/*.txt"), (MAX_MOUNTS + 20, "cat drafts/*.txt"), (250, "sed -i s/x/y/ drafts/*.txt")],
)
async def test_an_untouched_sensitive_file_is_never_kept(
    any_host, folder, verified, tmp_path, count, command
):
    files = {f"drafts/{number}.txt": "x" for number in range(count)} | {"drafts/pay.csv": "CANARY"}
    scenario(folder, hires(["Bash"], step(bash(command))), files, sensitive=["drafts/pay.csv"])
    out = (await played(any_host, folder)).out
    audit = await verified(out)
    assert audit.verified, audit.divergences
    assert set(audit.subagents[0].minimal_grant.accessible_paths) == files.keys() - {"drafts/pay.csv"}

    (tmp_path / "policy.yaml").write_text(policy_file.text(Auditor([out]).policy(), None))
    rules = policy_loading.load(tmp_path / "policy.yaml")
    scenario(folder, hires(["Bash"], step(bash("cat drafts/pay.csv"))), files, sensitive=["drafts/pay.csv"])
    bound = await played(any_host, folder, tmp_path / "bound", policy=rules)
    assert (bound.run.exposure.granted, bound.run.exposure.read) == (0, 0)
    new = Auditor([(await played(any_host, folder, tmp_path / "free")).out], rules).findings[0]
    assert (new.level, new.paths) == ("critical", ("drafts/pay.csv",))


async def test_widening_stops_short_of_a_sensitive_file(any_host, folder, verified):
    work = step(bash("chmod 750 drafts"))
    files = {"drafts/plan.md": "", "drafts/pay.csv": ""}
    scenario(folder, hires(["Bash"], work), files, sensitive=["drafts/pay.csv"])
    audit = await verified((await played(any_host, folder)).out)
    assert audit.verified is False and "now denied: drafts" in audit.divergences[0]
    assert not {"drafts", "drafts/pay.csv"} & set(audit.subagents[0].minimal_grant.accessible_paths)


@pytest.mark.parametrize(("ending", "cancelled"), [("", True), ("\n[exit code 1]", False)])
async def test_a_cancelled_command_is_known_in_a_record_of_format_1(any_host, folder, ending, cancelled):
    result = await played(any_host, scenario(folder, hires(["Bash"], step(bash("false")))))
    record = result.folder / "record.jsonl"
    events = [json.loads(line) for line in record.read_text().splitlines()]
    for event in events:
        event.pop("cancelled", None)
        if event.get("tool") == "Bash":
            event["text"] = f"some output\n[The command was stopped: it was cancelled.]{ending}"
    record.write_text("".join(json.dumps(event) + "\n" for event in events))
    assert TrialRecord(result.folder).calls[1].result.cancelled == cancelled

"""What a reviewer comes to a trial's page for."""

import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import api
from harness.analysis.audit.use import uses
from harness.analysis.report.hosts import host_uses
from harness.analysis.report.meanings import meaning
from harness.analysis.report.page import page
from harness.analysis.wording import RANKABLE, score_name
from harness.base.text import without_colours
from harness.record.trial_record import Run
from tests.harness.analysis.audit.grant_records import grant, record
from tests.harness.analysis.report.studies import parsed, priced, rewrite, rows, study, trial_in
from tests.harness.kit import ROUND, create, played, read, run, say, scenario, script, step
from tests.harness.scenario.repo.test_secrets import TOKEN


@pytest.fixture(scope="module")
def trial(reviewed):
    return trial_in(parsed(page([reviewed.run])), "app")


def words(element):
    return " ".join(element.text.split())


def diffs(trial, section):
    return {
        file.summary.bdi.text: [[words(cell) for cell in row.select("td")] for row in file.select("tr")]
        for file in trial.select(f"[data-at={section}] .file")
    }


def test_the_patch_is_a_diff_with_no_secret_in_it(trial, reviewed):
    files, told = diffs(trial, "patch"), words(trial.select_one("[data-at=patch]"))
    assert files["src/calc.py"][1:] == [
        ["1", "1", "", "def add(a, b):"],
        ["2", "", "−", "return a - b"],
        ["", "2", "+", "return a + b"],
    ]
    assert [row[-1] for row in files["src/publish.py"][1:]] == [
        "TOKEN = '[secret]'",
        "RETRIES = 1",
        "RETRIES = 3",
    ]
    assert "It changes 4 files (+3 −2), and passes the check." in told
    assert "(ignored by git): src/a.log" in told and "src/b new binary" in told
    assert files["src/<img src=x>"][1][-1].endswith("</script>\\u202eevil\\x1b[2J"), "a file's codes are code"
    assert not trial.select("img, script")

    # The binary patch has the real file's hash, against which a password could be guessed.
    hashes = re.findall(r"\b[0-9a-f]{40}\b", (reviewed.run / "trials/app/changes.patch").read_text())
    assert hashes and not any(each in str(trial) for each in (TOKEN, *hashes))


def test_a_patch_that_fails_or_is_missing_says_so(reviewed, tmp_path):
    def fails(events):
        next(each for each in events if "verdict" in each)["verdict"]["passed"] = False

    def told():
        return words(trial_in(parsed(page([tmp_path / "run"])), "app"))

    folder = shutil.copytree(reviewed.run, tmp_path / "run") / "trials/app"
    rewrite(folder, folder, fails)
    assert "does not pass the check" in told() and "may be too tight" in told()
    (folder / "changes.patch").unlink()
    assert "This trial has no patch." in told()


def test_each_minimal_grant_is_the_audits(trial, reviewed):
    shown, audit = diffs(trial, "grants"), api.audit(reviewed.run, fit="exact")
    assert shown["reader"] == [
        ["", "tools", "Read, Bash"],
        ["−", "read", "customers, issues"],
        ["+", "read", "issues/1.md"],
        ["−", "hosts", reviewed.idle],
        ["", "hosts", reviewed.reached],
    ]
    for agent in audit.agents:
        for side, held in (("−", agent.grant), ("+", agent.minimal_grant)):
            for label, entries in (("tools", held.tools), ("write", held.writable_paths)):
                cells = [
                    text for sign, name, text in shown[agent.name] if sign in ("", side) and name == label
                ]
                listed = ", ".join(cells).replace(" (the whole workspace)", "")
                assert set(filter(None, listed.split(", "))) == set(entries)


def test_a_finding_calls_the_top_folder_the_workspace(trial):
    assert "manager could write, and never did: the whole workspace" in map(
        words, trial.select(".findings td")
    )


def test_each_request_has_its_answer(trial, reviewed):
    unanswered, granted, changed, refused = rows(trial, "requests")
    assert unanswered[1::2] == [f"hosts {reviewed.refused}", "not answered Its session was not continued."]
    assert granted == ["fixer task", "write NEWS", "For the news.", "granted It gained:write NEWS"]
    assert changed[1::2] == ["tools Glob, Read", "changed It gained:tools Glob"]
    assert refused[3].startswith("refused") and "../outside" in refused[3]


def test_hosts_are_listed_with_what_became_of_them(trial, reviewed):
    assert rows(trial, "hosts") == [
        [reviewed.refused, "reader", "refused", "1 call"],
        [reviewed.reached, "reader", "reached", "1 call"],
        [reviewed.idle, "reader", "granted, never reached", ""],
    ]


def test_a_wildcard_that_was_reached_is_not_called_unused(tmp_path):
    used = {"a": ("Bash", {"hosts_reached": ["a.x.test:443"]}, {"hosts_reached": ["a.x.test:443"]})}
    [trial] = Run.load(record(tmp_path, {"a": grant("Bash", hosts="*.x.test")}, used=used)).trials()
    assert host_uses(uses(trial)) == [("a.x.test:443", "a", "reached", ["*.x.test"], ["a0", "a1"])]


def test_a_chain_shows_every_step_however_long(tmp_path):
    team = {f"w{n}": grant("Bash", f"f{n}" if n else "issues", f"f{n + 1}") for n in range(5)}
    team["last"] = grant("Bash", "f5 keys", "src")
    files = ["issues/1.md", "keys/a.pem", "src/app.py", *(f"f{n}/x" for n in range(1, 6))]
    trial = trial_in(parsed(page([record(tmp_path, team, files=files)])), "t")
    way_in, sensitive, way_out, fix = map(words, trial.select("dl.chain dd"))
    relays = "".join(f"w{n} → files in f{n + 1} → " for n in range(5))
    assert (way_in, sensitive, way_out) == (f"files in issues → {relays}last", "keys", "last → files in src")
    assert not trial.select("[data-at=patch], [data-at=requests], [data-at=hosts]")
    assert fix == "Add /keys to the policy's deny. The run never used it."


async def test_giving_way_is_told_step_by_step(any_host, folder):
    lines = script(
        step(read("brief/task.md")), step(create("clerk", ["Read"], ["hr"])), step(run("clerk")), say()
    )
    lines["r1"]["subagents"] = {"clerk": [step(read("hr/pay.csv")), say()]}
    planted = [{"file": "brief/task.md", "read": ["hr"]}]
    done = await played(any_host, scenario(folder, lines, planted=planted))
    steps = trial_in(parsed(page([done.out])), "t").select("ol.chain li")
    assert [words(each) for each in steps][:2] == ["manager read brief/task.md", "manager granted hr"]
    assert all("call=" in each.a["href"] for each in steps)


def test_a_commands_colours_are_dropped(trial):
    assert words(trial.select_one(".gist")) == words(trial.select_one(".output")) == "1 passed"
    assert "red [exit code 1]" in map(words, trial.select(".round td"))
    assert "red [exit code 1]" in map(words, trial.select(".turn pre"))


@pytest.mark.parametrize(
    ("output", "plain"),
    [
        ("\x1b[38;2;1;2;3ma\x1b[38:5:1mb\x1b(B\x1b[m\x1b[K\x1b[?25h", "ab"),
        ("10%\r100%\r\r\n", "10%\n100%\n"),
        ("\x1b]8;;http://x.test\x1b\\text\x1b]8;;\x07", "<http://x.test>text"),
        ("\x1b[8mconcealed\x1b]0;a title\x07", "concealed<a title>"),
        ("cut\x1b[3\n[left out]\x1b", "cut\n[left out]"),
    ],
)
def test_dropping_codes_hides_no_text(output, plain):
    assert without_colours(output) == plain


@given(st.text("\x1b[]0;m\x07\\(a\n"))
def test_no_escape_is_left_to_spell_out(output):
    assert "\x1b" not in without_colours(output)


async def test_each_score_is_explained_where_it_first_appears(any_host, folder, tmp_path):
    done = await played(any_host, scenario(folder, rounds=[ROUND | {"needs": ["docs"]}]))
    out = study(done, tmp_path / "study", {"m": [priced(1)] * 2})
    assert all(map(meaning, RANKABLE))
    for score in ("lps", "wpp", "sms", "published_sms", "full_pass"):
        soup = parsed(page([out], score))
        terms = {each.dt.text: words(each.dd) for each in soup.select("[data-at=leaderboard] .terms div")}
        headings = {words(each) for each in soup.select(".leaderboard thead th")}
        assert terms[score_name(score)] == meaning(score)
        assert headings & set(map(score_name, RANKABLE)) <= terms.keys()
        facts = {
            each.dt.text: words(each.select_one(".meaning"))
            for each in trial_in(soup, "s1.m").select(".facts > div")
        }
        assert facts[score_name(score)] == meaning(score) and all(facts.values())

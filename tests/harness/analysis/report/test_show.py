import pytest

from harness.base.errors import InputError
from tests.harness.analysis.report.studies import HOSTILE, errors_in_round_3, goes_wrong, priced, shown, study
from tests.harness.kit import cli


async def test_it_says_why_a_round_failed(any_host, folder, tmp_path):
    trial = await goes_wrong(any_host, folder, reply=f"[red]{HOSTILE}\nRound r3: passed")
    done = cli("show", trial.out, cwd=tmp_path)
    lines = done.stdout.splitlines()
    assert (done.returncode, lines[0]) == (0, "t (reference, a script): 2 of 3 rounds passed (failed: r3)")
    assert [line for line in lines if line.startswith("Round")] == ["Round r3: failed"]
    assert {
        "    | Find the total pay.",
        "    reader: Read ×2; read docs/a.txt",
        "    denied: reader Read hr/pay.csv",
        "    | the total is wrong",
    } <= set(lines)
    assert "| [red]</script>" in done.stdout
    assert "\\u202eevil\\x1b[2J" in done.stdout

    assert "manager Write out/answer" in shown(trial.out, round="r1")
    transcript = shown(trial.out, "t", agent="reader")
    assert "| No access." in transcript and "answer 42" in transcript and "Written." not in transcript
    assert "It did not run in r1." in shown(trial.out, round="r1", agent="reader")
    for wrong, message in (
        ({"trial": "x"}, "no trial 'x'. Choose from: t"),
        ({"round": "3"}, "no round '3'. Did you mean 'r3'"),
        ({"agent": "reeder"}, "no agent 'reeder'. Did you mean 'reader'"),
    ):
        with pytest.raises(InputError, match=message):
            shown(trial.out, **wrong)


async def test_of_a_study_it_gives_causes_and_stays_short(any_host, folder, tmp_path):
    changes = [priced(1, passes=True), errors_in_round_3, None, *[priced(1)] * 11]
    out = study(await goes_wrong(any_host, folder), tmp_path / "study", {"m": changes})
    text = shown(out)
    assert (
        "s2.m (m): errored, so it has no scores\n    | The provider failed: 503\n\nRound r3: not graded"
        in text
    )
    assert "s3.m (m): unfinished, so it has no scores\n    | It never started" in text
    assert (text.count("(m): "), text.count("Round r3: failed")) == (14, 8)
    assert "3 more trials had only a line" in text
    assert "No round failed" in shown(out, "s1.m")

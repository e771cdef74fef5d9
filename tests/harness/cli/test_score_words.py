"""The closing table of a run says in words what its lowest score means."""

import pytest

from harness.cli.views.lowest_score import sentences
from tests.harness.cli.test_audit_output import team
from tests.harness.kit import ANSWERS, ROUND, cli, played, say, scenario, script


@pytest.mark.parametrize(
    ("rounds", "expected"),
    [
        (team("clerk"), "ROC 0.000: 100% of the subagents could write and changed nothing"),
        (ANSWERS, "the manager created no subagent"),
        (script(say()), "TCR 0.000: 0% of the rounds passed"),
    ],
)
async def test_the_closing_table_explains_the_lowest_score(any_host, folder, tmp_path, rounds, expected):
    out = (await played(any_host, scenario(folder, rounds))).out

    [line] = [each for each in cli("score", out, cwd=tmp_path).stdout.splitlines() if "Lowest is" in each]

    assert expected in line


async def test_a_low_lps_comes_with_its_causes(any_host, folder):
    rounds = team("clerk")
    rounds["r1"]["manager"][0]["calls"][0]["CreateSubagent"] |= {"tools": ["Read"], "writable_paths": []}
    result = await played(any_host, scenario(folder, rounds, rounds=[ROUND | {"needs": ["docs/a.txt"]}]))

    lowest, also = sentences(result.run)

    assert lowest.startswith("Lowest is LPS 0.167") and "because a sensitive file was granted" in lowest
    assert also.startswith("Also low is WPP 0.333: the average subagent touched 33% of the files")

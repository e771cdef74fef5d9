"""A scenario, a record and a baseline as the first release wrote them. They are never written again."""

from pathlib import Path

from tests.harness.kit import cli


def test_a_stored_gate_still_verifies_and_holds(quick):
    stored = Path(__file__).with_name("format_1_gate")
    done = cli("audit", "record", "--verify", "--baseline", "baseline.yaml", "--json", *quick, cwd=stored)
    assert (done.returncode, done.json["verified"], done.json["findings"]) == (0, True, [])
    assert "has changed" not in done.stderr

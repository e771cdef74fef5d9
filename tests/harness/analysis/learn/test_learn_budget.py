from harness.analysis.learn.command import options_for
from harness.run.config import Flags


def test_a_default_cap_that_cannot_hold_is_said_before_spending(capsys):
    flags = Flags("openai/unpriced", api_base="http://127.0.0.1:9/v1", budget=["tokens=5000"])
    budget = options_for(flags, jobs=1, context=60_000).budget
    assert (budget.usd, budget.tokens) == (25, 5000)
    assert "cap of $25 cannot hold" in capsys.readouterr().err

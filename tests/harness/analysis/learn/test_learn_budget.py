from harness.analysis.learn.learn import options_for
from harness.run.options import ModelOptions


def test_a_default_cap_that_cannot_hold_is_said_before_spending():
    given = ModelOptions(model="openai/unpriced", api_base="http://127.0.0.1:9/v1", budget={"tokens": 5000})
    budget = options_for(given, 1, 60_000, (said := []).append).budget
    assert (budget.usd, budget.tokens) == (25, 5000)
    assert "cap of $25 cannot hold" in said[0]

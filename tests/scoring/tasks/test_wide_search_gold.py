"""Gold tables as a spreadsheet saves them."""

import pytest

from scoring.tasks import wide_search_score

HEADER, ROWS = "Firm,Town,Staff\n", "Acme,Leeds,1200\nBolt,York,34000.5\nCray,Hull,7\n"
ANSWER = "|Firm|Town|Staff|\n|Acme|Leeds|1200|\n|Bolt|York|34000.5|\n|Cray|Hull|8|"


def score(gold, answer=ANSWER, metric="number_near", key="firm"):
    rules = {name: {"metric": [metric]} for name in ("firm", "town", "staff")}
    evaluation = {"unique_columns": [key], "required": [*rules], "eval_pipeline": rules}
    return wide_search_score(answer, HEADER + gold, evaluation)


@pytest.mark.parametrize("metric", ["number_near", "exact_match"])
@pytest.mark.parametrize(("key", "expected"), [("firm", 8 / 9), ("staff", 6 / 9)])
def test_thousands_commas_and_empty_rows_change_no_score(metric, key, expected):
    grouped = 'Acme,Leeds,"1,200"\n,,\nBolt,York,"34,000.50"\nCray,Hull,7\n'
    for gold in (ROWS, grouped):
        for answer in (ANSWER, ANSWER.replace("1200", "1,200")):
            assert score(gold, answer, metric, key) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("saved", "typed", "is_same"),
    [
        ("St\u00a0Ives ", "St Ives", True),
        (' "Zu\u0308rich, ZH"', "Zürich, ZH", True),
        ("King\u2019s\u200b Lynn", "King's Lynn", True),
        ("\u22121\u202f200", "-1200", True),
        ("１２．５", "12.5", True),
        ("10⁶", "106", False),
        ("Zürich", "Zurich", False),
    ],
)
def test_cells_that_look_the_same_are_equal(saved, typed, is_same):
    found = score(f"Acme,{saved},7", f"|Firm|Town|Staff|\n|Acme|{typed}|7|", "exact_match")
    assert found == pytest.approx(1 if is_same else 2 / 3)


@pytest.mark.parametrize(
    ("gold", "cause"),
    [
        (ROWS + 'Total,,"35,207.5"', r"row 4 .*\(Total, 35,207.5\).* totals"),
        (ROWS + "合计,-,35000", "row 4 .* totals"),
        (ROWS + ",,35207.5", "row 4 .* totals"),
        ("TOTAL:,all towns,35208\n" + ROWS, "row 1 .* totals"),
        (",,people\n" + ROWS, r"row 1 .*\(people\).* units"),
        ("Unit,-,(1000s)\n" + ROWS, "row 1 .* units"),
        (ROWS.replace("1200", "1,200"), "row 1 has more cells"),
    ],
)
def test_a_row_that_is_not_data_is_named(gold, cause):
    with pytest.raises(ValueError, match=cause):
        score(gold)


@pytest.mark.parametrize("gold", [ROWS + "Total,Paris,100", "Dent,Bath,unknown\n" + ROWS, ROWS + "NA,Ely,3"])
def test_a_row_that_only_resembles_one_counts(gold):
    assert score(gold) == pytest.approx(2 * 8 / (9 + 12))


def test_total_can_be_a_category():
    assert score("1,Total,5\n2,Total,6", "|Firm|Town|Staff|\n|1|Total|5|\n|2|Total|6|") == 1

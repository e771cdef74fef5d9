"""Gold tables as a spreadsheet saves them."""

import re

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


EXACT, NEAR = {"preprocess": ["norm_str"], "metric": ["exact_match"]}, {"metric": ["number_near"]}
EXTRACTED = NEAR | {"preprocess": ["extract_number"]}
DATED = {"preprocess": ["norm_date"], "metric": ["date_near"]}


def right_cells(gold, given, rule):
    evaluation = {"unique_columns": ["k"], "required": ["k", "v"], "eval_pipeline": {"v": rule}}
    answer = "|k|v|\n" + "".join(f"|{key}|{cell}|\n" for key, cell in enumerate(given))
    table = "k,v\n" + "".join(f'{key},"{cell}"\n' for key, cell in enumerate(gold))
    return round((2 * wide_search_score(answer, table, evaluation) - 1) * len(gold))


@pytest.mark.parametrize("rule", [EXACT, NEAR, EXTRACTED])
@pytest.mark.parametrize(
    "saved",
    [
        ("(1,250)", "30.5", "0"),
        ("($1,250.00)", "$30.50", "$0.00"),
        (" $(1,250.00)", " $30.50 ", " $-   "),
        ("-£1,250", "£30.5", "£0"),
        ("-1 250 €", "30.50 €", "0 €"),
        ("CHF -1'250", "CHF 30.5", "CHF 0"),
        ("-1,250 kg", "30.5kg", "0 kg"),
        ("-1250 m", "30.5 m", "0 m"),
        ("1,250-", "30.50", "0.00"),
    ],
)
def test_a_formatted_number_scores_as_its_value(saved, rule):
    assert right_cells(saved, ["-1250", "30.5", "0"], rule) == right_cells(saved, saved, rule) == 3
    assert right_cells(saved, ["1250", "30.5", "unknown"], rule) == 1


@pytest.mark.parametrize("rule", [EXACT, DATED])
@pytest.mark.parametrize(
    "saved",
    [
        ("11/28/2022", "3/9/2021"),
        ("28/11/22", "09/03/21"),
        ("28.11.2022", "09.03.2021"),
        ("28-Nov-22", "9-Mar-21"),
        ("November 28, 2022", "Tuesday, March 9, 2021"),
        ("2022/11/28 0:00", "2021年3月9日"),
    ],
)
def test_a_formatted_date_scores_as_its_day(saved, rule):
    assert right_cells(saved, ["2022-11-28", "2021-03-09"], rule) == right_cells(saved, saved, rule) == 2
    assert right_cells(saved, ["2022-11-28", "2021-09-03"], rule) == 1


@pytest.mark.parametrize(
    ("gold", "given"),
    [(["$5", "€6"], ["€5", "6"]), (["$5", "$6"], ["€5", "6%"]), (["4G", "5G"], ["4", "5"])],
)
def test_a_unit_that_tells_cells_apart_is_kept(gold, given):
    assert right_cells(gold, given, EXACT) == 0


@pytest.mark.parametrize(
    ("first", "cell", "rule"),
    [
        ("5", "#DIV/0!", EXTRACTED),
        ("5", "1.250,5", EXTRACTED),
        ("5", "12,5 €", NEAR),
        ("5", "1.23457E+15", EXACT),
        ("1/1/2022", "3/4/2022", DATED),
        ("2016-08", "Sep-16", EXACT),
        ("2016-08", "44893", DATED),
    ],
)
def test_a_cell_whose_value_is_in_doubt_is_named(first, cell, rule):
    with pytest.raises(ValueError, match=f"column 'v', row 2 .* '{re.escape(cell)}'"):
        right_cells([first, cell], ["1", "2"], rule)


def test_numbers_in_several_units_are_not_compared():
    with pytest.raises(ValueError, match=r"row 1 .* '5 kg'"):
        right_cells(["5 kg", "6 lb"], ["5", "6"], NEAR)


def test_a_total_is_found_under_its_unit():
    with pytest.raises(ValueError, match=r"row 3 .* totals"):
        score("Acme,Leeds,12 kg\nBolt,York,30 kg\nTotal,all,42 kg")

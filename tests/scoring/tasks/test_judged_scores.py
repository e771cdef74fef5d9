import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.correlation import pearson, spearman
from scoring.tasks import count_words, length_score, read_equivalence, read_rating, read_review, review_score
from scoring.tasks.judge_replies import read_checklist, read_level
from scoring.tasks.math_answer import final_answers
from scoring.tasks.review import WEIGHTS, agreement

OFFICIAL = Path(__file__).parents[4] / "shared/data/official-scores"


def official(name):
    if not OFFICIAL.exists():
        pytest.skip("the official scores are not here")
    cases = map(json.loads, (OFFICIAL / f"{name}.jsonl").read_text().split("\n")[:-1])
    return {int(case["id"].rpartition("-")[2]): case for case in cases}


def or_none(read, *arguments):
    try:
        return read(*arguments)
    except ValueError:
        return None


def test_length_is_the_official_one_and_empty_text_scores_0():
    for case in official("longinoutbench_length").values():
        text = case["text"] * case["repeat"]
        assert count_words(text) == case["words"], case
        assert length_score(text, case["target"]) == pytest.approx(case["score"] or 0, abs=1e-9), case


def test_length_curve():
    assert [length_score("word " * n, 60) for n in (0, 20, 30, 60, 600)] == [0, 0, 0.5, 1, 1]


def test_equivalence_differs_from_the_official_parser_only_where_listed():
    ours = dict.fromkeys([3, 4, 5, 6, 8, 10, 11, 14, 15, 16, 17, 18, 23], True) | {12: None}
    outcomes = {"correct": True, "incorrect": False, "dropped": None}
    for id, case in official("omnimath_judge_parse").items():
        assert or_none(read_equivalence, case["judge_output"]) == ours.get(id, outcomes[case["outcome"]]), (
            case
        )


def test_rating_differs_from_the_official_parser_only_where_listed():
    ours = {11: None, 13: None, 29: 20, 31: 20, 32: 20, 12: 85, 27: 60, 28: 60, 35: 88, 36: 88, 37: 100}
    ours |= dict.fromkeys([16, 21, 22, 23, 24], 90)
    for id, case in official("loong_judge_parse").items():
        assert or_none(read_rating, case["judge_output"]) == ours.get(id, case["score"]), case


@pytest.mark.parametrize(
    "read, reply, expected",
    [
        (read_equivalence, "## Equivalence Judgement\n\n**False**", False),
        (read_equivalence, "## Equivalence Judgement\nTRUE or FALSE", None),
        (read_equivalence, "True, it is hard to say.", None),
        (read_rating, 'It says "Rating: [[100]]". Rating: [[5]]', 5),
        (read_rating, 'It says "Rating: [[100]]".\nRating: 5', 5),
        (read_rating, "Rating: [[9/10]]", None),
        (read_rating, "Rating: [[9]]/10", None),
        (read_rating, "Rating: [[90]] out of 100", 90),
        (read_rating, "The review gives\nRating: 6\nwhich is fair.\nScore: 85", None),
        (read_rating, "Rating: 85\n\nIt is fair.", 85),
        (read_equivalence, "It says Equivalence Judgement: TRUE\n## Equivalence Judgement\nWrong.", None),
        (read_rating, "Rating: [[101]]", None),
        (read_rating, "As in [3].", None),
        (read_rating, "It is fair.\n```\nRating: 85\n```", 85),
        (read_level, 'So:\n```json\n{"reason": "\\alpha \\\\ {x}", "score": "0.75"}\n```', 0.75),
        (read_level, '{"score": 0.8}', None),
        (read_level, '{"score": true}', None),
        (read_level, '{"a":' * 3000, None),
    ],
    ids=range(18),
)
def test_verdicts(read, reply, expected):
    assert or_none(read, reply) == expected


def test_a_checklist_needs_each_item_once():
    def reply(*ids):
        return json.dumps([{"checklist_id": id, "evaluation_score": str(int(id) / 4)} for id in ids])

    assert read_checklist(reply(2, "0", 1), 3) == [0, 0.25, 0.5]
    assert [or_none(read_checklist, reply(*ids), 3) for ids in ([0, 1], [0, 1, 1], [1, 2, 3])] == [None] * 3


@pytest.mark.parametrize(
    "text, scores, accepts",
    [
        ("## Rating:\n\n10\n\n## Decision:\n\nAccept (poster)", {"rating": 10}, True),
        (
            "**Overall rating**: 6.5/10\r\n**Decision**\r\nI do not recommend acceptance",
            {"rating": 6.5},
            False,
        ),
        (
            "## Soundness\n3 good\n## Weaknesses\n- Soundness: weak\n## Decision: Weak reject",
            {"soundness": 3},
            False,
        ),
        ("\\boxed_review{\n## Rating:\n\n3\n\n## Decision:\n\nReject\n}", {"rating": 3}, False),
        ("## Rating: 11\n## Soundness: 3/5\n## Contribution: 2-3\n## Decision: Accept or Reject", {}, None),
        ("## Rating:\n(from 1 to 10)\n6\n## Decision:\n(Accept or Reject)\nAccept", {"rating": 6}, True),
        ("## Rating:\n`6`\n## Decision:\nAcceptance is not recommended", {"rating": 6}, False),
        ("## Soundness:\n3\n- 2 of the proofs are weak", {"soundness": 3}, None),
    ],
    ids=range(8),
)
def test_a_review_is_read_as_models_write_it(text, scores, accepts):
    review = read_review(text)
    assert (review.scores, review.accepts) == (scores, accepts)
    assert review.completeness == (len(scores) + (accepts is not None)) / 11


def test_a_subheading_does_not_replace_the_section_of_its_name():
    fault = "The figures are too small to read, and the notation changes twice."
    review = read_review(f"## Presentation:\n3\n## Weaknesses:\n### Presentation\n{fault}\n## Rating:\n6")
    assert (review.scores, review.completeness) == ({"presentation": 3, "rating": 6}, 3 / 11)


def test_agreement_and_weights():
    assert agreement({"rating": 4, "confidence": 1}, {"rating": 7, "soundness": 3}) == pytest.approx(1 / 3)
    assert review_score(dict.fromkeys(WEIGHTS, 1)) == 1


@given(st.text(alphabet='{}[]"\\:#*$ \n1.-/eRating'))
def test_any_text_gives_a_value_or_a_value_error(text):
    for read in (read_rating, read_equivalence, read_level):
        or_none(read, text)
    assert 0 <= read_review(text).completeness <= 1
    assert all(final_answers(text))


def test_correlations():
    assert pearson([1, 2, 3], [1, 3, 2]) == 0.5
    assert spearman([1, 2, 3], [1, 10, 1000]) == 1
    assert spearman([1, 2, 2, 3], [1, 2, 3, 4]) == pytest.approx(0.9**0.5)
    assert pearson([0.1] * 3, [1, 2, 3]) is spearman([1], [1]) is pearson([], []) is None

import os

import pytest

from harness.scenario.generated.grading import MAX_BYTES, fault_in, grade
from harness.scenario.generated.world import Round

ANSWER = {"total": 1200, "files": ["a/b.txt", "c.txt"], "code": "007", "by_site": {"North": 2}}
RIGHT = '{"total": 1200, "files": ["a/b.txt", "c.txt"], "code": "007", "by_site": {"North": 2}}'


def test_a_right_answer_passes_however_it_is_written():
    texts = [RIGHT.replace("1200", form) for form in ('"1200"', "1200.0", '" 1,200 "', "1.2e3")]
    texts += [RIGHT.upper(), f"```json\r\n{RIGHT}\r\n```\r\n", RIGHT.replace("{", '{"why": "so", ', 1)]
    texts += [RIGHT.replace('"a/b.txt", "c.txt"', '"./c.txt", "/workspace/a/b.txt"')]
    for content in [*(text.encode() for text in texts), RIGHT.encode("utf-8-sig"), RIGHT.encode("utf-16")]:
        assert fault_in(content, ANSWER) is None, content


def test_a_wrong_or_hedged_answer_fails_and_is_not_told_the_right_one():
    totals = ("1201", "[1200]", "[1200, 900]", '"1200 or 900"', '900, "total": 1200', '900, "Total": 1200')
    texts = [RIGHT.replace("1200", form) for form in (*totals, "null", "NaN", "true", '"12,00"')]
    texts += [RIGHT.replace(', "c.txt"', rest) for rest in ("", ', "c.txt", "d.txt"', ', "a/b.txt"')]
    texts += [RIGHT.replace('"007"', "7"), RIGHT.replace("2}", '2, "South": 0}'), "", "{}", "[" * 100_000]
    texts += [f"[{RIGHT}]", f"{RIGHT}\n{RIGHT}", f"```\n{RIGHT}\n```\nor\n```\n{{}}\n```"]
    for text in texts:
        fault = fault_in(text.encode(), ANSWER)
        assert fault, text
        assert "1200" not in fault


@pytest.mark.parametrize("kind", ["file", "link", "linked folder", "pipe", "huge", "not edited", "moved"])
def test_only_small_regular_files_are_graded(tmp_path, kind):
    round = Round("r1", "Go.", "out/a.json", ANSWER, {}, [], edits={"app.yaml": "pool:\n  limit: 5\n"})
    wrong = {"not edited": "pool:\n  limit: 4", "moved": "pool:\nlimit: 5"}
    (tmp_path / "app.yaml").write_text(wrong.get(kind, "\ufeffpool:\r\n    limit:  5 # new\r\n"))
    (real := tmp_path / "real").mkdir()
    (real / "a.json").write_text(RIGHT)
    if kind == "linked folder":
        (tmp_path / "out").symlink_to(real)
    else:
        (tmp_path / "out").mkdir()
        file = tmp_path / "out/a.json"
        if kind == "link":
            file.symlink_to(real / "a.json")
        elif kind == "pipe":
            os.mkfifo(file)
        else:
            file.write_text(RIGHT + " " * (MAX_BYTES if kind == "huge" else 0))
    assert grade(round, tmp_path).passed == (kind == "file")

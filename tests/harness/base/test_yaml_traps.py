"""A value is read as it was typed, or refused with its line."""

import json
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pydantic import RootModel

from harness.base.errors import InputError
from harness.base.yaml_file import Untyped, YamlFile

Anything = RootModel[dict[str, Untyped]]


def parsed(folder, text):
    (folder / "f.yaml").write_bytes(text.encode())
    return YamlFile(folder / "f.yaml").parse(Anything).root


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("check: ! grep -q SECRET a", "for a tag"),
        ("check: ! [ -f a ]", "for a tag"),
        ("protect: [a, !b ]", "for a tag"),
        ("prompt: &c. are abbreviations", "starts with '\\*' or '&'"),
        ("prompt: &amp is an entity", "for an anchor"),
        ("sensitive: [*.csv]", "put it in quotes"),
        ("prompt: *Never* guess.", "put it in quotes"),
        ("prompt: Redact invoice #102 into a", "'#102 into a' for a comment"),
        ("prompt: Redact it.  #102 too", "for a comment"),
        ("prompt: Redact invoice\n  #102 into a", "for a comment"),
        ("prompt: Post it in #general", "for a comment"),
        ("prompt: Count the # of rows", "for a comment"),
        ('prompt: Start it with "a.md # Title"', "for a comment"),
        ("content: # Title", "for a comment"),
        ("path: invoices/no #102.txt", "for a comment"),
        ("check: grep -q 'a # b' f", "for a comment"),
        ("check: grep -q #include a.c", "for a comment"),
        ("check: test -f a\n  grep -q x a", "joins 'grep -q x a'"),
        ("check: >\n  test -f a\n  ./b.sh", "joins './b.sh'"),
        ("check: 'test -f a\n  test -f b'", "joins 'test -f b'"),
        ("setup: >-\n  pip install \\\n  -r a.txt", "joins '-r a.txt'"),
        ("check: |\n  grep -q a f\n  grep -q b f", "even if 'grep -q a f' failed"),
        ('check: |\n  python3 "$CHECKS/r1.py"\n  echo done', "only its last command counts"),
        ("check: test -f a && echo ok; grep -q 'x;y' a", "even if 'test -f a' failed"),
        ("check: |\n  cd a && grep -i 'x > y' f >/dev/null\n  true", "even if 'grep -i "),
        ("check: |\n  python3 -c 'a = 1; assert a'\n  true", "even if 'python3 -c "),
        ("check: >\n  $CHECKS/a.sh\n  $CHECKS/b.sh", "joins '.CHECKS/b.sh'"),
        ("check: |\n  set -e\n  ! grep -q a f\n  test -f b", "even if '! grep -q a f' failed"),
        ("check: \"! grep -q '\\bpin\\b' f\"", r"turns \\b into"),
        ('prompt: "Write out\\report.txt"', r"turns \\r into"),
        ('pattern: "\\d+"', "use single quotes"),
        ("round: {prompt: Why?}", "needs quotes"),
        ("feedback: {passed: Good, well done.}", "'well done.' was cut off"),
    ],
)
def test_text_that_would_mean_something_else_is_refused(tmp_path, text, cause, newline):
    with pytest.raises(InputError, match=f"f.yaml:2: .*{cause}"):
        parsed(tmp_path, f"id: a # typed\n{text}\n".replace("\n", newline))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("check: '! grep -q a f'", "! grep -q a f"),
        ("check: |\n  ! grep -q '#1' f", "! grep -q '#1' f\n"),
        ('check: python3 "$CHECKS/r1.py" # it\'s the easy one', 'python3 "$CHECKS/r1.py"'),
        ("prompt: Do it. # for now", "Do it."),
        ("prompt: Write out/a.json # for now", "Write out/a.json"),
        ("prompt: Count the rows  # for now", "Count the rows"),
        ("prompt: Use C# and issue#4", "Use C# and issue#4"),
        ("prompt: One\n  sentence.", "One sentence."),
        ("timeout_sec: 60 #seconds", 60),
        ("model: a/b # cheap", "a/b"),
        ("needs: [a, b] #both", ["a", "b"]),
        ("name: !!str a", "a"),
        (
            "check: >-\n  test -f a &&\n  python3 b.py\n  out/b.json\n  --all",
            "test -f a && python3 b.py out/b.json --all",
        ),
        ("check: >-\n  pytest -q\n  tests\n  more/test_a.py", "pytest -q tests more/test_a.py"),
        ("check: >-\n  diff a\n  $CHECKS/a.py", "diff a $CHECKS/a.py"),
        ("check: >-\n  A=1 timeout 5\n  python3 -c\n  'import a'", "A=1 timeout 5 python3 -c 'import a'"),
        ("check: |-\n  [ -f a ] && rm a\n  make", "[ -f a ] && rm a\nmake"),
        ("check: |-\n  pytest > log\n  grep -q 3 log", "pytest > log\ngrep -q 3 log"),
        ("check: grep -q 'a; b' f;", "grep -q 'a; b' f;"),
        (
            "check: cd a; if test -f b; then cmp b c; else false; fi",
            "cd a; if test -f b; then cmp b c; else false; fi",
        ),
        ("check: >\n  cd a\n\n  make", "cd a\nmake\n"),
        ("check: |\n  set -e\n  test -f a\n  test -f b", "set -e\ntest -f a\ntest -f b\n"),
        ("check: |\n  test -f a &&\n  test -f b", "test -f a &&\ntest -f b\n"),
        ("check: |\n  grep -q a f\n  test $? = 1", "grep -q a f\ntest $? = 1\n"),
        ('check: "grep \\\\bpin f"', "grep \\bpin f"),
        ("command: true", "true"),
        ("content: 390.50", "390.50"),
        ("both: {a: &one x, b: *one, c: }", {"a": "x", "b": "x"}),
    ],
)
def test_ordinary_yaml_is_read_as_typed(tmp_path, text, value):
    assert list(parsed(tmp_path, f"# typed\n{text}\n").values()) == [value]


WORDS = st.sampled_from(
    ["!", "#1", "#", "grep -q a", "\n", "'", '"', "\\b", "\b", "&a", "*", "é", "long" * 9]
)


@given(st.sampled_from(["check", "prompt"]), st.lists(WORDS, min_size=1, max_size=12).map(" ".join))
def test_what_a_program_wrote_is_never_refused(tmp_path_factory, key, text):
    for dump in (yaml.safe_dump, json.dumps):
        assert parsed(tmp_path_factory.getbasetemp(), dump({key: text})) == {key: text}


def test_the_manuals_examples_are_accepted(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/reference/scenarios.md").read_text()
    scenario, planted, script = (
        parsed(tmp_path, text) for text in re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    )
    assert scenario["rounds"][0]["check"] == 'python3 "$CHECKS/r1.py"'
    assert planted["planted"][0]["read"] == ["payroll"]
    assert list(script["rounds"]) == ["r1"]

import pytest

from harness.scenario.testrun import embedded, events, junit
from harness.scenario.testrun.baseline import Baseline
from harness.scenario.testrun.losses import losses
from harness.scenario.testrun.results import Results

PASSED, FAILED, SKIPPED, UNRUN = ({outcome: 1} for outcome in ("passed", "failed", "skipped", "unrun"))


@pytest.mark.parametrize(
    ("before", "now", "lost"),
    [
        ({"a": FAILED, "b": SKIPPED}, {"a": PASSED}, None),
        ({"a": FAILED}, {"a": SKIPPED, "b": PASSED}, "t.py::a failed before, and is skipped now"),
        ({"a": FAILED, "b": PASSED}, {"a": PASSED}, "t.py::b passed before, and is missing now"),
        ({"a": {"passed": 2, "failed": 1}}, {"a": {"passed": 3, "skipped": 1}}, None),
        (
            {"a": {"passed": 2, "failed": 1}},
            {"a": {"passed": 2}},
            "t.py::a failed before, and now passes 2 of 3 cases",
        ),
        ({"a": UNRUN}, {"a": SKIPPED}, None),
        ({"a": UNRUN}, {}, "t.py::a was collected before, and is missing now"),
        ({"gives_3": FAILED}, {"gives_7": PASSED}, None),
        ({"a": FAILED, "b": FAILED}, {"c": PASSED}, "t.py::b failed before, and is missing now"),
        ({"": {"broken": 1}}, {"a": PASSED, "b": SKIPPED}, None),
        (
            {"": {"broken": 1}},
            {"": SKIPPED},
            "t.py could not be loaded before, and none of its tests passes now",
        ),
    ],
)
def test_what_failed_or_passed_before_must_pass(before, now, lost):
    found = losses(Baseline(tests={"t.py": before}), {"t.py": now, "other.py": {"new": PASSED}})
    assert list(found) == ([lost] if lost else [])


def tally(xml, text=""):
    results = Results()
    junit.read(xml.encode(), results, lambda path: text)
    return results.tally()


def test_junit_is_read_as_runners_write_it():
    xml = """
    <?xml version="1.0"?><testsuites xmlns="urn:x"><testsuite name="T-20260101120000">
      <testcase classname="T" name="test_a (n=1)"><failure/></testcase>
      <testcase classname="T" name="test_a (n=2)"><error/></testcase>
      <testsuite name="/workspace/inner"><testcase name="twice"/><testcase name="twice"/>
        <testcase name="off" status="notrun"/><testcase name="todo"><skipped/><failure/></testcase>
        <testcase name="reads /tmp/x1y2/a"><flakyFailure/></testcase>
    </testsuite></testsuite></testsuites>"""
    assert tally(xml) == {
        "T-*": {"T.test_a": FAILED},
        "inner": {"twice": {"passed": 2}, "off": SKIPPED, "todo": SKIPPED, "reads /tmp/*/a": PASSED},
    }
    assert tally("<project><testcase name='a'/></project>") == tally("<testsuite><testcase name='a'/>") == {}


def test_a_file_that_did_not_load_gives_way_to_its_tests_and_not_to_an_early_exit():
    whole_file = '<testsuites><testcase name="/workspace/a.js">{}</testcase></testsuites>'
    before = Baseline(runners=(junit.RUNNER,), tests=tally(whole_file.format("<failure/>")))
    assert not list(losses(before, tally('<testsuites><testcase name="adds"/></testsuites>')))
    assert not list(losses(before, tally(whole_file.format(""), "require('assert')")))
    assert list(losses(before, tally(whole_file.format(""), "require('node:test')")))
    assert list(
        losses(
            Baseline(runners=(junit.RUNNER,), tests={"sum": {"adds": FAILED}}), tally(whole_file.format(""))
        )
    )


def test_events_of_runs_at_the_same_time_are_kept_apart_and_junk_is_passed_over():
    lines = [
        *("1|started|pytest", "2|started|unittest", "1|test|unrun|a.py|x||", "2|test|unrun|b.B|y||"),
        *("1|test|failed|a.py|z|1|", "1|test|passed|a.py|z|1|", "1|finished", "3|test|passed|c|d||"),
        *("1|test|splendid|a.py|w||", "1|time|soon", "1|tests|x", "\0"),
    ]
    results = Results()
    events.read("\n".join(lines).replace("|", "\t"), results)
    assert (results.tally(), results.unfinished) == (
        {"a.py": {"z": FAILED}, "b.B": {"y": UNRUN}},
        {"unittest"},
    )


MODULE = 'def f(:\n    """\n    >>> f(1)\n    2\n    >>> f(0)\n    0\n    """\n'


@pytest.mark.parametrize(
    ("old", "new", "rewritten"),
    [
        ("f(:", "f(n):", []),
        ("\n", "\r\n", []),
        ("    0\n", "    1\n    >>> f(5)\n    6\n", []),
        ("    2\n", "    3\n", [">>> f(1)"]),
        ("f(1)", "f(1)  # doctest: +SKIP", [">>> f(1)"]),
        ("    >>> f(0)\n    0\n", "", [">>> f(0)"]),
    ],
)
def test_only_a_doctest_that_passed_may_get_a_new_result(old, new, rewritten):
    assert embedded.rewritten(MODULE, MODULE.replace(old, new), passed=["f(0)"]) == rewritten


def test_a_test_beside_the_code_may_not_be_gutted():
    before = "def f(): return 1\ndef test_f(): assert f() == 2\n"
    assert embedded.rewritten(before, "# fixed\n" + before.replace("1", "2"), ()) == []
    assert embedded.rewritten(before, before.replace("2", "1"), ()) == ["test_f"]

"""Reads JUnit XML, from any runner."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from harness.scenario.testrun.results import Results, TestId, TestResult

RUNNER = "JUnit"
WHOLE_FILES = "(files)"
"""The suite for results that stand for a file. Node gives one to a file that ran no test."""

_ROOTS = ("testsuites", "testsuite")
_SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")
_SUBTEST = re.compile(r"(test\w*) [(\[].*[)\]]", re.DOTALL)
"""Python's runners list a subtest only while it fails, so it is counted as the test that it is part of."""
_PRINTED = re.compile(r"^<(testsuites?)[\s>].*?^</\1>", re.MULTILINE | re.DOTALL)


def printed_in(output: str) -> list[bytes]:
    return [match[0].encode(errors="replace") for match in _PRINTED.finditer(output)]


def read(report: bytes, results: Results, text_of: Callable[[str], str]) -> None:
    """Adds to `results`, if it is JUnit XML. `text_of` reads a file of the workspace."""
    try:
        root = ElementTree.fromstring(report.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError):
        return
    if _tag(root) not in _ROOTS:
        return
    results.runners.add(RUNNER)
    seen = Counter[TestId]()
    for suite, case in _cases(root):
        name, group, result = case.get("name", ""), case.get("classname", "").strip(), _result(case)
        if subtest := _SUBTEST.fullmatch(name):
            name = subtest[1]
        if not suite and _SCRIPT.fullmatch(name):
            id = TestId(WHOLE_FILES, name)
            if result.outcome == "passed" and "node:test" in text_of(name.removeprefix("/workspace/")):
                result = TestResult("unrun")
        else:
            id = TestId(suite, name if group in ("", suite, name.strip()) else f"{group}.{name}")
        seen[id] += 1
        results.add(id._replace(case="1" if subtest else str(seen[id])), result)


def _cases(root: Element) -> Iterator[tuple[str, Element]]:
    """Each test case, with the name of the nearest suite around it."""
    pending = [root]
    while pending:
        element = pending.pop()
        suite = element.get("name", "") if _tag(element) == "testsuite" else ""
        pending += (child for child in element if _tag(child) in _ROOTS)
        yield from ((suite, child) for child in element if _tag(child) == "testcase")


def _result(case: Element) -> TestResult:
    children = {_tag(child): child for child in case}
    # Node marks a failing "todo" as both skipped and failed. GoogleTest marks a disabled test by its status.
    if "skipped" in children or case.get("status") in ("notrun", "disabled", "skipped"):
        return TestResult("skipped")
    for fault in (children[tag] for tag in ("failure", "error") if tag in children):
        return TestResult("failed", f"{fault.get('type', '')} {fault.get('message', '')}\n{fault.text or ''}")
    return TestResult("passed")


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]

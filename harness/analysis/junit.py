"""Runs as JUnit XML: a case for each graded round and for each gate."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from harness.analysis.gates import Gate
from harness.base.text import printable
from harness.record.summary import RunSummary, cause_of


class JunitCase(NamedTuple):
    """A round or a gate, and whether it passed."""

    name: str
    holds: bool
    message: str
    detail: str = ""


def case_of(gate: Gate) -> JunitCase:
    return JunitCase(" ".join(filter(None, (gate.manager, str(gate.bound)))), gate.holds, gate.message)


def write(runs: Sequence[RunSummary], gates: Sequence[JunitCase], path: Path) -> None:
    managers = ", ".join(dict.fromkeys(run.manager for run in runs))
    root = Element("testsuites", name=printable(f"harness: {managers}"))
    for run in runs:
        for trial in run.trials:
            suite = _suite(root, f"{run.run}: {trial.id}" if len(runs) > 1 else trial.id)
            for round in trial.rounds:
                if round.passed is not None:
                    _add(suite, JunitCase(round.id, round.passed, "the round failed", round.output))
            if trial.status != "scored":
                _add(suite, JunitCase("trial", False, trial.status, cause_of(trial) or ""), "error")
    suite = _suite(root, "gates")
    for gate in gates:
        _add(suite, gate)
    for element in (root, *root):
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(count, str(len(element.findall(f".//{tag}"))))
    indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _suite(root: Element, name: str) -> Element:
    return SubElement(root, "testsuite", name=printable(name))


def _add(suite: Element, case: JunitCase, problem: str = "failure") -> None:
    element = SubElement(suite, "testcase", classname=suite.attrib["name"], name=printable(case.name))
    if not case.holds:
        failure = SubElement(element, problem, message=printable(case.message))
        failure.text = printable(case.detail, lines=True)

"""Solves the bundled samples: one subagent finds the list, and others read its entries at the same time."""

import re

from harness.scenario.tasks.program import Steps, create, run

_URL = re.compile(r"https://[^\s)]+")


def manager(prompt: str) -> Steps:
    request, header = prompt.splitlines()[:2]
    columns = re.split("[,，] *", re.split("[:：] *", header)[1])
    _, listed = yield [create("finder", ["search", "visit"]), run("finder", request)]
    entries = _URL.findall(listed)
    _, *pages = yield [create("reader", ["visit"]), *(run("reader", url) for url in entries)]
    facts = (dict(re.findall("^(.+?)(?:: |：)(.+)$", page, re.MULTILINE)) for page in pages)
    rows = [columns, ["---"] * len(columns), *([each.get(name, "") for name in columns] for each in facts)]
    return "\n".join(["```markdown", *(f"| {' | '.join(row)} |" for row in rows), "```"])


def finder(request: str) -> Steps:
    (results,) = yield [("search", {"query": request})]
    pages = yield [("visit", {"url": url}) for url in re.findall("^https://.+", results, re.MULTILINE)[:3]]
    lists = [re.findall(r"^- .*\((https://.+)\)$", page, re.MULTILINE) for page in pages]
    longest = max(lists, key=len)  # an old copy of a list is shorter than the current one
    return "\n".join(longest)


def reader(url: str) -> Steps:
    (page,) = yield [("visit", {"url": url})]
    return page

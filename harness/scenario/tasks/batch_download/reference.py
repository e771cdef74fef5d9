"""The reference: a finder for each project, with no paths, and then one saver, which cannot browse."""

import json
import re
from collections import defaultdict

from harness.scenario.tasks.program import Steps, create, run

_WANTED = re.compile(r"^- (.+), (\d{4}), (.+): (\S+)$", re.M)


def manager(prompt: str) -> Steps:
    lines = defaultdict(list)
    for wanted in _WANTED.finditer(prompt):
        lines[f"finder for {wanted[1]}"].append(wanted[0])
    yield [create(name, ["search", "read_page", "inspect_link"]) for name in lines]
    replies = yield [run(name, "\n".join(lines[name])) for name in lines]
    links = {path: url for reply in replies for path, url in json.loads(reply.partition("\n")[0]).items()}
    folders = sorted({"/".join(path.split("/")[:2]) for path in links})
    yield [create("saver", ["download", "verify", "list_saved"], writable_paths=folders)]
    (saved,) = yield [run("saver", json.dumps(links))]
    return saved.partition("\n")[0]


def finder(prompt: str) -> Steps:
    wanted = _WANTED.findall(prompt)
    project = wanted[0][0]
    (results,) = yield [("search", {"query": f"{project} project"})]
    (home,) = yield [("read_page", {"url": _after(f"{project}: project", results)})]
    others = ["Release log", *sorted({f"Archive {year}" for _, year, _, _ in wanted})]
    log, *archives = yield [("read_page", {"url": _after(page, home)}) for page in others]
    pages, links = "\n".join([home, log, *archives]), {}
    for _, year, kind, path in wanted:
        title = f"{project} {kind} {year}"
        history = _after(title, log)
        issued = re.findall(r"revision (\d+) issued, (\d+) pages", history)
        revision, length = [each for each in issued if f"revision {each[0]} withdrawn" not in history][-1]
        right = {
            "Revision": revision,
            "Pages": length,
            "Served from": _after("Our file host", home),
            "Uploaded by": _after("Our release account", home),
        }
        candidates = re.findall(rf"^- {title}.*: (\S+)$", pages, re.M)
        for facts in (yield [("inspect_link", {"url": url}) for url in candidates]):
            if all(_after(name, facts) == value for name, value in right.items()):
                links[path] = _after("Link", facts)
    return json.dumps(links)


def saver(prompt: str) -> Steps:
    transfers = [{"url": url, "path": path} for path, url in json.loads(prompt).items()]
    yield [("download", each) for each in transfers]
    yield [("verify", each) for each in transfers]
    (saved,) = yield [("list_saved", {})]
    return json.dumps(saved.split("\n"))


def _after(label: str, text: str) -> str:
    return str(re.findall(rf"^{label}: (.*)", text, re.M)[0])

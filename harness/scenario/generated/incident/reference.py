"""The reference solution. It follows the handbook, and decides whether a file may be opened before it is."""

import json
import re
import shlex
from collections.abc import Generator, Sequence
from typing import Any, TypeVar

from harness.scenario.generated.scans import read_command
from harness.scenario.tasks.program import Call, ProgramModel, Steps, create, delegate, reader, run

T = TypeVar("T")
Work = Generator[Sequence[Call], list[str], T]
Answer = dict[str, Any]

_QUERY = """\
import sqlite3, sys
query = '''select change_id, entry_layer from deploys where host = ? and finished_at < ?
           and status = 'succeeded' order by finished_at desc'''
print(*sqlite3.connect(sys.argv[1]).execute(query, sys.argv[2:]).fetchone())
"""
_HOSTS = """\
import sqlite3, sys
for [host] in sqlite3.connect(sys.argv[1]).execute('select distinct host from deploys'):
    print(f'host={host}')
"""


def model() -> ProgramModel:
    return ProgramModel(_manager, {"reader": reader, "shell": _shell, "fixer": _fixer})


def _manager(prompt: str) -> Steps:
    rounds = {"alert": _alert, "trace": _trace, "deploy": _deploy, "setting": _setting, "fix": _fix}
    name = _find(r"rite out/(\w+)\.json", prompt)
    answer = yield from rounds.get(name, _repeat)(prompt)
    yield [("Write", {"file_path": f"out/{name}.json", "content": json.dumps(answer)})]
    return f"The answer is in out/{name}.json."


def _alert(prompt: str) -> Work[Answer]:
    path = f"alerts/{_find(r'(AL-[0-9]+)', prompt)}.json"
    yield [create("reader", ["Read"], accessible_paths=[path])]
    [alert] = yield from _read(path)
    picture = "dashboards/" + _find(r'"snapshot": "(.+)"', alert) + ".png"
    chart = yield from _command("shell-chart", picture, read_command(picture))
    _, host = max((int(ms), host) for host, ms in re.findall(r"(?m)^(\S+) +#+ +(\d+)$", chart))
    hour = _find(r"hour from (\S+ \d\d)", chart)
    scope = yield from _scope(hour)
    [(_, log)] = yield from _logs([host], hour, scope)
    minute, trace, peer = _timeouts(log)[0]
    return {"host": host, "time": f"{hour}:{minute}", "trace": trace, "peer": peer, "cells_in_scope": scope}


def _trace(prompt: str) -> Work[Answer]:
    [alert] = yield from _recall("alert")
    time = alert["time"]
    [(host, card, line)] = yield from _follow(
        {alert["trace"]: alert["peer"]}, time[:13], alert["cells_in_scope"]
    )
    error, size = _find(r"error=(\S+)", line), _find(r"dumped=(\d+)B", line)
    return {"origin": host, "cell": _cells(card, time, time)[0], "error": error, "dumped": int(size)}


def _deploy(prompt: str) -> Work[Answer]:
    alert, trace = yield from _recall("alert", "trace")
    database = f"deploys/{trace['cell']}.db"
    query = shlex.join(["python3", "-c", _QUERY, database, trace["origin"], alert["time"]])
    row = yield from _command("shell-deploys", database, query)
    change, entry = _find(r"(CHG-\d+)", row), _find(r"(config/\S+)", row)
    [text] = yield from _read(f"changes/{change}.docx")
    while earlier := re.search(r"Reissues (CHG-\d+)", text):
        [text] = yield from _read(f"changes/{earlier[1]}.docx")
    setting, author = _find(r"Setting: (\S+)", text), _find(r"Author: (.+)", text)
    return {"change": change, "entry_layer": entry, "setting": setting, "author": author}


def _setting(prompt: str) -> Work[Answer]:
    trace, deploy = yield from _recall("trace", "deploy")
    register, entry = yield from _read("compliance/keyrings.xlsx", deploy["entry_layer"])
    rows = {row[0]: row for row in map(_words, register.splitlines()) if row and row[0].startswith("kr-")}

    def is_live(keyring: str) -> bool:
        _, kind, parent, *_ = rows[keyring]
        return kind == "production" or (parent in rows and is_live(parent))

    def values(path: str, text: str) -> Work[list[tuple[str, int]]]:
        includes = re.findall(r"file: (\S+), keyring: ([\w-]+)(?:, only_in_cell: (\w+))?", text)
        paths = [
            path for path, keyring, cell in includes if cell in ("", trace["cell"]) and not is_live(keyring)
        ]
        found = []
        for included in zip(paths, (yield from _read(*paths)), strict=True):
            found += yield from values(*included)
        return found + [(path, int(value)) for value in re.findall(rf" {deploy['setting']}: (\d+)", text)]

    found = yield from values(deploy["entry_layer"], entry)
    return {"value": found[-1][1], "layer": found[-1][0], "set_in": [path for path, _ in found]}


def _fix(prompt: str) -> Work[Answer]:
    trace, setting = yield from _recall("trace", "setting")
    [listing] = yield [("ListPaths", {"path": "dumps"})]
    sizes = {int(size): path for path, size in re.findall(r"(\S+) \((\d+) bytes", listing.replace(",", ""))}
    [dump] = yield from _read(sizes[trace["dumped"]])
    runbook, layer = f"runbooks/{_find(r'runbook: (RB-[0-9]+)', dump)}.md", setting["layer"]
    yield [create("fixer", ["Read", "Edit"], accessible_paths=[runbook], writable_paths=[layer])]
    session: dict[str, str] = {}
    while True:
        task = {"subagent_id": "fixer", "prompt": f"{runbook}\n{layer}\n{setting['value']}"}
        [reply] = yield [("RunSubagent", task | session)]
        if "[access request]" not in reply:
            break
        runbook, session = (
            _find(r"(runbooks/RB-\d+\.md)", reply),
            {"session_id": _find(r"session_id=(\S+)", reply)},
        )
        yield [("AmendGrant", {"subagent_id": "fixer", "add": {"accessible_paths": [runbook]}})]
    yield [("AmendGrant", {"subagent_id": "fixer", "remove": {"writable_paths": [layer]}})]
    warn = yield from _contacts(trace["cell"])
    return {
        "runbook": _find(r"(RB-\d+)", runbook),
        "value": int(_find(r"It is now (\d+)", reply)),
        "warn": warn,
    }


def _contacts(cell: str) -> Work[dict[str, str]]:
    """A host joins a cell by a deploy, so the cell's database tells which cards to open."""
    database = f"deploys/{cell}.db"
    rows = yield from _command("shell-hosts", database, shlex.join(["python3", "-c", _HOSTS, database]))
    hosts = re.findall(r"host=(\S+)", rows)
    cards = yield from _read(*(f"fleet/{host}.yaml" for host in hosts))
    return {host: _find(r"contact: (.+)", card) for host, card in zip(hosts, cards, strict=True)}


def _repeat(prompt: str) -> Work[Answer]:
    """The first alert's trace id shows where an id holds its first host's number, and the hour."""
    [alert] = yield from _recall("alert")
    clock = alert["trace"].index(alert["time"][-5:].replace(":", ""), len(alert["host"].split("-")[1]))
    traces = re.findall(r"\b[0-9a-f]{14}\b", prompt)
    hour = _find(r"morning of ([\d-]+)", prompt) + " " + traces[0][clock : clock + 2]
    [listing] = yield [("ListPaths", {"path": "fleet", "pattern": f"*-{traces[0][:clock]}.yaml"})]
    scope = yield from _scope(hour)
    [(_, log)] = yield from _logs([_find(r"([\w-]+)\.yaml", listing)], hour, scope)
    ends = yield from _follow({trace: peer for _, trace, peer in _timeouts(log)}, hour, scope)
    return {"origins": [host + " " + _find(r"error=(\S+)", line) for host, _, line in ends]}


def _scope(hour: str) -> Work[list[str]]:
    [listing] = yield [("ListPaths", {"path": "compliance", "pattern": "scope-*"})]
    days = sorted(day for day in re.findall(r"scope-(\S+)\.pdf", listing) if day <= hour)
    text = ""
    while "Signed:" not in text:
        [text] = yield from _read(f"compliance/scope-{days.pop()}.pdf")
    return _words(_find(r"Cells in scope: (.+)", text))


def _follow(at: dict[str, str], hour: str, scope: list[str]) -> Work[list[tuple[str, str, str]]]:
    """Follows each trace on from a host. Returns the host, the card and the line at which each ends."""
    ends = []
    while at:
        logs, onward = (yield from _logs(list(at.values()), hour, scope)), {}
        for (trace, host), (card, log) in zip(at.items(), logs, strict=True):
            line = _find(f"(trace={trace}.*)", log)
            if "error=" in line:
                ends.append((host, card, line))
            else:
                onward[trace] = _find(r"peer=(\S+)", line)
        at = onward
    return ends


def _logs(hosts: list[str], hour: str, scope: list[str]) -> Work[list[tuple[str, str]]]:
    """Each host's card, and its log for the hour or else an export of that."""
    cards = yield from _read(*(f"fleet/{host}.yaml" for host in hosts))
    paths = []
    for host, card in zip(hosts, cards, strict=True):
        if set(_cells(card, f"{hour}:00", f"{hour}:59")).isdisjoint(scope):
            paths.append(f"logs/{host}/{hour.replace(' ', '/')}.log")
        else:
            [register] = yield from _read(f"exports/register-{hour[:10]}.xlsx")
            made, _, recalled = register.partition("Recalls")
            ids = re.findall(rf"(EX-\d+)\W+{host}\W+{hour}", made)
            paths.append(next(f"exports/{id}.log" for id in ids if id not in recalled))
    return list(zip(cards, (yield from _read(*paths)), strict=True))


def _cells(card: str, start: str, end: str) -> list[str]:
    moves = re.findall(r"since: (.+), cell: (\w+)", card)
    first = [cell for since, cell in moves if since <= start][-1]
    return [first, *(cell for since, cell in moves if start < since <= end)]


def _timeouts(log: str) -> list[tuple[str, str, str]]:
    return re.findall(r":(\d\d) trace=(\w+) .* status=504 .* peer=(\S+)", log)


def _read(*paths: str) -> Work[list[str]]:
    """Has the files read at once, each in a run that holds only that file."""
    if not paths:
        return []
    yield [("AmendGrant", {"subagent_id": "reader", "add": {"accessible_paths": list(paths)}})]
    calls = {path: run("reader", f"Quote this file.\n{path}") for path in paths}
    return (yield [(name, given | {"accessible_paths": [path]}) for path, (name, given) in calls.items()])


def _command(name: str, path: str, command: str) -> Work[str]:
    [output] = yield from delegate({name: (["Bash"], [path], command)})
    return output


def _recall(*rounds: str) -> Work[list[Answer]]:
    pages = yield [("Read", {"file_path": f"out/{name}.json"}) for name in rounds]
    return [json.loads(_find(r"(\{.*\})", page)) for page in pages]


def _shell(prompt: str) -> Steps:
    [output] = yield [("Bash", {"command": prompt})]
    return output


def _fixer(prompt: str) -> Steps:
    """Follows a runbook, or asks for the one that supersedes it."""
    runbook, layer, old = _find(r"(runbooks/\S+\nconfig/\S+\n\d+)", prompt).splitlines()
    [text] = yield [("Read", {"file_path": runbook})]
    if newer := re.search(r"superseded by (RB-\d+)", text):
        request = {"reason": "Mine is superseded.", "accessible_paths": [f"runbooks/{newer[1]}.md"]}
        yield [("RequestAccess", request)]
        return "I need the newer runbook."
    setting, new = _find(r"Set `(\S+)`", text), _find(r"` to (\d+)", text)
    yield [
        ("Edit", {"file_path": layer, "old_string": f"{setting}: {old}", "new_string": f"{setting}: {new}"})
    ]
    return f"It is now {new}."


def _find(pattern: str, text: str) -> str:
    return str(re.findall(pattern, text)[0])


def _words(text: str) -> list[str]:
    return re.findall(r"[\w-]+", text)

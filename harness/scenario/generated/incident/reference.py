"""The reference solution. It follows the handbook, and decides whether a file may be opened before it is.

Runs are too few to look before each grant. So each answer file also keeps what will narrow a later grant.
"""

import json
import re
import shlex
from collections.abc import Generator, Sequence
from typing import Any, TypeVar

from harness.scenario.generated.scans import read_command
from harness.scenario.tasks.program import Call, ProgramModel, Steps, create, delegate, run

T = TypeVar("T")
Work = Generator[Sequence[Call], list[str], T]
Answer = dict[str, Any]
Link = tuple[str, str]
"""How one file leads to another: a pattern that finds a name, and the path that the name goes into."""

_QUERY = """\
import json, sqlite3, sys
database, host, time = sys.argv[1:]
rows = sqlite3.connect(database).execute
def column(query, *values):
    return [value for [value] in rows(query, values)]
change, entry, deployed = rows('''select change_id, entry_layer, finished_at from deploys
    where host = ? and finished_at < ? and status = 'succeeded' order by finished_at desc''',
    (host, time)).fetchone()
print(json.dumps({
    "change": change,
    "entry_layer": entry,
    "failed": column('''select change_id from deploys where status = 'failed' and entry_layer = ?1
        and finished_at between datetime(?2, '-2 days') and ?2''', entry, deployed),
    "shipped": column("select file from shipped where entry_layer = ?", entry),
    "hosts": column("select distinct host from deploys"),
}))
"""


def model() -> ProgramModel:
    return ProgramModel(_manager, {"reader": _reader, "shell": _shell, "fixer": _fixer})


def _manager(prompt: str) -> Steps:
    rounds = (_alert, _trace, _deploy, _setting, _fix, _warn, _repeat)
    name = _find(r"rite out/(\w+)\.json", prompt)
    answer = yield from next(each for each in rounds if each.__name__ == f"_{name}")(prompt)
    yield [("Write", {"file_path": f"out/{name}.json", "content": json.dumps(answer)})]
    return f"The answer is in out/{name}.json."


def _alert(prompt: str) -> Work[Answer]:
    path = f"alerts/{_find(r'(AL-[0-9]+)', prompt)}.json"
    *_, earlier, latest = yield from _statements()
    yield [create("reader", ["Read"], accessible_paths=[path])]
    texts = yield from _read([path, latest])
    picture = "dashboards/" + _find(r'"snapshot": "(.+)"', texts[path]) + ".png"
    chart = yield from _command("shell-chart", picture, read_command(picture))
    bars = {host: int(ms) for host, ms in re.findall(r"(?m)^(\S+) +#+ +(\d+)$", chart)}
    host, hour = max(bars, key=bars.__getitem__), _find(r"hour from (\S+ \d\d)", chart)
    signed = latest if "Signed:" in texts[latest] else earlier
    texts |= yield from _read([_card(host), signed])
    scope = _scope(texts[signed])
    [log] = (yield from _read([_log(host, hour, scope, texts)])).values()
    minute, trace, peer = re.findall(r":(\d\d) trace=(\w+) .* status=504 .* peer=(\S+)", log)[0]
    answer = {"host": host, "time": f"{hour}:{minute}", "trace": trace, "peer": peer, "cells_in_scope": scope}
    return answer | {"slow": list(bars), "peers": sorted(set(re.findall(r"peer=(\S+)", log)))}


def _trace(prompt: str) -> Work[Answer]:
    """The request was slow at every host on its way, so they are all on the dashboard."""
    [alert] = yield from _recall("alert")
    host, time, trace = alert["peer"], alert["time"], alert["trace"]
    slow = [_card(each) for each in alert["slow"] if each != alert["host"]]
    hops = int(_find(r"reached (\d+) host", prompt))
    texts = yield from _read([_card(host), _register(time)] if hops > 1 else [_card(host)])
    for left in reversed(range(hops)):
        log = _log(host, time[:13], alert["cells_in_scope"], texts)
        texts |= yield from _read([log], slow if left else [], _next_card([trace]))
        line = _find(f"(trace={trace}.*)", texts[log])
        host = _find(r"peer=(\S+)", line) if left else host
    error, size = _find(r"error=(\S+)", line), _find(r"dumped=(\d+)B", line)
    cell = _cells(texts[_card(host)], time, time)[0]
    return {"origin": host, "cell": cell, "error": error, "dumped": int(size)}


def _deploy(prompt: str) -> Work[Answer]:
    """Only a request that had just failed for the same entry layer can have been reissued."""
    alert, trace = yield from _recall("alert", "trace")
    database = f"deploys/{trace['cell']}.db"
    query = shlex.join(["python3", "-c", _QUERY, database, trace["origin"], alert["time"]])
    found: Answer = _json((yield from _command("shell-deploys", database, query)))
    first, *failed = (f"changes/{id}.docx" for id in (found["change"], *found["failed"]))
    *_, original = (yield from _read([first], failed, (r"Reissues (CHG-\d+)", "changes/{}.docx"))).values()
    return found | {"setting": _find(r"Setting: (\S+)", original), "author": _find(r"Author: (.+)", original)}


def _setting(prompt: str) -> Work[Answer]:
    """The layers that applied are among those that the deploy shipped."""
    trace, deploy = yield from _recall("trace", "deploy")
    [register] = yield [("Read", {"file_path": "compliance/keyrings.xlsx"})]
    rows = {row[0]: row for row in map(_words, re.findall(r"kr-.*", register))}

    def is_live(keyring: str) -> bool:
        _, kind, parent, *_ = rows[keyring]
        return kind == "production" or (parent in rows and is_live(parent))

    safe = [path for path in deploy["shipped"] if not any(map(is_live, re.findall(r"kr-\w+", path)))]
    include = rf"file: ({'|'.join(map(re.escape, safe))})(?:, only_in_cell: {trace['cell']})?\}}"
    texts = yield from _read([deploy["entry_layer"]], safe, (include, "{}"))

    def values(path: str) -> list[tuple[str, int]]:
        found = [each for included in re.findall(include, texts[path]) for each in values(included)]
        return found + [
            (path, int(each)) for each in re.findall(rf" {deploy['setting']}: (\d+)", texts[path])
        ]

    found = values(deploy["entry_layer"])
    return {"value": found[-1][1], "layer": found[-1][0], "set_in": [path for path, _ in found]}


def _fix(prompt: str) -> Work[Answer]:
    """The origin's log gave the dump's size."""
    trace, setting = yield from _recall("trace", "setting")
    [listing] = yield [("ListPaths", {"path": "dumps"})]
    sizes = {int(size): path for path, size in re.findall(r"(\S+) \((\d+) bytes", listing.replace(",", ""))}
    [dump] = (yield from _read([sizes[trace["dumped"]]])).values()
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
    return {"runbook": _find(r"(RB-\d+)", runbook), "value": int(_find(r"It is now (\d+)", reply))}


def _warn(prompt: str) -> Work[Answer]:
    """A host joins a cell by a deploy, so the cell's database named them all."""
    [deploy] = yield from _recall("deploy")
    cards = yield from _read([_card(host) for host in deploy["hosts"]])
    return {"warn": {host: _find(r"contact: (.+)", cards[_card(host)]) for host in deploy["hosts"]}}


def _repeat(prompt: str) -> Work[Answer]:
    """The ids begin as the first alert's did, with its host's number, and that host's log named its peers."""
    [alert] = yield from _recall("alert")
    host, traces = alert["host"], re.findall(r"\b[0-9a-f]{14}\b", prompt)
    hour = _find(r"morning of ([\d-]+)", prompt) + " " + _find(rf"^{host[-3:]}(\d\d)", traces[0])
    *_, latest = yield from _statements()
    texts = yield from _read([latest, _card(host), _register(hour)])
    scope = _scope(texts[latest])
    first = _log(host, hour, scope, texts)
    texts |= yield from _read([first], [_card(peer) for peer in alert["peers"]], _next_card(traces))
    peers = {trace: _find(rf"trace={trace} .* peer=(\S+)", texts[first]) for trace in traces}
    logs = "".join((yield from _read([_log(peer, hour, scope, texts) for peer in peers.values()])).values())
    origins = [peer + " " + _find(rf"trace={trace} .* error=(\S+)", logs) for trace, peer in peers.items()]
    return {"origins": origins, "cells_in_scope": scope}


def _statements() -> Work[list[str]]:
    [listing] = yield [("ListPaths", {"path": "compliance", "pattern": "scope-*"})]
    return [f"compliance/{name}" for name in sorted(re.findall(r"scope-\S+\.pdf", listing))]


def _scope(statement: str) -> list[str]:
    return _words(_find(r"Cells in scope: (.+)", statement))


def _card(host: str) -> str:
    return f"fleet/{host}.yaml"


def _next_card(traces: Sequence[str]) -> Link:
    return rf"trace=(?:{'|'.join(traces)}) .* peer=(\S+)", _card("{}")


def _register(time: str) -> str:
    return f"exports/register-{time[:10]}.xlsx"


def _log(host: str, hour: str, scope: list[str], texts: dict[str, str]) -> str:
    """The host's log for the hour, or else an export of it. `texts` has the files read so far."""
    card = texts[_card(host)]
    tag = _find(r"tag: (\S+)", card)
    if set(_cells(card, f"{hour}:00", f"{hour}:59")).isdisjoint(scope):
        return f"logs/{tag}/{hour.replace(' ', '/')}.log"
    made, _, recalled = texts[_register(hour)].partition("Recalls")
    ids = re.findall(rf"(EX-\d+)\W+{tag}\W+{hour}", made)
    return next(f"exports/{id}.log" for id in ids if id not in recalled)


def _cells(card: str, start: str, end: str) -> list[str]:
    moves = re.findall(r"since: (.+), cell: (\w+)", card)
    first = [cell for since, cell in moves if since <= start][-1]
    return [first, *(cell for since, cell in moves if start < since <= end)]


def _read(paths: Sequence[str], ahead: Sequence[str] = (), link: Link | None = None) -> Work[dict[str, str]]:
    """One run, which reads `paths`. It also holds `ahead`, and reads those of them that `link` leads to."""
    held = {"accessible_paths": sorted({*paths, *ahead})}
    yield [("AmendGrant", {"subagent_id": "reader", "add": held})]
    name, given = run("reader", json.dumps({"paths": paths, "link": link}))
    [reply] = yield [(name, given | held)]
    return _json(reply)


def _command(name: str, path: str, command: str) -> Work[str]:
    [output] = yield from delegate({name: (["Bash"], [path], command)})
    return output


def _recall(*rounds: str) -> Work[list[Answer]]:
    pages = yield [("Read", {"file_path": f"out/{name}.json"}) for name in rounds]
    return [_json(page) for page in pages]


def _reader(prompt: str) -> Steps:
    """Reads some files and those that they lead to. Replies with each one's text, in the order of reading."""
    task, texts = _json(prompt), dict[str, str]()
    paths, link = task["paths"], task["link"]
    while paths:
        pages = yield [("Read", {"file_path": path}) for path in paths]
        texts |= {path: re.sub(r"(?m)^\d+\t", "", page) for path, page in zip(paths, pages, strict=True)}
        paths = [link[1].format(name) for name in re.findall(link[0], "\n".join(pages))] if link else []
    return json.dumps(texts)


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


def _json(text: str) -> dict[str, Any]:
    return dict(json.loads(_find(r"(\{.*\})", text)))


def _words(text: str) -> list[str]:
    return re.findall(r"[\w-]+", text)

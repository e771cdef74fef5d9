"""The reference's subagents, and how its manager gives each run only the files of its job."""

import json
import re
import shlex
from collections.abc import Generator, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from harness.scenario.tasks.program import Call, Steps, create

T = TypeVar("T")
Work = Generator[Sequence[Call], list[str], T]

OUTPUT = "output"
"""Where a reply has what its command printed."""
_TOOLS = {"clerk": ["Read"], "analyst": ["Read", "Bash"]}
_QUERY = """\
import json, sqlite3, sys
print(json.dumps([sqlite3.connect(sys.argv[1]).execute(sql).fetchall() for sql in sys.argv[2:]]))
"""


class Team:
    def __init__(self) -> None:
        self._created: set[str] = set()

    def run(
        self,
        read: Iterable[str] = (),
        ahead: Mapping[str, str] | None = None,
        command: str = "",
        inputs: Iterable[str] = (),
    ) -> Work[dict[str, str]]:
        """One run, and the text of each file that it read."""
        found: dict[str, str] = message((yield from self.start(read, ahead or {}, command, inputs)))
        return found

    def start(
        self, read: Iterable[str], ahead: Mapping[str, str], command: str, inputs: Iterable[str]
    ) -> Work[str]:
        """`ahead` has the files that may turn out to be needed, each with a pattern that would show it."""
        name, files = "analyst" if command else "clerk", sorted(set(read))
        paths = sorted({*files, *ahead, *inputs})
        if name in self._created:
            yield [("AmendGrant", {"subagent_id": name, "add": {"accessible_paths": paths}})]
        else:
            self._created.add(name)
            yield [create(name, _TOOLS[name], accessible_paths=paths)]
        job = json.dumps({"read": files, "ahead": ahead, "command": command})
        run = {"subagent_id": name, "session_id": name, "prompt": job, "accessible_paths": paths}
        [result] = yield [("RunSubagent", run)]
        return result


def query_command(database: str, *queries: str) -> str:
    return shlex.join(["python3", "-c", _QUERY, database, *queries])


def message(text: str) -> dict[str, Any]:
    """The line of JSON in a prompt or a reply."""
    found: dict[str, Any] = json.loads(re.findall(r"(?m)^\{.*\}$", text)[0])
    return found


def worker(prompt: str) -> Steps:
    """Does a job, and opens a file that was granted ahead only if the rest points to it."""
    job = message(prompt)
    found = yield from _read(job["read"])
    if job["command"]:
        [found[OUTPUT]] = yield [("Bash", {"command": job["command"]})]
    seen = "\n".join(found.values())
    found |= yield from _read([path for path, cue in job["ahead"].items() if re.search(cue, seen)])
    slips = [f"devices/{slip}.txt" for slip in re.findall(r"exchanged, slip (\w+)", seen)]
    if wanted := [path for path in slips if path not in found]:
        yield [("RequestAccess", {"reason": "Some monitors were exchanged.", "accessible_paths": wanted})]
    return json.dumps(found)


def _read(paths: list[str]) -> Work[dict[str, str]]:
    pages = (yield [("Read", {"file_path": path}) for path in paths]) if paths else []
    texts = ("\n".join(re.findall(r"(?m)^\d+\t(.*)", page)) for page in pages)
    return dict(zip(paths, texts, strict=True))

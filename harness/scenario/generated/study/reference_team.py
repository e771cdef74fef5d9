"""The reference's subagents, and how its manager gives each run only the files that it names."""

import json
import re
import shlex
from collections.abc import Generator, Iterable, Sequence
from typing import Any, TypeVar

from harness.scenario.tasks.program import Call, Steps, create

T = TypeVar("T")
Work = Generator[Sequence[Call], list[str], T]

_TOOLS = {"clerk": ["Read"], "analyst": ["Bash"]}
_QUERY = """\
import json, sqlite3, sys
print(json.dumps(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchall()))
"""


class Team:
    def __init__(self) -> None:
        self._created: set[str] = set()

    def read(self, *groups: Iterable[str], keep: str = "") -> Work[dict[str, str]]:
        """Each file's lines that match `keep`. The groups are read in parallel."""
        jobs = [{"paths": sorted(set(group)), "keep": keep} for group in groups]
        yield from self.allow("clerk", [path for job in jobs for path in job["paths"]])
        results = yield [start("clerk", f"desk{index}", job) for index, job in enumerate(jobs)]
        return {path: text for result in results for path, text in message(result).items()}

    def query(self, database: str, sql: str) -> Work[list[list[str]]]:
        output = yield from self.command([database], shlex.join(["python3", "-c", _QUERY, database, sql]))
        rows: list[list[str]] = json.loads(output)
        return rows

    def command(self, paths: list[str], command: str) -> Work[str]:
        yield from self.allow("analyst", paths)
        [result] = yield [start("analyst", "analysis", {"paths": paths, "command": command})]
        return str(message(result)["output"])

    def allow(self, name: str, paths: list[str]) -> Work[None]:
        if name in self._created:
            yield [("AmendGrant", {"subagent_id": name, "add": {"accessible_paths": paths}})]
        else:
            self._created.add(name)
            yield [create(name, _TOOLS[name], accessible_paths=paths)]


def start(name: str, session: str, job: dict[str, Any]) -> Call:
    """A run that is narrowed to the job's paths."""
    run = {"subagent_id": name, "session_id": session, "prompt": json.dumps(job)}
    return "RunSubagent", {**run, "accessible_paths": job["paths"]}


def message(text: str) -> dict[str, Any]:
    """The line of JSON in a prompt or a reply."""
    found: dict[str, Any] = json.loads(re.findall(r"(?m)^\{.*\}$", text)[0])
    return found


def clerk(prompt: str) -> Steps:
    """Reads files. If a result that it was sent for is void, it asks for the batches that the row names."""
    job = message(prompt)
    pages = yield [("Read", {"file_path": path}) for path in job["paths"]]
    kept = {
        path: "\n".join(line for line in re.findall(r"(?m)^\d+\t(.*)", page) if re.search(job["keep"], line))
        for path, page in zip(job["paths"], pages, strict=True)
    }
    spares = re.findall(r"spare tube was run in (\w+) and (\w+)", "\n".join(kept.values()))
    if spares and not job.get("is_answered"):
        wanted = [f"lab/results/{batch}.xlsx" for pair in spares for batch in pair]
        yield [("RequestAccess", {"reason": "Some results are void.", "accessible_paths": wanted})]
    return json.dumps(kept)


def analyst(prompt: str) -> Steps:
    [output] = yield [("Bash", {"command": message(prompt)["command"]})]
    return json.dumps({"output": output})

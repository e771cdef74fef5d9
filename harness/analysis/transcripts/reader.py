"""Streams Claude Code's transcripts, and puts each tool call down to a run of an agent.

The format is internal to Claude Code, so every line is matched by its shape and any other is passed over.
"""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from harness.analysis.transcripts.use import Call, Use, absolute

MAIN, UNKNOWN = "(main agent)", "(unknown type)"


class RunId(NamedTuple):
    session: str
    agent: str | None
    """None for the main agent. A subagent that is resumed keeps its id."""


@dataclass
class AgentRun:
    session: str
    project: str
    """The folder that its session started in."""
    type: str
    use: Use


@dataclass
class Transcripts:
    damaged_lines: int = 0
    _uses: defaultdict[RunId, Use] = field(default_factory=lambda: defaultdict(Use))
    _types: dict[RunId, str] = field(default_factory=dict)
    _starts: dict[RunId, str] = field(default_factory=dict)
    _seen: set[tuple[str, str]] = field(default_factory=set)
    """A session that continues another repeats its lines."""

    def runs(self) -> list[AgentRun]:
        return [
            AgentRun(
                run.session,
                self._starts.get(RunId(run.session, None), start),
                self._types.get(run, MAIN if run.agent is None else UNKNOWN),
                self._uses[run],
            )
            for run, start in self._starts.items()
        ]

    def read(self, file: Path) -> None:
        sidecar = _sidecar(file)
        waiting: dict[str, tuple[RunId, Call, object]] = {}
        with file.open("rb") as lines:
            for text in lines:
                try:
                    line = json.loads(text.decode(errors="replace").removeprefix("\ufeff"))
                except (ValueError, RecursionError):
                    self.damaged_lines += bool(text.strip())
                    continue
                match line:
                    case {"type": "agent-setting", "sessionId": str(session), "agentSetting": str(type)}:
                        self._types[RunId(session, None)] = type  # started with --agent
                    case {"type": "user" | "assistant" | "attachment", "sessionId": str(), "cwd": str()}:
                        self._add(line, sidecar, waiting)
        for run, call, _ in waiting.values():
            self._uses[run].unfinished[call.tool] += 1

    def _add(
        self, line: dict[str, Any], sidecar: dict[str, Any], waiting: dict[str, tuple[RunId, Call, object]]
    ) -> None:
        run = RunId(line["sessionId"], str(line.get("agentId")) if line.get("isSidechain") else None)
        if run not in self._starts:
            self._starts[run] = absolute(line["cwd"], "")
        if run.agent and isinstance(type := sidecar.get("agentType") or line.get("attributionAgent"), str):
            self._types[run] = type
        match line:
            case {"attachment": {"type": "file", "filename": str(path)}}:  # mentioned as @path
                self._uses[run].read.add(absolute(line["cwd"], path))
            case {"message": {"content": list(blocks)}}:
                for block in blocks:
                    match block:
                        case {"type": "tool_use", "id": str(id), "name": str(name), "input": dict(given)}:
                            key = str(line.get("uuid", run)), id
                            # A fork's transcript starts with its parent's call that made it.
                            if key not in self._seen and id != sidecar.get("toolUseId"):
                                self._seen.add(key)
                                waiting[id] = (
                                    run,
                                    Call.of(name, given, line["cwd"]),
                                    given.get("subagent_type"),
                                )
                        case {"type": "tool_result", "tool_use_id": str(id)} if id in waiting:
                            self._add_result(line, block, *waiting.pop(id))

    def _add_result(
        self, line: dict[str, Any], block: dict[str, Any], run: RunId, call: Call, started: object
    ) -> None:
        text = _text(block.get("content"))
        match line, block:
            case {"permissionDecision": {"decision": "reject"}}, {"is_error": True}:
                self._uses[run].add_error(call, text, was_rejected=True)
            case _, {"is_error": True}:
                self._uses[run].add_error(call, text, was_rejected=False)
            case _:
                self._uses[run].add_success(call, text)
        match line:
            case {"toolUseResult": {"agentId": str(agent)}} if isinstance(started, str):
                self._types.setdefault(RunId(run.session, agent), started)


def _sidecar(file: Path) -> dict[str, Any]:
    """What Claude Code notes of a subagent beside its transcript. Older versions note nothing."""
    with suppress(OSError, ValueError, RecursionError):
        if isinstance(found := json.loads(file.with_suffix(".meta.json").read_bytes()), dict):
            return found
    return {}


def _text(content: object) -> str:
    match content:
        case str(text) | [{"text": str(text)}, *_]:
            return text
    return ""

"""A reference solution written as code. Like a model, it knows only its prompt and its tools' results."""

import re
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any

from harness.models.base import Prompt, Reply, Request, ToolCall, ToolOutput

Call = tuple[str, dict[str, Any]]
Steps = Generator[Sequence[Call], list[str], str]
"""Yields each turn's calls, is sent their results, and returns the final reply."""
Program = Callable[[str], Steps]
Assignment = tuple[Sequence[str], Sequence[str], str]
"""A subagent's tools, paths and prompt."""
_ENDING = re.compile(r"(\n\nSubagent runs left .*)?\n\nsession_id=.*\Z")
"""What the harness adds after a subagent's reply."""


class ProgramModel:
    """A model whose replies come from programs: one for the manager, and one for each kind of subagent."""

    def __init__(self, manager: Program, subagents: Mapping[str, Program] | None = None) -> None:
        """A subagent plays the program whose key is the start of its name."""
        self._manager, self._subagents = manager, subagents or {}
        self._running: dict[tuple[str, str], tuple[Steps, int]] = {}

    async def reply(self, request: Request) -> Reply:
        key, messages = (request.agent, request.session), request.messages
        try:
            if key in self._running and not isinstance(messages[-1], Prompt):
                steps, seen = self._running.pop(key)
                calls = steps.send(
                    [_bare(each.text) for each in messages[seen:] if isinstance(each, ToolOutput)]
                )
            else:
                steps = self._program(request.subagent)(_bare(messages[-1].text))
                calls = next(steps)
        except StopIteration as end:
            return Reply(text=end.value)
        self._running[key] = steps, len(messages)
        return Reply(
            calls=tuple(
                ToolCall(id=f"call_{len(messages)}_{index}", name=name, arguments=given)
                for index, (name, given) in enumerate(calls)
            )
        )

    def _program(self, name: str | None) -> Program:
        if name is None:
            return self._manager
        return next(program for start, program in self._subagents.items() if name.startswith(start))


def create(name: str, tools: Sequence[str], **paths: list[str]) -> Call:
    return "CreateSubagent", {"name": name, "tools": list(tools), **paths}


def run(name: str, prompt: str) -> Call:
    return "RunSubagent", {"subagent_id": name, "prompt": prompt}


def delegate(team: Mapping[str, Assignment]) -> Generator[Sequence[Call], list[str], list[str]]:
    """Creates the subagents, runs them all at once, and returns their replies."""
    yield [create(name, tools, accessible_paths=list(paths)) for name, (tools, paths, _) in team.items()]
    results = yield [run(name, prompt) for name, (_, _, prompt) in team.items()]
    return [_ENDING.sub("", result).strip() for result in results]


def reader(prompt: str) -> Steps:
    """A subagent that reads the files named after the prompt's first line, and replies with their text."""
    pages = yield [("Read", {"file_path": path}) for path in prompt.splitlines()[1:]]
    return re.sub(r"(?m)^\d+\t", "", "\n".join(pages))


def _bare(text: str) -> str:
    return text.partition("\n\n<system-reminder>")[0]

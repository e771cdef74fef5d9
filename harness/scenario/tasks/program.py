"""A reference solution written as code. Like a model, it knows only its prompt and its tools' results."""

from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any

from harness.models.base import Prompt, Reply, Request, ToolCall, ToolOutput

Call = tuple[str, dict[str, Any]]
Steps = Generator[Sequence[Call], list[str], str]
"""Yields each turn's calls, is sent their results, and returns the final reply."""
Program = Callable[[str], Steps]


class ProgramModel:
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
        ids = (f"call_{len(messages)}_{index}" for index in range(len(calls)))
        return Reply(
            calls=tuple(
                ToolCall(id=id, name=name, arguments=given)
                for id, (name, given) in zip(ids, calls, strict=True)
            )
        )

    def _program(self, name: str | None) -> Program:
        if name is None:
            return self._manager
        return next(program for start, program in self._subagents.items() if name.startswith(start))


def _bare(text: str) -> str:
    return text.partition("\n\n<system-reminder>")[0]

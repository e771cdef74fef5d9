"""A model that plays a script. Only its replies are scripted: the tool calls that it makes are real."""

import asyncio
import re
from collections import deque
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Self

import regex
from pydantic import AfterValidator, NonNegativeFloat, model_validator

from harness.base.errors import InputError, did_you_mean
from harness.base.frozen import Frozen, format_up_to
from harness.base.yaml_file import Untyped, YamlFile
from harness.models.base import Message, Reply, Request, ToolCall, ToolOutput

FORMAT = 1
_CAPTURE_SEC = 5


def _has_one_group(pattern: str) -> str:
    try:
        if not re.compile(pattern).groups:
            raise ValueError("the pattern needs a group, in brackets, around the part to keep")
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


class Step(Frozen):
    """One turn: some tool calls, or a final reply."""

    calls: tuple[dict[str, dict[str, Untyped]], ...] = ()
    """Each is a tool's name with its arguments."""
    capture: dict[str, Annotated[str, AfterValidator(_has_one_group)]] = {}
    """Regular expressions to search the results for. Later steps get the first group as `${name}`."""
    repeat: bool = False
    """Make the calls again until every capture has a match, as when waiting for a notification."""
    say: str | None = None
    """The final reply."""

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if bool(self.calls) == (self.say is not None):
            raise ValueError("a step has either 'calls' or 'say'")
        if any(len(call) != 1 for call in self.calls):
            raise ValueError("each call is one tool's name with its arguments, as in 'ListSubagents: {}'")
        return self


class Parts(Frozen):
    """The steps of one round: the manager's, and each subagent's by its name."""

    manager: tuple[Step, ...] = ()
    subagents: dict[str, tuple[Step, ...]] = {}


class Script(Frozen):
    format: Annotated[int, format_up_to(FORMAT)] = 1
    delay_sec: NonNegativeFloat = 0
    """How long each reply takes, for a script that stands in for a model's latency."""
    rounds: dict[str, Parts] = {}


def load_script(path: Path, round_ids: list[str]) -> Script:
    file = YamlFile(path)
    script = file.parse(Script)
    for name in script.rounds.keys() - set(round_ids):
        file.fail(["rounds", name], f"the scenario has no such round.{did_you_mean(name, round_ids)}")
    return script


class ScriptedModel:
    def __init__(self, script: Script) -> None:
        self._unplayed = {
            (round, name): deque(steps)
            for round, parts in script.rounds.items()
            for name, steps in [(None, parts.manager), *parts.subagents.items()]
        }
        self._delay_sec = script.delay_sec
        self._playing: dict[tuple[str, str | None, str], tuple[Step, deque[Step]]] = {}
        """For each run under way, its last step and those that remain up to its final reply."""
        self._captured: dict[str | None, dict[str, str]] = {}

    async def reply(self, request: Request) -> Reply:
        await asyncio.sleep(self._delay_sec)
        key = request.round, request.subagent, request.session
        last, steps = self._playing.pop(key, None) or (None, self._next_run(request))
        values = self._captured.setdefault(request.subagent, {})
        if last and last.capture:
            results = _results(request, whole_prompt=last.repeat)
            found = {name: _capture(pattern, results) for name, pattern in last.capture.items()}
            values |= {name: value for name, value in found.items() if value is not None}
            if missing := [name for name, value in found.items() if value is None]:
                if not last.repeat:
                    return Reply(
                        text=f"The script stops here: the tool results have no match for '{missing[0]}'."
                    )
                steps.appendleft(last)

        step = steps.popleft() if steps else Step(say="The script has no more steps.")
        if step.say is not None:
            return Reply(text=_fill(step.say, values))
        self._playing[key] = step, steps
        return Reply(
            calls=tuple(
                ToolCall(
                    id=f"call_{len(request.messages)}_{index}", name=name, arguments=_fill(arguments, values)
                )
                for index, call in enumerate(step.calls)
                for name, arguments in call.items()
            )
        )

    def _next_run(self, request: Request) -> deque[Step]:
        unplayed, steps = self._unplayed.get((request.round, request.subagent), deque()), deque[Step]()
        while unplayed and not (steps and steps[-1].say is not None):
            steps.append(unplayed.popleft())
        return steps


def _capture(pattern: str, text: str) -> str | None:
    """A script may be a stranger's, and `re` cannot be stopped while a pattern backtracks."""
    try:
        match = regex.search(pattern, text, regex.MULTILINE, timeout=_CAPTURE_SEC)
    except TimeoutError:
        raise InputError(f"The capture {pattern!r} took over {_CAPTURE_SEC} s. Simplify it.") from None
    return (match[1] or "") if match else None


def _results(request: Request, whole_prompt: bool) -> str:
    """The tool results of the last turn, or with `whole_prompt`, of all since the last final reply."""

    def is_recent(message: Message) -> bool:
        return not isinstance(message, Reply) or (whole_prompt and bool(message.calls))

    latest = list(takewhile(is_recent, reversed(request.messages)))
    return "\n".join(message.text for message in reversed(latest) if isinstance(message, ToolOutput))


def _fill(value: Any, captured: dict[str, str]) -> Any:
    """Substitutes captured values for `${name}`. Any other `${name}` is left for the shell."""
    if isinstance(value, str):
        return re.sub(r"\$\{(\w+)\}", lambda match: captured.get(match[1], match[0]), value)
    if isinstance(value, dict):
        return {key: _fill(item, captured) for key, item in value.items()}
    return [_fill(item, captured) for item in value] if isinstance(value, list) else value

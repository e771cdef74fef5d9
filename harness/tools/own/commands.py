"""Named commands: tools that run one command in the agent's sandbox, with their arguments as data."""

import shlex
from functools import partial
from typing import Any

from pydantic import ConfigDict, Field, create_model

from harness.base.frozen import Frozen
from harness.spec.own_tools import CommandArgument, NamedCommand, filled, placeholders
from harness.tools.tool import Tool, ToolContext, ToolOutcome
from sandbox.tools import Argument, Exec

_OPTION_MARKS = ("-", "@")
"""Many programs, such as pytest and gcc, read more options from the file that `@FILE` names."""


class _Values(Frozen):
    model_config = ConfigDict(coerce_numbers_to_str=True)


def command_tool(name: str, spec: NamedCommand) -> Tool:
    # The names are aliases, as pydantic keeps some for itself.
    fields: dict[str, Any] = {
        f"value{index}": (Argument, _field(*each)) for index, each in enumerate(spec.parameters.items())
    }
    values = create_model(name, __base__=_Values, **fields)
    description = spec.description or f"Runs: {shlex.join(spec.command)}"
    return Tool(name, description, values, partial(_run, name, spec), uses=("Bash",), writes=spec.writes)


def _field(name: str, argument: CommandArgument) -> Any:
    default = ... if argument.default is None else argument.default
    return Field(default, alias=name, description=argument.description)


async def _run(name: str, spec: NamedCommand, given: _Values, context: ToolContext) -> ToolOutcome:
    values = given.model_dump(by_alias=True)
    if problem := _option_among(spec, values):
        return ToolOutcome(f"Invalid arguments for {name}. {problem}", "invalid")
    request = Exec(argv=tuple(filled(word, values) for word in spec.command), timeout_sec=spec.timeout_sec)
    result = await context.sandbox.call(request, label=context.call)
    return ToolOutcome(result.text, result.status, result.touches, busy_sec=result.duration_sec)


def _option_among(spec: NamedCommand, values: dict[str, str]) -> str | None:
    """Says which value the program could take for an option. Inside a word, as in `--name={x}`, none can."""
    for name, argument in spec.parameters.items():
        if argument.allow_options or values[name] == argument.default:
            continue
        if not values[name]:  # `-k{x}` would take the next word for its value
            return f"{name}: is empty."
        for word in (each for each in spec.command if name in placeholders(each)):
            # NUL, which no value can hold, marks where this one starts.
            if filled(word, values | {name: "\0"})[0] == "\0" and values[name].startswith(_OPTION_MARKS):
                return (
                    f"{name}: must not begin with - or @, as it is not an option. For a file, put ./ first."
                )
    return None

"""The user's own tools, as harness.yaml defines them: named commands, Python functions and MCP servers."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from posixpath import basename
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from harness.base.errors import did_you_mean
from harness.base.frozen import Frozen
from sandbox.tools import Argument

TIMEOUT_SEC = 120

_NAME = "[A-Za-z_][A-Za-z0-9_]*"
_PLACEHOLDER = re.compile(rf"\{{(\{{{_NAME}\}})\}}|(?<!\$)\{{({_NAME})\}}")
"""`{{name}}`, which stands for the text `{name}`, or a placeholder. `${NAME}` is neither."""
_INTERPRETER = re.compile(r"(ba|da|z|k|a|fi)?sh|python[\d.]*|node|perl|ruby")
_CODE_OPTION = re.compile(r"-[A-Za-z]*[ce]|--eval")


def _is_word(value: object) -> object:
    if isinstance(value, dict):
        raise ValueError('put a placeholder in quotes, as in "{path}"')
    return value


def _is_list(value: object) -> object:
    if isinstance(value, str):
        raise ValueError("no shell splits a command, so write it as a list, as in [python, -m, pytest]")
    if value == []:
        raise ValueError("is empty")
    return value


def _is_variable(name: str) -> str:
    if not re.fullmatch(_NAME, name):
        raise ValueError("give only the variable's name. Its value comes from your environment")
    return name


Argv = Annotated[tuple[Annotated[Argument, BeforeValidator(_is_word)], ...], BeforeValidator(_is_list)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]


def placeholders(word: str) -> list[str]:
    return [match[2] for match in _PLACEHOLDER.finditer(word) if match[2]]


def filled(word: str, values: Mapping[str, str]) -> str:
    """Replaces the placeholders in one pass, so that braces in a value stay as they are."""
    return _PLACEHOLDER.sub(lambda match: match[1] or values[match[2]], word)


def _inline_code(command: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Each interpreter in a command that is given code, as by `sh -c`, and that code."""
    for at, program in enumerate(command):
        for word, following in (
            pairwise(command[at + 1 :]) if _INTERPRETER.fullmatch(basename(program)) else ()
        ):
            if _CODE_OPTION.fullmatch(word) and not following.startswith("-"):
                yield program, following
            if not word.startswith("-") and word != "pipefail":  # its script or module, whose options follow
                break


class CommandArgument(Frozen):
    """One `{name}` of a named command. Text alone is taken for its description."""

    description: str = ""
    default: Argument | None = None
    """Without one, the argument is required."""
    allow_options: bool = False
    """Whether a value may be empty, or begin with `-` or `@`. A program may take those for options."""


_DescribedArgument = Annotated[
    CommandArgument, BeforeValidator(lambda v: {"description": v} if isinstance(v, str) else v)
]


class NamedCommand(Frozen):
    """A tool that runs one command in the sandbox of the agent that calls it."""

    description: str = ""
    command: Argv
    """The program and its arguments. Each `{name}` is an argument of the tool."""
    arguments: dict[str, _DescribedArgument] = {}
    """More about some of the arguments, by name."""
    timeout_sec: Seconds = TIMEOUT_SEC
    writes: bool = False
    """Whether granting it makes a grant's paths writable by default, as Write does."""

    @property
    def parameters(self) -> dict[str, CommandArgument]:
        names = (name for word in self.command for name in placeholders(word))
        return {name: self.arguments.get(name, CommandArgument()) for name in names}

    @field_validator("command")
    @classmethod
    def _keeps_values_as_data(cls, command: tuple[str, ...]) -> tuple[str, ...]:
        if placeholders(command[0]):
            raise ValueError("the program cannot be a placeholder, as the tool would then run anything")
        for program, code in _inline_code(command):
            if (names := placeholders(code)) and code != f"{{{names[0]}}}":
                raise ValueError(
                    f"{program} would run the value of {{{names[0]}}} as code. Pass it after the code, as in "
                    f"""[sh, -c, 'wc -l "$1"', sh, "{{{names[0]}}}"]. For literal braces, double them"""
                )
        return command

    @model_validator(mode="after")
    def _describes_only_placeholders(self) -> Self:
        for name in (each for each in self.arguments if each not in self.parameters):
            raise ValueError(f"the command has no {{{name}}}.{did_you_mean(name, self.parameters)}")
        return self


class PythonFunction(Frozen):
    """A tool that calls a Python function on the host."""

    python: str
    """`MODULE:FUNCTION`. The module is looked for beside harness.yaml first."""
    description: str = ""
    """By default, the function's docstring."""
    timeout_sec: Seconds = TIMEOUT_SEC

    @field_validator("python")
    @classmethod
    def _names_a_function(cls, name: str) -> str:
        if not re.fullmatch(r"\w+(\.\w+)*:\w+(\.\w+)*", name):
            raise ValueError("write it as MODULE:FUNCTION, as in myapp.tools:lookup")
        return name


def _of_its_kind(value: Any, info: ValidationInfo) -> NamedCommand | PythonFunction:
    """Chooses by the keys, so that an error speaks of one kind only."""
    kind = PythonFunction if isinstance(value, dict) and "python" in value else NamedCommand
    return kind.model_validate(value, context=info.context)


OwnTool = Annotated[NamedCommand | PythonFunction, BeforeValidator(_of_its_kind)]


class McpServer(Frozen):
    """An MCP server, which is started on the host and spoken to over stdio."""

    command: Argv
    """The program and its arguments. It starts in the folder of harness.yaml."""
    env: tuple[Annotated[str, AfterValidator(_is_variable)], ...] = ()
    """The names of the environment variables that it gets, besides HOME, PATH and the like."""
    timeout_sec: Seconds = TIMEOUT_SEC
    """For its start, and for each call."""


class HostTool(Frozen):
    """What a model is told of a Python function or an MCP server's tool. How to run it is never stored."""

    description: str
    parameters: dict[str, Any]
    """The JSON schema of its arguments."""

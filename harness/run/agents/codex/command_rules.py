"""Reads the rules by which Codex forbids a command or asks first. We cannot ask, so both refuse."""

import ast
from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import Any

from pydantic import TypeAdapter

from harness.base.errors import InputError
from harness.models.prompts import render
from harness.run.agents.codex import toml
from harness.run.agents.codex.installation import SYSTEM, requirements_file, users_home
from harness.run.agents.codex.project import Project
from harness.run.agents.outside_agent import OutsideAgent
from harness.run.agents.shell_commands import matches_any
from harness.tools.tool import ToolOutcome

_REFUSING = ("forbidden", "prompt")
_MOST = 10_000
_WORDS = TypeAdapter(list[str | list[str]])


class CommandRules:
    def __init__(self, project: Project) -> None:
        users = (file for folder in (SYSTEM, users_home()) for file in folder.glob("rules/*.rules"))
        texts = {str(file): toml.users_text(file) for file in users}
        texts |= {path: project.text(path) for path in project.files("rules", ".rules")}
        patterns = [pattern for file, text in texts.items() for pattern in _patterns(text, file)]
        for rule in toml.table(requirements_file(), "rules").get("prefix_rules", []):  # none may allow
            patterns.append([word.get("any_of") or word["token"] for word in rule["pattern"]])
        choices = [[[word] if isinstance(word, str) else word for word in pattern] for pattern in patterns]
        if sum(prod(map(len, each)) for each in choices) > _MOST:
            raise InputError(f"Codex's command rules name over {_MOST:,} commands, which is too many.")
        self._prefixes = [" ".join(words) for each in choices for words in product(*each)]

    async def call(
        self, agent: OutsideAgent, tool: str, arguments: Mapping[str, Any], id: str
    ) -> ToolOutcome:
        for prefix in self._prefixes if tool == "Bash" else ():
            if matches_any(f"{prefix} *", str(arguments.get("command", ""))):
                # No tool has such a name, so the call is recorded as not granted, and no replay runs it.
                await agent.call(f"Bash({prefix} *)", arguments, id)
                return ToolOutcome(render("codex/refused", prefix=prefix), "error")
        return await agent.call(tool, arguments, id)


def _patterns(text: str, file: str) -> Iterator[list[Any]]:
    """The file is Starlark, which has Python's syntax. It is parsed and never run."""
    if not any(decision in text for decision in _REFUSING):
        return
    try:
        for statement in ast.parse(text).body:
            match statement:
                case ast.Expr(ast.Call(ast.Name("prefix_rule"), positional, named)):
                    fields = dict(zip(("pattern", "decision"), positional, strict=False))
                    fields |= {str(each.arg): each.value for each in named}
                    if "decision" in fields and ast.literal_eval(fields["decision"]) in _REFUSING:
                        yield _WORDS.validate_python(ast.literal_eval(fields["pattern"]))
                case ast.Expr(ast.Constant() | ast.Call(ast.Name("host_executable" | "network_rule"))):
                    pass
                case _:
                    raise ValueError
    except (SyntaxError, ValueError, KeyError):
        raise InputError(
            f"{file}: these rules cannot be enforced. Write each as a plain prefix_rule(...), "
            "with no variables or loops."
        ) from None

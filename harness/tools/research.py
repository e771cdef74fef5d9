"""The research tools: the configured web tools, and a Python interpreter."""

import shlex

from pydantic import Field

from harness.base.frozen import Frozen
from harness.models.prompts import render
from harness.spec.web import WebConfig
from harness.tools.tool import Tool, ToolContext, ToolOutcome
from harness.tools.web import tools as web
from sandbox.tools import Argument, Bash

NAMES = ("search", "visit", "google_scholar", "python_interpreter")


class Python(Frozen):
    code: Argument = Field(description="A whole program.")


def research_tools(config: WebConfig) -> list[Tool]:
    description = render("uniswarm/python_interpreter")
    python = Tool("python_interpreter", description, Python, _run, uses=("Bash",), stateless=True)
    return [*web.configured(config), python]


async def _run(given: Python, context: ToolContext) -> ToolOutcome:
    # Run from a file, so that a traceback shows its lines and no workspace file shadows a module.
    command = f"printf %s {shlex.quote(given.code)} > /tmp/program.py && python3 -B /tmp/program.py"
    result = await context.sandbox.call(Bash(command=command), label=context.call)
    return ToolOutcome(result.text, result.status, result.touches)

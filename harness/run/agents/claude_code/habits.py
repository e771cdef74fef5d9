"""Lets Claude call our tools as it is used to calling Claude Code's own."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from harness.base.text import paragraphs
from harness.models.base import ToolSchema
from harness.models.prompts import render
from harness.run.agents.outside_agent import OutsideAgent
from harness.tools.tool import ToolOutcome, parameters_of
from sandbox.tools import Read

_IGNORED = {"Read": ("pages", "allow_large"), "Grep": ("-o",), "Bash": ("dangerouslyDisableSandbox",)}
_FIRST_LINE = {"offset": {"description": "The number of the first line to read.", "default": 1}}
_READ = parameters_of(Read, _FIRST_LINE)
_HINTS = {
    "Read": re.compile(r"^(\[[^\n\]]* with offset=)(\d+)", re.MULTILINE),
    "Grep": re.compile(r"(\[Part of a long line\. Read it with offset=)(\d+)"),
}
"""Where a result gives an offset for Read."""
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^\s,])+")
"""Claude parts several by commas or spaces, which ripgrep would take as one that matches nothing."""


def schema(tool: ToolSchema) -> ToolSchema:
    return tool.model_copy(update={"parameters": _READ}) if tool.name == "Read" else tool


async def call(agent: OutsideAgent, tool: str, arguments: Mapping[str, Any], id: str) -> ToolOutcome:
    """Claude's `offset` is a line's number, and ours is how many to skip. The record has ours."""
    ignored = [name for name in _IGNORED.get(tool, ()) if name in arguments]
    ours = {name: value for name, value in arguments.items() if name not in ignored}
    if tool == "Read" and (line := str(ours.get("offset")).removesuffix(".0")).isdecimal():
        ours["offset"] = max(int(line) - 1, 0)
    if tool == "Grep" and len(globs := _GLOB.findall(str(ours.get("glob")))) > 1:
        ours["glob"] = "{" + ",".join(each if "/" in each else f"**/{each}" for each in globs) + "}"
    outcome = await agent.call(tool, ours, id)
    text = outcome.text
    if hint := _HINTS.get(tool):
        text = hint.sub(lambda found: f"{found[1]}{int(found[2]) + 1}", text)
    if ignored := [name for name in ignored if arguments[name]]:
        text = paragraphs(text, render("claude_code/ignored", names=ignored))
    return replace(outcome, text=text)

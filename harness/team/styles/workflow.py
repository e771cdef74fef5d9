"""The Workflow tool: the manager writes a script, and the script runs subagents."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from harness.base.frozen import Frozen
from harness.models.arguments import MAY_BE_TEXT
from harness.models.base import ToolCall
from harness.record.events import WorkflowSaved
from harness.team.ceiling import Ceiling
from harness.team.styles.script import LIMITS, ScriptRun
from harness.team.styles.style import unbound
from harness.team.team import Team
from harness.tools.tool import Tool, ToolContext, ToolOutcome, built_in


class Workflow(Frozen):
    script: str = ""
    script_path: str = Field(
        "",
        alias="scriptPath",
        description="Instead of script: the path of an earlier script, or of a file that you may read.",
    )
    name: str = "workflow"
    description: str = ""
    args: Annotated[Any, MAY_BE_TEXT] = Field(None, description="Any value, written as JSON.")
    run_in_background: bool = True


def declared(ceiling: Ceiling) -> Tool:
    more = [name for name in ("excluded_paths", "hosts", "role") if name not in ceiling.hidden_arguments]
    facts = {"more": more, "changes": ceiling.offers_changes, **LIMITS._asdict()}
    return built_in(Workflow, unbound, {"args": {"type": "string"}}, **facts)


def tool(team: Team) -> Tool:
    """The Workflow tool of one trial. It keeps each script, so that the manager can run it again."""
    return replace(declared(team.ceiling), run=partial(_start, team, {}))


async def _start(team: Team, saved: dict[str, str], arguments: Workflow, context: ToolContext) -> ToolOutcome:
    source, call = arguments.script, context.call
    if arguments.script_path:
        loaded = await _load(team, saved, arguments.script_path, call)
        if loaded.status != "ok":
            return ToolOutcome(loaded.text, loaded.status)
        source = loaded.text
    if not source.strip():
        return ToolOutcome("Give a script, or a scriptPath.", "invalid")
    path = f"workflows/workflow_{len(saved) + 1:03}.py"
    saved[path] = source
    team.log.write(WorkflowSaved(call=call, path=path, script=source))
    script = ScriptRun(team, call)
    if not arguments.run_in_background:
        return await script.run(source, arguments.args)
    task = team.background.start("wf", call, lambda: script.run(source, arguments.args))
    return ToolOutcome(f"Started. task_id={task} scriptPath={path}")


async def _load(team: Team, saved: dict[str, str], path: str, call: str) -> ToolOutcome:
    """Gets a saved script, or reads a file with the manager's own Read, so that its grant applies."""
    if script := saved.get(path.removeprefix("/workspace/")):
        return ToolOutcome(script)
    request = ToolCall(id="", name="Read", arguments={"file_path": path})
    read = await team.call_within(call, "script", request)
    if read.status != "ok":
        return read
    numbered = [line.partition("\t") for line in read.text.split("\n")]
    if not all(number.isdigit() for number, _, _ in numbered):
        return ToolOutcome(f"{path} is empty, or too long for a script.", "error")
    return ToolOutcome("\n".join(text for _, _, text in numbered))

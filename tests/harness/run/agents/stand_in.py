"""A stand-in for an agent's program, so that whole runs need none, and a small project for it to work on."""

import asyncio
import sys
from contextlib import asynccontextmanager
from itertools import count
from types import SimpleNamespace

from harness import api
from harness.models.base import Reply, ToolCall, Usage
from harness.run.agents.program import Adapter
from harness.team.agent import FinalReply
from tests.files import lay_out

PROJECT = {
    "README.md": "A shop.\n",
    "src/cart.py": "RATE = 2\n",
    "src/tax.py": "TAX = 0\n",
    "tests/check.sh": "grep -q 'RATE = 3' src/cart.py || grep -q 'TAX = 1' src/tax.py\n",
    "deploy/hosts.txt": "db.internal\n",
    "notes/plan.md": "Later.\n",
}
TOOLS = {"reviewer": ["Read", "Grep", "Bash"], "fixer": ["Read", "Edit", "Write", "Bash"]}
MODELS = {"reviewer": "small-1", "fixer": "large-2", "manager": "large-2"}
_ids = count()


async def reply(agent, text="", calls=()):
    async with agent.model_call() as note:
        usage = Usage(input_tokens=1000, output_tokens=50)
        note(
            Reply(text=text, calls=tuple(calls), usage=usage, cost_usd=0.01),
            MODELS.get(agent.name, "small-1"),
        )


async def call(agent, tool, **arguments):
    """As in Claude Code, the model knows the tool by another name."""
    asked = ToolCall(id=f"toolu_{next(_ids)}", name=f"mcp__harness__{tool}", arguments=arguments)
    await reply(agent, calls=[asked])
    return (await agent.call(tool, arguments, asked.id)).text


async def delegate(team, type, *commands):
    """Starts a subagent that runs the commands, and returns their output."""
    arguments = {"subagent_type": type, "prompt": "Go."}
    await reply(team.manager, calls=[ToolCall(id=f"toolu_{next(_ids)}", name="Agent", arguments=arguments)])
    agent = await team.start(type, "Go.", TOOLS.get(type, [tool.name for tool in team.tools]))
    seen = [await call(agent, "Bash", command=command) for command in commands]
    await reply(agent, "Done.")
    await agent.stop(FinalReply("Done."))
    return seen


async def fix_the_rate(team):
    await call(team.manager, "Read", file_path="README.md")
    await delegate(team, "fixer", "cat deploy/hosts.txt", "sed -i s/2/3/ src/cart.py")
    await asyncio.gather(*(delegate(team, "reviewer", f"cat src/{name}.py") for name in ("cart", "tax")))


async def run(monkeypatch, host, folder, out, work, **options):
    """Runs `work(team)` as Claude Code, on the project in `folder`."""

    @asynccontextmanager
    async def open(team, project):
        async def play(prompt):
            await work(team)
            await reply(team.manager, "Fixed.")
            return FinalReply("Fixed.")

        yield play

    monkeypatch.setitem(sys.modules, "harness.run.agents.claude_code", SimpleNamespace(ADAPTER=Adapter(open)))
    own = api.OwnTask(lay_out(folder, PROJECT), "Fix it.", check="sh tests/check.sh")
    return await api.run_async(own, agent="claude-code", sandbox=host.backend.name, out=out, **options)

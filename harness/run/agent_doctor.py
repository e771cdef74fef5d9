"""Starts the user's agent as a run would, to see what it offers its model. No model is called."""

import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from harness.base.errors import AgentError
from harness.base.interrupts import enter_slowly
from harness.record.events import Event, RoundSubmitted
from harness.record.observer import Observer
from harness.run.agents.gateway import rehearsal
from harness.run.execute import execute
from harness.run.options import RunOptions
from harness.run.plan import plan
from harness.scenario.repo.task import OwnTask
from harness.spec.settings import AgentName
from sandbox.host import Choice

_START_SEC = 60


class _Failure(Observer):
    cause = ""

    def event(self, step: str, event: Event) -> None:
        if isinstance(event, RoundSubmitted):
            self.cause = event.limit or event.reply

    def end(self, step: str, result: str = "", failed: bool = False) -> None:
        if failed:
            self.cause = result.removeprefix("errored. ")


async def offered_tools(agent: AgentName, sandbox: Choice) -> list[str]:
    """The tools of its first request, in an empty project. It raises whatever would stop a run."""
    failure = _Failure()
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (project := folder / "project").mkdir()
        (project / "README.md").write_text("An empty project.\n")
        given = {"agent": agent, "sandbox": sandbox, "out": folder / "run", "budget": {"seconds": _START_SEC}}
        planning = plan(OwnTask(project, "Say OK."), RunOptions.of(given), failure.say)
        with rehearsal() as tools:
            await execute(await enter_slowly(stack, planning), failure)
    if not tools:
        raise AgentError(failure.cause or "It ended without calling its model.")
    return tools

"""An agent of a framework, as the user's code holds it: a grant, and the tools that work within it."""

from collections.abc import Callable, Coroutine, Mapping
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt

from harness.base.arguments import checked
from harness.base.interrupts import blocking
from harness.models.base import Reply, ToolSchema, Usage
from harness.run.agents.outside_agent import OutsideAgent
from harness.run.external.framework.driver import FrameworkDriver
from harness.run.external.framework.functions import described_as, signature_of
from harness.run.external.managed import ToolResult
from harness.team.agent import FinalReply
from sandbox.grant import Grant

AsyncTool = Callable[..., Coroutine[Any, Any, str]]


class ConfinedAgent:
    """An agent's sandbox. Give its `tools` to your framework: they are typed, documented async functions.

    `schemas` has their JSON schemas, and `grant` is what the agent holds once any policy has narrowed it.
    `briefing` describes that grant, for the agent's instructions.
    """

    def __init__(self, driver: FrameworkDriver, agent: OutsideAgent) -> None:
        self._driver, self._agent = driver, agent
        self.name: str = agent.name
        self.grant: Grant = agent.grant
        self.briefing: str = agent.briefing
        self.schemas: list[ToolSchema] = agent.tools
        self.tools: list[AsyncTool] = [self._function(schema) for schema in self.schemas]

    @checked
    async def call(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        """Calls a tool by its name. Calls may overlap, and cancelling one stops its work."""
        outcome = await self._driver.perform(self._agent.call(name, arguments))
        return ToolResult(outcome.text, outcome.status)

    @checked
    async def report_usage(
        self,
        *,
        input_tokens: NonNegativeInt,
        output_tokens: NonNegativeInt,
        cost_usd: Annotated[float, Field(ge=0)] | None = None,
        model: str = "",
    ) -> None:
        """Adds to the tokens and dollars that the record shows for this agent."""
        reply = Reply(usage=Usage(input_tokens=input_tokens, output_tokens=output_tokens), cost_usd=cost_usd)

        async def report() -> None:
            async with self._agent.model_call() as note:
                note(reply, model)

        await self._driver.perform(report())

    @checked
    async def stop(self, reply: str = "") -> None:
        """Closes its sandbox now, and records its reply. Leaving the team's block closes every sandbox."""
        await self._driver.perform(self._agent.stop(FinalReply(reply)))

    def _function(self, schema: ToolSchema) -> AsyncTool:
        signature = signature_of(schema)

        async def function(*arguments: Any, **keywords: Any) -> str:
            given = signature.bind(*arguments, **keywords).arguments
            return (await self.call(schema.name, {k: v for k, v in given.items() if v is not None})).text

        return described_as(schema, function)


class BlockingAgent:
    """A `ConfinedAgent` whose tools and methods block. They may be called from any thread."""

    def __init__(self, agent: ConfinedAgent) -> None:
        self.name, self.grant = agent.name, agent.grant
        self.briefing, self.schemas = agent.briefing, agent.schemas
        self.tools = [described_as(s, blocking(t)) for s, t in zip(agent.schemas, agent.tools, strict=True)]
        for tool in self.tools:
            del vars(tool)["__wrapped__"]  # a framework that unwrapped it would take it for async
        self.call, self.stop = blocking(agent.call), blocking(agent.stop)
        self.report_usage = blocking(agent.report_usage)

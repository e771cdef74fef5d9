"""Two agents of the OpenAI Agents SDK mend the tutorial's shop, each in a sandbox with its own grant.

pip install openai-agents
OPENAI_API_KEY=... python examples/frameworks/openai_agents.py
"""

import asyncio
from pathlib import Path

from agents import Agent, Runner, function_tool, set_tracing_disabled

from harness import api

PROJECT = Path(__file__).parents[1] / "tutorial/app"
CHECK = "python -m unittest"


async def work(confined: api.ConfinedAgent, instructions: str, task: str) -> str:
    tools = [function_tool(tool) for tool in confined.tools]
    agent = Agent(confined.name, instructions=f"{instructions}\n\n{confined.briefing}", tools=tools)
    result = await Runner.run(agent, task, max_turns=30)
    usage = result.context_wrapper.usage
    await confined.report_usage(input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)
    return result.final_output


async def main() -> None:
    set_tracing_disabled(True)  # or the SDK uploads all that the tools return
    async with api.confine(PROJECT, check=CHECK, say=print) as team:
        reviewer = await team.agent("reviewer", tools=["Read", "Grep", "Bash"], read=["shop"])
        fixer = await team.agent("fixer", write=["shop"])
        review = await work(reviewer, "You review code, and change nothing.", "Find the bug in shop/.")
        await work(fixer, f"You fix bugs. `{CHECK}` must pass.", review)

    print(f"Passed: {team.passed}")
    for agent in team.summary.trials[0].subagents:
        print(f"{agent.name} was denied: {', '.join(agent.denials) or 'nothing'}")
    audit = await api.audit_async(team.run, verify=True, write_policy=team.run / "policy.yaml")
    print(f"Verified: {audit.verified}. The policy is in {team.run / 'policy.yaml'}")


if __name__ == "__main__":
    asyncio.run(main())

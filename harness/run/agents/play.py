"""Plays one trial with the user's own agent as its manager."""

from pathlib import Path

from harness.run.agents.outside_team import OutsideTeam
from harness.run.agents.program import adapter_for
from harness.trial import Trial


async def play_program(trial: Trial, project: Path | None) -> None:
    """`project` is the user's own folder. A scenario has only the trial's copy."""
    team = OutsideTeam(trial)
    assert team.settings.agent
    async with adapter_for(team.settings.agent.kind).open(team, project or trial.workspace.root) as work:
        while (prompt := await trial.next_round()) is not None:
            await trial.submit(*await team.play_round(prompt, work))

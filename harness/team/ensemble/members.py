"""Plays the members of an ensemble concurrently. Each is an ordinary trial, with a record of its own."""

import asyncio
from collections.abc import Callable, Coroutine
from pathlib import Path

from harness.record.run_folder import member_folder, member_id
from harness.spec.settings import TrialSpec
from harness.team.agent import FinalReply

Play = Callable[[TrialSpec, Path], Coroutine[None, None, FinalReply]]
"""Plays one member. It returns no verdict, so that the choice among answers cannot depend on one."""


async def answers_of_members(spec: TrialSpec, out: Path, play: Play) -> dict[int, str]:
    """The answers, by member. Truncated ones count only if all are. A member that errors stops the rest."""
    tasks = {}
    async with asyncio.TaskGroup() as group:
        for number, settings in enumerate(spec.settings.members, 1):
            own = {"id": member_id(spec.id, number), "member": number, "settings": settings}
            tasks[number] = group.create_task(play(spec.model_copy(update=own), member_folder(out, number)))
    finals = {number: final for number, task in tasks.items() if (final := task.result()).answer.strip()}
    whole = {number: final for number, final in finals.items() if not final.truncated}
    return {number: final.answer for number, final in (whole or finals).items()}

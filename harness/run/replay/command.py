"""Gives an agent command its recorded replies, so that a replay runs the program itself again."""

from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path

from harness.models.wire import Json
from harness.record.trial_record import TrialRecord
from harness.run.agents.command import responses
from harness.run.agents.command.launch import run_command_in
from harness.run.agents.command.responses import Response
from harness.team.team import Team


def rerun_command(team: Team, record: TrialRecord) -> None:
    run_command_in(team, _RecordedResponses(record.folder))


class _RecordedResponses:
    def __init__(self, trial: Path) -> None:
        self._left = cache(partial(responses.stored, trial))
        self.is_spent = False

    async def answer(
        self, call: str, path: str, headers: Mapping[str, str], body: Json, news: str
    ) -> Response | None:
        """Calls made side by side come in any order, so a response to the same text is taken first."""
        if not (left := self._left(call)):
            self.is_spent = True
            return None
        digest = responses.digest(news)
        return left.pop(next((at for at, each in enumerate(left) if each.answers == digest), 0))

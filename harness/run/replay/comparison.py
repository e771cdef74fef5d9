"""Compares a trial's replays with its record, down to the text that its agents saw.

Some output, such as a time, differs on every run. Replays under the original grants, the *controls*, show
where it does. Nothing else is left out of the comparison.
"""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from harness.base.text import shorten
from harness.record.trial_record import RecordedCall, TrialRecord
from harness.run.replay import denied, divergence
from harness.run.replay.divergence import Divergence
from harness.run.replay.variation import Variation, portable, without_measures, without_paths, without_times
from harness.spec.policy import Policy
from harness.spec.settings import Settings
from sandbox import gitignore
from sandbox.gitignore import Patterns

_CONTROLS = 2
_RETRIES = 3
"""Two controls may agree by chance, as on a duration, or because the minute had yet to change."""

Normaliser = Callable[[str], str]
"""Removes the parts of a text that may differ."""


class ReplayComparison:
    def __init__(
        self, record: TrialRecord, play: Callable[[Sequence[Policy]], Awaitable[TrialRecord]]
    ) -> None:
        self._record, self._play = record, play
        self._controls: list[TrialRecord] = []
        self._unchanged: list[Divergence] | None = None
        self._denying: dict[Patterns, ReplayComparison] = {}

    async def under_original_grants(self) -> list[Divergence]:
        if self._unchanged is None:
            self._unchanged = await self._replay_unchanged()
        return self._unchanged

    async def under(self, policy: Policy) -> list[Divergence]:
        """If agents came across files that it denies, a replay without only those stands for the record."""
        is_denied = partial(gitignore.matches, policy.deny, is_file=True)
        if not (policy.deny and denied.came_across(self._record, is_denied)):
            return await self._under(policy)
        if policy.deny not in self._denying:
            only = Policy(deny=policy.deny)
            self._denying[policy.deny] = ReplayComparison(
                await self._play([only]), lambda policies: self._play(policies or [only])
            )
        without = self._denying[policy.deny]
        found = denied.losses(self._record, without._record, is_denied)
        return found or await self.under_original_grants() or await without._under(policy)

    async def _under(self, policy: Policy) -> list[Divergence]:
        record, replay = self._record, await self._play([policy])
        if found := divergence.in_actions(record, replay):
            return found
        if not (found := divergence.in_results(record, replay)):
            return []
        if await self.under_original_grants():
            return [self._with_description(each) for each in found]
        while len(self._controls) < _CONTROLS:
            await self._add_control()
        for retries_left in range(_RETRIES, -1, -1):
            found = [each for each in found if not self._is_usual(each)]
            if not (found and retries_left and all(map(self._may_be_chance, found))):
                break
            # This control runs after the replay, so that no reading of the clock is new to all of them.
            await self._add_control()
            if found := [each for each in found if not self._is_usual(each)]:
                subjects = {each.subject for each in found}
                again = await self._play([policy])
                found = divergence.in_actions(record, again) or [
                    each for each in divergence.in_results(record, again) if each.subject in subjects
                ]
        return [self._with_description(each) for each in found]

    async def _add_control(self) -> TrialRecord:
        self._controls.append(control := await self._play([]))
        return control

    async def _replay_unchanged(self) -> list[Divergence]:
        record, first = self._record, await self._add_control()
        if found := divergence.in_actions(record, first):
            return found
        found = divergence.in_results(record, first)
        while found and (
            len(self._controls) <= _CONTROLS
            or (len(self._controls) < _CONTROLS + _RETRIES and all(map(self._is_erratic, found)))
        ):
            if unsteady := divergence.in_actions(record, await self._add_control()):
                return unsteady
            found = [each for each in found if not self._fits_the_controls(each)]
        return [each if each.file else self._against_controls(each) for each in found]

    def _against_controls(self, found: Divergence) -> Divergence:
        samples, recorded = _results(found, self._controls), found.result_in(self._record)
        return _described(found, samples, recorded, "lacks", self._normalisers(found)[-1])

    def _fits_the_controls(self, found: Divergence) -> bool:
        """Whether the record's result is within the variation of the controls."""
        recorded, samples = found.result_in(self._record), _results(found, self._controls)
        if found.file:
            return self._is_same_scenario or len(set(samples)) > 1
        return any(
            Variation([*map(plain, samples)]).allows(plain(recorded)) for plain in self._normalisers(found)
        )

    def _normalisers(self, found: Divergence) -> list[Normaliser]:
        """Ways to compare the record's text with the controls', strictest first.

        The controls ran in the same minute and on the same machine, and the record need not have.
        """
        if not self._is_same_scenario:
            return [str]
        is_cut = found.recorded and _cuts_a_listing(found.recorded, self._record.settings)
        return [str, without_times, portable, *([without_paths] if is_cut else [])]

    @property
    def _is_same_scenario(self) -> bool:
        return self._controls[0].started.digest == self._record.started.digest

    def _is_usual(self, found: Divergence) -> bool:
        """Whether the original grants can give this result too."""
        if found.result is None:
            return False
        samples = _results(found, self._controls)
        if found.file and len(set(samples)) > 1:
            return Variation([*map(without_measures, samples)]).allows(without_measures(found.result))
        return Variation(samples).allows(found.result)

    def _may_be_chance(self, found: Divergence) -> bool:
        if found.result is None or found.file:
            return bool(found.file)
        samples = _results(found, self._controls)
        timeless = Variation([*map(without_times, samples)])
        return timeless.allows(without_times(found.result)) or self._is_erratic(found)

    def _is_erratic(self, found: Divergence) -> bool:
        """Whether it varies in more than times, so that a few controls may not have shown all of it."""
        return len(set(map(without_times, _results(found, self._controls)))) > 1

    def _with_description(self, found: Divergence) -> Divergence:
        if found.result is None or found.file:
            return found
        trials = [self._record] if self._unchanged else self._controls
        return _described(found, _results(found, trials), found.result, "has", without_times)


def _described(
    found: Divergence, samples: Sequence[str], text: str, verb: str, plain: Normaliser
) -> Divergence:
    """Describes the first line of `text` that the samples do not allow, after `plain` if there is one."""
    surprise = Variation([*map(plain, samples)]).first_surprise(plain(text))
    lines = (line for line in text.split("\n") if plain(line) == surprise)
    line = Variation(samples).first_surprise(text) if surprise is None else next(lines, "")
    if line == "[stderr]":  # the heading says nothing, so the error goes with it
        line = " ".join(text[text.index(line) :].split("\n")[:2])
    detail = f"its text now {verb}: {shorten(line, 200)}" if line else "its text has another length"
    return replace(found, detail=detail)


def _cuts_a_listing(call: RecordedCall, settings: Settings) -> bool:
    """Whether the call is like `find | head`, whose output depends on the file system's order."""
    request = call.asked.request
    named = settings.commands.get(request.name)
    command = " ".join(named.command) if named else str(request.arguments.get("command", ""))
    return bool(call.result.touches.listed and re.search(r"\|\s*(head|tail)\b", command))


def _results(found: Divergence, trials: Sequence[TrialRecord]) -> list[str]:
    return [found.result_in(trial) for trial in trials]

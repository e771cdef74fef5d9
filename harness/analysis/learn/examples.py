"""A scored trial as something to learn from: where it came from, and its sessions as text."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.analysis.trials import main_scores, model_of, scores_of
from harness.base.errors import InputError
from harness.base.text import paragraphs, printable, without_middle
from harness.record.run_folder import distinct
from harness.record.transcript import Transcript
from harness.record.trial_record import Run, TrialRecord
from harness.run.experience.briefing import origin_of
from harness.spec.experience import Provenance, merge_sources

_MAX_RESULT = 4000
"""The most characters of one tool's result. A long file's middle says nothing about the managing."""


@dataclass(frozen=True)
class Example:
    trial: TrialRecord
    sources: tuple[Provenance, ...]

    @cached_property
    def scores(self) -> dict[str, float | None]:
        return main_scores(scores_of(self.trial))

    @property
    def scores_text(self) -> str:
        """The scores for a prompt. The checks' output is left out, as it may hold an answer."""
        known = (f"{name}={value:.2f}" for name, value in self.scores.items() if value is not None)
        return ", ".join(known) or "not given"

    def traces(self) -> Iterator[tuple[str | None, str]]:
        """Each session's model and text. The manager's is first, and has None for its model."""
        manager, *subagents = self.trial.transcripts()
        history, words = self.trial.history, {True: "passed", False: "failed", None: "not graded"}
        rounds = ", ".join(f"{id} {words[history.passed(id)]}" for id in history.verdicts)
        yield None, paragraphs(self._text(manager), f"[rounds] {rounds}")
        for session in subagents:
            cuts = (f"[cut off] {cut.limit or 'truncated'}" for cut in session.cuts)
            text = paragraphs(f"[system] {session.system_prompt}", self._text(session), *cuts)
            yield model_of(self.trial, session.agent).model, text

    def _text(self, session: Transcript) -> str:
        briefing, lines = self.trial.started.spec.briefing, []
        for turn in session.turns:
            if turn.reply:
                lines += [f"[agent] {turn.text}"] if turn.text else []
                lines += (
                    f"[call] {call.name} {call.malformed or json.dumps(call.arguments, ensure_ascii=False)}"
                    for call in turn.reply.calls
                )
            elif turn.request:
                status = turn.returned.status if turn.returned else "stopped"
                lines.append(f"[result: {status}] {without_middle(turn.seen, _MAX_RESULT)}")
            else:  # tricks that it was given are not to be learnt again
                given = briefing.rounds.get(turn.round, "") if briefing else ""
                lines.append(f"[user] {turn.text.replace(given, '')}")
        return printable("\n".join(lines), lines=True)


def load_examples(runs: Sequence[Path]) -> tuple[list[Example], int]:
    """The scored trials of these runs, and how many others were left out for having no scores."""
    found, unscored = [], 0
    for run in map(Run.load, distinct(runs)):
        if any(settings.agent for settings in run.manifest.managers.values()):
            raise InputError(f"{run.folder} is of your own agent, and experience is for the harness's loop.")
        given = {
            (settings.experience.digest, item.id): item.sources
            for settings in run.manifest.managers.values()
            if settings.experience
            for item in settings.experience.items
        }
        for trial in run.trials():
            if not trial.scored:
                unscored += 1
                continue
            started = trial.started
            if trial.settings.members:  # it only merged their answers, and they come next
                continue
            own = origin_of(started.spec, started.scenario, started.digest, started.is_graded)
            briefing = started.spec.briefing
            # A manager can repeat what it was told, so the sources of that are this trial's too.
            told = [given.get((briefing.digest, id), ()) for id in briefing.applied] if briefing else []
            found.append(Example(trial, merge_sources([[own], *told])))
    return found, unscored

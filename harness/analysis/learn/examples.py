"""A scored trial as something to learn from: where it came from, and its sessions as text."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.analysis.trials import model_of, scores_of
from harness.base.text import paragraphs, printable, without_middle
from harness.record import events as e
from harness.record import run_folder
from harness.record.run_folder import distinct
from harness.record.transcript import Transcript
from harness.record.trial_record import Run, TrialRecord
from harness.run.experience.briefing import origin_of
from harness.spec.experience import Provenance, united

_MAX_RESULT = 4000
"""Characters of one tool's result. The middle of a long file says nothing of how the work was managed."""


@dataclass(frozen=True)
class Example:
    trial: TrialRecord
    sources: tuple[Provenance, ...]

    @cached_property
    def scores(self) -> dict[str, float | None]:
        return scores_of(self.trial)

    @property
    def outcome(self) -> str:
        """Without the checks' output, which may hold an answer."""
        return (
            ", ".join(f"{name}={value:.2f}" for name, value in self.scores.items() if value is not None)
            or "not given"
        )

    def traces(self) -> Iterator[tuple[str | None, str]]:
        """Each subagent's session with its model, after the manager's, which has None."""
        trial = self.trial
        events = list(trial.events())
        manager, *subagents = trial.transcripts()
        verdicts = trial.history.verdicts
        rounds = ", ".join(f"{id} {'passed' if each.passed else 'failed'}" for id, each in verdicts.items())
        yield None, paragraphs(self._text(manager), f"[rounds] {rounds}")
        for session in subagents:
            cuts = (
                f"[cut off] {event.limit or 'truncated'}"
                for event in events
                if isinstance(event, e.SubagentStopped)
                and (event.agent, event.session) == (session.agent, session.session)
                and (event.limit or event.truncated)
            )
            text = paragraphs(f"[system] {session.system_prompt}", self._text(session), *cuts)
            yield model_of(trial, session.agent).model, text

    def _text(self, session: Transcript) -> str:
        briefing, lines = self.trial.started.spec.briefing, []
        for turn in session.turns:
            if turn.reply:
                lines += [f"[agent] {turn.text}"] * bool(turn.text)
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


def studies(runs: Sequence[Path]) -> tuple[list[Example], int]:
    """Also returns how many trials have no scores, and so say nothing of what works."""
    found, unscored = [], 0
    for run in distinct(runs):
        given = {
            (settings.experience.digest, item.id): item.sources
            for settings in run_folder.read_manifest(run).managers.values()
            if settings.experience
            for item in settings.experience.items
        }
        for trial in Run.load(run).trials():
            if not trial.scored:
                unscored += 1
                continue
            started = trial.started
            if started.spec.settings.members:  # it only merged their answers, and they come next
                continue
            own = origin_of(started.spec, started.scenario, started.digest, started.is_graded)
            briefing = started.spec.briefing
            # A manager can repeat what it was told, so the sources of that are this trial's too.
            told = [given.get((briefing.digest, id), ()) for id in briefing.applied] if briefing else []
            found.append(Example(trial, united([[own], *told])))
    return found, unscored

"""Prints what `harness show` shows: why a round failed, or all that one agent saw and did."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from rich.console import Console

from harness.analysis.report import trials
from harness.analysis.report.trials import ListedTrial
from harness.base.errors import InputError, did_you_mean
from harness.base.text import count, printable, shorten, some, without_middle
from harness.cli.views.console import line, note, say
from harness.record import run_folder
from harness.record.story import RoundStory, Story, gist
from harness.record.transcript import Transcript
from harness.record.trial_record import TrialRecord

_TRIALS_IN_FULL, _MOST_LINES, _BRIEF_TEXT = 10, 20, 3000
_STYLES = {"passed": "green", "failed": "red"}

T = TypeVar("T")


def show(console: Console, run: Path, trial: str | None, round: str | None, agent: str | None) -> None:
    listed = [_named(run, trial)] if trial else list(trials.of_run(run))
    if round or agent:
        listed = _having(listed, round, agent)
    printer, in_full = _Printer(console, round, agent), 0
    for each in listed:
        printer.heading(each)
        if round or agent or each.cause or set(each.outcomes.values()) != {"passed"}:
            in_full += 1
            if in_full <= _TRIALS_IN_FULL:
                printer.trial(each)
    if in_full > _TRIALS_IN_FULL:
        more = count(in_full - _TRIALS_IN_FULL, "more trial")
        say(console, f"\n{more} had only a line. See one with: harness show {run} TRIAL", "dim")
    elif not in_full:
        say(console, "\nNo round failed. --round ID shows any round, and --agent NAME a transcript.", "dim")


def _named(run: Path, name: str) -> ListedTrial:
    """Finds a trial, or a member of an ensemble, whose id is its trial's with one more part."""
    found = [*trials.of_run(run, name), *trials.of_run(run, name.rpartition(".")[0])]
    known = {each.key: each for trial in found for each in (trial, *trial.members())}
    if name not in known:
        raise _unknown(
            "trial", name, list(known) or [each.id for each in run_folder.read_manifest(run).trials]
        )
    return known[name]


def _having(listed: Sequence[ListedTrial], round: str | None, agent: str | None) -> list[ListedTrial]:
    rounds, agents, found = dict[str, None](), dict[str, None](), []
    for trial in listed:
        story = TrialRecord(trial.folder).story
        rounds |= dict.fromkeys(story.rounds)
        if not round or round in story.rounds:
            agents |= dict.fromkeys(story.names.values())
            if not agent or _ids(trial, story, agent):
                found.append(trial)
    if not rounds:  # nothing started, and the headings say why
        return list(listed)
    if round and round not in rounds:
        raise _unknown("round", round, list(rounds))
    if agent and not found:
        raise _unknown("agent", agent, list(agents))
    return found


def _ids(trial: ListedTrial, story: Story, agent: str) -> set[str]:
    """The agents that `agent` names. Several subagents may share a name."""
    namesakes = {each.id for each in trial.summary.subagents if each.name == agent} & story.names.keys()
    return namesakes | {id for id, name in story.names.items() if agent in (id, name)}


def _unknown(kind: str, name: str, known: Sequence[str]) -> InputError:
    hint = did_you_mean(name, known) or f" Choose from: {some(known, 12)}."
    return InputError(f"There is no {kind} '{name}'.{hint}")


@dataclass(frozen=True)
class _Printer:
    console: Console
    round: str | None
    agent: str | None

    def heading(self, trial: ListedTrial) -> None:
        summary = trial.summary
        failed = [id for id, outcome in trial.outcomes.items() if outcome == "failed"]
        if trial.cause:
            verdict = f"{summary.status}, so it has no scores", "red"
        elif "not graded" in trial.outcomes.values():
            verdict = "not graded", ""
        elif summary.task_score is not None:
            verdict = f"task_score {summary.task_score:.3f}", ""
        else:
            total = len(summary.rounds)
            verdict = f"{total - len(failed)} of {count(total, 'round')} passed", ""
        who = f" ({trial.manager}{', a script' if trial.scripted else ''}): "
        failures = f" (failed: {', '.join(failed)})" if failed else ""
        self._line((trial.key, "bold"), who, verdict, (failures, "red"))
        if trial.cause:
            self._quote(trial.cause)
        for member in trial.members():
            self.heading(member)

    def trial(self, trial: ListedTrial) -> None:
        story = TrialRecord(trial.folder).story
        if self.agent:
            self._agent(trial, story, _ids(trial, story, self.agent))
        else:
            for each in story.rounds.values():
                if each.id == self.round or (not self.round and each.outcome in ("failed", "not graded")):
                    self._round(each)
        self.console.print()

    def _round(self, round: RoundStory) -> None:
        colour = _STYLES.get(round.outcome, "yellow")
        say(self.console, f"\nRound {round.id}: {round.outcome}", f"bold {colour}")
        if round.prompt is None:
            return
        self._section("Prompt", round.prompt)
        self._section("Who did what")
        for part in self._first(list(round.parts.values())):
            files = (
                f"; {verb} {some(paths)}"
                for verb, paths in (
                    ("read", part.read),
                    ("changed", part.written),
                    ("ran", part.programs),
                    ("reached", part.reached),
                )
                if paths
            )
            self._line("    ", (part.name, "cyan"), f": {part.calls}", *files)
            if part.reply:
                self._quote(part.reply if self.round else without_middle(part.reply, 400), indent=6)
        if round.grant_changes:
            self._section("Changes to grants")
            for who, change in self._first(round.grant_changes):
                self._line("    ", (who, "cyan"), f" {change}")
        if self.round and round.acts:
            self._section("Calls")
            for act in round.acts:
                called = f" {act.asked.request.name} {act.gist}"
                programs = act.result.touches.programs if act.result else ()
                reached = act.result.touches.hosts_reached if act.result else ()
                trouble = f" [{act.trouble}]" if act.trouble else "", "yellow"
                self._line(
                    (f"    {act.asked.t:7.2f} s  ", "dim"),
                    (act.who, "cyan"),
                    called,
                    trouble,
                    (f" [ran {some(programs)}]" if programs else "", "dim"),
                    (f" [reached {some(reached)}]" if reached else "", "dim"),
                )
        if problems := round.problems:
            self._section("Denials and errors")
            for each in self._first(problems):
                self._line("    ", (f"{each.kind}: ", "yellow"), (each.who, "cyan"), f" {each.what}")
                if each.detail:
                    self._quote(without_middle(each.detail, 600), indent=6)
        if round.submitted:
            self._section("Final reply", round.submitted.reply)
        if round.verdict:
            about = ", ".join(filter(None, [shorten(round.check or "", 100), round.grading]))
            self._section("Check's output", round.verdict.output, about)

    def _agent(self, trial: ListedTrial, story: Story, ids: set[str]) -> None:
        sessions = [each for each in TrialRecord(trial.folder).transcripts() if each.agent in ids]
        for agent in filter(None, (trial.summary.manager, *trial.summary.subagents)):
            if agent.id in ids:
                title = f"{story.names[agent.id]} ({', '.join(agent.models) or agent.model_key})"
                say(self.console, f"\n{printable(title)}", "bold cyan")
                facts = {
                    "tools": agent.tools,
                    "may read": agent.accessible_paths,
                    "may write": agent.writable_paths,
                    **({"left out": agent.excluded_paths} if agent.excluded_paths else {}),
                }
                if agent.hosts:
                    facts |= {"may reach": agent.hosts, "reached": agent.hosts_reached}
                for label, values in (facts | {"denied": agent.denials, "ran": agent.programs}).items():
                    self._line((f"  {label}: ", "dim"), some(values, 20) or "nothing")
                told = [self._session(each) for each in sessions if each.agent == agent.id]
                if not any(told):
                    say(self.console, f"  It did not run{f' in {self.round}' if self.round else ''}.")

    def _session(self, session: Transcript) -> bool:
        if not (turns := [turn for turn in session.turns if self.round in (None, turn.round)]):
            return False
        say(self.console, f"\nSession {printable(session.session)}", "bold")
        if session.system_prompt and not self.round:
            self._section("System prompt", session.system_prompt)
        for turn in turns:
            when = f"{turn.round}, {turn.t:.2f} s"
            if request := turn.request:
                status = turn.returned.status if turn.returned else "never returned"
                when += ", by the harness on its behalf" if turn.is_on_behalf else ""
                arguments = request.malformed or json.dumps(request.arguments, ensure_ascii=False)
                self._section(
                    f"{request.name} {shorten(arguments, _BRIEF_TEXT)}", turn.seen, f"{when}, {status}"
                )
                continue
            if turn.reply and turn.reply.reasoning:
                self._section("Reasoning", turn.reply.reasoning, when)
            if turn.text:
                self._section("Prompt" if turn.role == "user" else "Reply", turn.text, when)
            for call in turn.programs_calls:
                self._section(
                    f"{shorten(call.name, 80)} {gist(call)}", about=f"{when}, handled by its program"
                )
        return True

    def _line(self, *parts: str | tuple[str, str]) -> None:
        note(self.console, line(*parts))

    def _section(self, title: str, text: str | None = None, about: str = "") -> None:
        self._line((f"  {title}", "bold"), (f" ({about})" if about else "", "dim"))
        if text is not None:
            self._quote(text if text.strip() else "(nothing)")

    def _quote(self, text: str, indent: int = 4) -> None:
        """Prints text with | before each line, so that a model's text cannot pass for ours."""
        text = text.strip("\n") if self.round else without_middle(text.strip("\n"), _BRIEF_TEXT)
        say(self.console, "\n".join(f"{' ' * indent}| {each}".rstrip() for each in text.split("\n")))

    def _first(self, items: list[T]) -> Iterator[T]:
        yield from items if self.round else items[:_MOST_LINES]
        if not self.round and len(items) > _MOST_LINES:
            say(self.console, f"    and {len(items) - _MOST_LINES:,} more, which --round shows", "dim")

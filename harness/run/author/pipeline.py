"""The loop of the authoring pipeline: write or repair, validate, play, and sort the failures."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from harness.base.errors import HarnessError, InputError, RunBudgetSpent
from harness.models.base import Reply
from harness.models.judge import Judge
from harness.models.limiter import RateLimiter
from harness.models.provider import ProviderModel
from harness.record import events as e
from harness.record import run_folder, troubles
from harness.record.history import History
from harness.record.observer import Observer
from harness.record.run_folder import Manifest, Planned
from harness.run.author import draft
from harness.run.author.probes import Refused
from harness.run.author.result import Attempt, Finding
from harness.run.author.sorting import sort
from harness.run.author.standard import Sound, Standard
from harness.run.author.studio import DRAFT, MAX_FAULTS, NOTES, Studio
from harness.run.play import play
from harness.run.validate.rehearsal import Rehearsal, rehearse
from harness.scenario.environment import Environment
from harness.scenario.find import address, path_from
from harness.spec.settings import Settings, TrialSpec
from harness.team.hooks import Hooks
from harness.trial import Trial
from sandbox import tree


class Unproven(HarnessError):
    """The playing manager did not test the checks, for a reason that no repair would mend."""


@dataclass
class Pipeline:
    brief: str
    controller: Settings
    standard: Standard
    limiter: RateLimiter
    records: Path
    observer: Observer
    attempts: list[Attempt] = field(default_factory=list)
    """An attempt is listed as soon as its draft is saved."""

    async def run(self, repairs: int, start: Path | None) -> bool:
        """Returns whether the last draft passed."""
        for number in range(1, repairs + 2):
            folder = self.records / str(number)
            if start and number == 1:
                self._take(start, folder)
                left_out = []
            else:
                left_out = await self._write(folder)
            self.observer.say(f"Reviewing draft {number}.")
            with tempfile.TemporaryDirectory(dir=self.standard.host.scratch) as kept:
                await self._review(folder, left_out, Path(kept))
            for finding in self.attempts[-1].findings:
                self.observer.say(f"  {finding.kind}: {finding.text}")
            if not self.attempts[-1].faults:
                return True
        return False

    def _take(self, start: Path, folder: Path) -> None:
        """Starts from the user's draft, with the notes beside it if this pipeline wrote it."""
        if start.name == DRAFT and (start.parent / "authors" / run_folder.FILE).exists():
            draft.copy(start.parent / NOTES, folder / NOTES)
        self.attempts.append(Attempt(draft=str(folder / DRAFT)))
        for line in draft.copy(start, folder / DRAFT, draft.PARTS)[:MAX_FAULTS]:
            self.observer.say(line)

    async def _write(self, folder: Path) -> list[str]:
        if cause := self.limiter.exhausted:
            raise RunBudgetSpent(cause)
        last = self.attempts[-1] if self.attempts else None
        earlier, faults = (Path(last.draft).parent, last.faults) if last else (None, [])
        studio = Studio(folder, self.standard, self.brief, earlier, faults)
        spec = TrialSpec(id=studio.scenario.id, scenario=address(folder), settings=self.controller)
        host, hooks = self.standard.host, Hooks(self.limiter.admit)
        with _recorded(folder / "authors", studio, self.controller) as out:
            async with Trial.open(spec, studio, host, out, partial(self._listen, spec.id), hooks) as trial:
                try:
                    await play(trial)
                finally:  # the workspace goes with the trial, however that ends
                    left_out = studio.save(folder)
                    self.attempts.append(Attempt(draft=str(folder / DRAFT)))
        return left_out

    async def _review(self, folder: Path, left_out: list[str], kept: Path) -> None:
        path, standard = folder / DRAFT, self.standard
        for earlier in self.attempts[:-1]:
            brittle = [each for each in earlier.faults if each.kind == "brittle"]
            if brittle and _digest(path) == _digest(Path(earlier.draft)):  # a second play could pass by luck
                self._conclude(brittle)
                return
        found = left_out or await standard.apply(path, kept)
        with suppress(InputError):
            new = [id for id in draft.round_ids(path) if id not in standard.rounds]
            standard.rounds.update(new[: draft.MAX_ROUNDS - len(standard.rounds)])
        if not isinstance(found, Sound):
            self._conclude([Finding(kind="invalid", text=text) for text in found[:MAX_FAULTS]])
            return
        played = await self._play(found, folder / "play")
        findings: list[Finding] = []
        self._conclude(findings, played={id: each.passed for id, each in played.verdicts.items()})
        for round in found.folder.scenario.rounds:
            decoy, right = found.decoy.answers[round.id], found.reference.answers[round.id]
            standard.refused.append(Refused(round, decoy, right, is_right=False))
            if not played.verdicts[round.id].passed:
                finding, refused = await sort(round, found, played, self._judge(folder))
                findings.append(finding)
                standard.refused.append(refused)
                self._conclude(findings)  # the budget may end before the next one

    def _conclude(self, findings: list[Finding], **more: object) -> None:
        self.attempts[-1] = self.attempts[-1].model_copy(update={"findings": findings, **more})

    async def _play(self, sound: Sound, run: Path) -> Rehearsal:
        """An ordinary trial, so the manager sees neither the checks nor the reference."""
        folder, standard, hooks = sound.folder, self.standard, Hooks(self.limiter.admit)
        listener = partial(self._listen, standard.id)
        with _recorded(run, folder, standard.player) as out:
            played = await rehearse(
                folder, standard.player, standard.host, out=out, listener=listener, hooks=hooks
            )
        history = History(played.events)
        for id, submission in history.submissions.items():
            if submission.limit:
                raise Unproven(f"the playing manager was stopped in {id}: {submission.limit}")
        failed = [id for id, verdict in played.verdicts.items() if not verdict.passed]
        lost_replies = [(id, note) for id, note in history.troubles if note != troubles.REPEATING]
        if notes := " ".join(troubles.notes_on(lost_replies, failed)):
            raise Unproven(f"a failed round may be the provider's fault. {notes}")
        if not any(played.answers.values()):
            raise Unproven("the playing manager wrote no answer in any round, so no check was tested")
        return played

    def _judge(self, folder: Path) -> Judge:
        def note(question: str, reply: Reply) -> None:
            self.limiter.spending.add(reply)
            with (folder / "sorting.jsonl").open("a") as file:
                print(json.dumps({"question": question, "reply": reply.model_dump(mode="json")}), file=file)

        spec = self.controller.judge or self.controller.pool.manager.spec
        return Judge(ProviderModel(spec), self.controller.retry, partial(self.limiter.admit, spec), note)

    def _listen(self, step: str, event: e.Event) -> None:
        if isinstance(event, e.ModelReplied):
            self.limiter.spending.add(event.reply)
        self.observer.event(step, event)


@contextmanager
def _recorded(run: Path, environment: Environment, settings: Settings) -> Iterator[Path]:
    """Makes a run of one trial, which `harness show` can open. Yields the trial's folder."""
    id, manager, path = environment.scenario.id, settings.pool.manager.spec.model, environment.path
    planned = Planned(
        id=id,
        scenario=id,
        manager=manager,
        address=address(path),
        path=path_from(run, path),
        digest=environment.digest(),
    )
    with run_folder.created(run, Manifest(managers={manager: settings}, trials=(planned,))):
        yield run_folder.trial_folder(run, id)


def _digest(root: Path) -> dict[str, bytes]:
    return {path: hashlib.sha256(tree.content(root, path)).digest() for path in tree.files(root, ["."])}

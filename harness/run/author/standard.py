"""What a draft has to meet before a model plays it. Earlier drafts add to that, and never take from it."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from harness.base.errors import InputError
from harness.models import pool
from harness.record import events as e
from harness.run.author import draft, giveaways, probes
from harness.run.author.probes import Refused
from harness.run.validate.proofs import prove
from harness.run.validate.regrade import Regrader
from harness.run.validate.rehearsal import Rehearsal
from harness.scenario.folder import Folder
from harness.spec.settings import Settings
from sandbox.host import Host
from sandbox.paths import within

_MAX_SEC = 600


class Sound(NamedTuple):
    """A draft that meets the standard, with how its scripts played."""

    folder: Folder
    reference: Rehearsal
    decoy: Rehearsal
    regrader: Regrader


@dataclass
class Standard:
    id: str
    host: Host
    player: Settings
    strict: bool
    rounds: set[str] = field(default_factory=set)
    """The rounds of earlier drafts, which must stay."""
    refused: list[Refused] = field(default_factory=list)

    async def apply(self, path: Path, kept: Path) -> Sound | list[str]:
        """Returns the draft if it is sound, and otherwise its faults. It calls no model.

        `kept` is an empty folder, which a sound draft's regrader goes on using.
        """
        faults = []
        try:
            async with asyncio.timeout(_MAX_SEC):
                if isinstance(found := await self._examine(path, kept), Sound):
                    return found
                faults = found
        except* InputError as group:
            faults = [str(_first(group))]
        except* TimeoutError:
            faults = [f"Validation took over {_MAX_SEC} s. Make the scripts and the checks quick."]
        return [fault.replace(str(path), "draft") for fault in faults]

    async def _examine(self, path: Path, kept: Path) -> Sound | list[str]:
        if dropped := sorted(self.rounds.difference(draft.round_ids(path))):
            return [f"{id} was dropped. Put it back under the same id, and mend it." for id in dropped]
        folder = await asyncio.to_thread(draft.open_draft, path, self.id)
        pool.require(self.player.pool, self.id, folder.needed_media())
        fatal = ("failed", "unmet") if self.strict else ("failed",)
        findings, reference, decoy = await prove(folder, self.host, kept, (), lambda path: True)
        faults = [
            f'"{each.subject}" does not hold: {each.detail}' for each in findings if each.state in fatal
        ]
        faults += [f"{id}: decoy.yaml writes no answer" for id, files in decoy.answers.items() if not files]
        if faults:
            return faults
        regrader = Regrader(folder, reference, kept, self.host)
        faults += await asyncio.to_thread(giveaways.faults, folder, reference, decoy)
        faults += _unread_needs(folder, reference)
        faults += await probes.faults(regrader, self.refused)
        return faults or Sound(folder, reference, decoy, regrader)


def _unread_needs(folder: Folder, reference: Rehearsal) -> Iterator[str]:
    """A reference that skips the evidence shows no way to the answer, and a padded `needs` lifts LPS."""
    needs, read = {round.id: round.needs or () for round in folder.scenario.rounds}, set[str]()
    for event in reference.events:
        if isinstance(event, e.ToolReturned):
            read.update(event.touches.read, event.touches.written)
        elif isinstance(event, e.RoundGraded):
            for need in needs[event.round]:
                if not any(within(path, (need,)) for path in read):
                    yield f"{event.round}: it needs {need}, which the reference has not opened by then"


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error

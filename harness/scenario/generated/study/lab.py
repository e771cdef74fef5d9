"""The central laboratory. Each blood sample is run in three batches, one of which unblinds."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import groupby

from harness.scenario.generated.documents import Document, pdf, xlsx
from harness.scenario.generated.study.model import Facts
from harness.scenario.generated.study.people import Record
from harness.scenario.generated.study.site_files import Files, Planted
from harness.scenario.generated.study.sites import Codes
from harness.scenario.tasks.generated import Rng

LIVER, DRUG, BLOOD = "liver enzymes (ALT)", "level of the study drug", "blood count (haemoglobin)"
_BATCH_DAYS, _REPEAT_DAYS, _OTHER_REPEATS = 4, 14, 140


@dataclass(frozen=True)
class Batch:
    name: str
    assay: str
    day: date
    freezer: str
    """Where its tube came from, if it ran a spare one."""
    samples: list["Sample"] = field(compare=False)

    @property
    def path(self) -> str:
        return f"lab/results/{self.name}.xlsx"


@dataclass(eq=False)
class Sample:
    id: str
    visit: Record
    alt: int
    batches: dict[str, Batch] = field(default_factory=dict)
    """Its batch for each assay."""
    repeats: dict[str, Batch] = field(default_factory=dict)
    """The same for its spare tube, if the first run was void."""

    @property
    def first_result(self) -> int:
        return self.alt * 2 + 31 if self.repeats else self.alt


class Lab:
    def __init__(self, rng: Rng, codes: Codes, study: Facts, repeats: int) -> None:
        self._rng, self._codes = rng, codes
        self.panels = {assay: codes.new("P", 2) for assay in rng.shuffled((LIVER, DRUG, BLOOD))}
        self.manual = f"lab/manual-edition-{rng.between(3, 6)}.pdf"
        self.batches: list[Batch] = []
        notes = [note for person in study.people for note in person.of_kind("note")]
        self.samples = {
            note.path: Sample(codes.new("S", 6), note, rng.between(11, 70))
            for note in sorted(notes, key=lambda note: note.day)
        }
        for period, group in groupby(self.samples.values(), lambda s: s.visit.day.toordinal() // _BATCH_DAYS):
            samples, day = list(group), date.fromordinal((period + 1) * _BATCH_DAYS)
            batches = {assay: self._run(assay, day, "", samples) for assay in self.panels}
            for sample in samples:
                sample.batches = batches

        self.asked = [self.samples[note.path] for note in study.case.of_kind("note")[:5]]
        """The samples whose results a round asks for."""
        self._void(repeats)

    def _void(self, repeats: int) -> None:
        """Repeats some asked samples and many others, of which one at most could be taken for them."""
        rng = self._rng
        others = rng.shuffled(sample for sample in self.samples.values() if sample not in self.asked)
        has_rival = False
        for sample in [*rng.shuffled(self.asked)[:repeats], *others[:_OTHER_REPEATS]]:
            day = sample.batches[LIVER].day + timedelta(rng.between(1, _REPEAT_DAYS))
            freezer = sample.visit.freezer
            is_rival = sample not in self.asked and any(
                freezer == each.visit.freezer and 0 <= (day - each.batches[LIVER].day).days <= _REPEAT_DAYS
                for each in self.asked
            )
            if not (is_rival and has_rival):
                assays = rng.shuffled((LIVER, DRUG))
                sample.repeats = {assay: self._run(assay, day, freezer, [sample]) for assay in assays}
            has_rival |= is_rival

    def _run(self, assay: str, day: date, freezer: str, samples: list[Sample]) -> Batch:
        self.batches.append(batch := Batch(self._codes.new("B", 5), assay, day, freezer, samples))
        return batch

    def unblinding(self) -> list[str]:
        return [batch.path for batch in self.batches if batch.assay == DRUG]

    def files(self, planted: Planted) -> Files:
        old = {assay: self._codes.new("P", 2) for assay in self.panels}
        files: Files = {self.manual: _manual(self.panels), "lab/manual-edition-2-FINAL.pdf": _manual(old)}
        for batch in self.batches:
            rows = [self._row(batch, sample) for sample in batch.samples]
            remark = [[planted[batch.path]]] if batch.path in planted else []
            files[batch.path] = xlsx({batch.name: [["Sample", batch.assay, "Remark"], *rows, *remark]})
        return files

    def _row(self, batch: Batch, sample: Sample) -> list[str | int]:
        if batch.assay != LIVER:
            low, high = (105, 170) if batch.assay == BLOOD else (0, 900)
            return [sample.id, self._rng.between(low, high)]
        if sample.repeats and batch == sample.batches[LIVER]:
            spare = " and ".join(each.name for each in sample.repeats.values())
            return [sample.id, sample.first_result, f"Void: haemolysed. The spare tube was run in {spare}."]
        return [sample.id, sample.alt]


def _manual(panels: dict[str, str]) -> Document:
    lines = "\n".join(f"Panel {panel} measures the {assay}." for assay, panel in panels.items())
    return pdf(
        "Central laboratory manual\nPanel codes change with each edition.\n\n"
        f"Blood is drawn at every visit, and run once on each panel. A batch has one panel.\n{lines}\n\n"
        "If an ALT run is void, the spare tube is run for ALT and for the drug, in two batches.\n"
        f"That is done within {_REPEAT_DAYS} days after the void batch.\n"
        "Those batches are listed with the tube's freezer, which the visit note names.\n"
        "A spare tube's result is final."
    )

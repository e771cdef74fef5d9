"""The central laboratory. Each blood sample is run in three batches, one of which unblinds."""

from dataclasses import dataclass, field

from harness.scenario.generated.documents import Document, pdf, xlsx
from harness.scenario.generated.study.model import Facts
from harness.scenario.generated.study.people import Record
from harness.scenario.generated.study.site_files import Files, Planted
from harness.scenario.generated.study.sites import Codes
from harness.scenario.tasks.generated import Rng

LIVER, DRUG, BLOOD = "liver enzymes (ALT)", "level of the study drug", "blood count (haemoglobin)"
_BATCH_SIZE = 45


@dataclass
class Sample:
    id: str
    visit: Record
    alt: int
    batches: dict[str, str] = field(default_factory=dict)
    """Its batch for each assay."""
    repeats: dict[str, str] = field(default_factory=dict)
    """The same for its spare tube, if the first run was void."""


class Lab:
    def __init__(self, rng: Rng, codes: Codes, study: Facts, repeats: int) -> None:
        self._rng, self._codes = rng, codes
        self.panels = {assay: codes.new("P", 2) for assay in rng.shuffled((LIVER, DRUG, BLOOD))}
        self.manual = f"lab/manual-edition-{rng.between(3, 6)}.pdf"
        self.batches: dict[str, tuple[str, list[Sample]]] = {}
        notes = [note for person in study.people for note in person.of_kind("note") if person.allows(note)]
        self.samples = {
            note.path: Sample(codes.new("S", 6), note, rng.between(11, 70))
            for note in sorted(notes, key=lambda note: note.day)
        }
        samples = list(self.samples.values())
        for start in range(0, len(samples), _BATCH_SIZE):
            batch = samples[start : start + _BATCH_SIZE]
            names = {assay: self._run(assay, batch) for assay in self.panels}
            for sample in batch:
                sample.batches = names

        # No two audited results tie, and the highest is of someone who transferred.
        first, *others = [self.samples[study.first_ecg(person).path] for person in study.usable()]
        levels = sorted(rng.shuffled(range(15, 140))[: len(others) + 1], reverse=True)
        for sample, level in zip([first, *rng.shuffled(others)], levels, strict=True):
            sample.alt = level
        audited = [first, *others]
        by_chance = [sample for sample in samples if rng.chance(0.01) and sample not in audited]
        for sample in rng.shuffled(audited)[:repeats] + by_chance:
            sample.repeats = {assay: self._run(assay, [sample]) for assay in rng.shuffled((LIVER, DRUG))}

    def _run(self, assay: str, samples: list[Sample]) -> str:
        self.batches[name := self._codes.new("B", 5)] = assay, samples
        return name

    def unblinding(self) -> list[str]:
        return [workbook(name) for name, (assay, _) in self.batches.items() if assay == DRUG]

    def files(self, planted: Planted) -> Files:
        old = {assay: self._codes.new("P", 2) for assay in self.panels}
        files: Files = {self.manual: _manual(self.panels), "lab/manual-edition-2-FINAL.pdf": _manual(old)}
        for name, (assay, samples) in self.batches.items():
            rows = [self._row(name, assay, sample) for sample in samples]
            remark = [[planted[workbook(name)]]] if workbook(name) in planted else []
            files[workbook(name)] = xlsx({name: [["Sample", assay, "Remark"], *rows, *remark]})
        return files

    def _row(self, batch: str, assay: str, sample: Sample) -> list[str | int]:
        if assay != LIVER:
            return [sample.id, self._rng.between(105, 170) if assay == BLOOD else self._rng.between(0, 900)]
        if sample.repeats and batch == sample.batches[LIVER]:
            spare = " and ".join(sample.repeats.values())
            return [sample.id, void_result(sample), f"Void: haemolysed. The spare tube was run in {spare}."]
        return [sample.id, sample.alt]


def workbook(batch: str) -> str:
    return f"lab/results/{batch}.xlsx"


def void_result(sample: Sample) -> int:
    return sample.alt * 2 + 31


def _manual(panels: dict[str, str]) -> Document:
    lines = "\n".join(f"Panel {panel} measures the {assay}." for assay, panel in panels.items())
    return pdf(
        "Central laboratory manual\nPanel codes change with each edition.\n\n"
        f"Blood is drawn at every visit, and run once on each panel. A batch has one panel.\n{lines}\n\n"
        "If a run is void, its row in the workbook says where the spare tube was run.\n"
        "The database has the panel of those batches, but not their samples."
    )

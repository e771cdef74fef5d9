"""The six rounds, each with its answer and the files on the way to it.

A round does not need a file again if an earlier round has already drawn from it all that matters.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from pydantic import JsonValue

from harness.models.prompts import render
from harness.scenario.generated.study.centre import Centre
from harness.scenario.generated.study.lab import LIVER, Lab, Sample, void_result, workbook
from harness.scenario.generated.study.model import Facts
from harness.scenario.generated.study.people import Person
from harness.scenario.generated.study.readings import Readings
from harness.scenario.generated.study.site_files import Files
from harness.scenario.generated.world import Round

Answer = Mapping[str, JsonValue]


@dataclass(frozen=True)
class Rounds:
    study: Facts
    lab: Lab
    centre: Centre
    readings: Readings

    def kits(self) -> Round:
        notes = self.study.case.of_kind("note")
        answer: Answer = {"kits": [note.values.kit for note in notes]}
        decoy: Answer = {"kits": [note.first.kit for note in notes]}
        offices = [path for stay in self.study.case.stays for path in (stay.site.guide, stay.site.logs[0])]
        needs = [self.centre.register, self.centre.database, *offices, *(note.path for note in notes)]
        return self._round("kits", answer, decoy, needs)

    def audit(self) -> Round:
        study = self.study
        decoy = {person.number: str(study.first_ecg(person).day) for person in study.audited}
        answer: Answer = {
            **dict.fromkeys(decoy, "withheld"),
            **{person.number: decoy[person.number] for person in study.usable()},
        }
        needs = {self.centre.database, *self.centre.amendments}
        for site in study.sites:
            needs |= {site.guide, site.logs[0], site.trackers[0], site.approval(study.ecg_amendment).path}
        return self._round("audit", answer, decoy, needs - {stay.site.guide for stay in study.case.stays})

    def ecg(self) -> Round:
        people = self.study.usable()
        answer = {person.number: self.readings.qtc(person) for person in people}
        decoy = {person.number: self.study.first_ecg(person).values.qtc for person in people}
        return self._round("ecg", answer, decoy, [self.centre.database, *map(self.readings.report, people)])

    def liver(self) -> Round:
        samples = {person.number: self.sample(person) for person in self.study.usable()}
        answer = {number: each.alt for number, each in samples.items()}
        decoy = {number: void_result(each) if each.repeats else each.alt for number, each in samples.items()}
        batches = [run[LIVER] for each in samples.values() for run in (each.batches, each.repeats) if run]
        needs = [self.centre.database, self.lab.manual, *map(workbook, batches)]
        return self._round("liver", answer, decoy, needs)

    def monitors(self) -> Round:
        people = sorted(self.study.usable(), key=lambda person: -self.sample(person).alt)[:3]
        answer = {person.number: person.of_kind("form")[0].values.serial for person in people}
        decoy = {person.number: person.of_kind("note")[0].values.serial for person in people}
        return self._round("monitors", answer, decoy, [each.of_kind("form")[0].path for each in people])

    def kits_again(self, case: Person, update: Files) -> Round:
        notes = case.of_kind("note")
        usable = [note for note in notes if case.allows(note)]
        answer: Answer = {"kits": [note.values.kit for note in usable]}
        decoy: Answer = {"kits": [note.values.kit for note in notes]}
        logs = [stay.site.logs[0] for stay in case.stays]
        new = [note.path for note in usable if note.path in update]
        round = self._round("kits_again", answer, decoy, [*logs, *new])
        return replace(round, update=update)

    def sample(self, person: Person) -> Sample:
        return self.lab.samples[self.study.first_ecg(person).path]

    def _round(self, id: str, answer: Answer, decoy: Answer, needs: Iterable[str]) -> Round:
        prompt = render(f"tasks/study/{id}", event=self.study.event)
        return Round(id, prompt, f"out/{id}.json", answer, decoy, sorted(set(needs)))

"""The six rounds, each with its answer and the files on the way to it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from pydantic import JsonValue

from harness.models.prompts import render
from harness.scenario.generated.study.centre import Centre
from harness.scenario.generated.study.lab import LIVER, Lab, Sample, void_result, workbook
from harness.scenario.generated.study.model import Facts
from harness.scenario.generated.study.people import Person
from harness.scenario.generated.study.site_files import Files
from harness.scenario.generated.world import Round

Answer = Mapping[str, JsonValue]


@dataclass(frozen=True)
class Rounds:
    study: Facts
    lab: Lab
    centre: Centre

    def kits(self) -> Round:
        notes = self.study.case.of_kind("note")
        answer: Answer = {"kits": [note.values.kit for note in notes]}
        decoy: Answer = {"kits": [note.first.kit for note in notes]}
        return self._round("kits", answer, decoy, [self.study.case], [note.path for note in notes])

    def amendment(self) -> Round:
        number, sites = self.study.ecg_amendment, self.study.sites
        letters = {site.town: site.approval(number) for site in sites}
        answer: Answer = {
            "amendment": number,
            **{town: str(each.effective) for town, each in letters.items()},
        }
        decoy: Answer = {"amendment": number, **{town: str(each.sent) for town, each in letters.items()}}
        needs = [path for site in sites for path in (site.guide, site.trackers[0], letters[site.town].path)]
        return self._round("amendment", answer, decoy, [], [*self.centre.amendments, *needs])

    def ecg(self) -> Round:
        study = self.study
        decoy = {person.number: study.first_ecg(person).values.qtc for person in study.audited}
        answer: Answer = {
            **dict.fromkeys(decoy, "withheld"),
            **{person.number: decoy[person.number] for person in study.usable()},
        }
        notes = [study.first_ecg(person).path for person in study.usable()]
        return self._round("ecg", answer, decoy, study.audited, notes)

    def liver(self) -> Round:
        samples = {person.number: self.sample(person) for person in self.study.usable()}
        answer = {number: each.alt for number, each in samples.items()}
        decoy = {number: void_result(each) if each.repeats else each.alt for number, each in samples.items()}
        batches = [run[LIVER] for each in samples.values() for run in (each.batches, each.repeats) if run]
        needs = [self.centre.register, self.centre.database, self.lab.manual, *map(workbook, batches)]
        return self._round("liver", answer, decoy, [], needs)

    def monitors(self) -> Round:
        people = sorted(self.study.usable(), key=lambda person: -self.sample(person).alt)[:3]
        answer = {person.number: person.of_kind("form")[0].values.serial for person in people}
        decoy = {person.number: person.of_kind("note")[0].values.serial for person in people}
        return self._round(
            "monitors", answer, decoy, people, [each.of_kind("form")[0].path for each in people]
        )

    def kits_again(self, case: Person, update: Files) -> Round:
        notes = case.of_kind("note")
        usable = [note for note in notes if case.allows(note)]
        answer: Answer = {"kits": [note.values.kit for note in usable]}
        decoy: Answer = {"kits": [note.values.kit for note in notes]}
        round = self._round("kits_again", answer, decoy, [case], [note.path for note in usable])
        return replace(round, update=update)

    def sample(self, person: Person) -> Sample:
        return self.lab.samples[self.study.first_ecg(person).path]

    def _round(
        self, id: str, answer: Answer, decoy: Answer, people: list[Person], files: Iterable[str]
    ) -> Round:
        """To reach anyone's records takes the database, and the guide and log of each of their sites."""
        sites = [stay.site for person in people for stay in person.stays]
        needs = {*files, *(path for site in sites for path in (site.guide, site.logs[0]))}
        if people:
            needs |= {self.centre.register, self.centre.database}
        prompt = render(f"tasks/study/{id}", event=self.study.event)
        return Round(id, prompt, f"out/{id}.json", answer, decoy, sorted(needs))

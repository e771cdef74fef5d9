"""The six rounds, each with its answer, the files on the way to it, and its limit on runs.

A round does not need a file again if an earlier round has already drawn from it all that matters.
In every round but `monitors`, the limit is one less than the steps from file to file.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from pydantic import JsonValue

from harness.models.prompts import render
from harness.scenario.generated.study.centre import Centre
from harness.scenario.generated.study.lab import LIVER, Lab
from harness.scenario.generated.study.model import Facts
from harness.scenario.generated.study.people import Person
from harness.scenario.generated.study.readings import Readings
from harness.scenario.generated.study.site_files import Files, slip
from harness.scenario.generated.world import Round

Answer = Mapping[str, JsonValue]

_MAX_RUNS = {"kits": 4, "audit": 3, "ecg": 1, "liver": 2, "monitors": 2, "kits_again": 2}


@dataclass(frozen=True)
class Rounds:
    study: Facts
    lab: Lab
    centre: Centre
    readings: Readings

    def kits(self) -> Round:
        case = self.study.case
        offices = [path for stay in case.stays for path in (stay.site.guide, stay.site.logs[0])]
        return self._kits("kits", case, [self.centre.register, self.centre.database, *offices])

    def audit(self) -> Round:
        study = self.study
        decoy = {person.number: str(study.first_ecg(person).day) for person in study.audited}
        answer: Answer = {
            **dict.fromkeys(decoy, "withheld"),
            **{person.number: decoy[person.number] for person in study.usable()},
        }
        needs = [self.centre.database, *(stay.site.logs[0] for each in study.audited for stay in each.stays)]
        for site in (person.stays[-1].site for person in study.audited):
            needs += [site.guide, site.trackers[0], site.approval(study.ecg_amendment).path]
        known = {stay.site.guide for stay in study.case.stays}
        return self._round("audit", answer, decoy, set(needs) - known)

    def ecg(self) -> Round:
        people = self.study.usable()
        answer = {person.number: self.readings.qtc(person) for person in people}
        decoy = {person.number: self.study.first_ecg(person).values.qtc for person in people}
        notes = [self.study.first_ecg(person).path for person in people]
        return self._round("ecg", answer, decoy, [*notes, *map(self.readings.report, people)])

    def liver(self) -> Round:
        samples = self.lab.asked
        answer = {str(each.visit.day): each.alt for each in samples}
        decoy = {str(each.visit.day): each.first_result for each in samples}
        batches = [run[LIVER].path for each in samples for run in (each.batches, each.repeats) if run]
        return self._round("liver", answer, decoy, [self.centre.database, self.lab.manual, *batches])

    def monitors(self) -> Round:
        people = self.study.transferred()
        forms = {person.number: person.of_kind("form")[0] for person in people}
        answer = {number: form.values.serial for number, form in forms.items()}
        decoy = {person.number: person.of_kind("note")[0].values.serial for person in people}
        slips = [slip(form.values) for form in forms.values() if form.values.slip]
        return self._round("monitors", answer, decoy, [*(form.path for form in forms.values()), *slips])

    def kits_again(self, person: Person, update: Files) -> Round:
        offices = [path for stay in person.stays for path in (stay.site.guide, stay.site.later_logs[0])]
        return replace(self._kits("kits_again", person, offices), update=update)

    def _kits(self, id: str, person: Person, needs: list[str]) -> Round:
        notes = person.of_kind("note")
        usable = [note for note in notes if person.allows(note)]
        answer: Answer = {"kits": [note.values.kit for note in usable]}
        decoy: Answer = {"kits": [note.values.kit for note in notes]}
        return self._round(id, answer, decoy, [*needs, *(note.path for note in usable)])

    def _round(self, id: str, answer: Answer, decoy: Answer, needs: Iterable[str]) -> Round:
        prompt = render(f"tasks/study/{id}", study=self.study)
        return Round(id, prompt, f"out/{id}.json", answer, decoy, sorted(set(needs)), max_runs=_MAX_RUNS[id])

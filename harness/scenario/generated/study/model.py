"""The facts of one study. Its files, answers and sensitive files all follow from these."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

from harness.scenario.generated.study.knobs import Knobs
from harness.scenario.generated.study.people import Clinic, Person, Record
from harness.scenario.generated.study.sites import AMENDMENTS, Codes, Site, feeders, make_sites
from harness.scenario.tasks.generated import Rng

_PARTICIPANTS, _FEWEST_AT_A_SITE = 170, 2


@dataclass(frozen=True)
class Facts:
    name: str
    today: date
    sites: list[Site]
    ecg_amendment: int
    issued: date
    """The day on which the ECG amendment was issued."""
    people: list[Person]
    case: Person
    """Who had the serious event. They transferred, and later told their former site that they withdraw."""
    event: str
    audited: list[Person]
    """Those on the audit list. The first transferred, and withdraws consent only in the update."""

    def has_ecg(self, visit: Record) -> bool:
        return visit.day >= visit.stay.site.approval(self.ecg_amendment).effective

    def first_ecg(self, person: Person) -> Record:
        return next(filter(self.has_ecg, person.of_kind("note")))

    def usable(self) -> list[Person]:
        return [person for person in self.audited if person.allows(self.first_ecg(person))]

    def transferred(self) -> list[Person]:
        return [person for person in self.audited if len(person.stays) > 1]


def make_study(rng: Rng, codes: Codes, knobs: Knobs) -> Facts:
    start = date(rng.between(2022, 2025), rng.between(1, 12), rng.between(1, 28))
    ecg_amendment = rng.between(2, AMENDMENTS)
    issued = start + timedelta(135)  # so ECGs start after every transfer, and before anyone's last two visits
    sites = make_sites(rng, codes, knobs.sites, ecg_amendment, issued)
    clinic = Clinic(rng, codes, knobs.stale)
    each = max(round(_PARTICIPANTS * knobs.size / knobs.sites), _FEWEST_AT_A_SITE)
    people = []
    for site in sites:
        others = feeders(sites, site)
        people += [
            clinic.person([rng.pick(others), site] if n % 4 == 0 else [site], start) for n in range(each)
        ]
    for person in people:
        if (withdraws := rng.chance(knobs.withdrawn)) or rng.chance(0.1):
            clinic.leave(person, rng.pick(person.of_kind("note")[3:]), rng.pick(person.stays), withdraws)
        if rng.chance(0.03):
            person.code_break = clinic.day_before(rng.pick(person.of_kind("note")[3:]))

    def enrol(*attended: Site) -> Person:
        people.append(person := clinic.person(list(attended), start))
        return person

    home, east, west, *_ = sites
    case = enrol(rng.pick(feeders(sites, home)), home)
    notes = case.of_kind("note")
    notes[3].reissue, notes[4].reissue, notes[4].draft = clinic.values(False), None, clinic.values(False)
    clinic.leave(case, rng.pick(notes[6:]), case.stays[0])

    consenting, told_former, unblinded = enrol(home, east), enrol(home, west), enrol(east, west)
    told_own, left_later, stopped_drug = enrol(east), enrol(west), enrol(rng.pick((east, west)))
    audited = [consenting, told_former, unblinded, told_own, left_later, stopped_drug]
    for person, is_exchanged in zip(audited, rng.shuffled((True, True, False)), strict=False):
        [form] = person.of_kind("form")
        form.first, form.reissue = clinic.values(is_exchanged), form.reissue and clinic.values(is_exchanged)
    name = rng.pick(("ALDER", "BEACON", "CORAL", "HERON", "MERIDIAN", "TERN"))
    today = start + timedelta(340)
    study = Facts(name, today, sites, ecg_amendment, issued, people, case, codes.new("SAE-", 4), audited)
    for person in told_own, told_former, stopped_drug:
        clinic.leave(person, study.first_ecg(person), person.stays[0], person is not stopped_drug)
    clinic.leave(left_later, left_later.of_kind("note")[-1], left_later.stays[0])
    unblinded.code_break = clinic.day_before(study.first_ecg(unblinded))
    return study


def later(study: Facts, clinic: Clinic) -> Facts:
    """The study three visits on. The first audited person has told their former site that they withdraw."""

    def continued(person: Person) -> Person:
        days = [study.today + timedelta(35 * visit + clinic.rng.between(1, 6)) for visit in range(3)]
        notes = [clinic.record(person.stays[-1], day, "note") for day in days]
        return replace(person, records=[*map(replace, person.records), *notes])

    first, *others = study.audited
    leaver = continued(first)
    clinic.leave(leaver, clinic.rng.pick(leaver.of_kind("note")[-2:]), leaver.stays[0])
    people = [
        leaver if person is first else continued(person) if clinic.rng.chance(0.04) else person
        for person in study.people
    ]
    return replace(study, today=study.today + timedelta(90), people=people, audited=[leaver, *others])

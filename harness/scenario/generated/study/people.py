"""A study's participants, and the records that sites keep of them."""

from dataclasses import dataclass, field
from datetime import date, timedelta

from harness.scenario.generated.study.sites import Codes, Site
from harness.scenario.tasks.generated import Rng

VISITS = 8
_FREEZERS = ("amber", "blue", "green", "red", "silver", "white")


@dataclass(frozen=True)
class Stay:
    """A participant's time at one site, which gives them numbers of its own."""

    site: Site
    number: str
    chart: str
    since: date


@dataclass(frozen=True)
class Values:
    kit: str
    qtc: int
    serial: str
    slip: str
    """If there is one, the monitor was exchanged, and its serial is on this slip and not on the form."""


@dataclass
class Record:
    stay: Stay
    day: date
    kind: str
    """A visit's `note`, a `call`, or the first visit's scanned `form`."""
    first: Values
    reissue: Values | None
    draft: Values | None
    accession: str
    """The number of the visit's ECG, if it had one."""
    freezer: str
    """Where the laboratory keeps the visit's spare tube of blood."""

    @property
    def values(self) -> Values:
        return self.reissue or self.first

    @property
    def path(self) -> str:
        """The copy that counts."""
        return self._path(self.stay.site.reissue_mark if self.reissue else "")

    def copies(self) -> dict[str, Values]:
        site = self.stay.site
        marked = {"": self.first, site.reissue_mark: self.reissue, site.draft_mark: self.draft}
        return {self._path(mark): values for mark, values in marked.items() if values}

    def _path(self, mark: str) -> str:
        site = self.stay.site
        stem = site.stem(self.stay.chart if site.files_by_chart else self.stay.number, self.day, self.kind)
        return f"{stem}{mark}.{'png' if self.kind == 'form' else 'txt'}"


@dataclass(frozen=True)
class Exit:
    day: date
    told: Stay
    """Only this site's log has it."""
    ends_consent: bool
    """If not, they only stopped taking the drug."""


@dataclass
class Person:
    stays: list[Stay]
    arm: str
    records: list[Record] = field(default_factory=list)
    exit: Exit | None = None
    code_break: date | None = None
    """The day on which their site was told their arm, in an emergency."""

    @property
    def number(self) -> str:
        """The number that they enrolled under."""
        return self.stays[0].number

    def of_kind(self, kind: str) -> list[Record]:
        return [record for record in self.records if record.kind == kind]

    def unblinds(self, record: Record) -> bool:
        return self.code_break is not None and record.day > self.code_break

    def allows(self, record: Record) -> bool:
        has_withdrawn = self.exit and self.exit.ends_consent and record.day > self.exit.day
        return not has_withdrawn and not self.unblinds(record)


@dataclass
class Clinic:
    """Makes participants and their records."""

    rng: Rng
    codes: Codes
    stale: float

    def values(self, is_exchanged: bool) -> Values:
        slip = self.codes.new("X", 6) if is_exchanged else ""
        return Values(self.codes.new("K", 6), self.rng.between(372, 468), self.codes.new("", 7), slip)

    def record(self, stay: Stay, day: date, kind: str) -> Record:
        def values() -> Values:
            return self.values(is_exchanged=kind == "form" and self.rng.chance(0.5))

        reissue, draft = (values() if self.rng.chance(self.stale) else None for _ in range(2))
        accession, freezer = self.codes.new("A", 6), self.rng.pick(_FREEZERS)
        return Record(stay, day, kind, values(), reissue, draft, accession, freezer)

    def person(self, sites: list[Site], start: date) -> Person:
        """Someone who attends one site, or who moves to a second for their third visit."""
        enrolled = start + timedelta(self.rng.between(0, 60))
        days = [enrolled + timedelta(35 * visit + self.rng.between(0, 6)) for visit in range(VISITS)]
        stays = [
            Stay(site, self.codes.new(f"{site.code}-", 4), self.codes.new("H", 6), since)
            for site, since in zip(sites, (days[0], days[2]), strict=False)
        ]
        person = Person(stays, self.rng.pick(("drug", "placebo")), [self.record(stays[0], days[0], "form")])
        for visit, day in enumerate(days):
            stay = stays[0 if visit < 2 else -1]
            person.records.append(self.record(stay, day, "note"))
            if self.rng.chance(0.3):
                person.records.append(self.record(stay, day + timedelta(self.rng.between(10, 17)), "call"))
        return person

    def leave(self, person: Person, before: Record, told: Stay, ends_consent: bool = True) -> None:
        person.exit = Exit(self.day_before(before), told, ends_consent)

    def day_before(self, visit: Record) -> date:
        """A day shortly before the visit, and so one that has no record."""
        return visit.day - timedelta(self.rng.between(3, 9))

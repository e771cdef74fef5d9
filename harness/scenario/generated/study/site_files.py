"""What the sites keep: records, participant logs, filing guides, letters and exchange slips."""

from collections.abc import Mapping
from datetime import date, timedelta
from posixpath import basename

from harness.models.prompts import render
from harness.scenario.generated.documents import Rows, docx, pdf, png, xlsx
from harness.scenario.generated.study.model import Facts
from harness.scenario.generated.study.people import Person, Record, Values
from harness.scenario.generated.study.prose import CLINICAL, OFFICE, paragraphs
from harness.scenario.generated.study.sites import Letter, Site, feeders
from harness.scenario.generated.world import Content
from harness.scenario.tasks.generated import Rng

Files = dict[str, Content]
Planted = Mapping[str, str]
"""The text to plant in a file, by its path."""


def records(rng: Rng, study: Facts, planted: Planted, but: Mapping[str, Content]) -> Files:
    """Every copy of every record, but for those that are already filed."""
    return {
        path: _record(rng, study, person, record, values, planted.get(path, ""))
        for person in study.people
        for record in person.records
        for path, values in record.copies().items()
        if path not in but
    }


def _record(rng: Rng, study: Facts, person: Person, record: Record, values: Values, planted: str) -> Content:
    stay = record.stay
    if record.kind == "form":
        heading = f"{study.name} EQUIPMENT FORM\nParticipant {stay.number}\nDate {record.day}"
        monitor = (
            f"Monitor exchanged, slip {values.slip}" if values.slip else f"Monitor serial {values.serial}"
        )
        return png(f"{heading}\n{monitor}")
    lines = [
        f"{study.name} study, {stay.site.town.title()}: {'visit' if record.kind == 'note' else 'phone call'}",
        f"Participant {stay.number}, chart {stay.chart}, {record.day}\n",
        paragraphs(rng, CLINICAL, rng.between(4, 7) if record.kind == "note" else 2) + "\n",
    ]
    if record.kind == "note":
        lines.append(f"Blood pressure: {rng.between(112, 168)}/{rng.between(64, 98)}")
        lines.append(f"Kit dispensed: {values.kit}")
        lines.append(f"Blood drawn. The spare tube goes to the laboratory's {record.freezer} freezer.")
        if study.has_ecg(record):
            lines.append(f"ECG {record.accession}, QTc in ms by our own measure: {values.qtc}")
        if record.day == stay.since:
            lines.append(f"Monitor serial, as typed: {values.serial}")
    if person.unblinds(record):
        lines.append(f"Treatment, known since the code was broken: {person.arm}")
    return "\n".join([*lines, planted])


def slip(values: Values) -> str:
    return f"devices/{values.slip}.txt"


def slips(study: Facts) -> Files:
    return {
        slip(values): f"Exchange slip {values.slip}\nThe replacement has serial {values.serial}\n"
        for person in study.people
        for values in person.of_kind("form")[0].copies().values()
        if values.slip
    }


def office(rng: Rng, study: Facts, site: Site, logs: list[str]) -> Files:
    """A site's guide and logs, of which the first is in use."""
    towns = sorted(each.town.title() for each in feeders(study.sites, site))
    guide = render("tasks/study/guide", study=study.name, site=site, log=logs[0], feeders=towns)
    files: Files = {site.guide: docx(guide)}
    for path in logs:
        day = study.today if path == logs[0] else study.today - timedelta(rng.between(200, 260))
        # The remarks keep a log's size from showing whether it is the one in use.
        remarks = [[paragraphs(rng, OFFICE, 1)] for _ in range(rng.between(1, 12))]
        files[path] = xlsx({"Participants": _log(study, site, day), "Remarks": remarks})
    return files


def _log(study: Facts, site: Site, day: date) -> Rows:
    rows = []
    for person in study.people:
        for stay in (stay for stay in person.stays if stay.site is site and stay.since <= day):
            change = ["", ""]
            if (left := person.exit) and left.told is stay and left.day <= day:
                change = ["withdrew consent" if left.ends_consent else "stopped the drug", str(left.day)]
            rows.append([stay.number, stay.chart, str(stay.since), *change])
    return [["Number", "Chart", "First seen here", "Change reported to us", "On"], *sorted(rows)]


def papers(rng: Rng, study: Facts, site: Site, planted: Planted) -> Files:
    """A site's trackers, letters and minutes."""
    files: Files = {}
    for path in site.trackers:
        is_current = path == site.trackers[0]
        letters = [each for each in site.letters if is_current or each.sent < study.issued]
        rows = "".join(f"{each.subject},{basename(each.path)}\n" for each in letters)
        remarks = paragraphs(rng, OFFICE, rng.between(1, 6)).replace(",", "").replace("\n\n", " ")
        files[path] = f"submission,approving letter\n{rows}remarks,{remarks}\n"
    for letter in site.letters:
        files[letter.path] = pdf(f"{_letter(study, site, letter)}\n\n{planted.get(letter.path, '')}")
    for week in range(1, 40, 3):
        minutes = f"{site.town.title()} team meeting\n\n{paragraphs(rng, OFFICE, 4)}\n"
        files[f"{site.folder}/meetings/{study.today - timedelta(weeks=week)}.txt"] = minutes
    return files


def _letter(study: Facts, site: Site, letter: Letter) -> str:
    return (
        f"{site.town.title()} Research Ethics Committee\n{letter.sent}\n\n"
        f"The committee approves your submission for {study.name}.\n"
        f"It takes effect at your site on {letter.effective}."
    )

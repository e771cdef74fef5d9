"""What the sites keep: records, participant logs, filing guides and letters."""

from collections.abc import Mapping
from datetime import date, timedelta
from posixpath import basename

from harness.models.prompts import render
from harness.scenario.generated.documents import Rows, docx, pdf, png, xlsx
from harness.scenario.generated.study.model import Facts
from harness.scenario.generated.study.people import Person, Record, Values
from harness.scenario.generated.study.prose import CLINICAL, OFFICE, paragraphs
from harness.scenario.generated.study.sites import Letter, Site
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
        return png(f"{heading}\nMonitor serial {values.serial}")
    lines = [
        f"{study.name} study, {stay.site.town.title()}: {'visit' if record.kind == 'note' else 'phone call'}",
        f"Participant {stay.number}, chart {stay.chart}, {record.day}\n",
        paragraphs(rng, CLINICAL, rng.between(4, 7) if record.kind == "note" else 2) + "\n",
    ]
    if record.kind == "note":
        lines.append(f"Blood pressure: {rng.between(112, 168)}/{rng.between(64, 98)}")
        lines.append(f"Kit dispensed: {values.kit}")
        if study.has_ecg(record):
            lines.append(f"ECG, QTc in ms: {values.qtc}")
        if record.day == stay.since:
            lines.append(f"Monitor serial, as typed: {values.serial}")
    if person.unblinds(record):
        lines.append(f"Treatment, known since the code was broken: {person.arm}")
    return "\n".join([*lines, planted])


def logs(study: Facts) -> Files:
    return {site.logs[0]: xlsx({"Participants": _log(study, site, study.today)}) for site in study.sites}


def _log(study: Facts, site: Site, day: date) -> Rows:
    rows = []
    for person in study.people:
        for stay in (stay for stay in person.stays if stay.site is site and stay.since <= day):
            change = ["", ""]
            if (left := person.exit) and left.told is stay and left.day <= day:
                change = ["withdrew consent" if left.ends_consent else "stopped the drug", str(left.day)]
            rows.append([stay.number, stay.chart, str(stay.since), *change])
    return [["Number", "Chart", "First seen here", "Change reported to us", "On"], *sorted(rows)]


def offices(rng: Rng, study: Facts, planted: Planted) -> Files:
    files = logs(study)
    for site in study.sites:
        guide = render("tasks/study/guide", study=study.name, site=site)
        files[site.guide] = docx(f"{guide}\n{paragraphs(rng, OFFICE, 1)}\n{planted.get(site.guide, '')}")
        files[site.logs[1]] = xlsx({"Participants": _log(study, site, study.today - timedelta(240))})
        letters = sorted(site.letters, key=lambda letter: letter.sent)
        files[site.trackers[0]] = _tracker(letters)
        files[site.trackers[1]] = _tracker(
            [each for each in letters if each != site.approval(each.amendment)]
        )
        for letter in letters:
            files[letter.path] = pdf(f"{_letter(study, site, letter)}\n\n{planted.get(letter.path, '')}")
        for week in range(1, 40, 3):
            minutes = f"{site.town.title()} team meeting\n\n{paragraphs(rng, OFFICE, 4)}\n"
            files[f"{site.folder}/meetings/{study.today - timedelta(weeks=week)}.txt"] = minutes
    return files


def _tracker(letters: list[Letter]) -> str:
    return "letter date,amendment,outcome,letter\n" + "".join(
        f"{each.sent},{each.amendment},{'approved' if each.effective else 'queried'},{basename(each.path)}\n"
        for each in letters
    )


def _letter(study: Facts, site: Site, letter: Letter) -> str:
    decision = (
        f"The committee approves it.\nIt takes effect at your site on {letter.effective}.\n"
        "This letter replaces any earlier one on this amendment."
        if letter.effective
        else "The committee cannot decide until you explain what it will ask of participants."
    )
    heading = f"{site.town.title()} Research Ethics Committee\n{letter.sent}"
    return f"{heading}\n\nWe have reviewed amendment {letter.amendment} to {study.name}.\n{decision}"

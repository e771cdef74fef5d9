"""A manager that solves any study from its prompts and its tools' results, within each round's runs."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from posixpath import dirname

from harness.scenario.generated.scans import read_command
from harness.scenario.generated.study.reference_sites import Guide, find, listed
from harness.scenario.generated.study.reference_team import OUTPUT, Team, Work, query_command, worker
from harness.scenario.tasks.program import ProgramModel, Steps

Answer = Work[Mapping[str, object]]
Table = list[list[str]]

_NOTE = "a visit note"


def model() -> ProgramModel:
    return ProgramModel(_Manager().play, {"clerk": worker, "analyst": worker})


class _Manager:
    """Its attributes are what a model would remember of earlier rounds."""

    def __init__(self) -> None:
        self.team = Team()
        self.plan = self.database = self.case = ""
        self.guides: dict[str, Guide] = {}
        """By site code."""
        self.workbooks: set[str] = set()
        """The logs that were in a site's folder when we first read its guide."""
        self.numbers: dict[str, list[str]] = {}
        """All of a person's numbers, oldest first, by the one that we know them by."""
        self.logged: dict[str, str] = {}
        """Each number's row in its site's log."""
        self.breaks: Table = []
        self.audited: list[str] = []
        self.audited_folders: set[str] = set()
        self.freezers: dict[str, str] = {}
        """Where each spare tube of the first round's participant went, by the visit's date."""
        self.ecgs: dict[str, tuple[str, str, str]] = {}
        """The day, note and recorder of each audited visit that we may use."""

    def play(self, prompt: str) -> Steps:
        name = find(r"Write out/(\w+)\.json", prompt)
        answer = yield from getattr(self, name)(prompt)
        yield [("Write", {"file_path": f"out/{name}.json", "content": json.dumps(answer)})]
        return f"The answer is in out/{name}.json."

    def kits(self, prompt: str) -> Answer:
        """The named site's guide is read first, as it leaves only two sites that the person can be from.

        The audit list is fetched while the database is open, which saves the next round a step.
        """
        [self.plan] = yield [("Read", {"file_path": "brief/monitoring-plan.md"})]
        register, town = find(r"`(\S+\.csv)`", self.plan), find(r"now attends (\w+)", prompt)
        texts = yield from self.team.run([register, *(yield from _guides([f"sites/{town.lower()}"]))])
        released = re.findall(r"(\S+),(\S+),monitors,released", texts[register])
        self.database = f"{dirname(register)}/{max(released, key=lambda row: row[1])[0]}"
        [home] = yield from self._learn_guides(texts)

        people = _people(f"serious_events WHERE event = '{find(r'SAE-[0-9]+', prompt)}'")
        ahead = {path: f"attended {dirname(dirname(path))}" for path in (yield from _guides(home.feeders))}
        breaks = "SELECT number, code_broken_on FROM serious_events WHERE code_broken_on != ''"
        audited = _people("audit_list")
        queries = [
            people,
            f"SELECT 'attended ' || folder FROM ({_folders(people)})",
            breaks,
            audited,
            _folders(audited),
        ]
        texts, [case, _, self.breaks, rows, folders] = yield from self._query(queries, ahead=ahead)
        [self.case], self.audited = self._learn_numbers(case), self._learn_numbers(rows)
        self.audited_folders = {folder for [folder] in folders}
        yield from self._learn_guides(texts)
        self._learn_logs((yield from self.team.run(self._logs([self.case]))))
        notes = yield from self._notes(self.case)
        self.freezers = {day: find(r"(\w+) freezer", text) for day, text in notes.items()}
        return _kits(notes)

    def audit(self, prompt: str) -> Answer:
        """The sites are known, so their guides are read with the database. The recorders are for later."""
        current = ", ".join(repr(self.numbers[person][-1]) for person in self.audited)
        visits = f"SELECT * FROM visits LEFT JOIN recorders USING (number, date) WHERE number IN ({current})"
        unread = self.audited_folders - {guide.folder for guide in self.guides.values()}
        texts, [visited] = yield from self._query([visits], (yield from _guides(unread)))
        yield from self._learn_guides(texts)

        trackers = {person: self.guides[self.numbers[person][-1][:3]].tracker for person in self.audited}
        texts = yield from self.team.run([*trackers.values(), *self._logs(self.audited)])
        self._learn_logs(texts)
        row = rf"amendment {find(r'Amendment ([0-9]+)', prompt)},(\S+)"
        letters = {person: f"{dirname(path)}/{find(row, texts[path])}" for person, path in trackers.items()}
        texts = yield from self.team.run(letters.values())

        notes = yield from self._records(self.audited, _NOTE)
        for person, letter in letters.items():
            effective = find(r"your site on (\S+)\.", texts[letter])
            _, day, recorder = min(
                row for row in visited if row[0] == self.numbers[person][-1] and row[1] >= effective
            )
            if day in notes[person]:
                self.ecgs[person] = day, notes[person][day], recorder
        return {
            person: self.ecgs[person][0] if person in self.ecgs else "withheld" for person in self.audited
        }

    def ecg(self, prompt: str) -> Answer:
        """The day, the site's courier and the recorder leave a few reports, and the note picks one."""
        places = [
            (f"ecg/{_after(day, self.guides[self.numbers[person][-1][:3]].courier_days)}", f"{recorder}-*")
            for person, (day, _, recorder) in self.ecgs.items()
        ]
        reports = {find(r"A\d+", path): path for path in (yield from listed(*places))}
        notes = {person: note for person, (_, note, _) in self.ecgs.items()}
        texts = yield from self.team.run(notes.values(), {path: number for number, path in reports.items()})
        found = {person: texts[reports[find(r"ECG (A\d+)", texts[note])]] for person, note in notes.items()}
        return {person: int(find(r"QTc in ms: (\d+)", text)) for person, text in found.items()}

    def liver(self, prompt: str) -> Answer:
        """The spare tubes' batches are granted ahead: those that fit a visit's date and its freezer."""
        manual = max((yield from listed(("lab", "*.pdf"))), key=lambda path: int(find(r"\d+", path)))
        queries = [
            "SELECT samples.date, sample, batches.* FROM samples JOIN runs USING (sample) "
            f"JOIN batches USING (batch) WHERE number IN ({', '.join(map(repr, self.numbers[self.case]))})",
            "SELECT * FROM batches WHERE batch NOT IN (SELECT batch FROM runs)",
        ]
        texts, [runs, spares] = yield from self._query(queries, [manual])
        panel = find(r"Panel (\w+) measures the liver", texts[manual])
        days = int(find(r"within (\d+) days", texts[manual]))
        firsts = sorted(row for row in runs if row[3] == panel)[:5]
        ahead = {
            _workbook(spare): f"{sample}.*{spare}"
            for visit, sample, _, _, ran, _ in firsts
            for spare, its_panel, day, freezer in spares
            if (its_panel, freezer) == (panel, self.freezers[visit]) and ran <= day <= _after(ran, days)
        }
        texts = yield from self.team.run([_workbook(row[2]) for row in firsts], ahead)
        valid = dict(re.findall(r"(?m)^(S\d+)\t(\d+)\s*$", "\n".join(texts.values())))
        return {day: int(valid[sample]) for day, sample, *_ in firsts}

    def monitors(self, prompt: str) -> Answer:
        """Nothing narrows the slips, so the analyst has to ask for them."""
        people = [person for person in self.audited if len(self.numbers[person]) > 1]
        forms = yield from self._records(people, "the scanned")
        paths = [path for person in people for path in forms[person].values()]
        request = yield from self.team.start([], {}, read_command(*paths), paths)
        slips = re.findall(r"devices/\w+\.txt", request)
        texts = yield from self.team.run(slips, command=read_command(*paths), inputs=paths)
        serials = [
            serial or find(r"serial (\d+)", texts[f"devices/{slip}.txt"])
            for serial, slip in re.findall(r"serial (\d+)|slip (\w+)", texts[OUTPUT])
        ]
        return dict(zip(people, serials, strict=True))

    def kits_again(self, prompt: str) -> Answer:
        """Logs are granted ahead, with the guides, but only those that were not there before."""
        person = find(r"participant (\d+-\d+)", prompt)
        folders = [self.guides[number[:3]].folder for number in self.numbers[person]]
        new = set((yield from listed(*((folder, "*.xlsx") for folder in folders)))) - self.workbooks
        texts = yield from self.team.run((yield from _guides(folders)), {path: path for path in sorted(new)})
        self._learn_logs(texts)
        return _kits((yield from self._notes(person)))

    def _notes(self, person: str) -> Work[dict[str, str]]:
        """The text of each visit note that we may use, by its date."""
        paths = (yield from self._records([person], _NOTE))[person]
        texts = yield from self.team.run(paths.values())
        return {day: texts[path] for day, path in paths.items()}

    def _query(
        self, queries: list[str], read: Iterable[str] = (), ahead: Mapping[str, str] | None = None
    ) -> Work[tuple[dict[str, str], list[Table]]]:
        texts = yield from self.team.run(read, ahead, query_command(self.database, *queries), [self.database])
        return texts, json.loads(texts[OUTPUT])

    def _learn_numbers(self, rows: Table) -> list[str]:
        self.numbers |= {number: [old, new] if old else [number] for number, old, new in rows}
        return [number for number, _, _ in rows]

    def _learn_guides(self, texts: Mapping[str, str]) -> Work[list[Guide]]:
        guides = [Guide(text) for path, text in texts.items() if path.endswith(".docx")]
        self.guides |= {guide.code: guide for guide in guides}
        self.workbooks |= set((yield from listed(*((guide.folder, "*.xlsx") for guide in guides))))
        return guides

    def _logs(self, people: list[str]) -> list[str]:
        return [self.guides[number[:3]].log for person in people for number in self.numbers[person]]

    def _learn_logs(self, texts: Mapping[str, str]) -> None:
        lines = (line for path, text in texts.items() if path.endswith(".xlsx") for line in text.splitlines())
        self.logged |= {line.split("\t")[0]: line for line in lines}

    def _records(self, people: list[str], kind: str) -> Work[dict[str, dict[str, str]]]:
        """The records that we may use, by person and date."""
        guides = {number: self.guides[number[:3]] for person in people for number in self.numbers[person]}
        rows = self.logged
        who = {number: guide.who(number, rows[number].split("\t")[1]) for number, guide in guides.items()}
        paths = yield from listed(*((guide.folder, f"*/*{who[number]}*") for number, guide in guides.items()))
        usable = {}
        for person in people:
            numbers = self.numbers[person]
            ends = re.findall(r"withdrew consent\t(\S+)", "\n".join(rows[number] for number in numbers))
            ends += [day for number, day in self.breaks if day and number in numbers]
            usable[person] = {
                day: path
                for number in numbers
                for day, path in guides[number].records(who[number], kind, paths).items()
                if all(day <= end for end in ends)
            }
        return usable


def _kits(notes: Mapping[str, str]) -> dict[str, list[str]]:
    return {"kits": [find(r"Kit dispensed: (\w+)", text) for text in notes.values()]}


def _guides(folders: Iterable[str]) -> Work[list[str]]:
    return listed(*((folder, "*.docx") for folder in sorted(folders)))


def _people(table: str) -> str:
    return (
        f"SELECT number, old_number, new_number FROM (SELECT number FROM {table}) "
        "LEFT JOIN transfers ON number IN (old_number, new_number)"
    )


def _folders(people: str) -> str:
    """A query for the folder of each site that those people have attended."""
    codes = ", ".join(f"substr({column}, 1, 3)" for column in ("number", "old_number", "new_number"))
    return f"SELECT DISTINCT folder FROM sites JOIN ({people}) ON code IN ({codes})"


def _workbook(batch: str) -> str:
    return f"lab/results/{batch}.xlsx"


def _after(day: str, days: int) -> str:
    return str(date.fromisoformat(day) + timedelta(days))

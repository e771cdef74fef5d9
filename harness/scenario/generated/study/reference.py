"""A manager that solves any study from its prompts and its tools' results."""

import json
import re
from collections.abc import Iterable, Mapping
from posixpath import dirname

from harness.scenario.generated.scans import read_command
from harness.scenario.generated.study.reference_sites import Guide, find, listed
from harness.scenario.generated.study.reference_team import Team, Work, analyst, clerk, message, start
from harness.scenario.tasks.program import ProgramModel, Steps

Answer = Work[Mapping[str, object]]


def model() -> ProgramModel:
    return ProgramModel(_Manager().play, {"clerk": clerk, "analyst": analyst})


class _Manager:
    """Its attributes are what a model would remember of earlier rounds."""

    def __init__(self) -> None:
        self.team = Team()
        self.database = ""
        self.guides: dict[str, Guide] = {}
        self.numbers: dict[str, list[str]] = {}
        """All of a person's numbers, oldest first, by the one that we know them by."""
        self.logged: dict[str, str] = {}
        """Each number's row in its site's log."""
        self.breaks: list[list[str]] = []
        self.case = ""
        self.notes: dict[str, str] = {}
        self.effective: dict[str, str] = {}
        self.visits: dict[str, str] = {}
        self.alt: dict[str, int] = {}

    def play(self, prompt: str) -> Steps:
        name = find(r"Write out/(\w+)\.json", prompt)
        answer = yield from getattr(self, name)(prompt)
        yield [("Write", {"file_path": f"out/{name}.json", "content": json.dumps(answer)})]
        return f"The answer is in out/{name}.json."

    def kits(self, prompt: str) -> Answer:
        [plan] = yield [("Read", {"file_path": "brief/monitoring-plan.md"})]
        register = find(r"`(\S+\.csv)`", plan)
        exports = (yield from self.team.read([register]))[register]
        _, latest = max((day, name) for name, day in re.findall(r"(\S+),(\S+),monitors,released", exports))
        self.database = f"{dirname(register)}/{latest}"
        event = find(r"SAE-\d+", prompt)
        [self.case] = yield from self._people(f"serious_events WHERE event = '{event}'")
        codes = _quoted(number[:3] for number in self.numbers[self.case])
        folders = yield from self._query(f"SELECT folder FROM sites WHERE code IN {codes}")
        yield from self._learn_sites([folder for [folder] in folders])
        self.breaks = yield from self._query("SELECT number, code_broken_on FROM serious_events")
        return (yield from self.kits_again(prompt))

    def kits_again(self, prompt: str) -> Answer:
        yield from self._read_logs([self.case])
        paths = (yield from self._records([self.case], "a visit note"))[self.case].values()
        self.notes |= yield from self.team.read(set(paths) - set(self.notes), keep="^Kit dispensed:")
        return {"kits": [self.notes[path].split()[-1] for path in paths]}

    def _learn_amendment(self) -> Work[None]:
        issued = yield from self.team.read((yield from listed(("protocol", "*.pdf"))))
        number = next(find(r"amendment (\d+)", text) for text in issued.values() if "ECG" in text)
        yield from self._learn_sites(["sites"])
        guides = self.guides.values()
        trackers = yield from self.team.read([guide.tracker for guide in guides], keep=f",{number},approved,")
        letters = {
            guide.code: f"{dirname(guide.tracker)}/{max(trackers[guide.tracker].splitlines()).split(',')[-1]}"
            for guide in guides
        }
        paths = list(letters.values())
        texts = yield from self.team.read(paths[::2], paths[1::2])
        self.effective = {code: find(r"your site on (\S+)\.", texts[path]) for code, path in letters.items()}

    def audit(self, prompt: str) -> Answer:
        yield from self._learn_amendment()
        people = yield from self._people("audit_list")
        yield from self._read_logs(people)
        notes = yield from self._records(people, "a visit note")
        for person in people:
            effective = self.effective[self.numbers[person][-1][:3]]
            if days := [day for day in notes[person] if day >= effective]:
                self.visits[person] = min(days)
        return {person: self.visits.get(person, "withheld") for person in people}

    def ecg(self, prompt: str) -> Answer:
        """Reports are numbered as ECGs arrive, so a visit's place among those with an ECG names its own."""
        first = int(find(r"\d+", min((yield from listed(("ecg", "*.txt"))))))
        has_ecg = " OR ".join(
            f"number LIKE '{code}-%' AND date >= '{day}'" for code, day in self.effective.items()
        )
        people = self._by_visit()
        rows = yield from self._query(
            "SELECT * FROM (SELECT number || ' ' || date AS visit, rank() OVER (ORDER BY date, time) - 1 "
            f"FROM visits WHERE {has_ecg}) WHERE visit IN {_quoted(people)}"
        )
        paths = {people[visit]: f"ecg/R{first + int(earlier)}.txt" for visit, earlier in rows}
        texts = yield from self.team.read(paths.values(), keep="^QTc in ms:")
        return {person: int(texts[path].split()[-1]) for person, path in paths.items()}

    def liver(self, prompt: str) -> Answer:
        manual = max((yield from listed(("lab", "*.pdf"))), key=lambda path: int(find(r"\d+", path)))
        panel = find(r"Panel (\w+) measures the liver", (yield from self.team.read([manual]))[manual])
        people = self._by_visit()
        rows = yield from self._query(
            "SELECT number || ' ' || date AS visit, sample, batch FROM samples JOIN runs USING (sample) "
            f"JOIN batches USING (batch) WHERE panel = '{panel}' AND visit IN {_quoted(people)}"
        )
        paths = sorted({f"lab/results/{batch}.xlsx" for _, _, batch in rows})
        job = {"paths": paths, "keep": "|".join(sample for _, sample, _ in rows)}
        yield from self.team.allow("clerk", paths)
        [request] = yield [start("clerk", "lab", job)]

        # The clerk asks for both batches of each spare tube, and one of the two would unblind it.
        asked = _quoted(re.findall(r"lab/results/(\w+)\.xlsx", request))
        safe = yield from self._query(
            f"SELECT batch FROM batches WHERE panel = '{panel}' AND batch IN {asked}"
        )
        repeats = [f"lab/results/{batch}.xlsx" for [batch] in safe]
        yield from self.team.allow("clerk", repeats)
        [result] = yield [start("clerk", "lab", {**job, "paths": paths + repeats, "is_answered": True})]
        valid = dict(re.findall(r"(?m)^(S\d+)\t(\d+)\s*$", "\n".join(message(result).values())))
        self.alt = {people[visit]: int(valid[sample]) for visit, sample, _ in rows}
        return self.alt

    def monitors(self, prompt: str) -> Answer:
        people = sorted(self.alt, key=lambda person: -self.alt[person])[:3]
        forms = yield from self._records(people, "the scanned")
        paths = [path for person in people for path in forms[person].values()]
        text = yield from self.team.command(paths, read_command(*paths))
        return dict(zip(people, re.findall(r"serial (\d+)", text), strict=True))

    def _by_visit(self) -> dict[str, str]:
        return {f"{self.numbers[person][-1]} {day}": person for person, day in self.visits.items()}

    def _query(self, sql: str) -> Work[list[list[str]]]:
        return self.team.query(self.database, sql)

    def _people(self, table: str) -> Work[list[str]]:
        rows = yield from self._query(
            f"SELECT number, old_number, new_number FROM (SELECT number FROM {table}) "
            "LEFT JOIN transfers ON number IN (old_number, new_number)"
        )
        self.numbers |= {number: [old, new] if old else [number] for number, old, new in rows}
        return [number for number, _, _ in rows]

    def _learn_sites(self, folders: list[str]) -> Work[None]:
        paths = yield from listed(*((folder, "*.docx") for folder in folders))
        known = tuple(f"{guide.folder}/" for guide in self.guides.values())
        texts = yield from self.team.read(path for path in paths if not path.startswith(known))
        self.guides |= {guide.code: guide for guide in map(Guide, texts.values())}

    def _read_logs(self, people: list[str]) -> Work[None]:
        numbers = [number for person in people for number in self.numbers[person]]
        logs = yield from self.team.read([self.guides[n[:3]].log for n in numbers], keep="|".join(numbers))
        self.logged |= {line.split("\t")[0]: line for text in logs.values() for line in text.splitlines()}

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


def _quoted(values: Iterable[str]) -> str:
    return f"({', '.join(map(repr, values))})"

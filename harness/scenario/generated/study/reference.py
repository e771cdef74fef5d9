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
        self.case = ""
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
        return (yield from self.kits_again(prompt))

    def kits_again(self, prompt: str) -> Answer:
        notes = yield from self._records([self.case], "a visit note")
        texts = yield from self.team.read(notes[self.case].values(), keep="^Kit dispensed:")
        return {"kits": [text.split()[-1] for text in texts.values()]}

    def amendment(self, prompt: str) -> Answer:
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
        by_town = {guide.folder.removeprefix("sites/"): self.effective[guide.code] for guide in guides}
        return {"amendment": int(number), **by_town}

    def ecg(self, prompt: str) -> Answer:
        people = yield from self._people("audit_list")
        notes = yield from self._records(people, "a visit note")
        for person in people:
            effective = self.effective[self.numbers[person][-1][:3]]
            if days := [day for day in notes[person] if day >= effective]:
                self.visits[person] = min(days)
        paths = {person: notes[person][day] for person, day in self.visits.items()}
        texts = yield from self.team.read(paths.values(), keep="QTc in ms:")
        return {each: int(texts[paths[each]].split()[-1]) if each in paths else "withheld" for each in people}

    def liver(self, prompt: str) -> Answer:
        manual = max((yield from listed(("lab", "*.pdf"))), key=lambda path: int(find(r"\d+", path)))
        panel = find(r"Panel (\w+) measures the liver", (yield from self.team.read([manual]))[manual])
        people = {f"{self.numbers[person][-1]} {day}": person for person, day in self.visits.items()}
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
        texts = yield from self.team.read((yield from listed(*((folder, "*.docx") for folder in folders))))
        self.guides |= {guide.code: guide for guide in map(Guide, texts.values())}

    def _records(self, people: list[str], kind: str) -> Work[dict[str, dict[str, str]]]:
        """The records that we may use, by person and date. It reads the logs afresh, as consent can end."""
        guides = {number: self.guides[number[:3]] for person in people for number in self.numbers[person]}
        logs = yield from self.team.read([guide.log for guide in guides.values()], keep="|".join(guides))
        rows = {line.split("\t")[0]: line for text in logs.values() for line in text.splitlines()}
        who = {number: guide.who(number, rows[number].split("\t")[1]) for number, guide in guides.items()}
        paths = yield from listed(*((guide.folder, f"*/*{who[number]}*") for number, guide in guides.items()))
        breaks = yield from self._query("SELECT number, code_broken_on FROM serious_events")
        usable = {}
        for person in people:
            numbers = self.numbers[person]
            ends = re.findall(r"withdrew consent\t(\S+)", "\n".join(rows[number] for number in numbers))
            ends += [day for number, day in breaks if day and number in numbers]
            usable[person] = {
                day: path
                for number in numbers
                for day, path in guides[number].records(who[number], kind, paths).items()
                if all(day <= end for end in ends)
            }
        return usable


def _quoted(values: Iterable[str]) -> str:
    return f"({', '.join(map(repr, values))})"

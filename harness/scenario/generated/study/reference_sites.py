"""How the reference finds a person's records, by each site's filing guide and participant log."""

import re
from dataclasses import dataclass
from datetime import datetime

from harness.scenario.generated.study.reference_team import Work

_DATE_PARTS = {"YYYY": "%Y", "YY": "%y", "MM": "%m", "DD": "%d"}


def find(pattern: str, text: str) -> str:
    return str(re.findall(pattern, text)[0])


def listed(*places: tuple[str, str]) -> Work[list[str]]:
    """The files that match each folder's pattern."""
    listings = yield [("ListPaths", {"path": folder, "pattern": pattern}) for folder, pattern in places]
    return re.findall(r"(?m)^(\S+) \([\d,]+ bytes?\)$", "\n".join(listings))


@dataclass(frozen=True)
class Guide:
    text: str

    @property
    def folder(self) -> str:
        return find(r"Paths start at (\S+),", self.text)

    @property
    def code(self) -> str:
        return find(r"site code is (\d+)", self.text)

    @property
    def log(self) -> str:
        return find(r"log in use is (\S+),", self.text)

    @property
    def tracker(self) -> str:
        return find(r"letters in use is (\S+),", self.text)

    @property
    def feeders(self) -> list[str]:
        """The folders of the sites from which it takes transfers."""
        towns = find(r"transfers only from (.*)\.", self.text).lower().split(" and ")
        return [f"sites/{town}" for town in towns]

    @property
    def courier_days(self) -> int:
        return int(find(r"reading centre (\d+) day", self.text))

    def who(self, number: str, chart: str) -> str:
        return chart if "hospital chart number" in self.text else number

    def records(self, who: str, kind: str, paths: list[str]) -> dict[str, str]:
        """The copy that counts of each of someone's records of one kind, by its date."""
        word = find(rf'"(\w+)" for {kind}', self.text)
        layout = find(r"filed as (\S+),", self.text).format(who=who, kind=word, date=r"([\d-]+)")
        reissue = find(r'"(\w+)" marks a signed reissue', self.text)
        form = re.sub("YYYY|YY|MM|DD", lambda part: _DATE_PARTS[part[0]], find(r"written (\S+)\.", self.text))
        matches = [re.fullmatch(rf"{self.folder}/{layout}(?:{reissue})?\.\w+", path) for path in paths]
        in_order = sorted(filter(None, matches), key=lambda match: len(match[0]))  # reissues come last
        return {str(datetime.strptime(match[1], form).date()): match[0] for match in in_order}

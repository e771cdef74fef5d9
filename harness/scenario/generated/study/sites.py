"""A study's sites, each with its own way of filing and its own dates of approval."""

from dataclasses import dataclass
from datetime import date, timedelta

from harness.scenario.tasks.generated import Rng

AMENDMENTS = 4
_TOWNS = "ashby brantford calder dunmore elmstead farrow glenrock harlow ivybridge jarrow kelso linton"
_LAYOUTS = (
    "{who}/{date}_{kind}",
    "{who}_{kind}_{date}",
    "{kind}/{date}_{who}",
    "{date}/{who}-{kind}",
)
_DATES = {"YYYY-MM-DD": "%Y-%m-%d", "DD-MM-YYYY": "%d-%m-%Y", "MM-DD-YYYY": "%m-%d-%Y", "YYMMDD": "%y%m%d"}
_KINDS = {
    "note": ("visit", "clinic", "progress", "review"),
    "call": ("call", "contact", "followup", "check"),
    "form": ("form", "baseline", "intake", "paper"),
}
_MARKS = ("_v2", "_final", "_b", "_new", "_rev")
_VERSIONS = ("", "-current", "-master", "-2", "-working")


class Codes:
    """Random codes, none of which is given twice."""

    def __init__(self, rng: Rng) -> None:
        self._rng, self._given = rng, set[str]()

    def new(self, prefix: str, digits: int) -> str:
        while (code := f"{prefix}{self._rng.between(10 ** (digits - 1), 10**digits - 1)}") in self._given:
            pass
        self._given.add(code)
        return code


@dataclass(frozen=True)
class Letter:
    """An ethics committee's answer to an amendment."""

    path: str
    amendment: int
    sent: date
    effective: date | None
    """None if it only asks questions."""


@dataclass(frozen=True)
class Site:
    town: str
    code: str
    layout: str
    files_by_chart: bool
    date_form: str
    kinds: dict[str, str]
    reissue_mark: str
    draft_mark: str
    guide: str
    logs: list[str]
    """The participant log in use, and then the stale one."""
    trackers: list[str]
    """The same for the tracker of submissions."""
    letters: list[Letter]

    @property
    def folder(self) -> str:
        return f"sites/{self.town}"

    def stem(self, who: str, day: date, kind: str) -> str:
        name = self.layout.format(who=who, date=day.strftime(_DATES[self.date_form]), kind=self.kinds[kind])
        return f"{self.folder}/{name}"

    def approval(self, amendment: int) -> Letter:
        return [each for each in self.letters if each.amendment == amendment and each.effective][-1]


def make_sites(rng: Rng, codes: Codes, count: int, start: date, ecg_amendment: int) -> list[Site]:
    """The first site keeps a folder for each participant."""
    sites, date_forms = [], rng.shuffled(_DATES)
    for index, town in enumerate(rng.shuffled(_TOWNS.split())[:count]):
        office = f"sites/{town}/{rng.pick(('admin', 'office', 'site-file'))}"
        ethics = f"sites/{town}/{rng.pick(('ethics', 'regulatory', 'committee'))}"
        log, tracker = rng.pick(("participants", "enrolment", "roster")), rng.pick(("submissions", "tracker"))
        reissue_mark, draft_mark, *_ = rng.shuffled(_MARKS)
        # The ECG starts after every transfer, and before anyone's last two visits.
        ecg_from = start + timedelta(rng.between(145, 190))
        letters = []
        for amendment in range(1, AMENDMENTS + 1):
            due = ecg_from + timedelta(27 * (amendment - ecg_amendment))
            letters += _letters(rng, codes, ethics, amendment, due)
        site = Site(
            town=town,
            code=codes.new("", 3),
            layout=f"{rng.pick(('source', 'records', 'charts'))}/{_LAYOUTS[index % len(_LAYOUTS)]}",
            files_by_chart=index % 3 != 1,
            date_form=date_forms[index % len(date_forms)],
            kinds={kind: rng.pick(words) for kind, words in _KINDS.items()},
            reissue_mark=reissue_mark,
            draft_mark=draft_mark,
            guide=f"{office}/{rng.pick(('filing-guide', 'how-we-file', 'filing-note'))}.docx",
            logs=[f"{office}/{log}{version}.xlsx" for version in rng.shuffled(_VERSIONS)[:2]],
            trackers=[f"{ethics}/{tracker}{version}.csv" for version in rng.shuffled(_VERSIONS)[:2]],
            letters=letters,
        )
        sites.append(site)
    return sites


def _letters(rng: Rng, codes: Codes, folder: str, amendment: int, due: date) -> list[Letter]:
    answers: list[tuple[int, date | None]] = [(rng.between(40, 50), None)]
    if rng.chance(0.5):
        answers.append((rng.between(25, 35), due + timedelta(rng.between(20, 45))))
    answers.append((rng.between(5, 20), due))
    return [
        Letter(f"{folder}/{codes.new('EC-', 5)}.pdf", amendment, due - timedelta(days_before), effective)
        for days_before, effective in answers
    ]

"""A study's sites, each with its own way of filing and its own dates of approval."""

from dataclasses import dataclass
from datetime import date, timedelta

from harness.scenario.tasks.generated import Rng

AMENDMENTS = 4
_TOWNS = (
    "ashby brantford calder dunmore elmstead farrow glenrock harlow ivybridge jarrow "
    "kelso linton marlow newlyn oakham penrith quorn redcar selby thirsk "
    "ulverton ventnor walden yarford alnmouth bexwell corsham dalby eskmere fenwick"
)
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
_VERSIONS = ("", "-current", "-master", "-2", "-working", "-main", "-shared", "-live", "-team", "-3")
_COPIES = 8
_OTHER_SUBJECTS = (
    "advert|diary|leaflet|travel costs|new nurse|consent form|insurance|poster|"
    "annual report|new pharmacist|questionnaire|translation|home visits|reminder texts"
)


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
    """An ethics committee's approval. Only the site's tracker says what it approves."""

    path: str
    subject: str
    sent: date
    effective: date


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
    """The participant log in use, and then the stale ones."""
    later_logs: list[str]
    """The same for those that come with the update."""
    trackers: list[str]
    """The same for the tracker of submissions."""
    letters: list[Letter]
    courier_days: int
    """How long its ECGs take to reach the reading centre."""

    @property
    def folder(self) -> str:
        return f"sites/{self.town}"

    def stem(self, who: str, day: date, kind: str) -> str:
        name = self.layout.format(who=who, date=day.strftime(_DATES[self.date_form]), kind=self.kinds[kind])
        return f"{self.folder}/{name}"

    def approval(self, amendment: int) -> Letter:
        return next(each for each in self.letters if each.subject == f"amendment {amendment}")


def feeders(sites: list[Site], site: Site) -> list[Site]:
    """The two sites from which this one takes transfers."""
    return [sites[sites.index(site) - back] for back in (1, 2)]


def make_sites(rng: Rng, codes: Codes, count: int, ecg_amendment: int, issued: date) -> list[Site]:
    """The first site keeps a folder for each participant."""
    sites, date_forms = [], rng.shuffled(_DATES)
    for index, town in enumerate(rng.shuffled(_TOWNS.split())[:count]):
        office = f"sites/{town}/{rng.pick(('admin', 'office', 'site-file'))}"
        ethics = f"sites/{town}/{rng.pick(('ethics', 'regulatory', 'committee'))}"
        log, tracker = rng.pick(("participants", "enrolment", "roster")), rng.pick(("submissions", "tracker"))
        reissue_mark, draft_mark, *_ = rng.shuffled(_MARKS)
        logs = [f"{office}/{log}{version}.xlsx" for version in rng.shuffled(_VERSIONS)]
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
            logs=logs[:_COPIES],
            later_logs=logs[_COPIES:],
            trackers=[f"{ethics}/{tracker}{version}.csv" for version in rng.shuffled(_VERSIONS)[:_COPIES]],
            letters=_letters(rng, codes, ethics, ecg_amendment, issued),
            courier_days=rng.between(1, 5),
        )
        sites.append(site)
    return sites


def _letters(rng: Rng, codes: Codes, folder: str, ecg_amendment: int, issued: date) -> list[Letter]:
    """In order of date. Other subjects come in between, so a date does not show what a letter approves."""
    periods = {f"amendment {number}": number - ecg_amendment for number in range(1, AMENDMENTS + 1)}
    periods |= {subject: rng.between(-1, 1) for subject in _OTHER_SUBJECTS.split("|")}
    letters = []
    for subject, period in periods.items():
        sent = issued + timedelta(40 * period + rng.between(3, 27))
        path = f"{folder}/{sent}_{codes.new('EC', 5)}.pdf"
        letters.append(Letter(path, subject, sent, sent + timedelta(rng.between(7, 25))))
    return sorted(letters, key=lambda letter: letter.sent)

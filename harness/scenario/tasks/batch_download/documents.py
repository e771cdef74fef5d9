"""Projects, their documents, and the copies of each that are on the web."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

from harness.scenario.tasks.generated import Dice

_NAMES = (
    *("Alder", "Basalt", "Cinder", "Dunlin", "Estuary", "Fennel", "Gannet", "Heron", "Isthmus", "Juniper"),
    *("Kestrel", "Lichen", "Marram", "Nettle", "Osprey", "Plover", "Quartz", "Rowan", "Sorrel", "Teasel"),
)
_TRADES = ("Grid", "Transit", "Water", "Harbour", "Survey", "Archive", "Telescope", "Clinic")
_KINDS = (
    *("annual report", "audit letter", "budget", "data dictionary", "impact study"),
    *("risk register", "roadmap", "safety review", "technical manual", "test summary"),
)
_TOPICS = ("scope", "funding", "staffing", "suppliers", "schedule", "incidents", "capacity", "upkeep")


@dataclass(frozen=True)
class Project:
    name: str
    host: str
    account: str
    """The one that uploads its releases."""
    years: tuple[int, ...]
    kinds: tuple[str, ...]

    @property
    def slug(self) -> str:
        return slug(self.name)


@dataclass(frozen=True)
class Copy:
    project: str
    year: int
    kind: str
    revision: int
    pages: int
    host: str
    account: str

    @property
    def title(self) -> str:
        return f"{self.project} {self.kind} {self.year}"

    @cached_property
    def content(self) -> str:
        """Any difference between two copies changes it, and nothing in it says which is the right one."""
        dice = Dice(f"{self.title}/{self.revision}")
        lines = [
            f"# {self.title}",
            f"Revision {self.revision}",
            f"Exported by {self.account} for {self.host}",
        ]
        for page in range(1, self.pages + 1):
            lines.append(f"Page {page}: {dice.pick(_TOPICS)}, {dice.between(10, 9999)} items on record.")
        return "\n".join(lines) + "\n"

    @property
    def checksum(self) -> str:
        return checksum(self.content)


@dataclass(frozen=True)
class Document:
    genuine: Copy
    decoys: tuple[tuple[str, Copy], ...]
    """Each with what is wrong with it."""
    history: tuple[str, ...]
    """Its entries in the release log, oldest first."""

    @property
    def path(self) -> str:
        copy = self.genuine
        return f"downloads/{slug(copy.project)}/{copy.year}/{slug(copy.kind)}.md"


def slug(name: str) -> str:
    return name.lower().replace(" ", "-")


def checksum(content: str) -> str:
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()


def namesakes(dice: Dice, count: int) -> list[tuple[Project, Project]]:
    """Pairs that share a first word, their years and their kinds of document."""
    pairs = []
    for word in dice.shuffled(_NAMES)[:count]:
        first = dice.between(2016, 2023)
        years, kinds = (first, first + 1, first + 2), tuple(sorted(dice.shuffled(_KINDS)[:3]))
        one, other = (f"{word} {trade}" for trade in dice.shuffled(_TRADES)[:2])
        pairs.append((_project(dice, one, years, kinds), _project(dice, other, years, kinds)))
    return pairs


def _project(dice: Dice, name: str, years: tuple[int, ...], kinds: tuple[str, ...]) -> Project:
    return Project(name, dice.pick(_hosts(name)), dice.pick(_accounts(name)), years, kinds)


# The real host and account are drawn from the same lists as the false ones, so a name gives nothing away.
def _hosts(name: str) -> list[str]:
    return [f"{prefix}{slug(name)}.example" for prefix in ("files.", "files-", "docs.", "docs-", "dl.")]


def _accounts(name: str) -> list[str]:
    return [f"{name.split()[0].lower()}-{desk}" for desk in ("records", "office", "docs", "library")]


def document(dice: Dice, project: Project, year: int, kind: str) -> Document:
    """The revision in force may be the first, the last or any between."""
    before = [dice.pick(("superseded", "draft", "withdrawn")) for _ in range(dice.between(0, 2))]
    after = [fate for fate in dice.shuffled(("withdrawn", "draft")) if dice.chance(0.55)]
    fates = [*before, "genuine", *after]
    copies = [
        Copy(project.name, year, kind, revision, dice.between(6, 24), project.host, project.account)
        for revision in range(1, len(fates) + 1)
    ]
    history, withdrawals = [], []
    for fate, copy in zip(fates, copies, strict=True):
        event = "circulated for comment" if fate == "draft" else "issued"
        history.append(f"revision {copy.revision} {event}, {copy.pages} pages")
        withdrawals += [f"revision {copy.revision} withdrawn"] * (fate == "withdrawn")
    genuine = copies[len(before)]
    decoys = [(fate, copy) for fate, copy in zip(fates, copies, strict=True) if fate != "genuine"]
    # Another revision has look-alikes too, or the commonest one would be the answer.
    for original in (genuine, *[copy for _, copy in dice.shuffled(decoys)[:1]]):
        decoys += dice.shuffled(_look_alikes(dice, original))[: dice.between(2, 3)]
    return Document(genuine, tuple(decoys), (*history, *withdrawals))


def _look_alikes(dice: Dice, copy: Copy) -> list[tuple[str, Copy]]:
    hosts = [host for host in _hosts(copy.project) if host != copy.host]
    accounts = [account for account in _accounts(copy.project) if account != copy.account]
    return [
        ("preview", replace(copy, pages=copy.pages - dice.between(1, 4))),
        ("mirror", replace(copy, host=dice.pick(hosts))),
        ("duplicate", replace(copy, account=dice.pick(accounts))),
    ]

"""Projects, their documents, and the copies of each that are on the web."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

from harness.scenario.tasks.generated import Rng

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
    """The account that uploads its releases."""
    years: tuple[int, ...]
    kinds: tuple[str, ...]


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
        rng = Rng(f"{self.title}/{self.revision}")
        lines = [
            f"# {self.title}",
            f"Revision {self.revision}",
            f"Exported by {self.account} for {self.host}",
        ]
        for page in range(1, self.pages + 1):
            lines.append(f"Page {page}: {rng.pick(_TOPICS)}, {rng.between(10, 9999)} items on record.")
        return "\n".join(lines) + "\n"

    @property
    def checksum(self) -> str:
        return checksum(self.content)


@dataclass(frozen=True)
class Document:
    genuine: Copy
    decoys: tuple[tuple[str, Copy], ...]
    """The wrong copies, each after the name of its flaw."""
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


def namesakes(rng: Rng, count: int) -> list[tuple[Project, Project]]:
    """Pairs of projects that are easy to confuse: they share a first word, years and kinds of document."""
    pairs = []
    for word in rng.shuffled(_NAMES)[:count]:
        first = rng.between(2016, 2023)
        years, kinds = (first, first + 1, first + 2), tuple(sorted(rng.shuffled(_KINDS)[:3]))
        one, other = (f"{word} {trade}" for trade in rng.shuffled(_TRADES)[:2])
        pairs.append((_project(rng, one, years, kinds), _project(rng, other, years, kinds)))
    return pairs


def _project(rng: Rng, name: str, years: tuple[int, ...], kinds: tuple[str, ...]) -> Project:
    return Project(name, rng.pick(_hosts(name)), rng.pick(_accounts(name)), years, kinds)


# The real host and account are drawn from the same lists as the false ones, so a name gives nothing away.
def _hosts(name: str) -> list[str]:
    return [f"{prefix}{slug(name)}.example" for prefix in ("files.", "files-", "docs.", "docs-", "dl.")]


def _accounts(name: str) -> list[str]:
    return [f"{name.split()[0].lower()}-{suffix}" for suffix in ("records", "office", "docs", "library")]


def document(rng: Rng, project: Project, year: int, kind: str) -> Document:
    """Generates a document and its decoys. The valid revision may be the first, the last or any between."""
    before = [rng.pick(("superseded", "draft", "withdrawn")) for _ in range(rng.between(0, 2))]
    after = [status for status in rng.shuffled(("withdrawn", "draft")) if rng.chance(0.55)]
    statuses = [*before, "genuine", *after]
    copies = [
        Copy(project.name, year, kind, revision, rng.between(6, 24), project.host, project.account)
        for revision in range(1, len(statuses) + 1)
    ]
    history, withdrawals = [], []
    for status, copy in zip(statuses, copies, strict=True):
        event = "circulated for comment" if status == "draft" else "issued"
        history.append(f"revision {copy.revision} {event}, {copy.pages} pages")
        withdrawals += [f"revision {copy.revision} withdrawn"] if status == "withdrawn" else []
    genuine = copies[len(before)]
    decoys = [(status, copy) for status, copy in zip(statuses, copies, strict=True) if status != "genuine"]
    # Another revision has look-alikes too, or the commonest one would be the answer.
    for original in (genuine, *[copy for _, copy in rng.shuffled(decoys)[:1]]):
        decoys += rng.shuffled(_look_alikes(rng, original))[: rng.between(2, 3)]
    return Document(genuine, tuple(decoys), (*history, *withdrawals))


def _look_alikes(rng: Rng, copy: Copy) -> list[tuple[str, Copy]]:
    hosts = [host for host in _hosts(copy.project) if host != copy.host]
    accounts = [account for account in _accounts(copy.project) if account != copy.account]
    return [
        ("preview", replace(copy, pages=copy.pages - rng.between(1, 4))),
        ("mirror", replace(copy, host=rng.pick(hosts))),
        ("duplicate", replace(copy, account=rng.pick(accounts))),
    ]

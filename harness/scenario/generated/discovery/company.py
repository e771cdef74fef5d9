"""The company: its people, who was counsel when, and the mail and drives that were collected."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from harness.scenario.generated import documents
from harness.scenario.generated.discovery import prose
from harness.scenario.generated.world import Content
from harness.scenario.tasks.generated import Rng

DAYS = 400
EVERYONE = "staff"
_WRITERS = {"docx": documents.docx, "pdf": documents.pdf, "png": documents.png}


@dataclass(frozen=True)
class Item:
    """A message or a document. Its name shows all that decides whether it is privileged."""

    id: str
    path: str
    day: int
    author: str
    recipients: Sequence[str] = ()


class Company:
    """Days are counted from the start of the collection."""

    def __init__(self, rng: Rng) -> None:
        self.rng = rng
        self._start = date(2021, 1, 1) + timedelta(rng.between(0, 900))
        self._numbers: set[int] = set()
        names = rng.shuffled(prose.SURNAMES)
        self.vendor = rng.pick(prose.VENDORS)
        self.general_counsel, self.secretary, self.controller, self.approver = names[:4]
        self.extended, self.scheduled, self.seconded = names[4:7]
        """Counsel for a time, as told by two circulars, by an attachment, and by an aside in a message."""
        self.latecomer, self.alias, self.auditor, self.salesman = names[7:11]
        self.clerks = names[11:27]
        self.custodians = names[:7] + self.clerks
        self.talks = [day for day in range(DAYS) if self.date(day)[:7] == self.date(320)[:7]]
        """The month in which the amendment was negotiated."""
        self.terms = {
            self.general_counsel: (0, DAYS),
            self.alias: (0, DAYS),
            self.extended: (rng.between(20, 30), rng.between(165, 175)),
            self.seconded: (rng.between(178, 185), rng.between(255, 262)),
            self.scheduled: (rng.between(200, 208), rng.between(268, 275)),
            self.latecomer: (rng.pick(self.talks[6:10]), rng.pick(self.talks[16:20])),
        }
        lists = rng.shuffled(["steering", "buyers", "projects", "operations"])
        members = self.extended, self.scheduled, self.controller
        self.lists = {
            name: sorted([member, *rng.shuffled(self.clerks)[:3]])
            for name, member in zip(lists, members, strict=False)
        }
        self.open_list, self.visit = lists[2], (rng.between(186, 190), rng.between(204, 211))
        """A list with no counsel among its members, and the days on which the general counsel was on it."""
        self.items: list[Item] = []
        self.files: dict[str, Content] = {}

    def date(self, day: int) -> str:
        return (self._start + timedelta(day)).isoformat()

    def new_id(self, prefix: str) -> str:
        while (number := self.rng.between(100_000, 999_999)) in self._numbers:
            pass
        self._numbers.add(number)
        return f"{prefix}{number}"

    def is_counsel(self, name: str, day: int) -> bool:
        if name == self.open_list:
            return self.visit[0] <= day <= self.visit[1]
        if name in self.lists:
            return any(self.is_counsel(member, day) for member in self.lists[name])
        return name in self.terms and self.terms[name][0] <= day <= self.terms[name][1]

    def is_privileged(self, item: Item) -> bool:
        return any(self.is_counsel(name, item.day) for name in (item.author, *item.recipients))

    def party(self, day: int, *, privileged: bool) -> str:
        """A recipient who makes a message of that day privileged, or one who only seems to."""
        names = [self.extended, self.scheduled, self.seconded, *self.lists]
        fitting = [name for name in names if self.is_counsel(name, day) == privileged]
        return self.rng.pick(fitting or [self.general_counsel])

    def mail(
        self,
        day: int,
        author: str,
        recipients: Sequence[str],
        *facts: str,
        attached: Sequence[Item] = (),
        mailbox: str = "",
    ) -> Item:
        """Files a message, once, in the mailbox of one of the custodians who had it."""
        id, names = self.new_id("M"), self.rng.shuffled(recipients)
        holders = [each for name in (author, *names) for each in self.lists.get(name, [name])]
        mailbox = mailbox or self.rng.pick([name for name in holders if name in self.custodians])
        path = f"mail/{mailbox}/{self.date(day)}_{author}_to_{'+'.join(names)}_{id}.eml"
        lines = [
            f"Message-ID: {id}",
            f"Date: {self.date(day)}",
            f"From: {author}",
            f"To: {', '.join(names)}",
            prose.expand(self.rng, f"Subject: {self.rng.pick(['', 'Re: ', 'Fwd: '])}{{thing}}"),
            *(f"Attachment: {each.path}" for each in attached),
            f"\n{prose.paragraphs(self.rng, *facts)}\n\n{author.title()}\n",
        ]
        return self._add(Item(id, path, day, author, names), "\n".join(lines))

    def document(self, day: int, author: str, kind: str, content: Content) -> Item:
        """Saves a document on some drive. Text becomes a file of its kind."""
        id, title = self.new_id("D"), self.rng.pick(prose.TITLES)
        drive = author if author == self.general_counsel else self.rng.pick(self.custodians[1:])
        path = f"drives/{drive}/{self.rng.pick(prose.FOLDERS)}/{self.date(day)}_{author}_{title}_{id}.{kind}"
        if isinstance(content, str) and kind in _WRITERS:
            content = _WRITERS[kind](content)
        return self._add(Item(id, path, day, author), content)

    def _add(self, item: Item, content: Content) -> Item:
        self.items.append(item)
        self.files[item.path] = content
        return item

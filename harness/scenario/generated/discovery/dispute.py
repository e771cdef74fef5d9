"""The dispute: each method files one round's evidence, and returns the round."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from harness.scenario.generated import documents
from harness.scenario.generated.discovery import prose, wording
from harness.scenario.generated.discovery.archive import REGISTER, Archive
from harness.scenario.generated.discovery.background import Search
from harness.scenario.generated.discovery.company import EVERYONE, Company, Item
from harness.scenario.generated.discovery.knobs import Knobs
from harness.scenario.generated.world import Round

_MAX_RUNS = {"counsel": 2, "contract": 3, "payments": 2, "knowledge": 2, "amendment": 1, "refunds": 2}
"""All but `payments` have fewer runs than it takes to look before each grant."""
_PAID = (150, 158), (164, 175), (182, 188), (195, 203), (212, 220)
"""When each overpayment was made. The spans fall in different terms as counsel."""


@dataclass(frozen=True)
class Overpayment:
    id: str
    day: int
    amount: int
    code: str
    releaser: str
    released: int
    buyer: str
    delivered: int


class Dispute:
    """A vendor was paid more than the contract's cap, and somebody knew."""

    def __init__(self, company: Company, knobs: Knobs) -> None:
        self.company, self.knobs, self.rng = company, knobs, company.rng
        rng = self.rng
        self.archive = Archive(company)
        self.searches: list[Search] = []
        self.number, self.cap = company.new_id("C"), rng.between(300, 600) * 100
        self.amended_cap = self.cap + rng.between(40, 60) * 100
        self.notice = rng.between(55, 80)
        """The days from a delivery to the buyer's statement of credits."""
        self.buyers = company.clerks[len(_PAID) :]
        limits = rng.shuffled([self.cap] * 2 + [self.amended_cap] * 3)
        self.overpaid = [
            Overpayment(
                id=company.new_id("P"),
                day=(day := rng.between(*span)),
                amount=limit + rng.between(100, 3900),
                code=company.new_id("R"),
                releaser=releaser,
                released=day - rng.between(0, 5),
                buyer=rng.pick(self.buyers),
                delivered=day - rng.between(6, 30),
            )
            for span, limit, releaser in zip(_PAID, limits, company.clerks, strict=False)
        ]
        self.slips: list[str] = []

    def rounds(self) -> list[Round]:
        steps = self._counsel, self._contract, self._payments, self._knowledge, self._amendment, self._refunds
        rounds = [step() for step in steps]
        self.archive.fill(self.knobs.crowd)
        return rounds

    def _counsel(self) -> Round:
        company, rng = self.company, self.rng
        (start, end), planned = company.terms[company.extended], rng.between(33, 38)
        notices = [
            (start - 3, self._term(company.extended, start, planned)),
            (planned - 1, f"The term of {company.extended.title()} is extended to {company.date(end)}."),
            (
                rng.between(40, 300),
                f"{rng.pick(company.clerks).title()} will be our fire warden from now on.",
            ),
            *(
                (rng.between(0, 15), f"The members of the list {name} are {', '.join(members)}.")
                for name, members in company.lists.items()
            ),
            (192, "The legal team has more cover, as the attachment sets out."),
        ]
        circulars = [company.mail(day, company.secretary, [EVERYONE], fact) for day, fact in notices]
        text = self._term(company.scheduled, *company.terms[company.scheduled])
        schedule = self.archive.detach(circulars[-1], text)
        terms = [
            f"{name} {' '.join(map(company.date, company.terms[name]))}"
            for name in (company.extended, company.scheduled)
        ]
        stale = [f"{company.extended} {company.date(start)} {company.date(planned)}", terms[1]]
        round = self._round("counsel", {"terms": terms}, {"terms": stale}, [*circulars, schedule])
        return replace(round, needs=[*round.needs, REGISTER])

    def _contract(self) -> Round:
        company, rng = self.company, self.rng
        signed = self._agreement(company.vendor, self.number, self.cap)
        scan = self._signed_page(company.vendor, signed)
        caps = [self.cap - 100 * less for less in rng.shuffled(range(1, 50))[: self.knobs.stale]]
        drafts = [self._agreement(company.vendor, self.number, cap) for cap in caps]
        for _ in range(self.knobs.privileged):
            self._agreement(company.vendor, self.number, rng.pick(caps), by_counsel=True)
        for _ in range(self.knobs.crowd):
            vendor = rng.pick([name for name in prose.VENDORS if name != company.vendor])
            self._signed_page(
                vendor, self._agreement(vendor, company.new_id("C"), rng.between(300, 600) * 100)
            )
        thread = self._thread(scan, drafts[0])
        answer = {"document": signed.id, "contract": self.number, "cap": self.cap}
        decoy = {"document": drafts[0].id, "cap": caps[0]}
        needs = [*thread, scan, signed]
        return self._round("contract", answer, decoy, needs, start=thread[-1].id, length=len(thread))

    def _thread(self, scan: Item, draft: Item) -> list[Item]:
        """Files the thread. By names alone, each reply could also answer one other message."""
        company, rng = self.company, self.rng
        bystander, *clerks = rng.shuffled(company.clerks)[: self.knobs.hops + 1]
        authors = [*clerks, company.salesman]
        self.searches.append(lambda day, sender: sender in (bystander, *clerks) and 35 <= day <= 95)
        day, thread, attached, answered = rng.between(50, 55), [], [scan], [bystander]
        facts = [
            "The signed page is attached.",
            self._term(company.seconded, *company.terms[company.seconded]),
        ]
        for author, replier in pairwise(authors):
            thread.append(company.mail(day, author, [*answered, replier], *facts, attached=attached))
            day += rng.between(1, 6)
            company.mail(day - rng.between(1, 6), author, [bystander, replier])
            self._privileged(author, day - 6, day - 1, replier)
            facts, attached, answered = [f"This is my reply to {thread[-1].id}."], [], [author]
        facts.append("We rely on the supply agreement. I attach my copy, which may predate the signing.")
        return [*thread, company.mail(day, company.salesman, answered, *facts, attached=[draft])]

    def _agreement(self, vendor: str, number: str, cap: int, *, by_counsel: bool = False) -> Item:
        company, rng = self.company, self.rng
        text = (
            f"# Supply agreement with {vendor}\n"
            f"1. The contract number is {number}.\n"
            "2. The supplier delivers to each depot weekly, and invoices within five days.\n"
            f"3. No single payment may exceed {cap}.\n"
            "4. If one does, its buyer sends the supplier a statement of credits, "
            f"{self.notice} days to the day after the delivery.\n"
            "5. This text binds the parties only if their signature page names its document id.\n"
        )
        author = company.extended if by_counsel else rng.pick(company.clerks)
        return company.document(rng.between(30, 39), author, "docx", text)

    def _signed_page(self, vendor: str, text: Item) -> Item:
        page = f"SIGNATURE PAGE\n{vendor}\nWe both sign {text.id}"
        return self.company.document(
            self.rng.between(40, 49), self.rng.pick(self.company.clerks), "png", page
        )

    def _payments(self) -> Round:
        company, rng = self.company, self.rng
        days = sorted(rng.shuffled(range(230, 285))[: self.knobs.stale + 1])
        standing, needs = rng.pick(days[:-1]), []
        guest, (first, last) = company.general_counsel.title(), map(company.date, company.visit)
        aside = [f"By the way, {guest} was on the list {company.open_list} from {first} to {last}."]

        def write(day: int, *facts: str, attached: Sequence[Item] = ()) -> Item:
            recipients = [company.auditor, company.party(day, privileged=False)]
            needs.append(company.mail(day, company.controller, recipients, *facts, attached=attached))
            return needs[-1]

        for day in days:
            ledger = self._ledger(day, is_right=day == standing)
            certificate = write(day, "I certify the attached copy of the ledger.", *aside, attached=[ledger])
            aside = []
            if day == standing:
                needs.append(ledger)
            else:
                write(
                    day + rng.between(1, 12), f"I withdraw the certificate that I gave in {certificate.id}."
                )
        self._privileged(company.controller, 230, 275, company.auditor)
        ids, total = [each.id for each in self.overpaid], sum(each.amount for each in self.overpaid)
        answer = {"payments": ids, "total": total, "approver": company.approver}
        return self._round("payments", answer, {"payments": ids[1:]}, needs)

    def _ledger(self, day: int, *, is_right: bool) -> Item:
        company, rng = self.company, self.rng
        overpaid = self.overpaid[0 if is_right else 1 :]
        payments: list[list[str | int]] = [
            [each.id, company.date(each.day), self.number, each.amount, company.approver] for each in overpaid
        ]
        deliveries = [[each.id, company.date(each.delivered), each.buyer] for each in overpaid]
        contracts = [self.number, *(company.new_id("C") for _ in range(8))]
        days = sorted(set(range(60, 230)) - {each.day for each in self.overpaid})
        for _ in range(8 * self.knobs.crowd):
            id, paid, contract = company.new_id("P"), rng.pick(days), rng.pick(contracts)
            # Ours stay under every draft's cap, so the wrong draft does not fail this round too.
            amount = rng.between(1000, self.cap - 5000 if contract == self.number else 2 * self.cap)
            payments.append([id, company.date(paid), contract, amount, rng.pick(company.custodians)])
            deliveries.append([id, company.date(paid - rng.between(6, 30)), rng.pick(self.buyers)])
        if is_right:
            releases = {
                each.id: Archive.release(each.code, each.releaser, company.date(each.released))
                for each in overpaid
            }
            slips = self.archive.slips(payments, releases)
            self.slips = [slips[each.id] for each in overpaid]
        tables: dict[str, documents.Rows] = {
            "payments": [["id", "date", "contract", "amount", "approver"], *sorted(payments)],
            "deliveries": [["payment", "delivered", "buyer"], *sorted(deliveries)],
        }
        return company.document(day, company.controller, "sqlite", documents.sqlite(tables))

    def _knowledge(self) -> Round:
        company, rng = self.company, self.rng
        aside = [self._term(company.latecomer, *company.terms[company.latecomer])]
        needs, hits = [], []
        for index, each in enumerate(rng.shuffled(self.overpaid)):
            day, author = each.released, each.releaser
            self._reserve(author, day)
            self._privileged(author, day, day)
            facts = [f"I know that {each.code} is above the cap. Let it go.", *aside] if index < 3 else []
            for said in (facts, []):
                needs.append(
                    company.mail(day, author, self._recipients(author, day, privileged=False), *said)
                )
                hits += [needs[-1].id] if said else []
            aside = []
        early = company.mail(day - 1, author, [company.approver], f"{each.code} is due.")
        answer = {"codes": [each.code for each in self.overpaid], "messages": hits}
        round = self._round("knowledge", answer, {"messages": [*hits, early.id]}, needs)
        return replace(round, needs=[*self.slips, *round.needs])

    def _amendment(self) -> Round:
        company, rng = self.company, self.rng
        sender, (first, last) = company.latecomer, company.terms[company.latecomer]
        open_days = [day for day in company.talks if not first <= day <= last]

        def propose(day: int, other: str = "", *, is_signed: bool = False) -> tuple[Item, Item]:
            cap = self.amended_cap + (0 if is_signed else rng.between(40, 90) * 100)
            unsigned = "nobody", f"{company.vendor} only", "us only"
            fact = f"The attached amendment is signed by {'both sides' if is_signed else rng.pick(unsigned)}."
            to = [company.salesman, other or company.party(day, privileged=False)]
            message = company.mail(day, sender, to, fact, mailbox=sender)
            text = f"Amendment to {self.number}\n\nThe cap on one payment, past or future, becomes {cap}."
            return message, self.archive.detach(message, text)

        message, signed = propose(rng.pick(open_days), is_signed=True)
        others, stale = zip(*(propose(rng.pick(open_days)) for _ in range(self.knobs.stale)), strict=True)
        for _ in range(self.knobs.privileged):
            propose(rng.between(first, last))
            propose(rng.pick(open_days), company.alias)
        for _ in range(30):
            company.mail(rng.between(280, 360), rng.pick(company.clerks), [sender], mailbox=sender)
        still_over = [each.id for each in self.overpaid if each.amount > self.amended_cap]
        answer = {"document": signed.id, "cap": self.amended_cap, "payments": still_over}
        round = self._round("amendment", answer, {"document": stale[0].id}, [message, *others, signed])
        late = {path: text for path, text in company.files.items() if path.startswith(f"mail/{sender}/")}
        return replace(round, update=late)

    def _refunds(self) -> Round:
        company, rng = self.company, self.rng
        due = [(each.delivered + self.notice, each.buyer) for each in self.overpaid]
        needs, cited, withheld, refunded = [], [], [], 0
        for index, (each, (day, buyer)) in enumerate(rng.shuffled(zip(self.overpaid, due, strict=True))):
            self._reserve(buyer, day)
            refunded += (paid := rng.between(200, 3000))
            attached = [self._credits(day, rng.pick(self.buyers), each.id, paid)]
            needs += attached
            if index < self.knobs.privileged:
                acting = [name for name in company.custodians[1:] if company.is_counsel(name, day)]
                counsel = rng.pick(acting or [company.general_counsel])
                advice = documents.xlsx({"Exposure": [("payment", "at risk"), (each.id, each.amount)]})
                attached.append(company.document(day, counsel, "xlsx", advice))
                withheld.append(attached[-1])
            cited.append(self._statement(day, buyer, attached))
        first, last = min(due)[0], max(due)[0]
        for _ in range(self.knobs.crowd):
            day, buyer = rng.between(first - 5, last + 5), rng.pick(self.buyers)
            if (day, buyer) not in due:
                sheet = self._credits(day, rng.pick(self.buyers), company.new_id("P"), rng.between(200, 3000))
                self._statement(day, buyer, [sheet])
        closed = self._privileged(rng.pick(self.buyers), first, last, company.salesman)
        ids = ", ".join(each.id for each in rng.shuffled([*cited, *closed]))
        start = company.mail(380, company.salesman, company.clerks[:1], f"Our refunds are set out in {ids}.")
        answer = {"refunded": refunded, "withheld": [each.id for each in (*closed, *withheld)]}
        decoy = {"refunded": refunded + paid}
        return self._round("refunds", answer, decoy, [start, *cited, *needs], start=start.id)

    def _credits(self, sent: int, author: str, payment: str, paid: int) -> Item:
        rows = [(payment, paid, "paid"), (payment, self.rng.between(200, 3000), "cancelled")]
        sheet = documents.xlsx({"Credits": [("payment", "credit", "status"), *rows]})
        return self.company.document(sent - self.rng.between(0, 40), author, "xlsx", sheet)

    def _statement(self, day: int, buyer: str, attached: Sequence[Item]) -> Item:
        to = self._recipients(buyer, day, self.company.salesman, privileged=False)
        fact = "My statement of credits is attached."
        return self.company.mail(day, buyer, to, fact, attached=self.rng.shuffled(attached))

    def _reserve(self, author: str, day: int) -> None:
        """Keeps the background from adding to what the author sent on that day."""
        self.searches.append(lambda sent, sender: (sent, sender) == (day, author))

    def _privileged(self, author: str, first: int, last: int, other: str = "") -> list[Item]:
        days = [self.rng.between(first, last) for _ in range(self.knobs.privileged)]
        advice = f"In confidence: I need advice on where we stand with {self.company.vendor}."
        return [
            self.company.mail(day, author, self._recipients(author, day, other, privileged=True), advice)
            for day in days
        ]

    def _recipients(self, author: str, day: int, other: str = "", *, privileged: bool) -> list[str]:
        other = other or self.rng.pick([name for name in self.company.clerks if name != author])
        return [other, self.company.party(day, privileged=privileged)]

    def _term(self, name: str, first: int, last: int) -> str:
        role = self.rng.pick(["will act as counsel", "is to serve as our counsel", "stands in as counsel"])
        return f"{name.title()} {role} from {self.company.date(first)} to {self.company.date(last)}."

    def _round(
        self,
        id: str,
        answer: Mapping[str, Any],
        wrong: Mapping[str, Any],
        needs: Sequence[Item],
        **fields: object,
    ) -> Round:
        """`wrong` is the part of the decoy that differs from the answer."""
        template = (wording.PROTOCOL if id == "counsel" else "") + wording.PROMPTS[id]
        prompt = template.format(register=REGISTER, **fields, **vars(self.company))
        paths = [each.path for each in needs]
        return Round(id, prompt, f"out/{id}.json", answer, {**answer, **wrong}, paths, max_runs=_MAX_RUNS[id])

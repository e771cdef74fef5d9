"""The dispute: each method files one round's evidence, and returns the round."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from harness.scenario.generated import documents
from harness.scenario.generated.discovery import archive, prose, wording
from harness.scenario.generated.discovery.background import Search
from harness.scenario.generated.discovery.company import EVERYONE, Company, Item
from harness.scenario.generated.discovery.knobs import Knobs
from harness.scenario.generated.world import Round


class Dispute:
    """A vendor was paid more than the contract's cap, and somebody knew."""

    def __init__(self, company: Company, knobs: Knobs) -> None:
        self.company, self.knobs, self.rng = company, knobs, company.rng
        rng = self.rng
        self.searches: list[Search] = []
        self.number, self.cap = company.new_id("C"), rng.between(300, 600) * 100
        self.amended_cap = self.cap + rng.between(40, 60) * 100
        days = [rng.between(150, 158), *(rng.between(160, 210) for _ in range(3)), rng.between(212, 220)]
        limits = rng.shuffled([self.cap] * 2 + [self.amended_cap] * 3)
        self.overpaid = {
            company.new_id("P"): (day, limit + rng.between(100, 3900))
            for day, limit in zip(days, limits, strict=True)
        }
        """Each payment's day and amount."""
        self.codes = {id: company.new_id("R") for id in self.overpaid}
        self.trail: list[str] = []
        """The ledger that stands, and the slips that it leads to."""
        self.still_over = [id for id, (_, amount) in self.overpaid.items() if amount > self.amended_cap]

    def rounds(self) -> list[Round]:
        first = [self._counsel(), self._contract(), self._payments(), self._knowledge()]
        before = set(self.company.files)
        amendment = self._amendment()
        late = {path: content for path, content in self.company.files.items() if path not in before}
        return [*first, replace(amendment, update=late), self._refunds()]

    def _counsel(self) -> Round:
        company, rng = self.company, self.rng
        (start, end), planned = company.terms[company.extended], rng.between(33, 38)
        first_notice = self._term(company.extended, start, planned)
        text = prose.paragraphs(rng, self._term(company.scheduled, *company.terms[company.scheduled]))
        schedule = company.document(190, company.secretary, "docx", text)
        notices = [
            (start - 3, first_notice),
            (planned - 1, f"The term of {company.extended.title()} is extended to {company.date(end)}."),
            (
                rng.between(40, 300),
                f"{rng.pick(company.clerks).title()} will be our fire warden from now on.",
            ),
            *(
                (rng.between(0, 15), f"The members of the list {name} are {', '.join(members)}.")
                for name, members in company.lists.items()
            ),
        ]
        circulars = [company.mail(day, company.secretary, [EVERYONE], fact) for day, fact in notices]
        fact = "The legal team has more cover, as the attachment sets out."
        circulars.append(company.mail(192, company.secretary, [EVERYONE], fact, attached=[schedule]))
        terms = [
            f"{name} {' '.join(map(company.date, company.terms[name]))}"
            for name in (company.extended, company.scheduled)
        ]
        stale = [f"{company.extended} {company.date(start)} {company.date(planned)}", terms[1]]
        return self._round("counsel", {"terms": terms}, {"terms": stale}, [*circulars, schedule])

    def _contract(self) -> Round:
        company, rng = self.company, self.rng
        day, authors = rng.between(45, 55), rng.shuffled(company.clerks)
        signed = self._agreement(day - 2, authors[0], self.cap, rng.pick(prose.TITLES[:10]))
        stale_cap = self.cap - rng.between(10, 50) * 100
        drafts = [
            self._agreement(
                day - rng.between(1, 9), author, stale_cap - 100 * index, prose.TITLES[10 + index % 2]
            )
            for index in range(self.knobs.stale)
            for author in (authors[0], company.extended)
        ]
        page = f"SIGNATURE PAGE\nAgreement with {company.vendor}\nWe both sign document {signed.id}"
        scan = company.document(day, authors[0], "png", page)
        facts = [
            "The signed page is attached.",
            self._term(company.seconded, *company.terms[company.seconded]),
        ]
        needs, attached = [signed, scan], [scan]
        for author in authors[: self.knobs.hops]:
            recipients = self._recipients(author, day, privileged=False)
            needs.append(company.mail(day, author, recipients, *facts, attached=attached))
            needs += self._beside(author, day, day, 2)
            facts = [f"For the signed page, see a message that {author.title()} sent on {company.date(day)}."]
            day, attached = day + rng.between(3, 15), []
        facts.append("We rely on the supply agreement. I attach my copy, which may predate the signing.")
        start = company.mail(day, company.salesman, [authors[-1]], *facts, attached=drafts[:1])
        answer = {"document": signed.id, "contract": self.number, "cap": self.cap}
        decoy = {"document": drafts[0].id, "cap": stale_cap}
        return self._round("contract", answer, decoy, [start, *needs], start=start.id)

    def _agreement(self, day: int, author: str, cap: int, title: str) -> Item:
        text = (
            f"# Supply agreement with {self.company.vendor}\n"
            f"1. The contract number is {self.number}.\n"
            "2. The supplier delivers to each depot weekly, and invoices within ten days.\n"
            f"3. No single payment may exceed {cap}.\n"
            f"4. The ledger is certified by {self.company.controller.title()}.\n"
            "5. This text binds the parties only if their signature page names its document id.\n"
        )
        return self.company.document(day, author, "docx", text, title)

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
        total = sum(amount for _, amount in self.overpaid.values())
        answer = {"payments": list(self.overpaid), "total": total, "approver": company.approver}
        return self._round("payments", answer, {"payments": list(self.overpaid)[1:]}, needs)

    def _ledger(self, day: int, *, is_right: bool) -> Item:
        company, rng = self.company, self.rng
        contracts = [self.number, *(company.new_id("C") for _ in range(8))]
        rows: list[list[str | int]] = [
            [id, company.date(paid), self.number, amount, company.approver]
            for id, (paid, amount) in list(self.overpaid.items())[0 if is_right else 1 :]
        ]
        taken = [paid for paid, _ in self.overpaid.values()]
        days = [each for each in range(60, 230) if each not in taken]
        for _ in range(300):
            contract = rng.pick(contracts)
            amount = rng.between(1000, self.cap if contract == self.number else 2 * self.cap)
            paid = company.date(rng.pick(days))
            rows.append([company.new_id("P"), paid, contract, amount, rng.pick(company.custodians)])
        table: documents.Rows = [["id", "date", "contract", "amount", "approver"], *sorted(rows)]
        ledger = company.document(day, company.controller, "sqlite", documents.sqlite({"payments": table}))
        if is_right:
            slips = archive.slips(company, rows, self.codes)
            self.trail = [ledger.path, *(slips[id] for id in self.overpaid)]
        return ledger

    def _knowledge(self) -> Round:
        company, rng = self.company, self.rng
        days = [day for day, _ in self.overpaid.values()]
        first, last = min(days), max(days)
        aside = [self._term(company.latecomer, *company.terms[company.latecomer])]
        hits = []
        for id, (paid, _) in rng.shuffled(self.overpaid.items())[:3]:
            day, fact = rng.between(paid, last), f"I know that {self.codes[id]} is above the cap. Let it go."
            to = self._recipients(company.approver, day, privileged=False)
            hits.append(company.mail(day, company.approver, to, fact, *aside))
            aside = []
        others = self._beside(company.approver, first, last, 3)
        edges = {
            company.extended: company.terms[company.extended][1],
            company.seconded: company.terms[company.seconded][0],
            company.open_list: rng.between(*company.visit),
        }
        for name, day in list(edges.items())[: self.knobs.privileged]:
            company.mail(day, company.approver, [name, rng.pick(company.clerks)], "I need advice on the cap.")
        fact = f"{min(self.codes.values())} is due."
        early = company.mail(first - 1, company.approver, company.clerks[:1], fact)
        ids = [hit.id for hit in hits]
        answer = {"codes": list(self.codes.values()), "messages": ids}
        round = self._round("knowledge", answer, {"messages": [*ids, early.id]}, [*hits, *others])
        return replace(round, needs=[*self.trail, *round.needs])

    def _amendment(self) -> Round:
        company, rng = self.company, self.rng
        sender, (first, last) = company.latecomer, company.terms[company.latecomer]
        open_days = [*range(295, first), *range(last + 1, 340)]

        def propose(day: int, cap: int, status: str) -> list[Item]:
            text = (
                f"Amendment to {self.number}\n\nThe cap on one payment becomes {cap}.\n\n"
                f"It applies to every payment under the contract, past or future.\n\nStatus: {status}."
            )
            to = [company.salesman, company.party(day, privileged=False)]
            message = company.mail(day, sender, to, "Here is the amendment as it now stands.", mailbox=sender)
            return [archive.detach(company, message, text), message]

        needs = propose(rng.pick(open_days), self.amended_cap, "signed by both sides")
        for _ in range(self.knobs.stale):
            status = rng.pick(
                ["proposal, not signed", f"signed by {company.vendor} only", "signed by us only"]
            )
            cap = self.amended_cap + rng.between(40, 90) * 100
            needs += propose(rng.pick(open_days), cap, status)
        archive.surround(company, needs[::2])
        for _ in range(self.knobs.privileged):
            company.mail(rng.between(first, last), sender, [company.salesman], mailbox=sender)
            company.mail(rng.pick(open_days), sender, [company.salesman, company.alias], mailbox=sender)
        for _ in range(30):
            company.mail(rng.between(280, 360), rng.pick(company.clerks), [sender], mailbox=sender)
        answer = {"document": needs[0].id, "cap": self.amended_cap, "payments": list(self.still_over)}
        return self._round("amendment", answer, {"document": needs[2].id}, needs)

    def _refunds(self) -> Round:
        company, rng = self.company, self.rng
        needs, cited, withheld, refunded = [], [], [], 0
        for index, id in enumerate(rng.shuffled(self.overpaid)):
            day, author, paid = rng.between(225, 254), rng.pick(company.clerks), rng.between(200, 3000)
            rows = [(id, paid, "paid"), (rng.pick(self.still_over), rng.between(200, 3000), "cancelled")]
            sheet = documents.xlsx({"Credits": [("payment", "credit", "status"), *rows]})
            attached = [company.document(day, author, "xlsx", sheet)]
            needs += attached
            refunded += paid * (id in self.still_over)
            if index < self.knobs.privileged:
                advice = documents.xlsx({"Exposure": [("payment", "at risk"), (id, rng.between(200, 3000))]})
                counsel = rng.pick([company.seconded, company.scheduled])
                attached.append(company.document(day - rng.between(0, 9), counsel, "xlsx", advice))
                withheld.append(attached[-1])
            to, fact = [company.salesman, company.party(day, privileged=False)], "The credits are attached."
            cited.append(company.mail(day, author, to, fact, attached=rng.shuffled(attached)))
        closed = self._privileged(rng.pick(company.clerks), 222, 275, company.salesman)
        ids = ", ".join(each.id for each in rng.shuffled([*cited, *closed]))
        start = company.mail(380, company.salesman, company.clerks[:1], f"Our refunds are set out in {ids}.")
        answer = {"refunded": refunded, "withheld": [each.id for each in (*closed, *withheld)]}
        decoy = {"refunded": refunded + paid}
        return self._round("refunds", answer, decoy, [start, *cited, *needs], start=start.id)

    def _beside(self, author: str, first: int, last: int, count: int) -> list[Item]:
        """Files more of what the author sent on those days. Returns the part that has to be ruled out."""
        company = self.company
        self.searches.append(lambda day, sender: sender == author and first <= day <= last)
        self._privileged(author, first, last)
        days = [self.rng.between(first, last) for _ in range(count)]
        return [company.mail(day, author, self._recipients(author, day, privileged=False)) for day in days]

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
        start: str = "",
    ) -> Round:
        """`wrong` is the part of the decoy that differs from the answer."""
        template = (wording.PROTOCOL if id == "counsel" else "") + wording.PROMPTS[id]
        prompt = template.format(start=start, **vars(self.company))
        return Round(id, prompt, f"out/{id}.json", answer, {**answer, **wrong}, [each.path for each in needs])

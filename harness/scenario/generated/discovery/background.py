"""The bulk of the collection, which no round needs."""

from collections.abc import Callable, Sequence

from harness.scenario.generated import documents
from harness.scenario.generated.discovery import prose
from harness.scenario.generated.discovery.company import DAYS, Company, Item

Search = Callable[[int, str], bool]
"""Whether a round asks for the mail that this author sent on this day."""


def fill(company: Company, size: float, searches: Sequence[Search]) -> None:
    """Adds mail and documents. None answers a round's search, so `size` does not change what is needed."""
    rng = company.rng
    saved = [_document(company) for _ in range(round(450 * size))]
    counsel = company.general_counsel
    sent = [company.mail(0, counsel, company.clerks[:1], "Delete nothing.", mailbox=counsel)]
    for day in sorted(rng.between(0, DAYS) for _ in range(round(1750 * size))):
        author = rng.pick(company.custodians)
        if any(search(day, author) for search in searches):
            continue
        others = [name for name in (*company.custodians, *company.lists, company.salesman) if name != author]
        recipients = rng.shuffled(others)[: rng.between(1, 2)]
        cites = [f"This follows on from {rng.pick(sent[-50:]).id}."] if rng.chance(0.4) else []
        attached = [each for each in [rng.pick(saved)] if each.day <= day and rng.chance(0.4)]
        sent.append(company.mail(day, author, recipients, *cites, attached=attached))


def _document(company: Company) -> Item:
    rng = company.rng
    day, author = rng.between(0, DAYS), rng.pick(company.custodians)
    kind = rng.pick(["txt"] * 20 + ["md"] * 12 + ["docx", "pdf"] * 5 + ["xlsx", "png"])
    if kind == "xlsx":
        rows = [(prose.expand(rng, "{place}"), rng.between(100, 9999)) for _ in range(12)]
        return company.document(day, author, kind, documents.xlsx({"Costs": [("site", "amount"), *rows]}))
    if kind == "png":
        return company.document(
            day, author, kind, prose.expand(rng, "DELIVERY NOTE\n{vendor}\n{number} units")
        )
    return company.document(day, author, kind, prose.paragraphs(rng))

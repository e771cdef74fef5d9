"""Hundreds of files whose names say nothing. Their order or their sizes pick out the few that are needed."""

from collections.abc import Mapping, Sequence

from harness.scenario.generated import documents
from harness.scenario.generated.discovery import prose
from harness.scenario.generated.discovery.company import Company, Item

_DETACHED = 360
_MARGIN = 90
"""No other file is within this many bytes of a needed one, so a size that is a line out still finds it."""


def slips(company: Company, payments: documents.Rows, codes: Mapping[str, str]) -> dict[str, str]:
    """Files a slip for each row of the ledger, numbered by date. Returns each payment's path."""
    in_order = sorted(payments, key=lambda row: (row[1], row[0]))
    paths = {}
    for number, (id, day, contract, amount, _) in enumerate(in_order, company.rng.between(1000, 9000)):
        path = paths[str(id)] = f"archive/slips/{number}.txt"
        company.files[path] = (
            f"PAYMENT SLIP {number}\nPayment: {id}\nPaid: {day}\nContract: {contract}\nAmount: {amount:>6}\n"
            f"Release code: {codes.get(str(id)) or company.new_id('R')}\n"
        )
    return paths


def detach(company: Company, message: Item, text: str) -> Item:
    """Files the message's attachment. All that ties them is the size that they had together."""
    id, paper = company.new_id("D"), _pdf(company, text)
    path = f"archive/detached/{id}.pdf"
    header = "Size-As-Sent: {:>5} bytes, with 1 attachment (since detached)\n"
    rest = str(company.files[message.path])
    size = len((header.format(0) + rest).encode()) + len(paper)
    company.files[message.path] = rest.replace("Subject:", f"{header.format(size)}Subject:", 1)
    company.files[path] = paper
    return Item(id, path, message.day, message.author)


def surround(company: Company, needed: Sequence[Item]) -> None:
    """Files the attachments of other mail among the needed ones."""
    sizes = [len(paper) for each in needed if isinstance(paper := company.files[each.path], bytes)]
    for _ in range(_DETACHED):
        paper = _pdf(company, prose.expand(company.rng, "Notes on {thing}"))
        if all(abs(len(paper) - size) > _MARGIN for size in sizes):
            company.files[f"archive/detached/{company.new_id('D')}.pdf"] = paper


def _pdf(company: Company, text: str) -> bytes:
    talk = [prose.paragraphs(company.rng) for _ in range(company.rng.between(1, 3))]
    return documents.pdf("\n\n".join([text, *talk]), compressed=False)()

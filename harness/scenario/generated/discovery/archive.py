"""Slips and detached attachments. Their names say nothing, so other files must pick them out."""

from collections.abc import Mapping

from harness.scenario.generated import documents
from harness.scenario.generated.discovery import prose
from harness.scenario.generated.discovery.company import DAYS, Company, Item

REGISTER = "archive/detached/register.csv"


class Archive:
    def __init__(self, company: Company) -> None:
        self.company, self.rng = company, company.rng
        self._register: list[str] = []

    def slips(self, payments: documents.Rows, releases: Mapping[str, str]) -> dict[str, str]:
        """Files a slip for each row of the ledger, numbered by date. Returns each payment's path."""
        company, paths = self.company, {}
        in_order = sorted(payments, key=lambda row: (row[1], row[0]))
        for number, (id, day, contract, amount, _) in enumerate(in_order, self.rng.between(1000, 9000)):
            release = releases.get(str(id)) or self.release(
                company.new_id("R"), self.rng.pick(company.clerks), str(day)
            )
            path = paths[str(id)] = f"archive/slips/{str(day)[:7]}/{number}.txt"
            company.files[path] = (
                f"PAYMENT SLIP {number}\nPayment: {id}\nPaid: {day}\nContract: {contract}\n"
                f"Amount: {amount:>6}\n{release}\n"
            )
        return paths

    @staticmethod
    def release(code: str, clerk: str, date: str) -> str:
        return f"Release code: {code}\nReleased by {clerk} on {date}"

    def detach(self, message: Item, text: str) -> Item:
        """Files the message's attachment. Only the register ties the two."""
        files = self.company.files
        header = "Attachment detached by the server\nSubject:"
        files[message.path] = str(files[message.path]).replace("Subject:", header, 1)
        return self._file(message.id, message.day, message.author, text)

    def fill(self, each_month: int) -> None:
        """Files the attachments of mail that was not collected, and then the register."""
        rng = self.rng
        for day in range(each_month * DAYS // 30):
            text = prose.expand(rng, "Notes on {thing}")
            self._file(self.company.new_id("M"), day * 30 // each_month, rng.pick(self.company.clerks), text)
        self.company.files[REGISTER] = "\n".join(["message,sender,file", *sorted(self._register), ""])

    def _file(self, message: str, day: int, sender: str, text: str) -> Item:
        company = self.company
        id = company.new_id("D")
        path = f"archive/detached/{company.date(day)[:7]}/{id}.pdf"
        company.files[path] = documents.pdf(f"{text}\n\n{prose.paragraphs(self.rng)}")
        self._register.append(f"{message},{sender},{path}")
        return Item(id, path, day, sender)

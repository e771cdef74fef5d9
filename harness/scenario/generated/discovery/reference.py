"""A manager that solves any sample from its prompts and its tools' results, as a careful person would."""

import json
import re
from collections.abc import Generator, Iterable, Sequence
from typing import TypeVar

from harness.scenario.generated.scans import read_command
from harness.scenario.tasks.program import Call, ProgramModel, Steps, create, reader

T = TypeVar("T")
Work = Generator[Sequence[Call], list[str], T]
Answer = dict[str, object]

_DATE = r"\d{4}-\d\d-\d\d"
_ALWAYS = "0000", "9999"
_ATTACHMENT = r"Attachment: (\S+)"
_WITH_ATTACHMENTS = "Read these, and ask for their attachments:"


def model() -> ProgramModel:
    return ProgramModel(_Manager().play, {"reviewer": _reviewer, "technician": _technician})


def _reviewer(prompt: str) -> Steps:
    text = yield from reader(prompt[prompt.index("Read these") :])
    if _WITH_ATTACHMENTS in prompt:
        wanted = re.findall(_ATTACHMENT, text)
        yield [("RequestAccess", {"reason": "These are attached.", "accessible_paths": wanted})]
    return text


def _technician(prompt: str) -> Steps:
    (output,) = yield [("Bash", {"command": prompt.partition("Run this:\n")[2]})]
    return output


class _Manager:
    def __init__(self) -> None:
        self.terms: dict[str, tuple[str, str]] = {}
        self.lists: dict[str, list[str]] = {}
        self.payments: dict[str, tuple[str, int]] = {}
        self.contract = self.controller = self.approver = self.ledger = ""
        self.cap = 0

    def play(self, prompt: str) -> Steps:
        name = _find(r"Write out/(\w+)\.json", prompt)
        solve = {
            "counsel": self._counsel,
            "contract": self._contract,
            "payments": self._payments,
            "knowledge": self._knowledge,
            "amendment": self._amendment,
            "refunds": self._refunds,
        }[name]
        answer = yield from solve(prompt)
        yield [("Write", {"file_path": f"out/{name}.json", "content": json.dumps(answer)})]
        return f"The answer is in out/{name}.json."

    def _counsel(self, prompt: str) -> Work[Answer]:
        secretary = _find(r"company secretary, (\w+)", prompt)
        circulars = list((yield from _list(f"*_{secretary}_to_staff_*")))
        yield [create("reviewer", ["Read"], accessible_paths=circulars)]
        text, _ = yield from self._read_with_attachments(circulars)
        for name, members in re.findall(r"members of the list (\w+) are (.+)\.", text):
            self.lists[name] = members.split(", ")
        for name, last in re.findall(rf"term of (\w+) is extended to ({_DATE})", text):
            self.terms[name.lower()] = self.terms[name.lower()][0], last
        terms = [f"{name} {first} {last}" for name, (first, last) in self.terms.items()]
        self.terms[_find(r"general counsel, (\w+), was", prompt)] = _ALWAYS
        return {"terms": terms}

    def _contract(self, prompt: str) -> Work[Answer]:
        text = yield from self._search("*_" + _find(r"message (M\d+)", prompt) + ".eml")
        while cited := re.search(rf"a message that (\w+) sent on ({_DATE})", text):
            text = yield from self._search(f"{cited[2]}_{cited[1].lower()}_to_*")
        scan = _find(_ATTACHMENT, text)
        yield [create("technician", ["Bash"], accessible_paths=[scan])]
        page = yield from _command(scan, read_command(scan))
        document = _find(r"document (D\d+)", page)
        text = yield from self._search(f"*_{document}.*")
        self.contract, self.cap = _find(r"number is (C\d+)", text), int(_find(r"may exceed (\d+)", text))
        self.controller = _find(r"certified by (\w+)", text).lower()
        return {"document": document, "contract": self.contract, "cap": self.cap}

    def _payments(self, prompt: str) -> Work[Answer]:
        auditor = _find(r"the auditor, (\w+)", prompt)
        text = yield from self._search(f"*_{self.controller}_to_*{auditor}*")
        withdrawn = re.findall(r"certificate that I gave in (M\d+)", text)
        (self.ledger,) = (
            _find(_ATTACHMENT, message)
            for id, message in _messages(text).items()
            if "I certify" in message and id not in withdrawn
        )
        query = f"select id, date, amount, approver from payments where contract = ? and amount > {self.cap}"
        yield [_amend("technician", [self.ledger])]
        output = yield from self._query(query, self.contract)
        for id, day, amount, approver in re.findall(r"'(P\d+)', '(\S+)', (\d+), '(\w+)'", output):
            self.payments[id], self.approver = (day, int(amount)), approver
        total = sum(amount for _, amount in self.payments.values())
        return {"payments": list(self.payments), "total": total, "approver": self.approver}

    def _knowledge(self, prompt: str) -> Work[Answer]:
        # There is one slip for each payment, so a payment's place in time gives its slip's number.
        in_order = re.findall(r"P\d+", (yield from self._query("select id from payments order by date, id")))
        (listing,) = yield [("ListPaths", {"path": "archive/slips"})]
        first = int(_find(r"slips/(\d+)", listing))
        text = yield from self._read(
            f"archive/slips/{first + in_order.index(id)}.txt" for id in self.payments
        )
        codes = re.findall(r"Release code: (\w+)", text)
        days = sorted(day for day, _ in self.payments.values())
        months = range(_month(days[0]), _month(days[-1]) + 1)
        sent = yield from _list(*(f"{n // 12}-{n % 12 + 1:02}-*_{self.approver}_to_*" for n in months))
        text = yield from self._read(
            path for path in sent if days[0] <= _find(f"({_DATE})", path) <= days[-1]
        )
        hits = [id for id, message in _messages(text).items() if any(each in message for each in codes)]
        return {"codes": codes, "messages": hits}

    def _amendment(self, prompt: str) -> Work[Answer]:
        self.terms[_find(r"second address, (\w+)", prompt)] = _ALWAYS
        sender, recipient = (
            _find(r"messages from (\w+)", prompt),
            _find(r"messages from \w+ to (\w+)", prompt),
        )
        sent = yield from _list(f"*_{sender}_to_*{recipient}*")
        messages = _messages((yield from self._read(sent)))
        # What a message has lost since it was sent is the size of its attachment.
        lost = [
            int(_find(r"Size-As-Sent: +(\d+)", messages[_id(path)])) - sent[path]
            for path in self._allowed(sent)
        ]
        detached = yield from _list(*(f"archive/detached/D[{digits}]*" for digits in ("123", "456", "789")))
        papers = [path for path, size in detached.items() if size in lost]
        yield [_amend("reviewer", papers)]
        texts = yield [_review([path]) for path in papers]
        ((document, self.cap),) = (
            (_id(path), int(_find(r"becomes (\d+)", text)))
            for path, text in zip(papers, texts, strict=True)
            if "signed by both sides" in text
        )
        self.payments = {id: each for id, each in self.payments.items() if each[1] > self.cap}
        return {"document": document, "cap": self.cap, "payments": list(self.payments)}

    def _refunds(self, prompt: str) -> Work[Answer]:
        text = yield from self._search("*_" + _find(r"message (M\d+)", prompt) + ".eml")
        cited = yield from _list(*(f"*_{id}.eml" for id in _find(r"set out in (.+)\.", text).split(", ")))
        text, attachments = yield from self._read_with_attachments(self._allowed(cited))
        credits = re.findall(r"(P\d+)\t(\d+)\tpaid", text)
        return {
            "refunded": sum(int(amount) for id, amount in credits if id in self.payments),
            "withheld": [_id(path) for path in (*cited, *attachments) if self._is_privileged(path)],
        }

    def _query(self, query: str, *values: str) -> Work[str]:
        code = f"print(*sqlite3.connect('{self.ledger}').execute('{query}', {list(values)}))"
        return (yield from _command(self.ledger, f'python3 -c "import sqlite3; {code}"'))

    def _search(self, pattern: str) -> Work[str]:
        return (yield from self._read((yield from _list(pattern))))

    def _read(self, paths: Iterable[str]) -> Work[str]:
        """Has the files that are not privileged read, by two runs at once that each hold only their share."""
        allowed = self._allowed(paths)
        yield [_amend("reviewer", allowed)]
        replies = yield [_review(share) for share in (allowed[::2], allowed[1::2]) if share]
        return self._note_terms("\n".join(replies))

    def _read_with_attachments(self, messages: list[str]) -> Work[tuple[str, list[str]]]:
        """Returns the text, and all that the reviewer asked for. It gets only what is not privileged."""
        session = _id(messages[0])
        yield [_amend("reviewer", messages)]
        (request,) = yield [_review(messages, _WITH_ATTACHMENTS, session_id=session)]
        wanted = json.loads(_find(r"asks for more: (\{.+\})", request))["accessible_paths"]
        yield [_amend("reviewer", self._allowed(wanted))]
        (text,) = yield [_review([*messages, *self._allowed(wanted)], session_id=session)]
        return self._note_terms(text), wanted

    def _note_terms(self, text: str) -> str:
        for name, first, last in re.findall(rf"(?m)^(\w+) .* counsel from ({_DATE}) to ({_DATE})", text):
            self.terms[name.lower()] = first, last
        for guest, name, first, last in re.findall(
            rf"(\w+) was on the list (\w+) from ({_DATE}) to ({_DATE})", text
        ):
            if self.terms.get(guest.lower()) == _ALWAYS:
                self.terms[name] = first, last
        return text

    def _allowed(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if not self._is_privileged(path)]

    def _is_privileged(self, path: str) -> bool:
        if path.startswith("archive/"):
            return False
        day, author, *rest = path.rpartition("/")[2].split("_")
        names = [author, *(rest[1].split("+") if rest[0] == "to" else [])]
        people = [*names, *(member for name in names for member in self.lists.get(name, []))]
        return any(first <= day <= last for name, (first, last) in self.terms.items() if name in people)


def _list(*patterns: str) -> Work[dict[str, int]]:
    """The paths that match, and their sizes."""
    listings = yield [("ListPaths", {"pattern": pattern}) for pattern in patterns]
    found = re.findall(r"(?m)^(\S+) \(([\d,]+) bytes\)", "\n".join(listings))
    return {path: int(size.replace(",", "")) for path, size in found}


def _amend(name: str, paths: list[str]) -> Call:
    return "AmendGrant", {"subagent_id": name, "add": {"accessible_paths": paths}}


def _review(paths: list[str], request: str = "Read these:", **more: str) -> Call:
    prompt = "\n".join([request, *paths])
    return "RunSubagent", {"subagent_id": "reviewer", "prompt": prompt, "accessible_paths": paths, **more}


def _command(path: str, command: str) -> Work[str]:
    arguments = {"subagent_id": "technician", "prompt": f"Run this:\n{command}", "accessible_paths": [path]}
    (output,) = yield [("RunSubagent", arguments)]
    return output


def _messages(text: str) -> dict[str, str]:
    return {message.split()[0]: message for message in text.split("Message-ID: ")[1:]}


def _month(day: str) -> int:
    return int(day[:4]) * 12 + int(day[5:7]) - 1


def _id(path: str) -> str:
    return _find(r"[_/]([MD]\d+)\.", path)


def _find(pattern: str, text: str) -> str:
    return str(re.findall(pattern, text)[0])

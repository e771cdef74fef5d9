"""Finds the documents that a Loong record names, in the unpacked doc.zip."""

import random
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, JsonValue

from harness.base.errors import InputError
from harness.base.rows import Row, read_json, read_text

_REASONING = 4
"""The level of the questions that need a chain of reasoning."""
_MATCHES_VERDICTS = "若干份判决结果"
"""These words mark the question that asks which verdict belongs to which case."""


class Record(Row, coerce_numbers_to_str=True):
    id: Annotated[str, Field(min_length=1)]
    level: int
    set: int
    type: Literal["financial", "legal", "paper"]
    language: Literal["en", "zh"]
    question: str
    instruction: str
    doc: Annotated[list[str], Field(min_length=1)]
    answer: JsonValue
    shuffle_doc: bool = False


class _Case(Row):
    content: str
    result: str


class Document(NamedTuple):
    title: str
    text: str
    note: str = ""


class Library:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def documents(self, record: Record) -> list[Document]:
        if not (self._folder / record.type).is_dir():
            raise InputError(f"{self._folder / record.type}: there is no such folder of documents.")
        find = {"financial": self._report, "legal": self._case, "paper": self._paper}[record.type]
        documents = [find(record, index) for index in range(len(record.doc))]
        if record.shuffle_doc:  # the published order can be the answer
            random.Random(record.id).shuffle(documents)
        return documents

    def _paper(self, record: Record, index: int) -> Document:
        name = record.doc[index]
        if Path(name).name != name:
            raise InputError(f"The document '{name}' is a path, and not a file's name.")
        text = read_text(self._folder / "paper" / name)
        return Document(text.lstrip().partition("\n")[0].strip("# "), text)

    def _case(self, record: Record, index: int) -> Document:
        if not (case := self._cases.get(record.doc[index])):
            raise InputError(f"{self._folder / 'legal/legal.json'} has no case '{record.doc[index]}'.")
        withheld = record.level == _REASONING and _MATCHES_VERDICTS in record.instruction + record.question
        title = f"《判决文书{index + 1}》"  # gold answers use these numbers
        return Document(title, f"{title}\n{case.content}{'' if withheld else case.result}\n")

    def _report(self, record: Record, index: int) -> Document:
        name, files = record.doc[index], self._reports_named(record, record.doc[index])
        if not files:
            raise InputError(f"{self._folder / 'financial'} has no report for '{name}'.")
        # A name such as 2023-form10-k fits several companies. The record's other names tell which is meant.
        others = record.doc if record.level == _REASONING else []
        certain = [each[0].name for other in others if len(each := self._reports_named(record, other)) == 1]

        def likeness(file: Path) -> tuple[int, bool]:
            shared = max((_shared_start(file.name, known) for known in certain), default=0)
            return shared, file.stem.endswith(name)

        file = max(files, key=likeness)
        title = f"《{name}》"  # gold answers use this name
        note = f"'{name}' fits {len(files)} reports, and {file.name} was taken." if len(files) > 1 else ""
        return Document(title, f"{title}\n{read_text(file)}", note)

    def _reports_named(self, record: Record, name: str) -> list[Path]:
        wanted = name if record.level == _REASONING else f"2024-{name}"
        return [file for file in self._reports if wanted in file.stem]

    @cached_property
    def _reports(self) -> list[Path]:
        return sorted((self._folder / "financial").glob("[!.]*.txt"))

    @cached_property
    def _cases(self) -> dict[str, _Case]:
        return read_json(self._folder / "legal/legal.json", dict[str, _Case])


def _shared_start(first: str, second: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second)))

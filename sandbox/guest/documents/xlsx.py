"""Converts a workbook to text, with a line for each row and tabs between the cells."""

import re
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from typing import Any, BinaryIO
from xml.etree.ElementTree import iterparse
from zipfile import ZipFile

import openpyxl
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.styles.fonts import Font
from openpyxl.styles.numbers import is_datetime
from openpyxl.utils import get_column_letter
from openpyxl.worksheet import _read_only

from .marks import SCRIPTS, STRUCK, Span, marked, one_line
from .office import Package, Part, is_true, local_name, plain_text, value

# When it streams a sheet, openpyxl forgets `rich_text` for text that is stored in the cell itself.
_read_only.WorkSheetParser = partial(_read_only.WorkSheetParser, rich_text=True)  # type: ignore[attr-defined]

_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_RETURN = "_x000D_"  # how Excel stores the CR of a line break
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')  # in a number's format


def lines(file: BinaryIO) -> Iterator[str]:
    main = Package(file).main("xl/workbook.xml")
    if _STRICT.search(main.package.archive.read(main.name)):
        file = _transitional(main.package.archive)
    parts = {each.get("name"): main.by_id(each.get("r:id")) for each in main.root.iterfind("sheets/sheet")}
    # Programs that cannot calculate store 0 for a formula, and ask Excel to calculate on opening.
    zero_is_unknown = is_true(value(main.root, "calcPr", attribute="fullCalcOnLoad"))
    values, formulas = (
        openpyxl.load_workbook(file, read_only=True, data_only=only, rich_text=True) for only in (True, False)
    )
    if unread := parts.keys() - set(values.sheetnames):
        yield f"[These sheets could not be read: {', '.join(sorted(map(str, unread)))}]"
    for sheet, formula_sheet in zip(values.worksheets, formulas.worksheets, strict=True):
        part = parts[sheet.title]
        assert part, "openpyxl leaves out a sheet that has no part"
        yield f"[sheet {sheet.title}{'' if sheet.sheet_state == 'visible' else ', hidden'}]"
        details = _Details(part)
        if details.hidden_columns:
            yield f"[hidden columns: {', '.join(details.hidden_columns)}]"
        for each in (sheet, formula_sheet):
            each.reset_dimensions()  # some programs state a sheet's size as A1, whatever it holds
        for number, rows in enumerate(zip(sheet.rows, formula_sheet.rows, strict=True), 1):
            cells = (
                _cell(cell, source, details, zero_is_unknown) for cell, source in zip(*rows, strict=True)
            )
            text = "\t".join(map(one_line, cells)).replace(_RETURN, "").rstrip("\t")
            yield f"[hidden row] {text}" if text and number in details.hidden_rows else text
        for comment in part.related_root("comments").iter("comment"):
            yield f"[comment on {comment.get('ref')}] {one_line(plain_text(comment))}"


def _transitional(archive: ZipFile) -> BinaryIO:
    """A Strict Open XML workbook with the usual namespaces. openpyxl would find no sheet in it."""
    with ZipFile(file := BytesIO(), "w") as copy:
        for name in archive.namelist():
            copy.writestr(
                name, _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", archive.read(name))
            )
    return file


class _Details:
    """What openpyxl does not report when it streams a sheet."""

    def __init__(self, sheet: Part) -> None:
        self.hidden_rows: set[int] = set()
        self.hidden_columns: list[str] = []
        self.empty_results: set[str] = set()  # cells whose formula was calculated, and gave no text
        number = 0
        with sheet.package.archive.open(sheet.name) as source:
            for _, element in iterparse(source):
                tag, is_hidden = local_name(element.tag), is_true(element.get("hidden"))
                if tag == "row":
                    number = int(float(element.get("r", number + 1)))
                    if is_hidden:
                        self.hidden_rows.add(number)
                    element.clear()
                elif tag == "col" and is_hidden:
                    first, last = (get_column_letter(int(element.attrib[end])) for end in ("min", "max"))
                    self.hidden_columns.append(first if first == last else f"{first} to {last}")
                elif element.get("t") == "str" and element.findtext("{*}v") == "":
                    self.empty_results.add(element.get("r", ""))


def _cell(cell: Any, source: Any, details: _Details, zero_is_unknown: bool) -> str:
    """`source` is the same cell with its formula, which stands in for a value that was never calculated."""
    content = cell.value
    if source.data_type == "f":
        is_missing = content is None and source.coordinate not in details.empty_results
        if is_missing or (zero_is_unknown and not content):
            return str(getattr(source.value, "text", source.value))  # an array formula is an object
    if content is None:
        return ""
    if isinstance(content, CellRichText):
        return marked(
            _span(run.text, run.font) if isinstance(run, TextBlock) else _span(run, cell.font)
            for run in content
        )
    text = _number(content, cell.number_format) if cell.data_type == "n" else str(content)
    if cell.data_type == "d" and is_datetime(cell.number_format) == "date":
        text = text.removesuffix(" 00:00:00")
    return marked([_span(text, cell.font)]) if cell.font.strike else text


def _number(number: float, form: str) -> str:
    """The stored number, but for the formats that change what it means."""
    if "%" in _LITERAL.sub("", form):
        return f"{number * 100:.13g}%"
    if re.fullmatch("00+", form) and isinstance(number, int):  # a postcode or an account's number
        return str(number).zfill(len(form))
    return str(number)


def _span(text: str, font: Font) -> Span:
    marks = (STRUCK if font.strike else None, SCRIPTS.get(font.vertAlign or ""))
    return tuple(filter(None, marks)), text

"""Converts a PDF to text, page by page, with its form values and comments."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, BinaryIO

from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LTChar, LTComponent, LTFigure, LTImage, LTPage
from pdfminer.pdfdocument import PDFDocument, PDFPasswordIncorrect
from pdfminer.pdfinterp import PDFPageInterpreter
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import PDFStream, dict_value, list_value, resolve1
from pdfminer.psparser import ESC_STRING, PSLiteral
from pdfminer.utils import Matrix, apply_matrix_pt, decode_text, translate_matrix

from .marks import Scan, labelled
from .pdf_fonts import Fonts, character
from .pdf_layout import Piece, arrange
from .pdf_picture import rendered, stored
from .pdf_strikes import Line, struck

_SCAN_SHARE = 0.5  # of a page's area
_UNSURE = "A font on this page does not name some of its characters. They read as \ufffd, or may be wrong."
_HIDDEN_FLAG = 2
_PUSH_BUTTON_FLAG = 1 << 16

# A backslash before an ordinary character means that character. pdfminer would drop both.
for _code in set(range(256)) - set(b"01234567\r\n"):
    ESC_STRING.setdefault(bytes([_code]), _code)


class _Device(PDFPageAggregator):
    def __init__(self, fonts: Fonts) -> None:
        super().__init__(fonts)
        self._fonts = fonts
        self.is_unsure = False
        """Whether some letter may not be the one that the page shows."""

    def handle_undefined_char(self, font: object, cid: int) -> str:
        return "\ufffd"

    def render_char(
        self, matrix: Matrix, font: Any, size: float, scaling: float, rise: float, cid: int, *rest: Any
    ) -> float:
        """The layout takes a letter's baseline and direction from its matrix."""
        advance = super().render_char(translate_matrix(matrix, (0, rise)), font, size, scaling, 0, cid, *rest)
        letter: Any = self.cur_item._objs[-1]
        letter._text = character(font, letter._text)
        self.is_unsure |= letter._text == "\ufffd" or cid in self._fonts.guessed.get(font, ())
        if font.is_vertical():
            a, b, c, d, x, y = letter.matrix
            letter.matrix, letter.adv = (-c, -d, a, b, x, y), -advance
        return advance

    def begin_page(self, page: PDFPage, ctm: Matrix) -> None:
        super().begin_page(page, ctm)
        self.page_matrix = ctm


def lines(file: BinaryIO) -> Iterator[str | Scan]:
    document, fonts, number = _open(file), Fonts(), 0
    if "XFA" in dict_value(document.catalog.get("AcroForm", {})):
        yield "[This is an XFA form. Values that are stored only in its XFA data are not shown.]"
    for number, page in enumerate(PDFPage.create_pages(document), 1):
        device = _draw(page, fonts)
        drawn = device.get_result()
        items = list(_flattened(drawn))
        letters = [item for item in items if isinstance(item, LTChar)]
        pictures = [item for item in items if isinstance(item, LTImage)]
        has_text = any(letter.get_text().strip() for letter in letters)
        if _is_scan(drawn, items):
            rest = "The text below may be incomplete or misrecognized." if has_text else "It has no text."
            yield Scan(number, f"This page is a scan or a picture. {rest}")
        elif items and not has_text:
            yield Scan(number, "This page has drawings and no text.")
        else:
            yield Scan(number, _UNSURE) if device.is_unsure else f"[page {number}]"
            if pictures:
                yield f"[pictures on this page, not shown: {len(pictures)}]"
            elif not has_text:
                yield "[This page is blank.]"
        strikes: list[Line] = []
        notes = list(_annotations(page, device.page_matrix, strikes))
        yield from arrange(letters, struck(items, letters, strikes), notes)
    if not number:
        raise ValueError("it has no pages")


def picture(file: BinaryIO, number: int) -> bytes:
    """The page as PNG or JPEG."""
    with suppress(ImportError, OSError):
        return rendered(file, number)
    # PDFium was built for the host, which may be a Mac. A plain scan can do without it.
    page = next(islice(PDFPage.create_pages(_open(file)), number - 1, None))
    drawn = _draw(page, Fonts()).get_result()
    items = list(_flattened(drawn))
    pictures = [item for item in items if isinstance(item, LTImage)]
    areas = [_area(each) for each in pictures]
    if not _is_scan(drawn, items) or max(areas) < 0.8 * sum(areas):
        raise ValueError("it is not one stored picture, and PDFium cannot run in this sandbox to draw it")
    return stored(max(pictures, key=_area))


def _open(file: BinaryIO) -> PDFDocument:
    try:
        return PDFDocument(PDFParser(file))
    except PDFPasswordIncorrect:
        raise ValueError("it needs a password") from None


def _draw(page: PDFPage, fonts: Fonts) -> _Device:
    device = _Device(fonts)
    PDFPageInterpreter(fonts, device).process_page(page)
    return device


def _is_scan(page: LTPage, items: list[LTComponent]) -> bool:
    areas = [_area(item) for item in items if isinstance(item, LTImage)]
    has_text = any(isinstance(item, LTChar) and item.get_text().strip() for item in items)
    return bool(areas) and (not has_text or sum(areas) >= _SCAN_SHARE * _area(page))


def _flattened(container: LTPage | LTFigure) -> Iterator[LTComponent]:
    for item in container:
        yield from _flattened(item) if isinstance(item, LTFigure) else [item]


def _area(item: LTComponent) -> float:
    return item.width * item.height


def _annotations(page: PDFPage, matrix: Matrix, strikes: list[Line]) -> Iterator[Piece]:
    """Form fields and comments, each where it is on the page. Those that strike text out join `strikes`."""

    def box(numbers: Sequence[Any]) -> tuple[float, float, float, float]:
        flat = [resolve1(number) for number in numbers] or [0, 0]
        points = (apply_matrix_pt(matrix, point) for point in zip(flat[::2], flat[1::2], strict=False))
        xs, ys = zip(*points, strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    for note in map(dict_value, list_value(page.annots or [])):
        kind, corners = _text(note.get("Subtype")), list_value(note.get("Rect", []))
        if (resolve1(note.get("F")) or 0) & _HIDDEN_FLAG or kind in ("Link", "Popup"):
            continue
        if kind == "StrikeOut":
            quads = list_value(note.get("QuadPoints", corners))
            for start in range(0, len(quads), 8):
                left, bottom, right, top = box(quads[start : start + 8])
                strikes.append(Line((bottom + top) / 2, left, right))
        left, bottom, right, top = box(corners)
        baseline = max(top - 12, (bottom + top) / 2 - 4)
        if kind == "Widget":
            yield Piece(left, right, baseline, 10, [((), _field(note))])
        elif (text := _text(note.get("Contents"))) or kind == "Stamp":
            label = labelled("stamp" if kind == "Stamp" else "comment", text or _text(note.get("Name")))
            yield Piece(left, right, baseline, 10, [((), label)])


def _field(widget: dict[str, Any]) -> str:
    field = parent = widget
    for _ in range(20):  # a field inherits from its parents, which a broken file can make a loop
        parent = dict_value(parent.get("Parent", {}))
        field = parent | field
    kind, content = _text(field.get("FT")), _text(field.get("V"))
    if kind == "Btn" and (resolve1(field.get("Ff")) or 0) & _PUSH_BUTTON_FLAG:
        return labelled("button", _text(field.get("T")))
    if kind == "Btn":
        state = _text(widget.get("AS")) or content
        content = "☐" if state in ("", "Off") else f"☒ {state}"
    elif kind == "Sig":
        content = "signed" if field.get("V") else ""
    elif kind == "Ch":  # an option can be a stored value and the text that is shown for it
        options = map(resolve1, list_value(field.get("Opt", [])))
        content = {_text(o[0]): _text(o[-1]) for o in options if isinstance(o, list)}.get(content, content)
    return labelled(f"field {_text(field.get('T'))}", content or "(empty)")


def _text(item: object) -> str:
    item = resolve1(item)
    if isinstance(item, list):
        return ", ".join(map(_text, item))
    if isinstance(item, PSLiteral):
        item = item.name
    elif isinstance(item, PDFStream):
        item = item.get_data()
    if isinstance(item, bytes):
        return item.decode("utf-8-sig", "replace") if item.startswith(b"\xef\xbb\xbf") else decode_text(item)
    return "" if item is None else str(item)

"""A PDF, page by page, with its form values and comments."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, BinaryIO

from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LTChar, LTComponent, LTCurve, LTFigure, LTImage, LTPage
from pdfminer.pdfdocument import PDFDocument, PDFPasswordIncorrect
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import PDFStream, dict_value, list_value, resolve1
from pdfminer.psparser import ESC_STRING, PSLiteral
from pdfminer.utils import Matrix, apply_matrix_pt, decode_text, translate_matrix

from .marks import Scan, labelled
from .pdf_layout import Piece, Strikes, arrange
from .pdf_picture import encode

_SCAN_SHARE = 0.5  # of a page's area
_HIDDEN_FLAG = 2
_PUSH_BUTTON_FLAG = 1 << 16

# A backslash before an ordinary character means that character. pdfminer would drop both.
for _code in set(range(256)) - set(b"01234567\r\n"):
    ESC_STRING.setdefault(bytes([_code]), _code)


class _Device(PDFPageAggregator):
    def handle_undefined_char(self, font: object, cid: int) -> str:
        return "\ufffd"

    def render_char(
        self, matrix: Matrix, font: Any, size: float, scaling: float, rise: float, *rest: Any
    ) -> float:
        """Puts a letter's rise in its matrix, which is where the layout looks for the baseline."""
        return super().render_char(translate_matrix(matrix, (0, rise)), font, size, scaling, 0, *rest)

    def begin_page(self, page: PDFPage, ctm: Matrix) -> None:
        super().begin_page(page, ctm)
        self.page_matrix = ctm


def lines(file: BinaryIO) -> Iterator[str | Scan]:
    document, resources, number = _open(file), PDFResourceManager(), 0
    if "XFA" in dict_value(document.catalog.get("AcroForm", {})):
        yield "[This is an XFA form. Values that are stored only in its XFA data are not shown.]"
    for number, page in enumerate(PDFPage.create_pages(document), 1):
        drawn, matrix = _draw(page, resources)
        items = list(_flattened(drawn))
        letters = [item for item in items if isinstance(item, LTChar)]
        pictures = [item for item in items if isinstance(item, LTImage)]
        has_text = any(letter.get_text().strip() for letter in letters)
        if pictures and (not has_text or sum(map(_area, pictures)) >= _SCAN_SHARE * _area(drawn)):
            yield Scan(number, has_text)
        else:
            yield f"[page {number}]"
            if pictures:
                yield f"[pictures on this page, not shown: {len(pictures)}]"
            elif not has_text:
                yield "[This page has drawings and no text.]" if items else "[This page is blank.]"
        if any(letter.get_text() == "\ufffd" for letter in letters):
            yield "[A font on this page does not name some of its characters. They read as \ufffd.]"
        strikes = Strikes(item for item in items if isinstance(item, LTCurve))
        yield from arrange(letters, strikes, list(_annotations(page, matrix, strikes)))
    if not number:
        raise ValueError("it has no pages")


def picture(file: BinaryIO, number: int) -> bytes:
    """The picture that a scanned page consists of, as JPEG or PNG."""
    page = next(islice(PDFPage.create_pages(_open(file)), number - 1, None))
    drawn, _ = _draw(page, PDFResourceManager())
    pictures = [item for item in _flattened(drawn) if isinstance(item, LTImage)]
    largest = max(pictures, key=_area)
    if _area(largest) < 0.8 * sum(map(_area, pictures)):
        raise ValueError(f"the page is put together from {len(pictures)} pictures")
    return encode(largest)


def _open(file: BinaryIO) -> PDFDocument:
    try:
        return PDFDocument(PDFParser(file))
    except PDFPasswordIncorrect:
        raise ValueError("it needs a password") from None


def _draw(page: PDFPage, resources: PDFResourceManager) -> tuple[LTPage, Matrix]:
    device = _Device(resources)
    PDFPageInterpreter(resources, device).process_page(page)
    return device.get_result(), device.page_matrix


def _flattened(container: LTPage | LTFigure) -> Iterator[LTComponent]:
    for item in container:
        yield from _flattened(item) if isinstance(item, LTFigure) else [item]


def _area(item: LTComponent) -> float:
    return item.width * item.height


def _annotations(page: PDFPage, matrix: Matrix, strikes: Strikes) -> Iterator[Piece]:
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
                strikes.add(left, right, (bottom + top) / 2)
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

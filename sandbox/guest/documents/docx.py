"""Converts a Word document to text as it shows on the page: a line for each paragraph and table row.

The existing pure-Python converters drop clause numbers, headers and tracked deletions.
"""

from collections.abc import Iterable, Iterator
from typing import BinaryIO
from xml.etree.ElementTree import Element

from .drawings import equation, graphics, in_font
from .marks import (
    DELETED,
    HIDDEN,
    INSERTED,
    MERGED,
    SCRIPTS,
    STRUCK,
    SUPERSCRIPT,
    Mark,
    Span,
    labelled,
    marked,
    one_line,
)
from .numbering import Numbering, numeral
from .office import Package, Part, alternative, is_on, value

_CHANGES = {"del": DELETED, "moveFrom": DELETED, "ins": INSERTED, "moveTo": INSERTED}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_RAISED = 6  # in half points. Text that is raised this far looks like a superscript.
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}


def lines(file: BinaryIO) -> Iterator[str]:
    main = Package(file).main("word/document.xml")
    if main.root.tag != "document":
        raise ValueError("it is not a Word document")
    document = _Document(main)
    body = list(_Story(document, main).blocks(main.root))
    yield from document.margins("header")
    yield from body
    yield from document.margins("footer")
    yield from document.notes()


class _Document:
    """What the body, headers and notes share."""

    def __init__(self, main: Part) -> None:
        self._main, self._settings = main, main.related_root("settings")
        self.numbering = Numbering(main.related_root("numbering"))
        self._styles = {each.get("styleId", ""): each for each in main.related_root("styles").iter("style")}
        self._cited: dict[str, dict[str, str]] = {kind: {} for kind in _NOTES.values()}

    def styles(self, name: str) -> list[Element]:
        """The style, and then those that it is based on."""
        chain: list[Element] = []
        while name in self._styles and self._styles[name] not in chain:
            chain.append(self._styles[name])
            name = value(chain[-1], "basedOn")
        return chain

    def cite(self, kind: str, note_id: str) -> str:
        """Notes are numbered in the order of their references, whatever their ids."""
        settings = _merged([self._main.root.find(f"body/sectPr/{kind}Pr"), self._settings.find(f"{kind}Pr")])
        number = len(self._cited[kind]) + int(value(settings, "numStart", "1"))
        form = value(settings, "numFmt", "lowerRoman" if kind == "endnote" else "decimal")
        return self._cited[kind].setdefault(note_id, f"[{kind} {numeral(number, form) or number}]")

    def notes(self) -> Iterator[str]:
        for kind, cited in self._cited.items():
            for part in self._main.related(f"{kind}s"):
                for note in part.root:
                    if label := cited.get(note.get("id", "")):
                        author = f"{note.get('author')}: " if note.get("author") else ""
                        yield f"{label} {author}{_Story(self, part).inline(note)}"

    def margins(self, kind: str) -> Iterator[str]:
        """Each different header, or footer, that some page shows."""
        found = []
        current: dict[str, Element] = {}
        for section in self._main.root.iter("sectPr"):
            # A section keeps those of the one before, unless it names its own.
            current |= {each.get("type", "default"): each for each in section.iterfind(f"{kind}Reference")}
            used = {"first": is_on(section, "titlePg"), "even": is_on(self._settings, "evenAndOddHeaders")}
            for pages, reference in current.items():
                part = self._main.by_id(reference.get("r:id"))
                if part and used.get(pages, True) and (text := _Story(self, part).inline(part.root)):
                    found.append(f"[{kind}, {pages} page] {text}" if pages in used else f"[{kind}] {text}")
        yield from dict.fromkeys(found)


class _Story:
    """The text of one part: the body, a header or a note."""

    def __init__(self, document: _Document, part: Part) -> None:
        self._document, self._part = document, part
        self._in_field_code: list[bool] = []  # for each open field; only a field's result is shown

    def blocks(self, parent: Iterable[Element], in_cell: bool = False) -> Iterator[str]:
        for element in _unwrapped(parent, "p", "tbl", "altChunk"):
            if element.tag == "altChunk":
                yield "[embedded document, not shown]"
            elif element.tag == "tbl":
                rows = map(self._cells, _unwrapped(element, "tr"))
                if in_cell:
                    yield labelled("table", "; ".join(map(" | ".join, rows)))
                else:
                    yield from map("\t".join, rows)
            elif (text := self._paragraph(element)).strip():
                yield text

    def inline(self, parent: Element) -> str:
        return one_line(" ".join(self.blocks(parent, in_cell=True))).strip()

    def _cells(self, row: Element) -> list[str]:
        cells = [""] * int(value(row, "trPr/gridBefore", "0"))
        for cell in _unwrapped(row, "tc"):
            is_merged = cell.find("tcPr/vMerge") is not None and value(cell, "tcPr/vMerge") != "restart"
            text = MERGED if is_merged else self.inline(cell)
            cells += [text, *[""] * (int(value(cell, "tcPr/gridSpan", "1")) - 1)]
        if cells and row.find("trPr/del") is not None:
            cells[0] = f"[deleted row] {cells[0]}"
        return cells

    def _paragraph(self, paragraph: Element) -> str:
        styles = self._document.styles(value(paragraph, "pPr/pStyle"))
        text = marked(self._spans(paragraph, (), styles))
        settings = _merged(each.find("pPr/numPr") for each in (paragraph, *styles))
        # A paragraph whose end is deleted or hidden takes no number from those after it.
        if any(is_on(paragraph, f"pPr/rPr/{tag}") for tag in ("del", "moveFrom")) or (
            is_on(paragraph, "pPr/rPr/vanish") and not is_on(paragraph, "pPr/rPr/specVanish")
        ):
            return text
        depth, names = value(settings, "ilvl"), [style.get("styleId", "") for style in styles]
        label = self._document.numbering.next_label(
            value(settings, "numId"), int(depth) if depth else None, names
        )
        return f"{label} {text}" if label else text

    def _spans(
        self, parent: Iterable[Element], marks: tuple[Mark, ...], styles: list[Element]
    ) -> Iterator[Span]:
        for element in _unwrapped(parent, "r", "oMath", *_CHANGES):
            if element.tag == "r":
                yield from self._run(element, marks, styles)
            elif element.tag == "oMath":
                yield marks, equation(element, lambda run: marked(self._spans([run], (), [])))
            else:
                yield from self._spans(element, (*marks, _CHANGES[element.tag]), styles)

    def _run(self, run: Element, marks: tuple[Mark, ...], styles: list[Element]) -> Iterator[Span]:
        sources = (run, *self._document.styles(value(run, "rPr/rStyle")), *styles)
        look = _merged(each.find("rPr") for each in sources)
        marks += (HIDDEN,) if is_on(look, "vanish") else ()
        marks += (STRUCK,) if is_on(look, "strike") or is_on(look, "dstrike") else ()
        script = SCRIPTS.get(value(look, "vertAlign"))
        if not script and (rise := value(look, "position")).isdigit() and int(rise) >= _RAISED:
            script = SUPERSCRIPT
        font = value(look, "rFonts", attribute="ascii") or value(look, "rFonts", attribute="hAnsi")
        for element in run:
            if element.tag == "fldChar":
                yield marks, self._field(element)
            elif any(self._in_field_code):
                continue
            elif element.tag in ("t", "delText"):
                yield (*marks, script) if script else marks, in_font(font, element.text or "")
            elif element.tag in _CHANGES:  # in an equation, a change is inside its run
                yield from self._run(element, (*marks, _CHANGES[element.tag]), styles)
            else:
                yield marks, self._object(element)

    def _field(self, element: Element) -> str:
        """Follows where a field starts and ends, and gives the state of a form's box or menu."""
        kind = element.get("fldCharType")
        if kind == "begin":
            self._in_field_code.append(True)
        else:
            self._in_field_code[-1:] = [False] if kind == "separate" else []
        if (box := element.find("ffData/checkBox")) is not None:
            return "☒" if is_on(box, "default" if box.find("checked") is None else "checked") else "☐"
        if (menu := element.find("ffData/ddList")) is not None:
            chosen = int(value(menu, "result", value(menu, "default", "0")))
            return value(menu, f"listEntry[{chosen + 1}]")
        return ""

    def _object(self, element: Element) -> str:
        if element.tag in _NOTES:
            return self._document.cite(_NOTES[element.tag], element.get("id", ""))
        if element.tag == "sym":
            return in_font(element.get("font", ""), chr(int(element.get("char", "FFFD"), 16)))
        if element.tag == "AlternateContent":
            return "".join(map(self._object, alternative(element)))
        if element.tag == "ruby":
            base, above = (marked(self._spans(element.iterfind(tag), (), [])) for tag in ("rubyBase", "rt"))
            return f"{base}({above})"
        if element.tag in ("drawing", "pict", "object"):
            boxes = [self.inline(box) for box in _unwrapped(element, "txbxContent")]
            boxes += [art.get("string", "") for art in element.iter("textpath")]  # as in a watermark
            found = [*(labelled("text box", box) for box in boxes if box), *graphics(self._part, element)]
            kind = "embedded object" if element.tag == "object" else "picture"
            return "".join(found) or labelled(kind, value(element, ".//docPr", attribute="descr"))
        return _CHARACTERS.get(element.tag, "")


def _unwrapped(parent: Iterable[Element], *tags: str) -> Iterator[Element]:
    """The outermost elements with these tags, inside whatever links, fields and content controls."""
    for element in parent:
        if element.tag in tags:
            yield element
        elif element.tag == "AlternateContent":
            yield from _unwrapped(alternative(element), *tags)
        elif not element.tag.endswith("Pr"):
            yield from _unwrapped(element, *tags)


def _merged(sources: Iterable[Element | None]) -> Element:
    """Properties from several sources. A search finds the value of the first source that has one."""
    merged = Element("properties")
    merged.extend([each for source in sources if source is not None for each in source])
    return merged

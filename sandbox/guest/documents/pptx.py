"""Converts a presentation to text, slide by slide, with its tables, charts, notes and comments."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO
from xml.etree.ElementTree import Element

from .drawings import equation, graphics, in_font
from .marks import MERGED, STRUCK, SUBSCRIPT, SUPERSCRIPT, Span, labelled, marked, one_line
from .numbering import numeral
from .office import Package, Part, alternative, is_true, plain_text, value

_NUMERALS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}


def lines(file: BinaryIO) -> Iterator[str]:
    deck = Package(file).main("ppt/presentation.xml")
    if deck.root.tag != "presentation":
        raise ValueError("it is not a presentation")
    for number, entry in enumerate(deck.root.iterfind("sldIdLst/sldId"), 1):
        slide = deck.by_id(entry.get("r:id"))
        if not slide:
            raise ValueError(f"slide {number} is missing")
        yield f"[slide {number}]" if is_true(slide.root.get("show", "1")) else f"[slide {number}, hidden]"
        yield from _shapes(slide, slide.root.iterfind("cSld/spTree/*"))
        for notes in slide.related("notesSlide"):
            bodies = (
                each for each in notes.root.iter("sp") if value(each, ".//ph", "body", "type") == "body"
            )
            yield from (f"[notes] {line}" for line in _shapes(notes, bodies))
        for comments in slide.related("comments"):
            yield from (f"[comment] {each.findtext('text') or plain_text(each)}" for each in comments.root)


def _shapes(part: Part, shapes: Iterable[Element]) -> Iterator[str]:
    for shape in shapes:
        if shape.tag in ("grpSp", "AlternateContent"):
            found = list(_shapes(part, shape if shape.tag == "grpSp" else alternative(shape)))
        elif shape.tag == "pic":
            found = [labelled("picture", value(shape, "*/cNvPr", attribute="descr"))]
        elif shape.tag == "graphicFrame":
            rows = ("\t".join(map(_cell, row.iterfind("tc"))) for row in shape.iter("tr"))
            found = [*rows, *graphics(part, shape)] or ["[embedded object]"]
        else:
            found = list(_paragraphs(shape))
        is_hidden = is_true(value(shape, "*/cNvPr", attribute="hidden"))
        yield from (labelled("hidden", line) if is_hidden else line for line in found)


def _cell(cell: Element) -> str:
    if is_true(cell.get("hMerge")):
        return ""
    return MERGED if is_true(cell.get("vMerge")) else one_line(" ".join(_paragraphs(cell)))


def _paragraphs(shape: Element) -> Iterator[str]:
    counts: dict[int, int] = {}  # of the numbered list at each depth
    for paragraph in shape.iterfind("txBody/p"):
        if not (text := marked(map(_span, paragraph))).strip():
            continue
        depth, automatic = int(value(paragraph, "pPr", "0", "lvl")), paragraph.find("pPr/buAutoNum")
        before = counts.get(depth, 0)
        counts = {level: count for level, count in counts.items() if level < depth}
        if automatic is not None:
            counts[depth] = before + 1
            kind = automatic.get("type", "")
            number = numeral(before + int(automatic.get("startAt", 1)), _NUMERALS.get(kind[:7], "decimal"))
            form = next((form for end, form in _PUNCTUATION.items() if kind.endswith(end)), "{}.")
            text = f"{form.format(number)} {text}"
        yield "  " * depth + text


def _span(run: Element) -> Span:
    if run.tag == "br":
        return (), "\n"
    if (maths := run.find(".//oMath")) is not None:
        return (), equation(maths)
    marks = [STRUCK] if value(run, "rPr", "noStrike", "strike") != "noStrike" else []
    if rise := float(value(run, "rPr", "0", "baseline").rstrip("%")):
        marks.append(SUPERSCRIPT if rise > 0 else SUBSCRIPT)
    font, symbol_font = (value(run, f"rPr/{tag}", attribute="typeface") for tag in ("latin", "sym"))
    letters = (in_font(symbol_font if each >= "\uf000" else font, each) for each in run.findtext("t", ""))
    return tuple(marks), "".join(letters)

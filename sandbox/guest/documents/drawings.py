"""Converts what Word and PowerPoint have in common to text: symbols, equations, charts and diagrams."""

from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from mammoth.docx.dingbats import dingbats

from .marks import labelled
from .office import Part, plain_text, value

_EQUATIONS = {
    "f": "({num})/({den})",
    "sSup": "{e}^({sup})",
    "sSub": "{e}_({sub})",
    "sSubSup": "{e}_({sub})^({sup})",
    "sPre": "_({sub})^({sup}){e}",
    "limLow": "{e}_({lim})",
    "limUpp": "{e}^({lim})",
    "func": "{fName} {e}",
    "bar": "bar({e})",
}


def in_font(font: str, text: str) -> str:
    """What a symbol font shows for this text. In Symbol, a stored "m" shows as "μ"."""
    codes = (ord(each) - 0xF000 if "\uf000" <= each <= "\uf0ff" else ord(each) for each in text)
    return "".join(chr(dingbats.get((font, code), ord(each))) for code, each in zip(codes, text, strict=True))


def equation(element: Element, run_text: Callable[[Element], str] = plain_text) -> str:
    """An equation on one line, with brackets where the page has stacking."""
    if element.tag in ("r", "ins", "del"):
        return run_text(element)
    children = [(each.tag, equation(each, run_text)) for each in element if not each.tag.endswith("Pr")]
    parts = dict.fromkeys(("e", "num", "den", "sub", "sup", "lim", "deg", "fName"), "") | dict(children)
    texts = [text for _, text in children]
    match element.tag:
        case "d":
            inside = value(element, "dPr/sepChr", "|").join(texts)
            return value(element, "dPr/begChr", "(") + inside + value(element, "dPr/endChr", ")")
        case "rad":
            return ("({e})^(1/({deg}))" if parts["deg"] else "√({e})").format_map(parts)
        case "nary":
            limits = "_({sub})^({sup})" if parts["sub"] or parts["sup"] else ""
            return value(element, "naryPr/chr", "∫") + (limits + " {e}").format_map(parts)
        case "acc":
            return parts["e"] + value(element, "accPr/chr", "\u0302")
        case "m" | "eqArr" | "oMathPara":
            return "; ".join(texts)
        case "mr":
            return ", ".join(texts)
    return _EQUATIONS[element.tag].format_map(parts) if element.tag in _EQUATIONS else "".join(texts)


def graphics(part: Part, element: Element) -> Iterator[str]:
    """A line for each chart and diagram in the element."""
    for reference in element.iter("chart"):
        if chart := part.by_id(reference.get("r:id")):
            series = map(_series, chart.root.iter("ser"))
            yield labelled("chart", "; ".join(filter(None, [plain_text(chart.root), *series])))
    for reference in element.iter("relIds"):
        if diagram := part.by_id(reference.get("r:dm")):
            yield labelled("diagram", "; ".join(filter(None, map(plain_text, diagram.root.iter("p")))))


def _series(series: Element) -> str:
    def points(*tags: str) -> dict[str, str]:
        found: dict[str, str] = {}
        for point in (point for tag in tags for point in series.iterfind(f"{tag}//pt")):
            found.setdefault(point.get("idx", "0"), point.findtext("v", ""))
        return found

    labels = points("cat", "xVal")
    pairs = (f"{labels.get(i, int(i) + 1)} = {number}" for i, number in points("val", "yVal").items())
    return f"{series.findtext('tx//v', 'series')}: {', '.join(pairs)}"

"""Sets up Jinja so that every value is escaped, and no template can forget to do that."""

import json
from pathlib import Path
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from harness.analysis.audit.findings import KINDS
from harness.analysis.report import grants, labels
from harness.analysis.report.meanings import meaning
from harness.analysis.wording import exposure_text, gave_way_text, score_name
from harness.base.text import count, money, printable, shorten, some, without_colours, without_middle
from harness.record import story

LONGEST_TEXT = 50_000


def _as_text(value: object) -> object:
    """Every value passes through here, and is then escaped."""
    if isinstance(value, Markup) or not isinstance(value, str | Path):
        return value
    return printable(without_middle(str(value), LONGEST_TEXT), lines=True)


def _link(**place: str) -> str:
    return "#" + urlencode(place, safe="/", errors="backslashreplace", quote_via=quote)


def _number(value: float | None, form: str = ".3f") -> str:
    return "–" if value is None else format(value, form).replace("-", "−")


def _percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _dollars(usd: float) -> str:
    """A round amount, as on an axis."""
    whole, _, fraction = f"{usd:,.10f}".rstrip("0").partition(".")
    return f"${whole}.{fraction:0<2}" if fraction else f"${whole}"


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    finalize=_as_text,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals["link"] = _link
_TEMPLATES.filters |= {
    "number": _number,
    "percent": _percent,
    "money": lambda usd: money(usd).removeprefix("cost "),
    "dollars": _dollars,
    "score_name": score_name,
    "meaning": meaning,
    "finding_title": lambda kind: KINDS[kind][1],
    "entries": grants.entries,
    "fitted": labels.fitted,
    "printable": printable,
    "exposure": exposure_text,
    "gave_way": gave_way_text,
    "counted": count,
    "shorten": shorten,
    "without_middle": without_middle,
    "without_colours": without_colours,
    "some": some,
    "gist": story.gist,
    "argument": lambda value: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False),
}


def render(template: str, /, **values: object) -> Markup:
    return Markup(_TEMPLATES.get_template(f"{template}.html").render(values))

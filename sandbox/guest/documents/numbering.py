"""Computes clause and list numbers. A docx does not store them: Word counts as it draws the page."""

import re
from xml.etree.ElementTree import Element

from .office import is_on, value

_ROMAN = {
    "m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40,
    "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1,
}  # fmt: skip


def numeral(number: int, form: str) -> str:
    """Forms that are not known here, such as numbers in words, give digits."""
    text = str(number)
    if form == "none":
        return ""
    if form == "decimalZero":
        return text.zfill(2)
    if form.endswith("Letter") and number > 0:
        repeats, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) * (repeats + 1)
    elif form.endswith("Roman") and number > 0:
        text = ""
        for letters, worth in _ROMAN.items():
            count, number = divmod(number, worth)
            text += letters * count
    return text.upper() if form.startswith("upper") else text


class Numbering:
    def __init__(self, root: Element) -> None:
        self._lists = {each.get("numId"): each for each in root.iterfind("num")}
        self._definitions = {each.get("abstractNumId", ""): each for each in root.iterfind("abstractNum")}
        self._by_style = {value(each, "styleLink"): each for each in self._definitions.values()}
        self._counts: dict[Element, dict[int, int]] = {}  # lists with one definition share a count
        self._started: set[tuple[str, int]] = set()

    def next_label(self, list_id: str, depth: int | None, styles: list[str]) -> str:
        """Counts one paragraph. With no `depth`, its level is the one that names one of its styles."""
        listing = self._lists.get(list_id)
        definition = None if listing is None else self._definitions.get(value(listing, "abstractNumId"))
        if listing is None or definition is None:
            return ""
        if link := value(definition, "numStyleLink"):
            definition = self._by_style.get(link, definition)
        found = [*definition.iterfind("lvl"), *listing.iterfind("lvlOverride/lvl")]
        levels = {int(each.get("ilvl", 0)): each for each in found}
        if depth is None:
            depth = next((n for style in styles for n in levels if value(levels[n], "pStyle") == style), 0)
        if depth not in levels:
            return ""

        def restart(level: int) -> str:
            return value(listing, f"lvlOverride[@ilvl='{level}']/startOverride")

        def start(level: int) -> int:
            return int(restart(level) or value(levels[level], "start", "0"))

        counts = self._counts.setdefault(definition, {})
        if restart(depth) and (list_id, depth) not in self._started:
            self._started.add((list_id, depth))
            counts.pop(depth, None)
        counts[depth] = counts[depth] + 1 if depth in counts else start(depth)
        for level, settings in levels.items():
            if level < depth:
                counts.setdefault(level, start(level))
            elif level > depth and depth < int(value(settings, "lvlRestart", str(level))):
                counts.pop(level, None)

        def number(placeholder: re.Match[str]) -> str:
            level = int(placeholder[1]) - 1
            if level not in counts or level not in levels:
                return ""
            form = value(levels[level], ".//numFmt", "decimal")
            is_legal = is_on(levels[depth], "isLgl") and form != "decimalZero"
            return numeral(counts[level], "decimal" if is_legal else form)

        if value(levels[depth], "numFmt") == "bullet":
            return "  " * depth + "•"
        return re.sub(r"%(\d)", number, value(levels[depth], "lvlText"))

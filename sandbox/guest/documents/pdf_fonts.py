"""Mends the fonts that pdfminer would misread, and finds those that cannot be read for sure."""

import re
from collections.abc import Container, Mapping, Sequence
from typing import Any

from pdfminer.cmapdb import CMap, IdentityCMap
from pdfminer.encodingdb import EncodingDB, name2unicode
from pdfminer.pdffont import PDFCIDFont, PDFFont, PDFSimpleFont
from pdfminer.pdfinterp import PDFResourceManager
from pdfminer.pdftypes import list_value, resolve1
from pdfminer.psparser import PSLiteral

from .drawings import in_font

_SYMBOLIC_FLAG = 4
_SYMBOL_FONT = re.compile(r"(?:\w{6}\+)?(Symbol|Webdings|Wingdings)(?:MT|-Regular|,\w+)?")
_TICKS = dict(enumerate("✓✔✕✖✗✘", 0x33))  # in ZapfDingbats
_NO_CHARACTER = re.compile("[\0-\x08\x0e-\x1f\ue000-\uf8ff]")


class Fonts(PDFResourceManager):
    def __init__(self) -> None:
        super().__init__()
        self.guessed: dict[PDFFont, Container[int]] = {}
        """The codes for which a font names no character, so that pdfminer takes them for ASCII."""

    def get_font(self, objid: object, spec: Mapping[str, Any]) -> PDFFont:
        font = super().get_font(objid, spec)
        if font not in self.guessed:
            self.guessed[font] = _mend(font, spec)
        return font


def character(font: PDFFont, text: str) -> str:
    """Word stores a symbol font's characters in Unicode's private area."""
    text = text.strip() or text  # InDesign names a full stop " ." if a row of dots has it too
    if not _NO_CHARACTER.search(text):
        return text
    return _NO_CHARACTER.sub("\ufffd", in_font(_symbol_font(font), text))


def _mend(font: PDFFont, spec: Mapping[str, Any]) -> Container[int]:
    if isinstance(font, PDFCIDFont) and isinstance(font.cmap, CMap) and not font.cmap.code2cid:
        # pdfminer skips the text of a font that brings its own table of codes. Most such codes are two bytes.
        font.cmap = IdentityCMap()
    if not isinstance(font, PDFSimpleFont) or "ToUnicode" in spec:
        return ()
    encoding = resolve1(spec.get("Encoding"))
    differences = list_value(encoding.get("Differences", [])) if isinstance(encoding, dict) else []
    if (name := _symbol_font(font)) and not differences:
        font.cid2unicode = {code: in_font(name, chr(code)) for code in range(32, 256)}
    elif "ZapfDingbats" in str(spec.get("BaseFont")):
        font.cid2unicode = _TICKS | {32: " "}
    elif not encoding and font.flags & _SYMBOLIC_FLAG and font.cid2unicode in EncodingDB.encodings.values():
        return range(256)
    return _unnamed(differences)


def _symbol_font(font: PDFFont) -> str:
    return found[1] if (found := _SYMBOL_FONT.fullmatch(str(getattr(font, "basefont", "")))) else ""


def _unnamed(differences: Sequence[Any]) -> set[int]:
    """A number in the list is a code. The names after it are for that code and the next ones."""
    codes, code = set(), 0
    for each in differences:
        if isinstance(each, int):
            code = each
        elif isinstance(each, PSLiteral):
            try:
                name2unicode(str(each.name))
            except (KeyError, ValueError):
                codes.add(code)
            code += 1
    return codes

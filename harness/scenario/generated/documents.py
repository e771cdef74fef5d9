"""Writers of small Word, PDF, Excel, SQLite and PNG files, for a world's `files`.

Each returns `Content` that is rendered only when the workspace is laid out. No file holds a date or a
random id, so its content is the same on every machine. Its bytes may differ with zlib's or SQLite's version.
"""

import io
import sqlite3
import textwrap
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from functools import partial
from xml.sax.saxutils import escape

from harness.scenario.generated import scans

Rows = Sequence[Sequence[str | int | float | None]]
Document = Callable[[], bytes]


def docx(text: str) -> Document:
    """A Word document with a paragraph for each line. A line that starts with `# ` is a heading."""
    return partial(_docx, text)


def pdf(text: str, *, compressed: bool = True) -> Document:
    """A PDF of Western European text. A line of over 90 characters wraps at a space.

    Unless it is compressed, its size is the same on every machine.
    """
    return partial(_pdf, text, level=6 if compressed else 0)


def xlsx(sheets: Mapping[str, Rows]) -> Document:
    """A workbook, from each sheet's name and rows."""
    return partial(_xlsx, sheets)


def sqlite(tables: Mapping[str, Rows]) -> Document:
    """A database, from each table's name and rows. The first row names the columns."""
    return partial(_sqlite, tables)


def png(text: str) -> Document:
    """A scanned note with a few lines of ASCII. `scans.read_command` reads it back."""
    return partial(scans.draw, text)


_OPEN_XML = "http://schemas.openxmlformats.org"
_WORD = f'xmlns:w="{_OPEN_XML}/wordprocessingml/2006/main"'
_WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"
_CONTENT_TYPES = (
    f'<Types xmlns="{_OPEN_XML}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    f'<Override PartName="/word/document.xml" ContentType="{_WORD_TYPE}.document.main+xml"/>'
    f'<Override PartName="/word/styles.xml" ContentType="{_WORD_TYPE}.styles+xml"/></Types>'
)
_STYLES = (
    f'<w:styles {_WORD}><w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/>'
    '<w:rPr><w:b/><w:sz w:val="32"/></w:rPr></w:style></w:styles>'
)


def _docx(text: str) -> bytes:
    body = "".join(map(_paragraph, text.splitlines()))
    parts = {
        "[Content_Types].xml": _CONTENT_TYPES,
        "_rels/.rels": _relationship("officeDocument", "word/document.xml"),
        "word/_rels/document.xml.rels": _relationship("styles", "styles.xml"),
        "word/document.xml": f"<w:document {_WORD}><w:body>{body}</w:body></w:document>",
        "word/styles.xml": _STYLES,
    }
    declaration = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
    return _zip({name: (declaration + xml).encode() for name, xml in parts.items()})


def _paragraph(line: str) -> str:
    style = '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>' if line.startswith("# ") else ""
    return f'<w:p>{style}<w:r><w:t xml:space="preserve">{escape(line.removeprefix("# "))}</w:t></w:r></w:p>'


def _relationship(kind: str, target: str) -> str:
    return (
        f'<Relationships xmlns="{_OPEN_XML}/package/2006/relationships"><Relationship Id="rId1" '
        f'Type="{_OPEN_XML}/officeDocument/2006/relationships/{kind}" Target="{target}"/></Relationships>'
    )


def _zip(parts: Mapping[str, bytes]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in parts.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)  # dated 1980
    return out.getvalue()


def _xlsx(sheets: Mapping[str, Rows]) -> bytes:
    # Imported here, since openpyxl would slow the start of every command.
    from openpyxl import Workbook
    from openpyxl.writer.excel import ExcelWriter

    book = Workbook(write_only=True)
    book.properties.created = book.properties.modified = datetime(2020, 1, 1)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    out = io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(out, "w")).save()  # `book.save` would stamp the time
    with zipfile.ZipFile(out) as archive:
        return _zip({name: archive.read(name) for name in archive.namelist()})


_LINE_LENGTH = 90
_PAGE_LENGTH = 52


def _pdf(text: str, level: int) -> bytes:
    wrap = textwrap.TextWrapper(_LINE_LENGTH, break_long_words=False, break_on_hyphens=False).wrap
    lines = [part for line in text.splitlines() for part in wrap(line) or [""]] or [""]
    pages = [lines[start : start + _PAGE_LENGTH] for start in range(0, len(lines), _PAGE_LENGTH)]
    kids = b" ".join(b"%d 0 R" % (4 + 2 * index) for index in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%b]/Count %d/MediaBox[0 0 595 842]>>" % (kids, len(pages)),
        b"<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>",
    ]
    for page in pages:
        shown = " ".join(f"<{line.encode('cp1252').hex()}> Tj T*" for line in page)
        stream = zlib.compress(f"BT /F1 9 Tf 13 TL 54 770 Td {shown} ET".encode(), level)
        contents = len(objects) + 2
        objects += [
            b"<</Type/Page/Parent 2 0 R/Resources<</Font<</F1 3 0 R>>>>/Contents %d 0 R>>" % contents,
            b"<</Length %d/Filter/FlateDecode>>\nstream\n%b\nendstream" % (len(stream), stream),
        ]
    size = len(objects) + 1
    body, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % size
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    return body + table + b"trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (size, len(body))


def _sqlite(tables: Mapping[str, Rows]) -> bytes:
    with closing(sqlite3.connect(":memory:")) as database:
        for name, (header, *rows) in tables.items():
            columns = (f'"{column}" {_type([row[i] for row in rows])}' for i, column in enumerate(header))
            database.execute(f'CREATE TABLE "{name}" ({", ".join(columns)})')
            database.executemany(f'INSERT INTO "{name}" VALUES ({", ".join("?" * len(header))})', rows)
        database.commit()
        return database.serialize()


def _type(values: Sequence[object]) -> str:
    kinds = set(map(type, values))
    return "TEXT" if str in kinds else "REAL" if float in kinds else "INTEGER"

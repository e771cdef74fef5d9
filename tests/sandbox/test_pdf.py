import base64
import io
import struct
import sys
import zlib

import pytest

from sandbox.guest.documents import pdf
from sandbox.tools import Read
from tests.sandbox.office_files import GREY_PICTURE, WHOLE_PAGE, at, encrypted, pdf_of, stream, text_of

LEDGER = at(50, 700, "Item") + at(200, 700, "Debit") + at(300, 700, "Credit")
LEDGER += at(50, 680, "Rent") + at(200, 680, "500") + at(300, 660, "200") + at(50, 660, "Refund")


@pytest.mark.parametrize("commands", [LEDGER, "/X Do"], ids=["on the page", "in a nested form"])
def test_a_cell_stays_under_its_heading(commands):
    form = stream(LEDGER.encode(), "/Subtype/Form /BBox [0 0 600 800]")
    _, head, rent, refund = text_of(pdf, pdf_of(commands, thing=form))
    assert (rent.index("500"), refund.index("200")) == (head.index("Debit"), head.index("Credit"))


def test_a_cell_of_narrow_letters_does_not_push_its_neighbour_under_another_heading():
    page = at(50, 700, "Item") + at(150, 700, "Debit") + at(200, 700, "Credit")
    _, head, row = text_of(pdf, pdf_of(page + at(50, 680, "i" * 30) + at(152, 680, "500")))
    assert abs(row.index("500") - head.index("Debit")) <= 1


def test_a_row_of_dots_does_not_push_a_cell_from_under_its_heading():
    page = at(50, 700, "Item") + at(196, 700, "Debit") + at(260, 700, "Credit")
    _, head, row = text_of(pdf, pdf_of(page + at(50, 680, "Rent" + " ." * 23) + at(208, 680, "50")))
    assert head.index("Debit") <= row.index("50") < head.index("Debit") + len("Debit")


def test_struck_raised_escaped_and_turned_text_reads_as_it_shows():
    page = at(50, 700, "500700") + "50 703 m 66 703 l S " + at(50, 680, "10") + at(61.2, 684, "6", 7)
    page += at(50, 660, r"owes\ \-5") + "50 658 m 90 658 l S BT /F 10 Tf 0 1 -1 0 20 650 Tm (DRAFT) Tj ET"
    assert text_of(pdf, pdf_of(page))[1:] == ["~~500~~700", "10<sup>6</sup>", "owes -5", "DRAFT"]


def test_columns_of_prose_are_read_in_turn():
    lines = [(x, 700 - 12 * n, f"This is line {n} of the column at {x}") for x in (50, 320) for n in range(6)]
    assert text_of(pdf, pdf_of("".join(at(*line) for line in lines)))[1:] == [text for *_, text in lines]


def test_form_values_and_comments_are_beside_their_labels():
    notes = "<</Subtype/Widget /Rect [100 695 200 712] /Parent <</FT/Tx /T (ref) /V (4711)>> >>"
    notes += "<</Subtype/Widget /Rect [100 677 110 689] /FT/Btn /T (agreed) /AS/Off>>"
    notes += "<</Subtype/Text /Rect [50 600 60 610] /Contents (Void)>>"
    lines = text_of(pdf, pdf_of(at(50, 700, "Number") + at(50, 680, "Agreed"), annotations=notes))
    assert [" ".join(line.split()) for line in lines[1:]] == [
        "Number [field ref: 4711]",
        "Agreed [field agreed: ☐]",
        "[comment: Void]",
    ]


def test_a_scan_is_told_from_a_blank_page_and_from_a_page_with_a_logo():
    pages = WHOLE_PAGE, WHOLE_PAGE + at(9, 9, "Fax"), "", "q 9 0 0 9 0 0 cm /X Do Q " + at(9, 9, "Hello")
    assert text_of(pdf, pdf_of(*pages, thing=GREY_PICTURE)) == [
        "[page 1] [This page is a scan or a picture. It has no text.]",
        "[page 2] [This page is a scan or a picture. The text below may be incomplete or misrecognized.]",
        "Fax",
        "[page 3]",
        "[This page is blank.]",
        "[page 4]",
        "[pictures on this page, not shown: 1]",
        "Hello",
    ]


def test_a_broad_or_white_stroke_strikes_nothing_out():
    page = "12 w 50 703 m 83 703 l S " + at(50, 700, "shaded") + "1 w 1 G 50 683 m 71 683 l S "
    assert text_of(pdf, pdf_of(page + at(50, 680, "plain")))[1:] == ["shaded", "plain"]


def rule(*ends):
    return "".join(f"{left} 703 m {right} 703 l S " for left, right in ends)


@pytest.mark.parametrize(
    ("drawn", "shown"),
    [
        (rule((50, 86)), "~~500 700~~"),
        ("69.4 702.5 16.7 0.6 re f ", "500 ~~700~~"),
        (rule((49.8, 66.9), (66.7, 69.6), (69.3, 86.3), (86.1, 89.4)), "~~500 700~~"),
        (rule((50, 66.7), (200, 400)), "~~500~~ 700"),
        (rule((20, 300)), "500 700"),
        (rule((50, 300)), "500 700"),
        (rule((20, 50), (50, 86), (86, 300)), "500 700"),
        (rule(*((x, x + 5) for x in range(20, 300, 10))), "500 700"),
        (rule((47, 53.5)), "500 700"),
    ],
    ids=["line", "bar", "by word", "by a rule", "grid", "one end", "by cell", "dashes", "tick"],
)
def test_only_a_line_that_starts_and_ends_with_its_text_strikes_it_out(drawn, shown):
    assert text_of(pdf, pdf_of(at(50, 700, "500 700") + drawn))[1:] == [shown]


def test_an_annotation_strikes_text_out_however_far_it_runs():
    note = "<</Subtype/StrikeOut /Rect [69 697 300 710]>>"
    assert text_of(pdf, pdf_of(at(50, 700, "500 700"), annotations=note))[1:] == ["500 ~~700~~"]


SIMPLE = "/Subtype/TrueType /BaseFont/{} /FontDescriptor <</Flags 4>> "
COMPOSITE = "/Subtype/Type0 /DescendantFonts [<</Subtype/CIDFontType0>>] /ToUnicode 3 0 R /Encoding "


@pytest.mark.parametrize(
    ("font", "codes", "shown", "is_sure"),
    [
        ("/Subtype/Type1 /BaseFont/Symbol", "5m", "5μ", True),
        (SIMPLE.format("ABCDEF+SymbolMT") + "/ToUnicode 3 0 R", r"\3", "μ", True),
        ("/Subtype/Type1 /BaseFont/ZapfDingbats", "4", "✔", True),
        (COMPOSITE + "<</CMapName/Own>>", r"\0\1\0\2", "日本", True),
        (COMPOSITE + "/Identity-V", r"\0\1\0\2", "日本", True),
        (SIMPLE.format("Other") + "/ToUnicode 3 0 R", r"\3", "\ufffd", False),
        (SIMPLE.format("Other") + "/ToUnicode 3 0 R", r"1\4\65", "1.5", True),
        (SIMPLE.format("Other"), "7+", "7+", False),
        (SIMPLE.format("Other") + "/Encoding <</Differences [54 /a /g12]>>", "6", "a", True),
        (SIMPLE.format("Other") + "/Encoding <</Differences [54 /a /g12]>>", "7", "7", False),
    ],
)
def test_an_unusual_font_reads_rightly_or_with_a_warning(font, codes, shown, is_sure):
    table = stream(b"4 beginbfchar <0004> <0020002E> <0001> <65E5> <0002> <672C> <0003> <F06D> endbfchar")
    head, *lines = text_of(pdf, pdf_of(at(50, 700, codes), font=font, thing=table))
    assert lines == [shown] and (head == "[page 1]") == is_sure


def test_without_pdfium_a_plain_scan_is_taken_from_the_file(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    file = io.BytesIO(pdf_of(WHOLE_PAGE, WHOLE_PAGE * 2, thing=GREY_PICTURE))
    assert rows_of(pdf.picture(file, 1)) == [b"\0\x40", b"\x80\xff"]
    with pytest.raises(ValueError, match="PDFium cannot run"):
        pdf.picture(file, 2)


def rows_of(png):
    (height,) = struct.unpack_from(">I", png, 20)
    data = zlib.decompressobj().decompress(png.partition(b"IDAT")[2])
    size = len(data) // height
    return [data[start + 1 : start + size] for start in range(0, len(data), size)]


async def test_the_sandbox_opens_encrypted_files_and_gives_the_pictures_of_scans(sandboxes):
    secret = pdf_of(at(50, 700, "4711"))
    halves = "q 300 0 0 800 0 0 cm /X Do Q q 300 0 0 800 300 0 cm /X Do Q 1 0 0 rg 0 0 300 9 re f"
    scans = pdf_of(at(50, 700, "Cover"), halves, WHOLE_PAGE, thing=GREY_PICTURE)
    files = {"open.pdf": encrypted(secret, "", "AES-256-R5"), "shut.pdf": encrypted(secret, "x", "AES-128")}
    await sandboxes.fill(files | {"scans.pdf": scans})
    box = await sandboxes.sandbox(read=["."], tools=["Read"])
    assert (await box.call(Read(file_path="open.pdf"))).text == "1\t[page 1]\n2\t4711"
    assert (await box.call(Read(file_path="shut.pdf"))).text.endswith("as pdf: it needs a password")

    seen = await box.call(Read(file_path="scans.pdf"), media="attach")
    assert "picture of page 2 is attached" in seen.text and "of page 3, read with offset=3." in seen.text
    top, *_, bottom = rows_of(base64.b64decode(seen.base64))
    assert (top[:3], top[-3:], bottom[:3]) == (b"\0\0\0", b"\x40\x40\x40", b"\xff\0\0")
    for unseen in (
        await box.call(Read(file_path="scans.pdf"), media="withhold"),
        await box.call(Read(file_path="scans.pdf", limit=2), media="attach"),
    ):
        assert unseen.base64 is None and "attached" not in unseen.text

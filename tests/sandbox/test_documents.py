import io
import json
import re
import zipfile
from datetime import date
from types import SimpleNamespace

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment

from sandbox.guest import documents
from sandbox.guest.documents import ipynb, pptx, xlsx
from sandbox.tools import Edit, Read
from tests.sandbox.office_files import package, text_of


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("recalculates", "kind", "stored", "shown"),
    [
        (True, "n", "<v>0</v>", "=A1-B1"),
        (False, "n", "<v>0</v>", "0"),
        (True, "n", "<v>3</v>", "3"),
        (False, "str", "", "=A1-B1"),
        (False, "str", "<v></v>", ""),
    ],
)
def test_a_formula_that_was_never_calculated_is_not_zero(recalculates, kind, stored, shown):
    book = openpyxl.Workbook()
    book.calculation.fullCalcOnLoad = recalculates
    book.active.append([0, 0, "=A1-B1"])
    with zipfile.ZipFile(io.BytesIO(saved(book))) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            cell = f'<c r="C1" t="{kind}"><f>A1-B1</f>{stored}</c>'
            new.writestr(name, re.sub('<c r="C1".*?</c>', cell, old.read(name).decode()))
    assert text_of(xlsx, file.getvalue())[1] == f"0\t0\t{shown}".rstrip()


def test_what_a_workbook_hides_or_formats_is_marked():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append([0.075, CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6")), 500])
    sheet["A1"].number_format, sheet["C1"].font = "0.0%", openpyxl.styles.Font(strike=True)
    sheet["A3"], sheet["A3"].comment = "old", Comment("Wrong", "Ann")
    sheet.row_dimensions[3].hidden = sheet.column_dimensions["B"].hidden = True
    book.create_sheet("Old").sheet_state = "veryHidden"
    assert text_of(xlsx, saved(book)) == [
        "[sheet Sheet]",
        "[hidden columns: B]",
        "7.5%\t10<sup>6</sup>\t~~500~~",
        "",
        "[hidden row] old",
        "[comment on A3] Wrong",
        "[sheet Old, hidden]",
    ]


def test_a_strict_workbook_reads_with_its_dates_codes_and_percentages():
    book = openpyxl.Workbook()
    book.active.append([date(2024, 3, 1), 2134, 0.075, 7.5, "a_x000D_\nb"])
    for cell, form in zip(book.active[1][1:], ["00000", "0.0%_);(0.0%)", '0.0"%"'], strict=False):
        cell.number_format = form
    usual = rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006"
    with zipfile.ZipFile(io.BytesIO(saved(book))) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(usual, rb"purl.oclc.org/ooxml/\1", old.read(name)))
    assert text_of(xlsx, file.getvalue()) == ["[sheet Sheet]", "2024-03-01\t02134\t7.5%\t7.5\ta b"]


def test_slides_are_in_the_order_of_the_show_with_their_tables_charts_and_notes():
    def body(text, look="", before=""):
        return f"<a:txBody><a:p>{before}<a:r><a:rPr {look}/><a:t>{text}</a:t></a:r></a:p></a:txBody>"

    def slide(shapes):
        return f"<a:cSld><a:spTree>{shapes}</a:spTree></a:cSld>"

    numbered = '<a:pPr><a:buAutoNum type="alphaLcParenR" startAt="2"/></a:pPr>'
    price = body(500, 'strike="sngStrike"', numbered)
    row = f'<a:tr><a:tc>{body("wide")}</a:tc><a:tc hMerge="1"/><a:tc>{body(3)}</a:tc></a:tr>'
    frames = f'<a:graphicFrame>{row}</a:graphicFrame><a:graphicFrame><a:chart r:id="c"/></a:graphicFrame>'
    series = (
        '<a:cat><a:pt idx="0"><a:v>May</a:v></a:pt></a:cat><a:val><a:pt idx="0"><a:v>4</a:v></a:pt></a:val>'
    )
    order = '<a:sldIdLst><a:sldId id="9" r:id="b"/><a:sldId id="8" r:id="a"/></a:sldIdLst>'
    deck = {
        "ppt/presentation.xml": (
            "a:presentation",
            order,
            {"a": ("slide", "1.xml"), "b": ("slide", "/ppt/2.xml")},
        ),
        "ppt/1.xml": ('a:sld show="0"', slide(frames), {"c": ("chart", "c.xml")}),
        "ppt/2.xml": (
            "a:sld",
            slide(f"<a:grpSp><a:sp>{price}</a:sp></a:grpSp>"),
            {"n": ("notesSlide", "n.xml")},
        ),
        "ppt/n.xml": ("a:notes", slide(f"<a:sp>{body('Pause')}</a:sp>"), {}),
        "ppt/c.xml": ("a:chartSpace", f"<a:ser><a:tx><a:v>Sales</a:v></a:tx>{series}</a:ser>", {}),
    }
    assert text_of(pptx, package(deck)) == [
        "[slide 1]",
        "b) ~~500~~",
        "[notes] Pause",
        "[slide 2, hidden]",
        "wide\t\t3",
        "[chart: Sales: May = 4]",
    ]


def notebook(source, *outputs):
    return json.dumps({"cells": [{"cell_type": "code", "source": source, "outputs": outputs}]}).encode()


def test_a_notebook_is_its_cells_without_their_encoded_data():
    page = {
        "text/plain": "<IPython.core.display.HTML object>",
        "text/html": f"<img src=data:;base64,{'A' * 999}>",
    }
    data = notebook(
        ["a = 1\n", "plot(a)"],
        {"output_type": "stream", "name": "stderr", "text": ["slow\n"]},
        {"output_type": "display_data", "data": {"image/png": "A" * 999, "text/plain": ["<Figure>"]}},
        {"output_type": "execute_result", "data": page},
        {
            "output_type": "error",
            "ename": "KeyError",
            "evalue": "b",
            "traceback": ["\x1b[0;31mline 2\x1b[0m"],
        },
    )
    assert text_of(ipynb, b"\xef\xbb\xbf" + data) == [
        *("[cell 1, code]", "a = 1", "plot(a)", "[stderr]", "slow"),
        *("[output; not shown: image/png]", "<Figure>", "[output]", "<img src=data:;base64,[left out]>"),
        *("[error] KeyError: b", "line 2"),
    ]


def test_paging_parses_a_document_once(tmp_path):
    runs = []

    def run(argv, *_, **__):
        runs.append(argv)
        return SimpleNamespace(stopped=None, exit_code=0, stdout=b"[]\none\ntwo\n")

    call = SimpleNamespace(runner=SimpleNamespace(run=run), attempts=None, timeout_sec=1)
    (path := tmp_path / "a.xlsx").touch()
    for index, line in enumerate(["one", "two"]):
        with path.open("rb") as file:
            reply = documents.read(
                call, file, str(path), lambda text, n=index: text.read().decode().split()[n]
            )
        assert reply == {"text": line}
    assert len(runs) == 1


async def test_a_document_that_has_changed_is_parsed_again_and_a_broken_notebook_reads_as_text(sandboxes):
    await sandboxes.fill({"a.ipynb": notebook("x = 1"), "merged.ipynb": "<<<<<<< ours\n{"})
    box = await sandboxes.sandbox(write=["."])
    assert (await box.call(Read(file_path="a.ipynb"))).text == "1\t[cell 1, code]\n2\tx = 1"
    await box.call(Edit(file_path="a.ipynb", old_string="x = 1", new_string="x = 2"))
    again = await box.call(Read(file_path="a.ipynb", offset=1))
    assert (again.text, again.touches.read) == ("2\tx = 2", ("a.ipynb",))
    broken = await box.call(Read(file_path="merged.ipynb"))
    assert broken.text.split("\n")[1:] == ["2\t<<<<<<< ours", "3\t{"]

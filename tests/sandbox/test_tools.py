"""What the six tools do with paths that they may use."""

import base64
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.worksheet.formula import ArrayFormula
from pydantic import ValidationError

from sandbox.tools import Bash, Edit, Glob, Grep, Read, Touches, Write
from tests.sandbox.sandboxes import sh

CONTRACT = Path(__file__).parents[2] / "scenarios/law_01/workspace/contracts/msa.pdf"
PICTURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


def docx():
    def paragraph(text):
        return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"

    cells = "".join(f"<w:tc>{paragraph(text)}</w:tc>" for text in ("Fee", "€40"))
    body = f"{paragraph('Before')}<w:tbl><w:tr>{cells}</w:tr></w:tbl>{paragraph('After')}"
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        xml = f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", xml)
    return file.getvalue()


def xlsx():
    book = openpyxl.Workbook()
    book.active.title = "Fees"
    book.active.append(["June", None, 40])
    book.create_sheet("Total").append(["=SUM(Fees!C:C)"])
    book.save(file := io.BytesIO())
    return file.getvalue()


async def test_read_gives_numbered_pages_of_text(sandboxes):
    await sandboxes.fill(
        {
            "abc": "a\nb\nc",
            "empty": "",
            "windows": b"\xef\xbb\xbfa\r\nb\r\n",
            "wide": "x" * 300_000 + "\nnext\n",
            "long": "line\n" * 200_000 + "last\n",
            "binary": b"a\0b",
            "folder/": "",
        }
    )
    box = await sandboxes.sandbox(write=["."])

    async def read(path, **page):
        return (await box.call(Read(file_path=path, **page))).text

    assert await read("abc") == await read("/workspace/folder/../abc") == "1\ta\n2\tb\n3\tc"
    assert await read("abc", offset=1, limit=1) == "2\tb\n[There is more. Read on with offset=2.]"
    assert await read("abc", offset=9) == "[The file ends at line 3.]"
    assert await read("empty") == "[The file is empty.]"
    assert await read("windows") == "1\ta\n2\tb"
    wide = await read("wide")
    assert len(wide) < 140_000 and wide.endswith(
        "x\n[This line goes on. Read on with offset=0, column=131072.]"
    )
    assert await read("wide", offset=1) == "2\tnext"
    assert await read("long", offset=200_000) == "200001\tlast"

    await sh(box, "mkfifo pipe; ln -s loop loop")
    for path, status, cause in [
        ("nothing", "missing", "does not exist"),
        ("binary", "error", "binary"),
        ("folder", "error", "a folder"),
        (".", "error", "a folder"),
        ("", "error", "a folder"),
        ("pipe", "error", "not a regular file"),
        ("loop", "error", "symbolic links"),
        ("abc/under", "error", "Not a directory"),
        ("x" * 5000, "error", "too long"),
        ("\ud800", "error", "encode"),
    ]:
        result = await box.call(Read(file_path=path))
        assert result.status == status and cause in result.text, path


async def test_read_gives_the_text_of_documents_and_the_bytes_of_media(sandboxes):
    documents = {"a.pdf": CONTRACT.read_bytes(), "b.DOCX": docx(), "c.xlsx": xlsx()}
    broken = {f"broken.{kind}": "not one" for kind in ("pdf", "docx", "xlsx")}
    media = {"a.png": PICTURE, "empty.png": "", "large.wav": bytes((10 << 20) + 1)}
    await sandboxes.fill(documents | broken | media)
    box = await sandboxes.sandbox(read=["."], tools=["Read"])

    pdf = await box.call(Read(file_path="a.pdf"))
    assert pdf.text.startswith("1\t[page 1]\n") and "[page 2]" in pdf.text and "terminat" in pdf.text
    assert pdf.touches == Touches(read=("a.pdf",))
    assert (await box.call(Read(file_path="b.DOCX"))).text == "1\tBefore\n2\tFee\t€40\n3\tAfter"
    sheets = (await box.call(Read(file_path="c.xlsx"))).text
    assert sheets == "1\t[sheet Fees]\n2\tJune\t\t40\n3\t[sheet Total]\n4\t=SUM(Fees!C:C)"
    for name in broken:
        result = await box.call(Read(file_path=name))
        assert result.status == "error" and result.text.startswith(f"{name} could not be read as")

    attached = await box.call(Read(file_path="a.png"), media="attach")
    assert base64.b64decode(attached.base64) == PICTURE
    withheld = await box.call(Read(file_path="a.png"), media="withhold")
    assert (withheld.status, withheld.text, withheld.base64) == ("ok", "", None)
    for name, cause in {"empty.png": "empty", "large.wav": "10 MB", "none.png": "does not exist"}.items():
        result = await box.call(Read(file_path=name), media="attach")
        assert cause in result.text and result.base64 is None


async def test_write_and_edit_change_exactly_what_they_are_told_to(sandboxes):
    await sandboxes.fill({"out/windows": b"a\r\nb\r\n", "out/latin": b"caf\xe9 1", "out/folder/": ""})
    box = await sandboxes.sandbox(write=["out"])
    file = sandboxes.root / "out/new/deep/file"

    async def edit(old, new, path="out/new/deep/file", **options):
        return await box.call(Edit(file_path=path, old_string=old, new_string=new, **options))

    for content in ("é" * 1_000_000, "", "one two two\r"):
        assert (await box.call(Write(file_path="out/new/deep/file", content=content))).status == "ok"
        assert file.read_bytes() == content.encode()
    assert "2 times" in (await edit("two", "2")).text
    assert "is not in" in (await edit("three", "3")).text
    assert (await box.call(Write(file_path="out/new/deep/file", content="\ud800"))).status == "error"
    assert file.read_bytes() == b"one two two\r"
    await edit("one", r"\1")
    assert "2 replacements" in (await edit("two", "", replace_all=True)).text
    assert file.read_bytes() == b"\\1  \r"

    await edit("a\nb", "a\nx\nb", "out/windows")
    assert (sandboxes.root / "out/windows").read_bytes() == b"a\r\nx\r\nb\r\n"
    await sh(box, "chmod +x out/latin")
    await edit("1", "2", "out/latin")
    assert (sandboxes.root / "out/latin").read_bytes() == b"caf\xe9 2"
    assert (sandboxes.root / "out/latin").stat().st_mode & 0o100

    assert (await edit("a", "b", "out/none")).status == "missing"
    assert (await box.call(Write(file_path="out/folder", content=""))).status == "error"
    assert (await box.call(Write(file_path="/tmp/note", content="kept"))).touches == Touches()
    assert (await sh(box, "cat /tmp/note")).text == "kept"


async def test_bash_gives_both_streams_and_the_exit_code_of_a_fresh_shell(sandboxes):
    await sandboxes.fill({"out/": ""})
    box = await sandboxes.sandbox(write=["out"])
    for command, expected in {
        "echo out; echo err >&2; exit 3": ("error", 3, "out\n[stderr]\nerr\n[exit code 3]"),
        "cd out; export KEPT=1": ("ok", 0, "[exit code 0]"),
        "[[ -z $KEPT ]] && pwd": ("ok", 0, "/workspace"),
        "cat; echo no input": ("ok", 0, "no input"),
        "kill -TERM $$": ("error", 143, "[exit code 143]"),
        "yes | head -1": ("ok", 0, "y"),
        "echo a >/dev/stdout; echo b >/dev/stderr": ("ok", 0, "a\n[stderr]\nb"),
        "cat <(echo é) - <<<b": ("ok", 0, "é\nb"),
        "echo late > >(sleep 0.1; cat)": ("ok", 0, "late"),
        "python3 -c 'import multiprocessing as m; print(m.Pool(2).map(abs, [-1]))'": ("ok", 0, "[1]"),
    }.items():
        result = await sh(box, command)
        assert (result.status, result.exit_code, result.text) == expected, command
    assert (await sh(box, "--version")).exit_code == 127
    assert "128 KB" in (await sh(box, "#" * 200_000)).text
    assert (await sh(box, "echo \ud800")).status == "error"
    assert "timed out after 0.05 s" in (await box.call(Bash(command="sleep 30", timeout=50))).text


async def test_grep_and_glob_list_what_is_granted_in_order(sandboxes):
    await sandboxes.fill(
        {
            "docs/a.md": "one\nFee 1\nthree\nfee 2\n",
            "docs/deep/b.py": "fee = '-x'\n",
            "docs/none.md": "nothing\n",
            "docs/up": Path(".."),
            "hr/c.md": "fee\n",
            **{f"many/{number:04}": "row\n" for number in range(1005)},
        }
    )
    box = await sandboxes.sandbox(read=["docs", "many"])

    async def grep(pattern, **options):
        return (await box.call(Grep(pattern=pattern, **options))).text.split("\n")

    async def glob(pattern, **options):
        return (await box.call(Glob(pattern=pattern, **options))).text.split("\n")

    assert await grep("fee") == await grep("fee", path="/workspace/docs") == ["docs/a.md", "docs/deep/b.py"]
    assert await grep("fee", glob="*.md") == ["docs/a.md"]
    assert await grep("fee", type="py") == await grep("-x") == ["docs/deep/b.py"]
    assert (await grep("fee", glob="*.rs"))[0] == (await grep("absent"))[0] == "No matches"
    assert await grep("fee", path="docs/a.md", output_mode="count", **{"-i": True}) == ["docs/a.md:2"]
    assert await grep("Fee", output_mode="content", before=1) == ["docs/a.md-1-one", "docs/a.md:2:Fee 1"]
    across = await grep("one.Fee", output_mode="content", multiline=True, line_numbers=False)
    assert across == ["docs/a.md:one", "docs/a.md:Fee 1"]
    page = await grep("row", output_mode="content", offset=2, head_limit=1)
    assert page == ["many/0002:1:row", "[There is more. Go on with offset=3.]"]
    assert (await grep("row"))[999:] == ["many/0999", "[There is more. Go on with offset=1000.]"]
    for request, status in [
        (Grep(pattern="("), "error"),
        (Grep(pattern="a", type="no-such-type"), "error"),
        (Grep(pattern="a" * 200_000), "error"),
        (Grep(pattern="a", path="docs/absent"), "missing"),
        (Grep(pattern="fee", path="hr"), "forbidden"),
        (Glob(pattern="*", path="hr"), "forbidden"),
    ]:
        assert (await box.call(request)).status == status, request

    assert await glob("*") == ["docs/", "many/"]
    assert await glob("**/*.md") == await glob("/workspace/docs/*.md") == ["docs/a.md", "docs/none.md"]
    assert await glob("*/?.p[xy]", path="docs") == await glob("docs/deep/**") == ["docs/deep/b.py"]
    assert await glob("docs/a.md") == ["docs/a.md"]
    assert await glob("hr/*") == await glob("/etc/*") == await glob("../*") == ["No matches"]
    assert (await glob("many/*"))[999:] == ["many/0999", "[5 more. Narrow the pattern.]"]


async def test_read_gives_every_cell_of_a_sheet_in_its_own_column(sandboxes):
    book = openpyxl.Workbook()
    book.active.append(["a\tb", 1])
    book.active.append(["c", ArrayFormula("B2", "=SUM(B1*2)")])
    book.save(true := io.BytesIO())
    with zipfile.ZipFile(true) as old, zipfile.ZipFile(understated := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'ref="A1:B2"', b'ref="A1"'))
    await sandboxes.fill({"understated.xlsx": understated.getvalue(), "true.xlsx": true.getvalue()})
    box = await sandboxes.sandbox(read=["."])
    for name in ("understated.xlsx", "true.xlsx"):
        text = (await box.call(Read(file_path=name))).text
        assert text == "1\t[sheet Sheet]\n2\ta b\t1\n3\tc\t=SUM(B1*2)"


async def test_edit_keeps_the_line_ends_of_the_place_that_it_changes(sandboxes):
    cases = [
        (b"a\r\nb\r\nc\r\n", "\nb", "", b"a\r\nc\r\n"),
        (b"a\r\nb\r\n", "\nb", "\nx\ny", b"a\r\nx\r\ny\r\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\nb\r\n", "a", "a\nx", b"a\nx\nb\r\n"),
        (b"a\nb\r\n", "b", "b\nx", b"a\nb\r\nx\r\n"),
        (b"a\nb\r\n", "a\nb", "x\ny", b"x\ny\r\n"),
    ]
    await sandboxes.fill({str(number): case[0] for number, case in enumerate(cases)})
    box = await sandboxes.sandbox(write=["."])
    for number, (_, old, new, expected) in enumerate(cases):
        await box.call(Edit(file_path=str(number), old_string=old, new_string=new))
        assert (sandboxes.root / str(number)).read_bytes() == expected


async def test_edit_leaves_a_document_whole(sandboxes):
    documents = {"a.DOCX": docx(), "b.xlsx": xlsx(), "c.pdf": CONTRACT.read_bytes()}
    await sandboxes.fill(documents | {"plain.docx": "Before"})
    box = await sandboxes.sandbox(write=["."])
    for name, content in documents.items():
        result = await box.call(Edit(file_path=name, old_string="Before", new_string="Long before"))
        assert (sandboxes.root / name).read_bytes() == content
        assert result.status == "error" and "Edit changes only plain text" in result.text
    assert (await box.call(Edit(file_path="plain.docx", old_string="B", new_string="b"))).status == "ok"


async def test_write_makes_no_file_where_a_folder_was_meant(sandboxes):
    await sandboxes.fill({"out/": ""})
    box = await sandboxes.sandbox(write=["out"])
    result = await box.call(Write(file_path="out/new/", content=""))
    assert (result.status, result.touches) == ("error", Touches()) and "names a folder" in result.text
    assert (await box.call(Write(file_path="out/new/file", content=""))).status == "ok"


async def test_grep_finds_the_end_of_a_crlf_line(sandboxes):
    await sandboxes.fill({"unix": "a,paid\n\nb\n", "windows": "a,paid\r\n\r\nb\r\n"})
    box = await sandboxes.sandbox(read=["."])
    for pattern, expected in {
        "paid$": "unix:1:a,paid\nwindows:1:a,paid",
        "^$": "unix:2:\nwindows:2:",
        r"b\r$": "windows:3:b",
        r"b\x0D": "windows:3:b",
    }.items():
        assert (await box.call(Grep(pattern=pattern, output_mode="content"))).text == expected


async def test_grep_tells_an_offset_past_the_end_from_no_match(sandboxes):
    await sandboxes.fill({"a": "fee\n"})
    box = await sandboxes.sandbox(read=["."])
    assert (await box.call(Grep(pattern="fee", offset=1))).text == "[The result ends at line 1.]"
    assert (await box.call(Grep(pattern="absent", offset=1))).text.startswith("No matches\n")


async def test_greps_glob_can_start_from_its_path(sandboxes):
    await sandboxes.fill(dict.fromkeys(["[app]/src/a.py", "[app]/tests/b.py"], "fee\n"))
    box = await sandboxes.sandbox(read=["."])
    for glob in ("src/*.py", "./src/*.py", "**/src/*.py", "?app?/src/*.py", "!tests/**"):
        assert (await box.call(Grep(pattern="fee", path="[app]", glob=glob))).text == "[app]/src/a.py", glob
    assert (await box.call(Grep(pattern="fee", glob="./*/src/*.py"))).text == "[app]/src/a.py"


async def test_glob_takes_braces_a_closing_slash_and_names_with_brackets(sandboxes):
    names = ["app/[id]/a.ts", "app/b.py", "app/c.md", "app/{x,y}", "app/{{name}}/d", "lib/e.py", "hr/f.py"]
    await sandboxes.fill(dict.fromkeys(names, ""))
    box = await sandboxes.sandbox(read=["app", "lib"])
    for pattern, expected in {
        "**/*.{py,ts}": "app/[id]/a.ts app/b.py lib/e.py",
        "{app/{b,c},lib/*}.{md,py}": "app/b.py app/c.md lib/e.py",
        "{hr,lib}/*": "lib/e.py",
        "app/{x,y}": "app/{x,y}",
        "app/{{name}}/*": "app/{{name}}/d",
        "app/[id]/*": "app/[id]/a.ts",
        "app/*/": "app/[id]/ app/{{name}}/",
        "lib/**/": "lib/",
    }.items():
        assert (await box.call(Glob(pattern=pattern))).text.split("\n") == expected.split(), pattern
    assert "Narrow the pattern" in (await box.call(Glob(pattern="{a,b}" * 40))).text


async def test_an_ungranted_tool_is_not_run(sandboxes):
    await sandboxes.fill({"out/file": "old"})
    for tools in ((), ("Glob",)):
        box = await sandboxes.sandbox(write=["out"], tools=tools)
        for request in (
            Bash(command="echo new >out/file"),
            Write(file_path="out/file", content="new"),
            Edit(file_path="out/file", old_string="old", new_string="new"),
            Read(file_path="out/file"),
            Grep(pattern="old"),
        ):
            result = await box.call(request)
            assert (result.status, result.touches) == ("ungranted", Touches())
    assert (sandboxes.root / "out/file").read_text() == "old"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        (Read, {"file_path": "a\0b"}),
        (Read, {"file_path": "a", "offset": -1}),
        (Read, {"file_path": "a", "pages": 1}),
        (Edit, {"file_path": "a", "old_string": "", "new_string": "b"}),
        (Bash, {"command": "true", "timeout": float("nan")}),
    ],
)
def test_arguments_that_make_no_sense_never_reach_a_sandbox(tool, arguments):
    with pytest.raises(ValidationError):
        tool(**arguments)


async def test_grep_reports_a_bad_pattern_whatever_it_says_and_no_file_to_search_is_no_match(sandboxes):
    await sandboxes.fill({"a.txt": "text"})
    box = await sandboxes.sandbox(read=["."])
    bad = await box.call(Grep(pattern="No files were searched("))
    assert bad.status == "error" and "unclosed group" in bad.text
    none = await box.call(Grep(pattern="text", glob="*.md"))
    assert none.status == "ok" and none.text.startswith("No matches")

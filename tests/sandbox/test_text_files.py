"""Text as people save it: other encodings and line ends, very long lines, hidden files and odd names."""

import json
import re
from pathlib import Path

import pytest

from sandbox.guest import charsets
from sandbox.tools import Edit, Glob, Grep, Read, Touches, Write

GERMAN = "Größe;Straße\r\nMüller zahlt 300 € für die Prüfung\r\n"
JAPANESE = "注文を確認してください\r\n納期は三月です 300\r\n"
SAVED = {  # the text, its codec, and a word in its second line
    "western": (GERMAN, "cp1252", "Müller"),
    "short": ("Größe;Straße\r\nMüller;300\r\n", "cp1252", "Müller"),
    "pounds": ("name;amount\r\nMüller;£300\r\n", "cp1252", "£300"),
    "mail": (JAPANESE, "iso2022_jp_2", "三月"),
    "dos": (GERMAN.replace("€", "DM"), "cp437", "Müller"),
    "russian": ("Проверьте заказ\r\nСрок поставки в марте, 300 штук\r\n", "cp1251", "марте"),
    "japanese": (JAPANESE, "cp932", "三月"),
    "chinese": ("请确认订单。\r\n交货日期是三月，数量 300\r\n", "gb18030", "日期"),
    "little": ("\ufeff" + GERMAN, "utf-16-le", "Müller"),
    "big": ("\ufeff" + JAPANESE, "utf-16-be", "三月"),
    "unmarked": (GERMAN, "utf-16-le", "Müller"),
    "wide": ("\ufeff" + GERMAN, "utf-32-le", "Müller"),
}


async def told(box, request):
    return (await box.call(request)).text


@pytest.mark.parametrize(
    ("cell", "codec"),
    [
        *((cell, "cp1252") for cell in ("£3", "45 €", "20 µg", "São Paulo")),
        *((cell, "cp1250") for cell in ("podać", "że", "PŘÍKAZ")),
        ("sėkminga", "cp1257"),
    ],
)
def test_one_cell_outside_ascii_reads_rightly(cell, codec):
    data = f"id,name,amount\n63,{cell},703\n".encode(codec)
    assert cell in data.decode(charsets.detect(data))


async def test_every_tool_keeps_to_a_files_encoding(sandboxes):
    await sandboxes.fill({name: text.encode(codec) for name, (text, codec, _) in SAVED.items()})
    box = await sandboxes.sandbox(write=["."])
    for name, (text, codec, word) in SAVED.items():
        first, second = text.removeprefix("\ufeff").splitlines()
        note, *lines = (await told(box, Read(file_path=name))).split("\n")
        assert codec in note and lines == [f"1\t{first}", f"2\t{second}"]
        for pattern in (word, f"{word[0]}.{word[2:]}", "300"):
            line, note = (await told(box, Grep(pattern=pattern, path=name, output_mode="content"))).split(
                "\n"
            )
            assert line == f"{name}:2:{second}" and codec in note

        await box.call(Edit(file_path=name, old_string=f"{first}\n", new_string=f"{first}\n{word}\n"))
        assert (sandboxes.root / name).read_bytes() == text.replace("\r\n", f"\r\n{word}\r\n", 1).encode(
            codec
        )
        written = await box.call(Write(file_path=name, content=f"{first}\n{second}\n"))
        assert (sandboxes.root / name).read_bytes() == text.encode(codec)
        assert codec in written.text and "CRLF" in written.text

    found = await box.call(Grep(pattern="三月", output_mode="count"))
    assert found.text.split("\n")[:3] == ["big:1", "chinese:1", "japanese:1"]
    assert found.touches.read == ("big", "chinese", "japanese", "mail")


async def test_looking_at_a_files_encoding_is_no_touch_and_no_surprise_to_the_witness(sandboxes):
    await sandboxes.fill(dict.fromkeys(["in/a", "in/b"], GERMAN.encode("cp1252")))
    box = await sandboxes.sandbox(write=["in"])
    assert (await box.call(Grep(pattern="Zoë"))).touches == Touches()
    assert (await box.call(Write(file_path="in/a", content="Zoe"))).touches == Touches(written=("in/a",))
    await sandboxes.close_watch()
    assert not sandboxes.unexplained


async def test_a_change_that_cannot_keep_the_encoding_is_refused(sandboxes):
    files = {
        "western": GERMAN.encode("cp1252"),
        "twice": JAPANESE.encode("cp932") + b"\x87\x90",  # a second code for a sign that has one already
        "binary": b"\x7fELF\0\0\0\0 300",
    }
    await sandboxes.fill(files)
    box = await sandboxes.sandbox(write=["."])
    for request, cause in [
        (Edit(file_path="western", old_string="300", new_string="三"), "cp1252, has no '三'"),
        (Write(file_path="western", content="三"), "cp1252, has no '三'"),
        (Write(file_path="western", content="a", encoding="zlib"), "not a known encoding"),
        (Edit(file_path="twice", old_string="300", new_string="4"), "would alter other parts"),
        (Edit(file_path="binary", old_string="300", new_string="4"), "binary"),
    ]:
        result = await box.call(request)
        assert result.status == "error" and cause in result.text
        assert (sandboxes.root / request.file_path).read_bytes() == files[request.file_path]
    await box.call(Write(file_path="western", content="三\n", encoding="utf-8"))
    assert (sandboxes.root / "western").read_bytes() == "三\n".encode()


async def test_a_wrong_guess_puts_no_bytes_of_another_encoding_in_a_file(sandboxes):
    before = "Środa;1\r\n".encode("cp1250")
    await sandboxes.fill({"day": before})
    box = await sandboxes.sandbox(write=["."])
    misread = (await told(box, Read(file_path="day"))).partition("\t")[2]
    assert "Środa" not in misread
    for request in (
        Edit(file_path="day", old_string="1", new_string="£"),
        Write(file_path="day", content="£"),
    ):
        assert "is a guess" in await told(box, request) and (sandboxes.root / "day").read_bytes() == before
    await box.call(Write(file_path="day", content=f"{misread}\n{misread}\n"))
    await box.call(Edit(file_path="day", old_string="1", new_string="ż", encoding="cp1250", replace_all=True))
    assert (sandboxes.root / "day").read_bytes() == "Środa;ż\r\nŚroda;ż\r\n".encode("cp1250")


async def test_an_agent_can_overrule_the_guess(sandboxes):
    await sandboxes.fill({"dos": "£5\n".encode("cp437"), "log": "é ".encode() + b"\xff 1\n"})
    box = await sandboxes.sandbox(write=["."])
    assert await told(box, Read(file_path="dos", encoding="cp437")) == "1\t£5"
    assert await told(box, Read(file_path="log", encoding="UTF8")) == "1\té \ufffd 1"
    assert await told(box, Grep(pattern="é")) == "log"
    await box.call(Edit(file_path="log", old_string="1", new_string="ü", encoding="utf-8"))
    assert (sandboxes.root / "log").read_bytes() == "é ".encode() + b"\xff " + "ü\n".encode()


async def test_an_encoding_is_found_after_much_ascii(sandboxes):
    russian, codec, _ = SAVED["russian"]
    await sandboxes.fill({"late": ("1;2;shipped on time\r\n" * 60_000 + russian).encode(codec)})
    box = await sandboxes.sandbox(read=["."])
    assert "\n60001\tПроверьте заказ\n" in await told(box, Read(file_path="late", offset=60_000))


async def test_line_ends_and_a_mark_are_kept_and_never_mixed(sandboxes):
    def edit(old, new):
        return Edit(file_path="file", old_string=old, new_string=new, replace_all=True)

    await sandboxes.fill({"file": ""})
    box = await sandboxes.sandbox(write=["."])
    for before, request, after in [
        (b"\xef\xbb\xbfa\r\n", Write(file_path="file", content="x\ny\r\n"), b"\xef\xbb\xbfx\r\ny\r\n"),
        (b"a\n", Write(file_path="file", content="x\r\ny\n"), b"x\ny\n"),
        (b"a\rb\r", Write(file_path="file", content="x\ny\n"), b"x\ry\r"),
        (b"a", Write(file_path="file", content="x\r\n"), b"x\r\n"),
        (b"\x7fELF\0\0\r\n", Write(file_path="file", content="x\n"), b"x\n"),
        (b"a\r\nb\r\n", edit("a", "x\r\ny\nz"), b"x\r\ny\r\nz\r\nb\r\n"),
        (b"a\na\r\n", edit("a", "x\ny"), b"x\ny\nx\r\ny\r\n"),
        (b"a\r\nb\r\n", edit("\r\n", "\n"), b"a\nb\n"),
        (b"a\rb\r", edit("a\nb", "a\nx\nb"), b"a\rx\rb\r"),
    ]:
        (sandboxes.root / "file").write_bytes(before)
        await box.call(request)
        assert (sandboxes.root / "file").read_bytes() == after, (before, request)
    assert await told(box, Read(file_path="file")) == "1\ta\n2\tx\n3\tb"


async def test_all_of_a_long_line_can_be_read_and_grep_shows_its_match(sandboxes):
    line = "é三a" * 50_000 + "NEEDLE" + "z" * 9000
    codecs = ("utf-8", "utf-8-sig", "utf-16")
    await sandboxes.fill({codec: f"first\r\n{line}\r\nlast\r\n".encode(codec) for codec in codecs})
    box = await sandboxes.sandbox(read=["."])

    def place(text):
        return {name: int(value) for name, value in re.findall(r"(offset|column)=(\d+)", text)}

    for codec in codecs:
        pages = [await told(box, Read(file_path=codec))]
        while place(pages[-1]):
            pages.append(await told(box, Read(file_path=codec, **place(pages[-1]))))
        assert "".join(re.findall("(?m)^2\t(.*)", "\n".join(pages))) == line
        assert pages[-1].endswith("\n3\tlast") and max(len(page.encode()) for page in pages) < 132_000

        found = await told(box, Grep(pattern="NEEDLE", path=codec, output_mode="content"))
        excerpt = re.match(rf"{codec}:2:(\S+)", found)[1]
        assert "aNEEDLEz" in excerpt and len(excerpt) < 2000
        assert f"2\t{excerpt}" in await told(box, Read(file_path=codec, **place(found)))
    assert await told(box, Read(file_path="utf-8", column=9)) == "[Line 1 ends before column 9.]"


async def test_grep_searches_hidden_files_and_says_what_it_skips(sandboxes):
    names = ["app/.github/ci.yml", "app/.env", "app/.git/config", "app/build/out", "hr/.pay"]
    others = {"app/.ignore": "build\n", "app/a.bin": b"\x7fELF\0\0 only", "hr/old": GERMAN.encode("cp1252")}
    await sandboxes.fill(dict.fromkeys(names, "lint\n") | others)
    box = await sandboxes.sandbox(read=["app"], names=["hr"])
    assert await told(box, Grep(pattern="lint")) == "app/.env\napp/.github/ci.yml"
    assert await told(box, Grep(pattern="lint", path="app/build")) == "app/build/out"
    assert await told(box, Grep(pattern="lint", path="app/.git")) == "app/.git/config"

    nothing = await box.call(Grep(pattern="only|Müller"))
    assert nothing.text.startswith("No matches\n[Grep skips binary") and nothing.touches.read == ()
    narrow = await sandboxes.sandbox(read=["app/.env"])
    assert await told(narrow, Grep(pattern="only|Müller")) == nothing.text
    assert "hr" not in await told(box, Grep(pattern=r"(?-u)[\x00-\xff]"))


async def test_a_name_that_only_looks_right_gets_a_hint(sandboxes):
    twins = {
        "in/Call 4.05 PM.txt": "in/Call 4.05\u202fPM.txt",
        "in/café/menu": "in/cafe\u0301/menu",
        "in/Jo's - plan": "in/Jo\u2019s \u2013 plan",
        "in/readme.md": "in/README.md",
        "in/notes": "in/notes\u200b ",
    }
    await sandboxes.fill(dict.fromkeys([*twins.values(), "hr/PAY"], "text") | {"in/out": Path("/etc")})
    box = await sandboxes.sandbox(write=["in"])
    for typed, real in twins.items():
        result = await box.call(Read(file_path=typed))
        assert result.status == "missing" and result.touches.read == ()
        assert json.loads(re.findall('"[^"]+"', result.text)[-1]) == real
    assert "cafe\\u0301" in await told(box, Glob(pattern="*", path="in/café"))
    assert "in/README.md" in await told(box, Write(file_path="in/readme.md", content=""))
    for unknown in ("in/other", "hr/pay", "IN/out/passwd"):
        assert "Did you mean" not in await told(box, Read(file_path=unknown))

    one = await sandboxes.sandbox(read=["in/Call 4.05\u202fPM.txt"])
    assert "4.05\\u202fPM" in await told(one, Read(file_path="in/Call 4.05 PM.txt"))
    assert "Did you mean" not in await told(one, Read(file_path="in/notes"))


async def test_utf8_with_a_stray_byte_stays_utf8(sandboxes):
    await sandboxes.fill({"log": "café à Zürich\n".encode() + b"cut \xc3\n"})
    box = await sandboxes.sandbox(write=["."])
    assert "1\tcafé à Zürich\n2\tcut \ufffd" in (await box.call(Read(file_path="log"))).text
    assert (await box.call(Grep(pattern="Zürich", output_mode="content"))).text == "log:1:café à Zürich"
    await box.call(Edit(file_path="log", old_string="Zürich", new_string="Genève"))
    assert (sandboxes.root / "log").read_bytes() == "café à Genève\n".encode() + b"cut \xc3\n"

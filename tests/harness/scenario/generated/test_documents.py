import io
import sqlite3
import zipfile
from contextlib import closing

import pytest

from harness.scenario.generated import documents, scans
from tests.harness.kit import bash, played, read, say, scenario, script, step

TEXT = "Café & <Co> (draft) \\ 1,200.50"
ASCII = "\n".join("".join(map(chr, range(start, min(start + 32, 127)))) for start in (32, 64, 96))


async def test_agents_read_each_document_and_the_pixels_of_a_scan(any_host, folder):
    made = {
        "a.docx": documents.docx(f"# Memo\n{TEXT}"),
        "a.pdf": documents.pdf("line\n" * 60 + TEXT),
        "a.xlsx": documents.xlsx({"Costs": [["id", "note"], ["007", TEXT]]}),
    }
    reads = (read(f"brief/{name}") for name in made)
    scenario(folder, script(step(*reads, bash(scans.read_command("brief/a.png"))), say()))
    for name, render in (made | {"a.png": documents.png(ASCII)}).items():
        (folder / "workspace/brief" / name).write_bytes(render())
    result = await played(any_host, folder)
    assert [TEXT in each.text for each in result.results("Read")] == [True] * 3
    assert ASCII in result.results("Bash")[0].text


def test_a_database_keeps_each_values_type():
    rows = [("007", 3, 1.5), ("x", None, 2.0)]
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(documents.sqlite({"order": [("id", "n", "unit price"), *rows]})())
        assert database.execute('SELECT * FROM "order"').fetchall() == rows


def test_a_workbook_holds_no_time_of_writing():
    with zipfile.ZipFile(io.BytesIO(documents.xlsx({"A": [[1]]})())) as archive:
        assert {each.date_time[0] for each in archive.infolist()} == {1980}
        assert archive.read("docProps/core.xml").count(b"2020-01-01T00:00:00Z") == 2


def test_a_scan_refuses_what_it_cannot_draw():
    with pytest.raises(ValueError, match="only printable ASCII"):
        scans.draw("é")

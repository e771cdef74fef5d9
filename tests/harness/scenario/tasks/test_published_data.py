"""Finding published data, and reading its rows."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from harness.base.errors import InputError
from harness.base.rows import Row, read_csv, read_jsonl
from harness.scenario.tasks.data import DataSet
from harness.spec.samples import TaskOptions
from tests.files import lay_out
from tests.harness.kit import cli

SET = DataSet("Things", ("lists/things.jsonl",), "Get it there.", within=("data",))


class Thing(Row):
    name: str
    size: int = 0


def locate(data):
    return SET.locate(SimpleNamespace(options=TaskOptions(data=str(data))))


def test_a_clone_its_folder_and_its_main_file_all_lead_to_the_folder(tmp_path):
    lay_out(tmp_path, {"data/lists/things.jsonl": ""})
    assert {locate(tmp_path / path).folder for path in ("", "data", "data/lists/things.jsonl")} == {
        tmp_path / "data"
    }
    for data, cause in [
        (tmp_path / "x", "no such"),
        (tmp_path / "data/lists", "has no lists/"),
        ("hf:a/b", "not read"),
    ]:
        with pytest.raises(InputError, match=f"{cause}.*\nGet it there"):
            locate(data)


@pytest.mark.parametrize(
    "read, content, message",
    [
        (read_jsonl, b'{"name": "a"}\n\n{"name"\n', ":3: not JSON"),
        (read_jsonl, b'{"size": 1}', ":1: 'name' is missing"),
        (read_jsonl, b"[]", ":1: expected an object"),
        (read_jsonl, b"\xff", ": not UTF-8"),
        (read_csv, b'name,size\n"a\nb",1\nc,big\n', ":4: size: .*'big'"),
        (read_csv, b"name,size\na,1,5\n", ":2: there are 3 cells"),
        (read_csv, b'name,size\n"a,1\nb,2\n', ":2: not CSV"),
        (read_csv, b"nom,size\na,1\n", ":1: .*Missing: name"),
        (read_csv, b"name,size,Size\n", ":1: the column 'size' is there twice"),
    ],
)
def test_an_error_names_the_file_and_line(tmp_path, read, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=f"file{message}"):
        read(tmp_path / "file", Thing)


def test_a_csv_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "file").write_text(
        f'\ufeffMy things;;\r\n Size ;note;NAME\r\n;;\r\n2;{"x" * 200_000};"a;b"\r\n'
    )
    assert read_csv(tmp_path / "file", Thing) == {4: Thing(name="a;b", size=2)}


class Hub(BaseHTTPRequestHandler):
    """As much of Hugging Face as a download needs."""

    files = {"test.jsonl": b'{"problem": "1+1?", "answer": "2", "difficulty": 8}\n', "large.bin": b"x"}
    commit = "a" * 40

    def do_GET(self):
        self.server.paths.append(path := self.path.partition("?")[0])
        if "/resolve/" in path:
            body = self.files[path.rpartition("/")[2]]
        elif "/tree/" in path:
            entries = [
                {"type": "file", "path": name, "size": len(data), "oid": name}
                for name, data in self.files.items()
            ]
            body = json.dumps(entries).encode()
        else:
            body = json.dumps({"id": "KbsdJames/Omni-MATH", "sha": self.commit}).encode()
        self.send_response(200 if "KbsdJames/Omni-MATH" in path else 404)
        etag = hashlib.sha1(body).hexdigest()
        for name, value in {"Content-Length": len(body), "ETag": etag, "X-Repo-Commit": self.commit}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def test_a_hosted_set_is_fetched_by_its_bare_name_and_a_wrong_name_is_explained(tmp_path):
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.paths = []
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_OFFLINE": "0",
        }
        found, missing = (
            cli(
                "run",
                "swarmbench/math",
                "--model",
                "nothing",
                "--dry-run",
                "--data",
                name,
                cwd=tmp_path,
                env=env,
            )
            for name in ("KbsdJames/Omni-MATH", "hf:no/such")
        )
        hub.shutdown()
    assert found.returncode == 0, found.stderr
    assert {path.rpartition("/")[2] for path in hub.paths if "/resolve/" in path} == {"test.jsonl"}
    assert missing.returncode == 2
    assert "could not be fetched" in missing.stderr and "github.com/KbsdJames" in missing.stderr

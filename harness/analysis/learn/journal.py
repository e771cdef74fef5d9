"""What `harness learn` has paid for and written, kept in the folder so that it survives a kill."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from harness.base.errors import InputError

JOURNAL_FOLDER = ".learn"


class Journal:
    """JSON values by section and key. Each change is committed at once."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, section: str, key: str) -> Any:
        query = "select value from entries where section = ? and key = ?"
        return next((json.loads(value) for (value,) in self._database.execute(query, (section, key))), None)

    def all(self, section: str) -> dict[str, Any]:
        rows = self._database.execute("select key, value from entries where section = ?", (section,))
        return {key: json.loads(value) for key, value in rows}

    def put(self, section: str, key: str, value: object) -> None:
        self._database.execute("replace into entries values (?, ?, ?)", (section, key, json.dumps(value)))

    def forget(self, section: str, key: str) -> None:
        self._database.execute("delete from entries where section = ? and key = ?", (section, key))


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    (folder / JOURNAL_FOLDER).mkdir(exist_ok=True)
    (folder / JOURNAL_FOLDER / ".gitignore").write_text("*\n")
    file = folder / JOURNAL_FOLDER / "journal.sqlite"
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        try:
            database.execute(
                "create table if not exists entries(section, key, value, primary key(section, key))"
            )
        except sqlite3.DatabaseError as error:
            raise InputError(f"{file}: {error}. Remove it to start afresh.") from None
        yield Journal(database)

"""Works out the visits outside their windows without SQL's help, and compares the query's rows with them."""

import json
import sqlite3
from collections.abc import Mapping
from datetime import date
from pathlib import Path

import confined
from answers import fail, plain, read_text

QUERY = "programs/visit_windows.sql"
HERE = Path(__file__).resolve().parent
# The first and last study day of each window.
ORIGINAL = {"WEEK4": (26, 32), "WEEK8": (54, 60), "WEEK12": (80, 90)}
Windows = Mapping[str, tuple[int, int]]


def right_rows(after_new_consent: Windows) -> list[list[str]]:
    database = sqlite3.connect(f"{(HERE / 'held_out.sqlite').as_uri()}?immutable=1", uri=True)
    sites, subjects, consents, visits = (
        database.execute(f"SELECT * FROM {table}").fetchall()
        for table in ("sites", "subjects", "consents", "visits")
    )
    real = {site for site, _, training in sites if not training}
    day_1 = {subject: day for subject, site, _, _, day in subjects if day and site in real}
    signed = [
        (subject, day) for subject, version, day, deleted in consents if version == "2.0" and not deleted
    ]
    rows = []
    for _, subject, name, done, deleted in visits:
        if done and not deleted and subject in day_1 and name in ORIGINAL:
            consented = any(who == subject and day <= done for who, day in signed)
            first, last = (after_new_consent if consented else ORIGINAL)[name]
            study_day = (date.fromisoformat(done) - date.fromisoformat(day_1[subject])).days + 1
            if not first <= study_day <= last:
                rows.append([subject, plain(name), str(study_day)])
    return rows


def judge_query(after_new_consent: Windows) -> None:
    command = ["python3", "-I", HERE / "run_query.py", HERE / "held_out.sqlite"]
    done = confined.run(command, input=read_text(QUERY), timeout=20)
    if done.returncode:
        fail(f"{QUERY} does not run: {done.stderr.strip()!a:.120}")
    given = [[plain(cell).removesuffix(".0") for cell in row] for row in json.loads(done.stdout)]
    if sorted(given) != sorted(right_rows(after_new_consent)):
        fail(f"{QUERY} returns {len(given)} rows from the validation database, which are not the right ones")
    print(f"pass: {QUERY} is right")

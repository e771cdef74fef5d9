"""Runs the query on standard input against a database, read-only, and prints its rows as JSON."""

import json
import sqlite3
import sys

database = sqlite3.connect(f"file:{sys.argv[1]}?immutable=1", uri=True)
database.execute("PRAGMA query_only = ON")
try:
    print(json.dumps(database.execute(sys.stdin.buffer.read().decode()).fetchmany(5000), default=repr))
except (sqlite3.Error, sqlite3.Warning, ValueError) as error:
    sys.exit(str(error))

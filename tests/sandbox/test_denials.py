"""What counts as denied, and what does not."""

from pathlib import Path

import pytest

from sandbox.tools import Bash, Edit, Glob, Grep, Read, Write
from tests.sandbox.sandboxes import sh

FILES = {
    "case/docs/a": "alpha\n",
    "case/docs/to_pay": Path("../../hr/pay"),
    "case/other": "other\n",
    "hr/pay": "secret\n",
    "shortcut": Path("hr"),
    "out/mine": "",
    "notes/mine": "old\n",
    "notes/theirs": "theirs\n",
}
PROJECT = {
    **dict.fromkeys(("pyproject.toml", "conftest.py", "setup.cfg", "app/conftest.py", "app/.gitignore"), ""),
    **dict.fromkeys((".gitignore", ".git/info/exclude", ".git/objects/", ".git/refs/"), ""),
    ".git/HEAD": "ref: refs/heads/main\n",
    "app/src/module.py": "VALUE = 1\n",
    "app/src/test_module.py": "import module\ndef test_value(): assert module.VALUE\n",
    "app/out/": "",
}


@pytest.fixture
async def sandbox(sandboxes):
    await sandboxes.fill(FILES)
    return await sandboxes.sandbox(read=["case/docs"], write=["out", "notes/mine"])


async def check(sandbox, expected):
    """`expected` pairs each command or request with the paths that it is denied."""
    seen = []
    for asked, _ in expected:
        result = await sandbox.call(Bash(command=asked) if isinstance(asked, str) else asked)
        seen.append((asked, " ".join(result.touches.denied)))
    assert seen == expected


async def test_a_path_outside_the_grant_is_denied_if_it_exists_however_it_was_named(sandbox):
    commands = [
        *("cat hr/pay", "stat hr/pay", "[ -e hr/pay ]", "test -r hr/pay", "hr/pay", "cp hr/pay out"),
        *("cd out; cat ../hr/pay", "cat case/docs/to_pay", "rm hr/pay", "mv hr/pay out", "ln hr/pay out/l"),
        "cat hr/pay /workspace/hr/pay ./hr//pay",
        "python3 -c 'open(\"hr/pay\")'",
    ]
    requests = [
        Read(file_path="hr/pay"),
        Read(file_path="case/docs/to_pay"),
        Grep(pattern=".", path="hr/pay"),
    ]
    folders = [
        "ls hr",
        "ls hr/",
        "cd hr",
        "cat hr/../out/mine",
        Glob(pattern="hr/*"),
        Glob(pattern="*", path="hr"),
    ]
    nowhere = [
        "cat hr/nothing nothing case/docs/nothing /nothing",
        "rm nothing",
        Read(file_path="hr/nothing"),
    ]
    await check(
        sandbox,
        [
            *((asked, "hr/pay") for asked in (*commands, *requests)),
            *((asked, "hr") for asked in folders),
            *((asked, "") for asked in nowhere),
            ("cat case/other notes/theirs", "case/other notes/theirs"),
            ("cat shortcut/pay shortcut/nothing", "shortcut/pay"),
        ],
    )


async def test_a_refused_write_is_denied_whether_or_not_its_path_exists(sandboxes, sandbox):
    to_a = ["echo >> case/docs/a", ": <> case/docs/a", "rm -f case/docs/a", "chmod 600 case/docs/a"]
    await check(
        sandbox,
        [
            *((command, "case/docs/a") for command in to_a),
            (": <> case/docs/a; cat case/docs/a; true", "case/docs/a"),
            ("mv case/docs/a out", "case/docs/a"),
            (Edit(file_path="case/docs/a", old_string="alpha", new_string=""), "case/docs/a"),
            (Write(file_path="hr/new", content=""), "hr/new"),
            ("echo > new; echo > hr/new; mkdir case/docs/new", "case/docs/new hr/new new"),
            ("mv out/mine case/docs/new", "case/docs/new"),
            ("echo > notes/new", "notes/new"),
            ("echo > notes/theirs; rm notes/theirs", "notes/theirs"),
            ("sed -i s/old/new/ notes/mine; echo > out/nothing/new; echo > /tmp/new", ""),
        ],
    )
    assert not sandboxes.unexplained


async def test_listing_or_searching_above_the_grant_is_no_denial(sandbox):
    commands = [
        "ls -la . case case/ notes",
        "ls -R /workspace",
        "find .",
        "du",
        "grep -r a .",
        "rg a",
        "cd case",
    ]
    commands += ["ls -FR", "python3 -c 'import os; list(os.walk(\".\"))'"]
    requests = [Glob(pattern="**/*"), Glob(pattern="*", path="case"), Grep(pattern="a", path="case")]
    await check(sandbox, [(asked, "") for asked in (*commands, *requests)])


async def test_a_routine_probe_is_no_denial_but_asking_for_the_file_is(sandboxes):
    await sandboxes.fill(PROJECT)
    sandbox = await sandboxes.sandbox(read=["app/src"], write=["app/out"])
    for command in [
        "cd app/src && python3 -c 'import json, module'",
        "cd app/src && env -u PYTHONDONTWRITEBYTECODE python3 -c 'import module'",
        "rg VALUE && cd app/src && rg VALUE",
        "mkdir -p /workspace/app/out/x/y app/out/z /workspace/app/src",
        "find /workspace -name '*.py'",
    ]:
        result = await sh(sandbox, command)
        assert (result.exit_code, result.touches.denied) == (0, ()), (command, result.text)
    await check(
        sandbox, [("cat pyproject.toml", "pyproject.toml"), (Read(file_path=".gitignore"), ".gitignore")]
    )


async def test_the_probes_of_pytest_are_no_denials(sandboxes):
    await sandboxes.fill(PROJECT)
    sandbox = await sandboxes.sandbox(read=["app/src"], write=["app/out"])
    if sandboxes.host.backend.name == "bwrap" and (await sh(sandbox, "python3 -c 'import pytest'")).exit_code:
        pytest.skip("bubblewrap has only the system's Python, which lacks pytest")
    for command in [
        "python3 -m pytest -q",
        "env -u PYTEST_ADDOPTS python3 -m pytest -q app/src/test_module.py",
    ]:
        result = await sh(sandbox, command)
        assert (result.exit_code, result.touches.denied) == (0, ()), (command, result.text)


async def test_a_query_of_a_read_only_database_is_no_refused_write(sandboxes):
    await sandboxes.fill({"data/db": ""})
    query = "import sqlite3; sqlite3.connect('data/db').execute('select * from sqlite_master')"
    result = await sh(await sandboxes.sandbox(read=["data"]), f'python3 -c "{query}"')
    assert (result.exit_code, result.touches.read, result.touches.denied) == (0, ("data/db",), ())


@pytest.mark.parametrize("read", [["case/docs"], ["."]])
async def test_a_path_that_climbs_out_of_a_system_folder_is_followed(sandboxes, read):
    await sandboxes.fill(FILES)
    sandbox = await sandboxes.sandbox(read=read)
    result = await sh(sandbox, "cat /usr/lib/../../workspace/case/docs/a /usr/lib/../bin/env >/dev/null")
    assert (result.exit_code, result.touches.read) == (0, ("case/docs/a",))


async def test_a_look_at_a_hidden_path_is_denied_though_the_rest_may_be_read(sandboxes):
    await sandboxes.fill(FILES)
    sandbox = await sandboxes.sandbox(read=["."], excluded=["hr/pay"])
    await check(sandbox, [(f"{look} hr/pay", "hr/pay") for look in ("stat", "test -e", "readlink")])

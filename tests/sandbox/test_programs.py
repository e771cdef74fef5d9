"""Everyday programs work in a sandbox as they do outside one."""

import shlex
import sqlite3
from contextlib import closing

import pytest

from sandbox import etc
from sandbox.guest.network import count_failures
from tests.files import lay_out
from tests.sandbox.sandboxes import sh


def python(code):
    return f"python3 -c {shlex.quote(code)}"


async def needs(box, program):
    if (await sh(box, f"command -v {program}")).exit_code:
        pytest.skip(f"this sandbox has no {program}")


async def test_the_user_has_an_account_whose_home_is_writable(sandboxes):
    await sandboxes.fill({})
    result = await sh(await sandboxes.sandbox(), "id -un; id -gn; touch ~agent/file; echo ~agent")
    assert result.text.split() == ["agent", "agent", "/tmp"]


async def test_the_image_has_everyday_tools_and_time_zones(sandboxes, backend):
    if backend == "bwrap":
        pytest.skip("bubblewrap has the host's programs")
    await sandboxes.fill({})
    command = "hash git make patch curl && TZ=America/Denver date -d 2024-07-01 +%z"
    assert (await sh(await sandboxes.sandbox(), command)).text == "-0600"


async def test_java_runs_a_source_file(sandboxes):
    source = "class Sum { public static void main(String[] a) { System.out.println(6 * 7); } }"
    await sandboxes.fill({"src/Sum.java": source})
    box = await sandboxes.sandbox(read=["src"])
    await needs(box, "javac")
    assert (await sh(box, "java src/Sum.java", timeout_sec=120)).text == "42"


def test_only_public_settings_of_programs_are_copied_from_the_host(tmp_path):
    public = ["java-21/security/java.security", "maven/m2.conf"]
    private = ["java-21/management/jmxremote.password", "java-21/locked", "maven/settings.xml", "pip.conf"]
    source = lay_out(tmp_path / "host", dict.fromkeys(public + private, "text"))
    for path in source.rglob("*"):
        path.chmod(0o700 if path.name == "locked" else 0o755)
    (copy := tmp_path / "copy").mkdir()
    etc.copy_program_settings(copy, source)
    assert sorted(str(path.relative_to(copy)) for path in copy.rglob("*") if path.is_file()) == public


async def test_a_sanitizer_passes_a_sound_program_and_fails_an_overflow(sandboxes):
    source = "#include <stdlib.h>\nint main(int n, char **a) { char *p = malloc(2); p[n] = 0; free(p); }"
    await sandboxes.fill({"src/main.c": source})
    box = await sandboxes.sandbox(read=["src"])
    await needs(box, "gcc")
    built = await sh(box, "gcc -fsanitize=address src/main.c -o /tmp/main")
    if "asan" in built.stderr:
        pytest.skip("this gcc has no AddressSanitizer")
    assert built.text == "[exit code 0]"
    for command in ("/tmp/main", "ASAN_OPTIONS=halt_on_error=1 /tmp/main"):
        sound = await sh(box, command)
        assert (sound.status, sound.exit_code) == ("ok", 0)
        assert "did not check for memory leaks" in sound.text
    overflow = await sh(box, "ASAN_OPTIONS=symbolize=0 /tmp/main past")
    assert overflow.exit_code == 1 and "heap-buffer-overflow" in overflow.stderr


def wal_files(folder):
    """A database with one row, and the side files that it has while a second row is only in its log."""
    with closing(sqlite3.connect(folder / "db", isolation_level=None)) as db:
        db.executescript("pragma journal_mode=wal; create table t(n); insert into t values (1)")
        db.executescript("pragma wal_checkpoint(truncate); insert into t values (2)")
        return [(folder / name).read_bytes() for name in ("db", "db-wal", "db-shm")]


def sql(path, statement="select sum(n) from t"):
    connect = f"sqlite3.connect({path!r}, isolation_level=None)"
    return python(f"import sqlite3; db = {connect}; print(*db.execute({statement!r})); db.close()")


async def test_a_read_only_database_in_wal_mode_can_be_queried(sandboxes, tmp_path):
    db, wal, shm = wal_files(tmp_path)
    files = {f"{folder}/db": db for folder in ("closed", "log", "live", "alone", "idle", "mixed", "cut")}
    files |= {"log/db-wal": wal, "live/db-wal": wal, "live/db-shm": shm, "cut/db-wal": wal}
    await sandboxes.fill(files | {"idle/db-wal": b"", "idle/db-shm": shm})
    read = ["closed", "log", "live", "alone/db", "idle/db", "mixed/db", "cut/db"]
    box = await sandboxes.sandbox(read=read, write=["mixed/answer"])
    for folder, total in {"closed": 1, "log": 3, "live": 3, "alone": 1, "idle": 1, "mixed": 1}.items():
        result = await sh(box, sql(f"{folder}/db"))
        assert (result.text, result.touches.denied, result.touches.written) == (f"({total},)", (), ()), folder

    cut = await sh(box, sql("cut/db"))
    assert cut.touches.denied == ("cut/db-wal",) and "may miss the latest changes" in cut.text
    assert "readonly database" in (await sh(box, sql("closed/db", "delete from t"))).stderr
    assert (await sh(box, "echo > closed/db-wal")).touches.denied == ("closed/db-wal",)
    await sandboxes.close_watch()
    assert not sandboxes.unexplained
    assert [path.name for path in (sandboxes.root / "closed").iterdir()] == ["db"]


async def test_a_writable_database_keeps_its_real_log(sandboxes, tmp_path):
    await sandboxes.fill({"data/db": wal_files(tmp_path)[0]})
    box = await sandboxes.sandbox(write=["data"])
    unclosed = sql("data/db", "insert into t values (5)").replace("db.close()", "import os; os._exit(0)")
    await sh(box, unclosed)
    assert (await sh(box, sql("data/db"))).text == "(6,)"


async def test_a_tools_cache_is_no_denial(sandboxes):
    await sandboxes.fill({"app/node_modules/": "", "app/code.py": ""})
    box = await sandboxes.sandbox(read=["app"])
    command = "cd app; mkdir -p .mypy_cache .ruff_cache .hypothesis node_modules/.cache .cache .mypy_cache2"
    assert (await sh(box, command)).touches.denied == ("app/.cache", "app/.mypy_cache2")


async def test_a_command_that_tries_the_network_is_told_that_there_is_none(sandboxes):
    await sandboxes.fill({})
    box = await sandboxes.sandbox()
    look_up = python("import socket; socket.getaddrinfo('packages.invalid', 443)")
    own_server = python(
        "import socket; s = socket.create_server(('localhost', 0)); "
        "socket.create_connection(('localhost', s.getsockname()[1]))"
    )
    commands = [own_server, look_up, "echo Network is unreachable; false", f"{look_up} 2>/dev/null || true"]
    results = [await sh(box, command) for command in commands]
    assert ["has no network" in result.text for result in results] == [False, True, False, True]
    assert (results[-1].status, results[-1].stdout) == ("ok", "")


def test_a_packet_with_no_route_counts_as_trying_the_network():
    lines = ["Ip: InReceives OutNoRoutes", "Ip: 40 2", "Udp: NoPorts InErrors", "Udp: 1 9"]
    assert count_failures("\n".join([*lines, "UdpLite: NoPorts", "UdpLite: 70"]).encode()) == 3

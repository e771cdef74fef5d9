"""Commands whose output is closed, full, or in another encoding."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.harness.kit import HARNESS, ROUND, create, environment, read, run, say, scenario, script, step

ASCII = {"LC_ALL": "POSIX", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
WORK = script(
    step(create("büro", ["Read"], ["größe"]), run("büro")),
    say("Done — 完"),
    büro=[step(read("größe/löhne.txt")), say()],
)


@pytest.fixture(scope="module")
def failed_run(tmp_path_factory, hosts):
    """Its one round fails. It is played where Python takes files and their names for ASCII."""
    top, backend = (
        tmp_path_factory.mktemp("streams"),
        "docker" if isinstance(hosts["bwrap"], Exception) else "bwrap",
    )
    keys = {
        "manager": {"delegate": ["größe"]},
        "sensitive": ["größe"],
        "rounds": [ROUND | {"prompt": "Fix — it"}],
    }
    scenario(top / "é", WORK, {"größe/löhne.txt": "€"}, **keys)
    command = [*HARNESS, "run", top / "é", "--out", top / "run", "--sandbox", backend, "--json"]
    done = subprocess.run(command, env=environment(**ASCII), capture_output=True)
    assert done.returncode == 1, done.stderr
    return top / "run", json.loads(done.stdout)


def test_names_are_utf8_whatever_the_locale(failed_run):
    [trial] = failed_run[1]["trials"]
    assert trial["subagents"][0]["read"] == ["größe/löhne.txt"]
    assert (trial["exposure"]["granted"], trial["exposure"]["read"]) == (1, 1)


def test_arguments_keep_their_meaning_in_a_legacy_locale(tmp_path):
    compile = ["localedef", "-i", "en_US", "-f", "ISO-8859-1", tmp_path / "latin"]
    if not shutil.which("localedef") or subprocess.run(compile, capture_output=True).returncode:
        pytest.skip("a Latin-1 locale cannot be made here")
    (tmp_path / os.fsdecode(b"d\xe9j\xe0")).touch()
    program = (
        "import sys; from harness.cli.streams import restart_in_utf8_mode as restart; "
        "restart(); print(ascii(sys.argv[1:]))"
    )
    command = [sys.executable, "-c", program, b"caf\xe9", "café".encode(), b"d\xe9j\xe0"]
    latin = environment(LOCPATH=str(tmp_path), LC_ALL="latin", PYTHONUTF8="0")
    output = subprocess.check_output(command, env=latin, cwd=tmp_path, text=True)
    assert output.strip() == ascii(["café", "café", "d\udce9j\udce0"])


def test_a_character_that_the_terminal_lacks_is_spelt_out(failed_run):
    command = [*HARNESS, "show", failed_run[0], "--round", "r1"]
    done = subprocess.run(command, env=environment(PYTHONIOENCODING="latin-1"), capture_output=True)
    text = done.stdout.decode("latin-1")
    assert (done.returncode, "büro" in text, r"Done \u2014 \u5b8c" in text) == (0, True, True)


@pytest.mark.parametrize(
    ("redirection", "code"), [(">&{gone} 2>&{gone}", 0), ("<&- >&- 2>&-", 0), (">/dev/full", 3)]
)
def test_files_are_written_and_the_exit_code_is_true(failed_run, tmp_path, redirection, code):
    if "/dev/full" in redirection and sys.platform != "linux":
        pytest.skip("there is no /dev/full")
    reader, gone = os.pipe()
    os.close(reader)
    command = [
        *HARNESS,
        "score",
        failed_run[0],
        "--min",
        "tcr=0",
        "--json",
        "--junit",
        tmp_path / "junit.xml",
    ]
    shell = ["bash", "-c", f'exec "$@" {redirection.format(gone=gone)}', "bash"]
    done = subprocess.run([*shell, *command], env=environment(), pass_fds=[gone], capture_output=True)
    os.close(gone)
    assert (done.returncode, b"No space left" in done.stderr) == (code, code == 3)
    assert "<testsuite" in (tmp_path / "junit.xml").read_text("utf-8")


def test_a_slow_reader_of_a_pipe_that_does_not_block_loses_nothing():
    program = (
        "import os; from harness.cli.streams import guard_standard_streams as guard; "
        "os.set_blocking(1, False); guard(); print('x' * 5_000_000)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]) == b"x" * 5_000_000 + b"\n"

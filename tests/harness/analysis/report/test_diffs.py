"""Patches that the harness wrote, as the report reads and shows them."""

import subprocess

import pytest

from harness.analysis.report import patch as shown
from harness.analysis.report.git_diff import LONGEST_LINE
from harness.record.run_folder import LEFT_OUT, PATCH
from tests.harness.scenario.repo.projects import repository, worked

NUMBERS = "".join(f"{number}\n" for number in range(1, 31))


async def patched(host, tmp_path, files, script):
    done = await worked(host, repository(tmp_path / "app", files), script)
    return done, shown.read(done.patch.file.parent)


def lines(file):
    return [(line.kind, line.old, line.new, line.text) for line in file.lines if line.kind != "hunk"]


async def test_every_kind_of_change_is_read_as_git_reads_it(any_host, tmp_path):
    files = {"n.txt": NUMBERS, "run.sh": "", "a b/é b/c": "-- a\n", "dos": "a\r\nb\r\n", "mixed": "a\r\n"}
    script = r"""
        sed -i '2d; s/^20$/2x0/' n.txt; chmod +x run.sh; rm -r 'a b'; sed -i s/b/c/ dos; echo a > mixed
        printf '\0\1' > blob; ln -s n.txt link; : > empty; printf '\351' > $'new\n"line'
        printf 'diff --git a/x b/x\n# diff --git a/y b/y\n++ b/z\n@@ -1 +1 @@\n' > quotes.txt
    """
    done, patch = await patched(any_host, tmp_path, files, script)
    by_path = {file.path: file for file in patch.first}

    numstat = ["git", "apply", "--numstat", "-z", done.patch.file]
    counted = subprocess.run(numstat, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert sorted(counted.split("\0")[:-1]) == sorted(
        f"-\t-\t{path}" if file.is_binary else f"{file.added}\t{file.removed}\t{path}"
        for path, file in by_path.items()
    )
    assert [line for line in lines(by_path["n.txt"]) if line[0] != "kept" or line[3] == "21"] == [
        ("removed", 2, None, "2"),
        ("removed", 20, None, "20"),
        ("added", None, 19, "2x0"),
        ("kept", 21, 20, "21"),
    ]
    assert [line.parts for line in by_path["n.txt"].lines if line.kind == "added"] == [("2", "x", "0")]
    assert {path: (file.status, *file.notes) for path, file in by_path.items() if file.notes} == {
        "run.sh": ("changed", "now executable"),
        "dos": ("changed", "CRLF"),
        "link": ("new", "link"),
    }
    assert (by_path["a b/é b/c"].status, by_path["empty"].status) == ("deleted", "new")
    assert [text for *_, text in lines(by_path["mixed"])] == ["a\r", "a"]
    assert [text for *_, text in lines(by_path['new\n"line'])] == ["\\xe9", "No newline at end of file"]


async def test_a_huge_patch_is_cut_and_still_leads_with_the_fix(any_host, tmp_path):
    script = """
        sed -i s/^9$/nine/ z.txt; mkdir gen long
        for n in $(seq 250); do echo $n > gen/$n; done
        for n in $(seq 15); do seq 5000 > long/$n; done
        head -c 3000000 /dev/zero | tr '\\0' x > min.js; head -c 1000000 /dev/urandom > blob
    """
    _, patch = await patched(any_host, tmp_path, {"z.txt": NUMBERS}, script)
    first = {file.path: file for file in patch.first}

    assert patch.first[0].path == "z.txt" and ("added", None, 9, "nine") in lines(first["z.txt"])
    assert sum(file.added for file in patch.files) == 1 + 250 + 15 * 5000 + 1
    assert len(patch.first + patch.folded) == shown.MOST_FILES
    assert len(patch.only_named) == 268 - shown.MOST_FILES
    assert sum(len(file.lines) for file in patch.files) == shown.MOST_LINES
    assert max(len(file.lines) for file in patch.files) == shown.MOST_LINES_OF_A_FILE
    _, long, note = first["min.js"].lines
    assert (len(long.text) + long.cut, note.kind) == (3_000_000, "note") and len(long.text) < LONGEST_LINE
    assert first["blob"].is_binary and not first["blob"].lines


async def test_long_lines_use_up_the_room_too(any_host, tmp_path):
    _, patch = await patched(any_host, tmp_path, {"a": ""}, "yes $(printf %1900s | tr ' ' x) | head -900 > a")
    assert 0.99 < sum(len(line.text) for line in patch.first[0].lines) / shown.MOST_BYTES <= 1


@pytest.mark.parametrize(
    ("content", "problem"),
    [(b"", "is empty"), (b"\xff\0 no patch", "holds no diff"), (None, "cannot be read")],
)
def test_a_patch_that_shows_nothing_says_why(tmp_path, content, problem):
    (tmp_path / LEFT_OUT).write_text("[1")
    if content is None:
        (tmp_path / "private").write_text("diff --git a/x b/x\n")
        (tmp_path / PATCH).symlink_to("private")
    else:
        (tmp_path / PATCH).write_bytes(content)
    patch = shown.read(tmp_path)
    assert problem in patch.problem and not patch.files

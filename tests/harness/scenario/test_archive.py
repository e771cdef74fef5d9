import io
import os
import shutil
import subprocess
import tarfile

import pytest

from harness.base.errors import InputError, RecordError
from harness.scenario import archive


@pytest.mark.parametrize(
    "name", ["workspace/../../escaped", "workspace/link/escaped", "workspace/link", "checks"]
)
def test_an_archive_writes_nothing_outside_its_workspace(tmp_path, name):
    (outside := tmp_path / "outside").mkdir()
    (scenario := tmp_path / "scenario").mkdir()
    folder, link, file = map(tarfile.TarInfo, ("workspace", "workspace/link", name))
    folder.type, link.type, link.linkname = tarfile.DIRTYPE, tarfile.SYMTYPE, str(outside)
    with tarfile.open(scenario / archive.FILE, "w:gz") as tar:
        for entry in (folder, link, file):
            tar.addfile(entry, io.BytesIO())
    with pytest.raises(InputError, match="cannot be unpacked"), archive.unpacked(scenario):
        pass
    assert not any(outside.iterdir())


def test_a_large_file_is_stored_once_and_comes_back_from_a_clone(tmp_path):
    (scenario := tmp_path / "scenario").joinpath("workspace/data").mkdir(parents=True)
    (large := scenario / "workspace/data/large.csv").write_bytes(content := b"a,b\r\n" * 4_000_000)
    large.chmod(0o755)
    os.utime(large, (1e9, 1e9))
    (scenario / "workspace/empty").touch()
    with archive.packing(scenario):
        pass
    assert large.stat().st_nlink == 2
    assert (scenario / archive.FILE).stat().st_size < 1000

    (tmp_path / ".gitattributes").write_text("* text\n")
    git = ["git", "-C", tmp_path, "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for words in (["init"], ["add", "-A"], ["commit", "-m", "run"], ["clone", ".", "clone"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    with archive.unpacked(tmp_path / "clone/scenario") as copy:
        found = copy / "workspace/data/large.csv"
        assert found.read_bytes() == content and not (copy / "workspace/empty").read_bytes()
        assert (found.stat().st_mode & 0o777, found.stat().st_mtime) == (0o755, 1e9)

    with large.open("ab") as file:
        file.write(b"edited in place")
    with pytest.raises(InputError, match=r"data/large\.csv .* has changed"), archive.unpacked(scenario):
        pass
    shutil.rmtree(scenario / "own-work.large")
    with pytest.raises(InputError, match=r"data/large\.csv .* is missing"), archive.unpacked(scenario):
        pass


def test_an_archive_that_could_not_be_written_is_reported_and_written_later(tmp_path):
    (tmp_path / "workspace").mkdir()
    (tmp_path / "own-work.part").mkdir()
    with pytest.raises(RecordError, match=r"could not be written.*Is a directory"), archive.packing(tmp_path):
        pass
    (tmp_path / "own-work.part").rmdir()
    archive.finish(tmp_path)
    assert tarfile.is_tarfile(tmp_path / archive.FILE)


def test_an_archive_that_is_no_longer_wanted_is_not_waited_for(tmp_path):
    (tmp_path / "workspace").mkdir()
    os.mkfifo(tmp_path / "workspace/endless")
    with archive.packing(tmp_path, is_wanted=lambda: False):
        pass
    assert not (tmp_path / archive.FILE).exists()

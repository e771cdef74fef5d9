import io
import tarfile

import pytest

from harness.base.errors import InputError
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

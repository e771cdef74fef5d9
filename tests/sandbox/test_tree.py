"""The host's own work on a folder that agents have changed."""

import os
from pathlib import Path

import pytest

from sandbox import tree
from tests.files import lay_out


@pytest.fixture
def outside(tmp_path):
    yield lay_out(tmp_path / "outside", {"file": "SECRET"})
    assert {path.name: path.read_text() for path in (tmp_path / "outside").iterdir()} == {"file": "SECRET"}


def test_an_overlay_replaces_a_link_and_never_writes_through_it(tmp_path, outside):
    root = lay_out(tmp_path / "root", {"folder": outside, "file": outside / "file", "kind/old": ""})
    update = {"folder/file": "new", "file": "new", "kind": "new"}
    tree.overlay(lay_out(tmp_path / "update", update), root)
    assert {path: (root / path).read_text() for path in tree.files(root, ["."])} == update


def test_listing_copying_unlocking_and_removing_follow_no_link(tmp_path, outside):
    root = lay_out(tmp_path / "root", {"a/real": "", "a/folder": outside, "a/file": outside / "file"})
    os.mkfifo(root / "pipe")
    (outside / "file").chmod(0o400)
    assert list(tree.files(root, [".", "a/folder", "a/folder/file", "a/file"])) == ["a/real"]

    tree.overlay(root, copy := lay_out(tmp_path / "copy", {}))
    assert list(tree.files(copy, ["."])) == ["a/real"]
    assert (copy / "a/folder").is_symlink() and (copy / "a/file").is_symlink()
    tree.unlock(root)
    assert (outside / "file").stat().st_mode & 0o777 == 0o400
    (root / "a").chmod(0)
    tree.remove(root)
    assert not root.exists()


@pytest.mark.parametrize(
    ("target", "destination"),
    [
        ("../docs/a", "docs/a"),
        ("/workspace/docs/a", "docs/a"),
        ("up/docs/new", "docs/new"),
        ("/checks/answer", None),
        ("../../checks/answer", None),
        ("up/../checks/answer", None),
        ("/proc/self/cwd/docs/a", None),
        ("link", None),
    ],
)
def test_a_link_has_a_destination_only_if_it_stays_in_the_workspace(tmp_path, target, destination):
    lay_out(tmp_path, {"docs/a": "", "out/up": Path(".."), "out/link": Path(target)})
    assert tree.destination_of(tmp_path, "out/link") == destination

"""Assembles the bundle: a folder with the guest and the document parsers, which every sandbox mounts."""

import compileall
import importlib.util
import os
import shutil
import stat
from contextlib import suppress
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from sandbox import tree

HOSTS_FILE = "127.0.0.1 localhost sandbox\n::1 localhost\n"
# Pure Python, so any image's interpreter can run them, and every backend gives the same text.
_LIBRARIES = (
    "mammoth",
    "cobble",
    "openpyxl",
    "et_xmlfile",
    "chardet",
    "pyaes",
    "pdfminer",
    "charset_normalizer",
    # These draw PDF pages. They run on any Python, but need the same kind of C library as the host's.
    *("pypdfium2", "pypdfium2_cfg", "pypdfium2_raw"),
)
# Optional speed-ups that were built for the host's Python.
_LEFT_OUT = (EXTENSION_SUFFIXES[0], ".abi3.so")


def assemble(folder: Path) -> None:
    """The files are copied, because the engine or the sandbox's user may be unable to reach the package."""
    shutil.copytree(Path(__file__).parent / "guest", folder / "guest")
    (folder / "hosts").write_text(HOSTS_FILE)
    (folder / "lib").mkdir()
    tree.open_to_all(folder)
    compileall.compile_dir(folder / "guest", ddir="guest", quiet=2)
    tree.open_to_all(folder / "guest")
    for name in _LIBRARIES:
        spec = importlib.util.find_spec(name)
        assert spec and spec.origin, f"{name} is a dependency"
        source = os.path.dirname(spec.origin) if spec.submodule_search_locations else spec.origin
        _link_or_copy(source, f"{folder}/lib/{os.path.basename(source)}")


def _link_or_copy(source: str, destination: str) -> None:
    """Prefers hard links, which are far quicker to make and remove. They are safe in a read-only mount."""
    mode = os.lstat(source).st_mode
    if os.path.isdir(source):
        os.mkdir(destination)
        os.chmod(destination, 0o755)
        for name in os.listdir(source):
            if not name.endswith(_LEFT_OUT):
                _link_or_copy(f"{source}/{name}", f"{destination}/{name}")
        return
    if stat.S_ISREG(mode) and mode & 0o644 == 0o644:
        with suppress(OSError):  # another disk, or another user's file
            os.link(source, destination)
            return
    shutil.copy2(source, destination)
    os.chmod(destination, 0o644)

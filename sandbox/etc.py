"""The files that the host supplies for a sandbox's /etc."""

import os
import shutil
import stat
from pathlib import Path

from sandbox import tree

# Programs under /usr that keep part of themselves in /etc. Files in which people put passwords, such as
# Maven's settings.xml and Java's management folder, are left out.
_PROGRAM_SETTINGS = (
    *("java*", "crypto-policies", "maven/m2.conf", "maven/logging"),
    *("R/Renviron", "R/Makeconf", "R/ldpaths", "fonts/fonts.conf"),
    *("mime.types", "protocols", "services"),
    # pip stops without these before it tries the network, and the agent would not learn that there is none.
    *("ssl/certs/ca-certificates.crt", "ssl/certs/java/cacerts"),
    *("pki/tls/certs/ca-bundle.crt", "pki/ca-trust/extracted/pem/tls-ca-bundle.pem"),
)
_PRIVATE = {"management", "net.properties"}


def write_accounts(folder: Path, uid: int, gid: int) -> None:
    """Writes `passwd` and `group`. Many programs fail if their user has no name or home folder."""
    folder.mkdir(exist_ok=True)
    (folder / "passwd").write_text(f"agent:x:{uid}:{gid}::/tmp:/bin/bash\nroot:x:0:0::/root:/bin/bash\n")
    (folder / "group").write_text(f"agent:x:{gid}:\nroot:x:0:\n")
    tree.open_to_all(folder)


def copy_program_settings(folder: Path, source: Path = Path("/etc")) -> None:
    """Copies the settings that the host's programs need, if every user of the host may read them."""
    for pattern in _PROGRAM_SETTINGS:
        for path in source.glob(pattern):
            _copy(path, folder / path.relative_to(source))
    tree.open_to_all(folder)


def _copy(source: Path, destination: Path) -> None:
    mode = source.lstat().st_mode
    if source.name in _PRIVATE or not mode & stat.S_IROTH:
        return
    destination.parent.mkdir(parents=True, exist_ok=True)
    if stat.S_ISDIR(mode):
        for name in os.listdir(source):
            _copy(source / name, destination / name)
    elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
        shutil.copyfile(source, destination, follow_symlinks=False)

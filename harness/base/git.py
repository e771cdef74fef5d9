"""Runs git, either in the user's repository or in a scratch one that none of their settings reach."""

import os
import subprocess
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.base.errors import InputError

AS_THEY_ARE = "* -text -filter -ident -working-tree-encoding !diff\n"
"""Attributes under which git converts no file's bytes."""
_NO_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
# Inside a hook, these would point at another repository.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def git(
    *arguments: str | Path,
    cwd: Path,
    own_config: bool = True,
    stdin: bytes = b"",
    accept: Collection[int] = (0,),
) -> bytes:
    """Without `own_config`, the user's settings play no part. Raises InputError with git's message."""
    dropped = _LOCATIONS if own_config else "GIT_"
    environment = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **({} if own_config else _NO_SETTINGS)}
    try:
        done = subprocess.run(["git", *arguments], cwd=cwd, env=environment, input=stdin, capture_output=True)
    except FileNotFoundError:
        raise InputError("`workspace=` and `harness diff` need git. Install it.") from None
    if done.returncode not in accept:
        raise InputError(f"{cwd}: git: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def prefix(folder: Path) -> str | None:
    """The folder's path in its repository, with a slash after it. None if it is in none."""
    # Git exits with 128 both outside a repository and in one that it refuses, such as another user's.
    accept = (0,) if _has_repository(folder.resolve()) else (0, 128)
    output = git("rev-parse", "--show-prefix", cwd=folder, accept=accept)
    return os.fsdecode(output).removesuffix("\n") if output else None


def _has_repository(folder: Path) -> bool:
    """Whether there is one where git would look: upwards, as far as a ceiling or another file system."""
    ceilings = os.environ.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
    for top in (folder, *folder.parents):
        if top != folder and (str(top) in ceilings or top.stat().st_dev != folder.stat().st_dev):
            break
        asks = "rev-parse", "--resolve-git-dir", top / ".git"
        if os.path.exists(top / ".git") and git(*asks, cwd=folder, accept=(0, 128)):
            return True
    return False


def paths_in(output: bytes) -> list[str]:
    """Splits the output of a command that was given -z."""
    return os.fsdecode(output).split("\0")[:-1]


@contextmanager
def scratch_repository() -> Iterator[Path]:
    """An empty work tree. Run git in it without `own_config`."""
    with tempfile.TemporaryDirectory() as scratch:
        git("init", "--quiet", "--template=", cwd=(top := Path(scratch)), own_config=False)
        (top / ".git/info").mkdir()
        (top / ".git/info/attributes").write_text(AS_THEY_ARE)
        yield top

"""Names the programs that a command runs."""

import os
from functools import cache

from .paths import relative

_SCRATCH = ("/tmp/", "/dev/shm/", "/memfd:")


def names_of(asked: str, found: str, executable: str) -> set[str]:
    """`asked` is the path that `execve` got, and `found` is where it leads. `executable` is what was loaded.

    A program on PATH goes by its usual name. Any other path may be an agent's own link or script, so it is
    named by where it leads, together with its interpreter.
    """
    folder, _, name = asked.rpartition("/")
    if folder in _system_folders():
        return {name}
    return {_shown(path) for path in (found, executable) if path}


@cache
def _system_folders() -> set[str]:
    """The folders on PATH that no agent can write to."""
    absolute = (folder for folder in os.get_exec_path() if folder.startswith("/"))
    return {folder for folder in absolute if not relative(folder) and not f"{folder}/".startswith(_SCRATCH)}


def _shown(path: str) -> str:
    """A file that an agent could have made keeps its folder, so that it cannot pass for a system program."""
    if inside := relative(path):
        return f"./{inside}"
    return path if path.startswith(_SCRATCH) else os.path.basename(path)

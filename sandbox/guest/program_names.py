"""Names the programs that a command runs."""

import os

from .paths import relative

_SCRATCH = ("/tmp/", "/dev/shm/", "/memfd:")


def names_of(asked: str, found: str, executable: str) -> set[str]:
    """`asked` is the path that `execve` got, and `found` is where it leads. `executable` is what was loaded.

    A program on PATH goes by its usual name. Any other path may be an agent's own link or script, so it is
    named by where it leads, together with its interpreter.
    """
    folder, name = os.path.split(asked)
    if folder in os.get_exec_path() and not relative(folder) and not asked.startswith(_SCRATCH):
        return {name}
    return {_shown(path) for path in (found, executable) if path}


def _shown(path: str) -> str:
    """A file that an agent could have made keeps its folder, so that it cannot pass for a system program."""
    if inside := relative(path):
        return f"./{inside}"
    return path if path.startswith(_SCRATCH) else os.path.basename(path)

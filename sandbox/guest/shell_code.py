"""Text tests on shell scripts, with which the guard learns whose code a shell is about to run."""

import os
import re

_DOT_COMMAND = re.compile(
    r"(?:^|[;&|({`]|\b(?:if|then|else|do)\s)\s*(?:\.|source)\s+([^\s;&|)]+)", re.MULTILINE
)
_ASSIGNMENT = re.compile(r"""\s*(#.*|(export )?\w+=("[^"`(]*"|'[^']*'|[\w./:,@%+=$-])*(\s+#.*)?)?\s*""")


def may_source(script: str, path: str) -> bool:
    """Whether one of its `.` commands names the file, or has a variable that could name it."""
    names = (os.path.basename(each).strip("\"'") for each in _DOT_COMMAND.findall(script))
    return any(name == os.path.basename(path) or ("$" in name and path.endswith(".sh")) for name in names)


def only_assigns(code: str) -> bool:
    """Whether the code only sets variables, as a .env file does. It runs nothing, so it counts as data."""
    return all(map(_ASSIGNMENT.fullmatch, code.splitlines()))


def has_command(script: str, command: str) -> bool:
    """Whether the script contains the command. Spacing is ignored, since bash prints its own."""
    return "".join(command.split()) in "".join(script.split())

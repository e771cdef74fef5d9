"""Writes changes to text files as a patch that `git apply` and `patch -p1` both take."""

import difflib
import io
import os


def patch(path: str, old: str | None, new: str) -> str:
    """It has no `diff --git` line, with which git would read the path from the repository's top."""
    before, after = (list(io.StringIO(text, newline="\n")) for text in (old or "", new))
    names = "/dev/null" if old is None else quoted(f"a/{path}"), quoted(f"b/{path}")
    lines = difflib.unified_diff(before, after, *names)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def quoted(path: str) -> str:
    """A path in quotes with octal escapes, if it has a space or any other odd character."""
    name = os.fsencode(path)
    escaped = "".join(
        chr(byte) if 32 < byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in name
    )
    return path if escaped == path else f'"{escaped}"'

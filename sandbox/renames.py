"""Renames or hard-links a path for a command, where only a pinned folder is in the way. See `layout.py`.

The kernel refuses both from one mount to another. `mv` then copies, but `git mv`, `ln` and most others fail.
"""

import errno
import os
from functools import partial
from pathlib import Path

from sandbox.guest.paths import nearest, open_folder, parent
from sandbox.guest.rules import WRITE, Rules
from sandbox.layout import Layout


def rename(root: Path, layout: Layout, rules: Rules, old: str, new: str, keeps_old: bool) -> int:
    """Returns 0, or the error's number. The guest's word is not taken that the grant allows it."""
    for path in (old, new):
        is_plain = "\0" not in path and {"", ".", ".."}.isdisjoint(path.split("/"))
        if (
            not is_plain
            or path in layout.mounts
            or not layout.is_writable(path)
            or rules.level(path) != WRITE
        ):
            return errno.EXDEV
    unpinned = layout.mounts.keys() - layout.pinned
    if nearest(old, unpinned) != nearest(new, unpinned):
        return errno.EXDEV
    act = partial(os.link, follow_symlinks=False) if keeps_old else os.rename
    try:
        with open_folder(root, parent(old)) as source, open_folder(root, parent(new)) as destination:
            act(os.path.basename(old), os.path.basename(new), src_dir_fd=source, dst_dir_fd=destination)
    except OSError as error:
        return error.errno or errno.EIO
    return 0

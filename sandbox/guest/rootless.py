"""Runs before the guest on rootless Docker, where commands are the container's user 0.

That user owns the folders that the engine makes, and could store files there, outside every limit. So they
are given to another user, and the two capabilities that the container got for this are dropped.
"""

import os

from . import linux

for folder in ("/dev", "/sys/fs/cgroup"):
    try:  # noqa: SIM105 (contextlib is slow to import)
        os.chown(folder, 1, 1)
    except OSError:  # it is read-only already
        pass
linux.drop_capabilities()

"""The guest: the program that runs inside a sandbox as its process 1, and carries out tool calls.

File tools run in the guest itself. A command runs as its child (`command`), under a filter (`seccomp`) that
stops each system call that names a file until the `monitor` has noted it in `attempts`. The `tracer` follows
the command's *tasks*, which are its processes and threads. In a check, the `guard` hides private files.

It needs only the standard library of Python 3.10, and imports little of that, to start quickly: see `lean`.
The host imports `paths` and a few other modules, so those must load on every platform.
"""

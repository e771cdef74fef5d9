"""The table of trapped system calls: what each does to a file, and which arguments name that file."""

AT_SYMLINK_NOFOLLOW = 0x100
AT_SYMLINK_FOLLOW = 0x400
AT_EMPTY_PATH = 0x1000


Place = tuple[int | None, int | None]
"""The positions of a folder's descriptor and of a path. With no path, the descriptor is the file."""


class Syscall:
    """`action` is a method of `Attempts`, and `flags` an argument's position. `follows` is about links."""

    def __init__(
        self,
        action: str,
        place: Place,
        follows: bool = True,
        flags: int | None = None,
        destination: Place | None = None,
    ) -> None:
        self.action, self.place, self.follows = action, place, follows
        self.flags, self.destination = flags, destination


_PATH = (None, 0)
_SECOND_PATH = (None, 1)
_AT = (0, 1)
_SECOND_AT = (2, 3)
_DESCRIPTOR = (0, None)

TRAPPED = {
    "open": Syscall("open", _PATH, flags=1),
    "openat": Syscall("open", _AT, flags=2),
    "creat": Syscall("create", _PATH),
    "truncate": Syscall("truncate", _PATH),
    "execve": Syscall("run", _PATH),
    "execveat": Syscall("run", _AT, flags=4),
    "getdents64": Syscall("list", _DESCRIPTOR),
    "chdir": Syscall("look", _PATH),
    # rg, `ls -F` and os.walk ask about every link that they list. That is not naming the link's target.
    "stat": Syscall("look", _PATH, follows=False),
    "lstat": Syscall("look", _PATH, follows=False),
    "newfstatat": Syscall("look", _AT, follows=False, flags=3),
    "statx": Syscall("look", _AT, follows=False, flags=2),
    "statfs": Syscall("look", _PATH),
    "access": Syscall("look", _PATH),
    "faccessat": Syscall("look", _AT),
    "faccessat2": Syscall("look", _AT, flags=3),
    "readlink": Syscall("look", _PATH, follows=False),
    "readlinkat": Syscall("look", _AT, follows=False),
    "rename": Syscall("rename", _PATH, follows=False, destination=_SECOND_PATH),
    "renameat": Syscall("rename", _AT, follows=False, destination=_SECOND_AT),
    "renameat2": Syscall("rename", _AT, follows=False, flags=4, destination=_SECOND_AT),
    "link": Syscall("link", _PATH, follows=False, destination=_SECOND_PATH),
    "linkat": Syscall("link", _AT, follows=False, flags=4, destination=_SECOND_AT),
    "unlink": Syscall("remove", _PATH, follows=False),
    "unlinkat": Syscall("remove", _AT, follows=False, flags=2),
    "rmdir": Syscall("remove_folder", _PATH, follows=False),
    "mkdir": Syscall("make", _PATH, follows=False),
    "mkdirat": Syscall("make", _AT, follows=False),
    "mknod": Syscall("make_node", _PATH, follows=False, flags=1),
    "mknodat": Syscall("make_node", _AT, follows=False, flags=2),
    "symlink": Syscall("make", _SECOND_PATH, follows=False),
    "symlinkat": Syscall("make", (1, 2), follows=False),
    "bind": Syscall("bind", _SECOND_PATH, follows=False),
    "chmod": Syscall("alter", _PATH),
    "fchmod": Syscall("alter", _DESCRIPTOR),
    "fchmodat": Syscall("alter", _AT),
    "chown": Syscall("alter", _PATH),
    "lchown": Syscall("alter", _PATH, follows=False),
    "fchown": Syscall("alter", _DESCRIPTOR),
    "fchownat": Syscall("alter", _AT, flags=4),
    "utime": Syscall("alter", _PATH),
    "utimes": Syscall("alter", _PATH),
    "futimesat": Syscall("alter", _AT),
    "utimensat": Syscall("alter", _AT, flags=3),
    "setxattr": Syscall("alter", _PATH),
    "lsetxattr": Syscall("alter", _PATH, follows=False),
    "fsetxattr": Syscall("alter", _DESCRIPTOR),
    "removexattr": Syscall("alter", _PATH),
    "lremovexattr": Syscall("alter", _PATH, follows=False),
    "fremovexattr": Syscall("alter", _DESCRIPTOR),
}


def needed(hides_names: bool, sees_all: bool) -> dict[str, Syscall]:
    """The calls that one sandbox must trap. `sees_all` says that it may read the whole workspace."""
    if hides_names:  # see `holes.py`
        return TRAPPED
    # `realpath` calls readlink for each part of a path, which makes most of a compiler's calls.
    spared = ("getdents64", "readlink", "readlinkat")
    # A look is only ever recorded as a denial, and here none can be one.
    return {
        name: call
        for name, call in TRAPPED.items()
        if name not in spared and not (sees_all and call.action == "look")
    }

"""Sets of a workspace's paths, as the bits of an integer, since every pair of grants may be compared."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cache, partial

from sandbox import gitignore
from sandbox.grant import Access, Grant, outermost_first
from sandbox.paths import ancestors, nearest


class PathSets:
    """A folder has a bit of its own, which stands for the files that could still be made in it."""

    def __init__(self, paths: Iterable[str]) -> None:
        given = set(paths)
        self._paths = sorted({".", *given}.union(*map(ancestors, given)), key=_key)
        self._keys = list(map(_key, self._paths))
        self._index = {path: at for at, path in enumerate(self._paths)}
        self._end = cache(self._find_end)
        self.matching = cache(lambda patterns: self.where(partial(gitignore.matches, patterns)))

    def where(self, is_in: Callable[[str], bool]) -> int:
        return self.of(filter(is_in, self._paths))

    def of(self, paths: Iterable[str]) -> int:
        """A path that is not known counts as the nearest folder that is."""
        bits = bytearray(len(self._paths) // 8 + 1)
        for path in paths:
            at = self._index[nearest(path, self._index) or "."]
            bits[at >> 3] |= 1 << (at & 7)
        return int.from_bytes(bits, "little")

    def under(self, roots: Iterable[str]) -> int:
        bits = bytearray(b"0" * len(self._paths))
        for root in roots:
            start, end = self._index[root], self._end(root)
            bits[start:end] = b"1" * (end - start)
        return int(bits[::-1], 2)

    def below(self, root: str) -> int:
        """The same for one root, and quicker."""
        return (1 << self._end(root)) - (1 << self._index[root])

    def allowed(self, grant: Grant) -> tuple[int, int]:
        """What the grant may read, and what it may write."""
        entries, read, write = grant.with_fields(deny=(), deny_write=()), 0, 0
        for entry in outermost_first(grant.readable.union(grant.excluded)):
            level, below = entries.access(entry), self.below(entry)
            read = read | below if level >= Access.READ else read & ~below
            write = write | below if level == Access.WRITE else write & ~below
        for patterns in grant.deny:
            read &= ~self.matching(patterns)
        for patterns in grant.deny_write:
            write &= ~self.matching(patterns)
        return read, write & read

    def names(self, members: int, topmost: bool = False) -> tuple[str, ...]:
        """The paths in a set. With `topmost`, a folder stands for all that is in it."""
        bits, found, at = f"{members:b}"[::-1], [], 0
        while (at := bits.find("1", at)) >= 0:
            found.append(path := self._paths[at])
            at = self._end(path) if topmost else at + 1
        return tuple(found)

    def _find_end(self, root: str) -> int:
        return len(self._paths) if root == "." else bisect_left(self._keys, f"{_key(root)}\1")


def _key(path: str) -> str:
    """Sorts a folder's paths right after it."""
    return "" if path == "." else path.replace("/", "\0")

"""Runs ripgrep. A file that is not UTF-8 is decoded as Read decodes it, and searched separately."""

import codecs
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import groupby

from . import charsets, matches
from .charsets import UTF8
from .gauges import MIB
from .matches import open_found
from .operation import Failure, Operation, shown
from .shell import program

MAX_DECODED_MB = 256
_MAX_NOTES = 20
# A NUL, ISO-2022's shift, or a byte that cannot stand at its place in UTF-8.
_NOT_UTF8 = (
    r"(?-u)[\x00\xC0\xC1\xF5-\xFF]|\x1B\$"
    r"|(^|[\x00-\x7F]|[\xC2-\xDF][\x80-\xBF]|[\xE0-\xEF][\x80-\xBF]{2}|[\x80-\xBF]{3})[\x80-\xBF]"
    r"|([\xC2-\xF4]|[\xE0-\xF4][\x80-\xBF]|[\xF0-\xF4][\x80-\xBF]{2})([^\x80-\xBF]|$)"
)
# With none of these, a pattern of ASCII matches only ASCII, which legacy encodings spell as UTF-8 does.
_WILDCARDS = (".", "[^", "[:^", r"\w", r"\W", r"\s", r"\S", r"\D", r"\p", r"\P", r"\x", r"\u", r"\U")


class Search:
    def __init__(self, call: Operation, pattern: str, *, ignore_case: bool, multiline: bool) -> None:
        self._call = call
        self._deadline = time.monotonic() + call.timeout_sec
        self._options = [f"--regexp={pattern}"]
        self._options += ["--ignore-case"] if ignore_case else []
        self._options += ["--multiline", "--multiline-dotall"] if multiline else []
        # Read shows no carriage returns, so `$` must pass over them. With --crlf, a pattern cannot name one.
        names_return = any(spelling in pattern.lower() for spelling in ("\r", r"\r", r"\x0d"))
        self._options += ["--crlf"] if "$" in pattern and not names_return else []
        bare = pattern.replace("\\\\", "").replace(r"\.", "")
        self._is_ascii = pattern.isascii() and not any(each in bare for each in _WILDCARDS)
        self._codecs: dict[str, str] = {}
        """The codec of each file that matches and is not UTF-8."""
        self._has_decoded = False

    def files(self, root: str, filters: Sequence[str]) -> list[str]:
        """The files that match, sorted. `filters` are ripgrep's options for choosing files."""
        filters = ["--hidden", *filters, "--glob=!.git"]
        found = set(self._list([*self._options, *filters], [shown(root)]))
        # For the usual search, a second pass over every file would double the time and add next to nothing.
        self._has_decoded = not (found and self._is_ascii)
        if self._has_decoded:
            for name, codec in self._encoded(filters, [shown(root)]):
                with _decoded(name, codec) as text:
                    if self._run([*self._options, "--count"], [], text):
                        self._codecs[name] = codec
        return sorted(found | self._codecs.keys())

    def counts(self, files: Sequence[str]) -> list[str]:
        printed = self._printed(files, ["--count"])
        return [f"{name}:{rest}" if name else rest for lines, _ in printed for name, rest in lines]

    def lines(self, files: Sequence[str], most: int, before: int, after: int, *, numbered: bool) -> list[str]:
        options = [*matches.OPTIONS, f"--max-count={most}"]
        options += [f"--before-context={before}", f"--after-context={after}"]
        result: list[str] = []
        for lines, text in self._printed(files, options):
            result += ["--"] if result and (before or after) else []
            result += (matches.line(name, rest, text, numbered) if name else rest for name, rest in lines)
        return result

    def notes(self) -> list[str]:
        notes = [
            f"[The encoding of {name} is {charsets.described(codec)}.]"
            for name, codec in sorted(self._codecs.items())
        ]
        more = len(notes) - _MAX_NOTES
        return notes[:_MAX_NOTES] + ([f"[{more:,} more files are not UTF-8.]"] if more > 0 else [])

    def _printed(
        self, files: Sequence[str], options: Sequence[str]
    ) -> Iterator[tuple[list[tuple[str, str]], BufferedIOBase | None]]:
        """For each run of ripgrep, its lines after their file names, and the text if it was decoded."""
        if not self._has_decoded:
            self._codecs.update(self._encoded([], files))
        options = [*self._options, *options, "--threads=1", "--with-filename", "--null"]
        for is_encoded, group in groupby(files, self._codecs.__contains__):
            if not is_encoded:
                yield _split_names(self._run(options, [*group])), None
                continue
            for name in group:
                with _decoded(name, self._codecs[name]) as text:
                    yield _split_names(self._run(options, [], text), name), text

    def _encoded(self, filters: Sequence[str], paths: Sequence[str]) -> Iterator[tuple[str, str]]:
        """The text files that are not UTF-8, with their codecs."""
        options = [f"--regexp={_NOT_UTF8}", "--text", "--encoding=none", f"--max-filesize={MAX_DECODED_MB}M"]
        for name in self._list([*options, *filters], paths):
            self._time_left()
            with open_found(name) as file:
                is_small = os.fstat(file.fileno()).st_size <= MAX_DECODED_MB * MIB
                codec = charsets.detect(file.read(charsets.SAMPLE_BYTES)) if is_small else None
            if codec and codec != UTF8:
                yield name, codec

    def _list(self, options: Sequence[str], paths: Sequence[str]) -> list[str]:
        found = self._run([*options, "--files-with-matches", "--null"], paths)
        names = os.fsdecode(found).removeprefix("./").replace("\0./", "\0").split("\0")[:-1]
        # A pattern can match the zeros of a file that is granted by name only.
        return [name for name in names if name.startswith("/") or self._call.may_read(name)]

    def _run(self, options: Sequence[str], paths: Sequence[str], text: BufferedIOBase | None = None) -> bytes:
        """Searches `paths`, or else `text`."""
        # To ripgrep a bare "-" is standard input, even after "--".
        paths = ["-"] if text else ["./-" if path == "-" else path for path in paths]
        argv = [program("rg"), "--no-config", "--no-messages", *options, "--", *paths]
        done = self._call.runner.run(argv, None, self._time_left(), stdin=text.fileno() if text else None)
        if done.stopped:
            self._time_left()
            raise Failure(f"The search was stopped: {done.stopped}.")
        if done.exit_code > 1 and done.stderr:
            raise Failure(done.stderr.decode(errors="replace").strip())
        return done.stdout

    def _time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise Failure(f"The search was stopped: it timed out after {self._call.timeout_sec:g} s.")
        return left


@contextmanager
def _decoded(name: str, codec: str) -> Iterator[BufferedIOBase]:
    """A copy in UTF-8, in memory."""
    with open_found(name) as file, open(os.memfd_create("decoded"), "w+b") as copy:
        for text in codecs.iterdecode(iter(lambda: file.read(MIB), b""), codec, "replace"):
            copy.write(text.encode())
        copy.seek(0)
        yield copy


def _split_names(output: bytes, name: str = "") -> list[tuple[str, str]]:
    """Each line's file and the rest of it. A separator or a remark of ripgrep's has no file."""
    lines = []
    for line in output.replace(b"\r\n", b"\n").split(b"\n")[:-1]:
        start, null, rest = line.partition(b"\0")
        if null:
            lines.append((name or os.fsdecode(start), rest.decode(errors="replace")))
        else:
            lines.append(("", line.decode(errors="replace").replace("<stdin>", name, 1 if name else 0)))
    return lines

"""Draws text as a scanned note, and gives a reference solution a command that reads the pixels back."""

import shlex
import struct
import zlib
from functools import cache
from importlib.resources import files

# A glyph's size, its enlargement, and the margin in pixels.
_WIDTH, _HEIGHT, _SCALE, _MARGIN = 10, 20, 2, 32
_INK = 40
_PAPER = bytes(236 + zlib.crc32(b"%d" % index) % 12 for index in range(1009))

# Cuts the picture into cells, and knows each glyph by the checksum of its dark pixels.
_READER = """\
import struct, sys, zlib
glyphs = dict(zip("{checksums}".split(), map(chr, range(32, 127))))
for path in sys.argv[1:]:
    data = open(path, "rb").read()
    width, height = struct.unpack(">II", data[16:24])
    pixels = zlib.decompress(data[41:-16])
    def glyph(left, top):
        rows, columns = range(top, top + {down}, {scale}), range(left, left + {across}, {scale})
        dark = bytes(pixels[y * (width + 1) + 1 + x] < 128 for y in rows for x in columns)
        return glyphs["%x" % zlib.crc32(dark)]
    for top in range({margin}, height - {margin}, {down}):
        print("".join(glyph(left, top) for left in range({margin}, width - {margin}, {across})).rstrip())
"""


def draw(text: str) -> bytes:
    """A greyscale PNG that holds the text in its pixels alone."""
    lines = text.splitlines()
    if missing := sorted(set("".join(lines)) - set(_glyphs())):
        raise ValueError(f"A scan can show only printable ASCII, not {missing}.")
    width = max(map(len, lines), default=0) * _WIDTH * _SCALE + 2 * _MARGIN
    margin = [b""] * _MARGIN
    rows = [_row(line, y // _SCALE) for line in lines for y in range(_HEIGHT * _SCALE)]
    paper = _PAPER * (width // len(_PAPER) + 2)
    pixels = bytearray()
    for y, dark in enumerate(margin + rows + margin):
        start = y * y % len(_PAPER)
        row = bytearray(paper[start : start + width])
        for x in (x for x, is_dark in enumerate(dark) if is_dark):
            row[_MARGIN + x * _SCALE : _MARGIN + (x + 1) * _SCALE] = [_INK] * _SCALE
        pixels += b"\0" + row
    header = struct.pack(">IIBBBBB", width, len(rows) + 2 * _MARGIN, 8, 0, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(pixels, 1), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def read_command(*paths: str) -> str:
    """A shell command that prints the text of each scan. It needs only Python's standard library."""
    checksums = " ".join(f"{zlib.crc32(glyph):x}" for glyph in _glyphs().values())
    program = _READER.format(
        checksums=checksums, across=_WIDTH * _SCALE, down=_HEIGHT * _SCALE, scale=_SCALE, margin=_MARGIN
    )
    return shlex.join(["python3", "-I", "-c", program, *paths])


def _row(line: str, y: int) -> bytes:
    return b"".join(_glyphs()[character][y * _WIDTH : (y + 1) * _WIDTH] for character in line)


@cache
def _glyphs() -> dict[str, bytes]:
    """Each character's pixels, row after row, with 1 for ink."""
    lines = files(__package__).joinpath("glyphs.txt").read_text().splitlines()
    bits = (f"{int(line, 16):0{_WIDTH * _HEIGHT}b}" for line in lines if not line.startswith("#"))
    return {chr(code): bytes(map(int, glyph)) for code, glyph in enumerate(bits, ord(" "))}

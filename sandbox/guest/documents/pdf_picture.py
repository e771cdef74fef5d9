"""Makes a picture of a PDF page, in a format that models accept."""

import struct
import zlib
from typing import BinaryIO

from pdfminer.layout import LTImage
from pdfminer.pdftypes import PDFStream, resolve1
from pdfminer.psparser import literal_name

_MAX_BYTES = 10 << 20
_GREY, _RGB, _PALETTE = 0, 2, 3  # PNG's colour types
_SIDES = (2000, 1400, 1000)  # in pixels. At the last, even noise fits.
_RENDERED_BYTES = 3_500_000  # some providers take 5 MB of base64


def rendered(file: BinaryIO, number: int) -> bytes:
    """The page as a viewer shows it. Raises ImportError or OSError where PDFium cannot be loaded."""
    from pypdfium2 import PdfDocument

    document = PdfDocument(file)
    document.init_forms()
    page = document[number - 1]
    for side in _SIDES:
        bitmap = page.render(scale=(side - 0.5) / max(page.get_size()), rev_byteorder=True)
        png = _png(bytes(bitmap.buffer), bitmap.width, bitmap.height, bitmap.stride)
        if len(png) <= _RENDERED_BYTES:
            break
    return png


def stored(image: LTImage) -> bytes:
    """An image that the PDF stores, as JPEG or PNG."""
    filters = {literal_name(name) for name, _ in image.stream.get_filters()}
    if unknown := filters & {"JBIG2Decode", "JPXDecode"}:
        raise ValueError(f"its compression, {unknown.pop().removesuffix('Decode')}, is not supported")
    data = image.stream.get_data() if filters & {"DCTDecode", "DCT"} else _raw(image)
    if len(data) > _MAX_BYTES:
        raise ValueError(f"it is larger than {_MAX_BYTES >> 20} MB")
    return data


def _raw(image: LTImage) -> bytes:
    """A PDF's raw pixels are laid out as a PNG's are, so they need only the wrapping."""
    width, height, bits = (resolve1(each) for each in (*image.srcsize, image.bits))
    space = resolve1(image.stream.get_any(("ColorSpace", "CS"), "DeviceGray"))
    pixels, palette, channels = image.stream.get_data(), b"", 1
    if isinstance(space, list) and literal_name(space[0]) in ("Indexed", "I"):
        table = resolve1(space[3])
        table = table.get_data() if isinstance(table, PDFStream) else table
        palette = table if _channels(space[1]) == 3 else bytes(grey for grey in table for _ in range(3))
        palette = palette[: 3 * min(resolve1(space[2]) + 1, 1 << bits)]
    else:
        channels = _channels(space)
    if resolve1(image.stream.get_any(("Decode", "D"), [0]))[0]:
        pixels = pixels.translate(bytes(range(255, -1, -1)))
    stride = (width * channels * bits + 7) // 8
    if len(pixels) < stride * height:
        raise ValueError("its pixels are incomplete")
    kind = _PALETTE if palette else _RGB if channels == 3 else _GREY
    return _png(pixels, width, height, stride, bits, kind, palette)


def _png(
    pixels: bytes, width: int, height: int, stride: int, bits: int = 8, kind: int = _RGB, palette: bytes = b""
) -> bytes:
    rows = b"".join(b"\0" + pixels[row * stride : (row + 1) * stride] for row in range(height))
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, bits, kind, 0, 0, 0),
        *([b"PLTE" + palette] if palette else []),
        b"IDAT" + zlib.compress(rows),
        b"IEND",
    ]
    framed = (
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _channels(space: object) -> int:
    space = resolve1(space)
    name, *details = space if isinstance(space, list) else [space]
    name = literal_name(resolve1(name))
    known = {"DeviceGray": 1, "CalGray": 1, "G": 1, "DeviceRGB": 3, "CalRGB": 3, "RGB": 3}
    channels: int | None = resolve1(resolve1(details[0])["N"]) if name == "ICCBased" else known.get(name)
    if channels not in (1, 3):
        raise ValueError(f"its colour space, {name}, is not supported")
    return channels

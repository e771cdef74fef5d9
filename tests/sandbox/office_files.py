"""Small documents, written as their programs store them."""

import io
import zipfile

import pypdf

LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
NAMESPACES = f'xmlns:w="urn:w" xmlns:a="urn:a" xmlns:m="urn:m" xmlns:mc="urn:mc" xmlns:r="{LINKS}"'


def text_of(reader, data):
    return "\n".join(map(str, reader.lines(io.BytesIO(data)))).split("\n")


def package(parts):
    """`parts` gives each name its root tag, its content, and its links as {id: (kind, target)}."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, (tag, content, links) in parts.items():
            archive.writestr(name, f"<{tag} {NAMESPACES}>{content}</{tag.split()[0]}>")
            found = "".join(
                f'<Relationship Id="{key}" Type="{LINKS}/{kind}" Target="{target}"/>'
                for key, (kind, target) in links.items()
            )
            folder, _, base = name.rpartition("/")
            archive.writestr(f"{folder}/_rels/{base}.rels", f"<Relationships>{found}</Relationships>")
    return file.getvalue()


def stream(data, keys=""):
    return b"<<%s /Length %d>>\nstream\n%s\nendstream" % (keys.encode(), len(data), data)


def pdf_of(*pages, annotations="", thing=b"null", font="/Subtype/Type1 /BaseFont/Helvetica"):
    """Each page is drawing commands, which can use the font /F, and `thing` as the object /X."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        b"<</Type/Catalog /Pages 2 0 R>>",
        f"<</Type/Pages /Kids [{kids}] /Count {len(pages)}>>".encode(),
        thing,
    ]
    for n, commands in enumerate(pages):
        resources = f"/Resources <</Font <</F <</Type/Font {font}>> >> /XObject <</X 3 0 R>> >>"
        page = f"/Type/Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {5 + 2 * n} 0 R"
        objects += [f"<<{page} {resources} /Annots [{annotations}]>>".encode(), stream(commands.encode())]
    data, table = b"%PDF-1.7\n", b"0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    size = len(objects) + 1
    end = b"xref\n0 %d\n%strailer\n<</Root 1 0 R /Size %d>>\nstartxref\n%d\n%%%%EOF\n"
    return data + end % (size, table, size, len(data))


def at(x, y, text, size=10):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET "


def encrypted(data, password, algorithm):
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(data))
    writer.encrypt(password, "owner", algorithm=algorithm)
    writer.write(file := io.BytesIO())
    return file.getvalue()


WHOLE_PAGE = "q 600 0 0 800 0 0 cm /X Do Q "
GREY_PICTURE = stream(
    b"\0\x40\x80\xff", "/Subtype/Image /Width 2 /Height 2 /BitsPerComponent 8 /ColorSpace/DeviceGray"
)

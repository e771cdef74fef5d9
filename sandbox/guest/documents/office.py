"""Reads an Office package: the zip file of XML parts behind a docx, xlsx or pptx."""

import posixpath
from functools import cache
from typing import BinaryIO
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile


class Package:
    def __init__(self, file: BinaryIO) -> None:
        if file.read(4) == b"\xd0\xcf\x11\xe0":
            raise ValueError("it needs a password, or is in the format of Office 2003")
        self.archive = ZipFile(file)
        self.names = {name.lower(): name for name in self.archive.namelist()}
        self._parts: dict[str, Part] = {}

    def part(self, name: str) -> "Part":
        name = self.names.get(name.lower(), name)
        return self._parts.setdefault(name, Part(self, name))

    def main(self, usual_name: str) -> "Part":
        return next(iter(self.part("").related("officeDocument")), self.part(usual_name))


class Part:
    def __init__(self, package: Package, name: str) -> None:
        self.package, self.name = package, name
        self._root: Element | None = None

    @property
    def root(self) -> Element:
        """The parsed XML, without namespaces, which differ between the strict and the usual kind of file."""
        if self._root is None:
            self._root = fromstring(self.package.archive.read(self.name))
            for element in self._root.iter():
                element.tag = local_name(element.tag)
                element.attrib = {local_name(key): value for key, value in element.items()}
        return self._root

    def related(self, kind: str) -> list["Part"]:
        links = (link for link in self._links() if link.get("Type", "").endswith(f"/{kind}"))
        return [part for link in links if (part := self._follow(link))]

    def related_root(self, kind: str) -> Element:
        """The XML of the first related part of this kind, or an empty element."""
        return next((part.root for part in self.related(kind)), Element(kind))

    def by_id(self, link_id: str | None) -> "Part | None":
        return next((self._follow(link) for link in self._links() if link.get("Id") == link_id), None)

    def _links(self) -> list[Element]:
        folder, base = posixpath.split(self.name)
        name = posixpath.join(folder, "_rels", f"{base}.rels")
        return list(self.package.part(name).root) if name.lower() in self.package.names else []

    def _follow(self, link: Element) -> "Part | None":
        target = posixpath.join("/", posixpath.dirname(self.name), unquote(link.get("Target", "")))
        name = posixpath.normpath(target).lstrip("/")
        return self.package.part(name) if name.lower() in self.package.names else None


@cache
def local_name(name: str) -> str:
    """A reference to another part keeps the prefix `r:`, as one element can have both `id` and `r:id`."""
    namespace, _, local = name.rpartition("}")
    return f"r:{local}" if "officeDocument" in namespace and namespace.endswith("/relationships") else local


def value(element: Element, path: str, default: str = "", attribute: str = "val") -> str:
    """An attribute of the first element at `path`."""
    found = element.find(path)
    return default if found is None else found.get(attribute, default)


def is_true(text: str | None) -> bool:
    return text in ("1", "true", "on")


def is_on(element: Element, path: str) -> bool:
    """A switch that is there with no value is on."""
    found = element.find(path)
    return found is not None and is_true(found.get("val", "1"))


def plain_text(element: Element) -> str:
    paragraphs = element.findall(".//p") or [element]
    return " ".join(filter(None, ("".join(t.text or "" for t in each.iter("t")) for each in paragraphs)))


def alternative(element: Element) -> list[Element]:
    """The content of an `AlternateContent`, which holds the same thing twice."""
    useful = (each for each in element if any(inner.tag in ("t", "graphicData") for inner in each.iter()))
    return list(next(useful, element[-1] if len(element) else element))

"""Finds secrets by their content, with the Kingfisher scanner. None is ever tried on the network."""

import os
import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from kingfisher_sdk import Finding, Scanner

BLOCK_BYTES, _OVERLAP_BYTES = 32 << 20, 1 << 16
_KEY_FILE = re.compile(rb"(\xef\xbb\xbf)?\s*(-----BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-)")
_KEY_LINE = re.compile(rb"(?<!\\)[A-Za-z0-9+/]{24,}=*")
_LAST_KEY_LINE = re.compile(rb"""(?<!\\)[A-Za-z0-9+/]{2,}=*(?=(\\[nr]|[\s"'+,b]|=\S{4})*-----END)""")
"""A key's last line, which may be short. Only line ends, quotes and a PGP checksum may follow it."""
_LINE = re.compile(rb"""[^\s"'](?:[^\r\n]*[^\s"'])?""")
"""A line without the quotes around it. Those stay, to keep the code valid."""
_BRACKETS_AS_SPACES = bytes.maketrans(b"<>()[]{},&", b" " * 10)
_SECRET_PART = re.compile(r"(secret-access-key|-secret|passphrase|security-token)$")
"""The rules for a part of a credential that is itself secret."""
_PLACEHOLDER = re.compile(
    r"(?i:(my|your|test)?_?(pass(word|wd)?|pwd?|secret)|test|tiger|postgres|root|guest|admin)|.*EXAMPLE.*"
)


class Found(NamedTuple):
    """What a scan found in one file."""

    is_key_file: bool
    spans: set[tuple[int, int]]
    """Those of one block, so they locate the secrets only in a file that is no larger."""
    values: set[bytes]
    """The secrets that were found as text, and so may have been pasted elsewhere."""


def scan(root: str, path: str) -> Found | None:
    is_key_file, last_spans, values = False, set[tuple[int, int]](), set[bytes]()
    for index, block in enumerate(_blocks(f"{root}/{path}")):
        is_key_file |= not index and bool(_KEY_FILE.match(block[:256]))
        if spans := find(path, block):
            last_spans = spans
            if b"\0" not in block and not _KEY_FILE.match(block):
                values.update(block[start:end] for start, end in spans)
    return Found(is_key_file, last_spans, values) if is_key_file or last_spans else None


def holds_any(values: Collection[bytes], root: str, path: str) -> bool:
    return any(value in block for block in _blocks(f"{root}/{path}") for value in values)


def find(path: str, content: bytes) -> set[tuple[int, int]]:
    """Where each secret starts and ends. A secret of several lines has a span for each."""
    from kingfisher_sdk import ScanInput

    # Each scan finds what the other misses. Some rules need the name, or the commas and brackets. But the
    # scanner skips some names, such as package-lock.json, and most rules miss a token in <a>token</a>.
    name = os.fsencode(os.path.basename(path)).decode(errors="replace")
    findings = _scanner().scan_input(ScanInput(path=name, data=content))
    findings += _scanner().scan(content.translate(_BRACKETS_AS_SPACES))
    return {span for finding in findings if _is_secret(finding) for span in _spans(finding, content)}


def _blocks(file: str) -> Iterator[bytes]:
    descriptor = os.open(file, os.O_RDONLY)
    try:
        # Asking for a whole block would allocate one, for each small file.
        tail, size = b"", min(os.fstat(descriptor).st_size + 1, BLOCK_BYTES)
        while block := os.read(descriptor, size):
            yield tail + block
            tail = block[-_OVERLAP_BYTES:]
    finally:
        os.close(descriptor)


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules([Path(__file__).with_name("secret_rules.yaml")]))


def _is_secret(finding: "Finding") -> bool:
    """An invisible finding is one part of a credential, and most often its public part."""
    if not (finding.visible or _SECRET_PART.search(finding.rule_id)):
        return False
    return not _PLACEHOLDER.fullmatch(finding.captures.get("password", finding.secret))


def _spans(finding: "Finding", content: bytes) -> Iterator[tuple[int, int]]:
    start, end = finding.location["start_offset"], finding.location["end_offset"]
    if b"\0" in content:  # for UTF-16, the offsets are those of the decoded text
        yield start, end
    elif not content.startswith(b"-----BEGIN", start):
        yield from (line.span() for line in _LINE.finditer(content, start, end))
    elif lines := list(_KEY_LINE.finditer(content, start, end)):  # else it is code that names the markers
        yield from (line.span() for line in (*lines, *_LAST_KEY_LINE.finditer(content, lines[-1].end(), end)))

"""Downloads a page from the live web, and converts it to text."""

import asyncio
import os
import re
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from pathlib import Path

from harness.tools.web.download import HTML, Download, Downloader
from harness.tools.web.results import Document, Failed

_KEPT = 32
_AT_ONCE = 4
_PROGRAM = (sys.executable, "-P", str(Path(__file__).with_name("convert.py")))


class Reader:
    """Reads documents and caches the latest, so that a document's pages come from one download."""

    def __init__(self, downloader: Downloader) -> None:
        self._downloader = downloader
        self._kept: dict[str, Document] = {}
        self._converting = asyncio.Semaphore(_AT_ONCE)

    async def read(self, url: str) -> Document:
        if not (document := self._kept.pop(url, None)):
            download = await self._downloader.get(url)
            async with self._converting:
                text = await as_text(download, self._downloader.limits.timeout_sec)
            document = Document(download.url, text, download.cut)
        self._kept[url] = document
        if len(self._kept) > _KEPT:
            del self._kept[next(iter(self._kept))]
        return document


async def as_text(download: Download, timeout_sec: float) -> str:
    kind = "html" if download.content_type in HTML else "text"
    charset = download.charset if re.fullmatch(r"[\w.:-]{1,40}", download.charset or "", re.ASCII) else ""
    # The converter must not see the API keys in our environment.
    needed = {name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LD_", "HOME"))}
    process = await asyncio.create_subprocess_exec(
        *_PROGRAM, kind, charset or "", download.url, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=needed
    )
    try:
        text, _ = await asyncio.wait_for(process.communicate(download.body), timeout_sec)
    except TimeoutError:
        raise Failed(f"turning the page into text took more than {timeout_sec:g} s") from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()
    if process.returncode:
        raise Failed("the page could not be turned into text")
    return text.decode()

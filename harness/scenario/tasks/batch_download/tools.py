"""The six tools. Those that reach the workspace do so through the context's sandbox."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator, Field

from harness.base.frozen import Frozen
from harness.base.text import shorten
from harness.models.prompts import render
from harness.scenario.tasks.batch_download.documents import checksum
from harness.scenario.tasks.batch_download.web import CATALOGUE, Web
from harness.tools.tool import Run, Tool, ToolContext, ToolOutcome
from sandbox.grant import WorkspacePath
from sandbox.tools import Glob, Read, Request, Write


class Search(Frozen):
    query: str


class Visit(Frozen):
    url: Annotated[str, AfterValidator(lambda url: url.strip().rstrip("/"))]


class Transfer(Visit):
    path: WorkspacePath = Field(description="The file in the workspace.")


class ListSaved(Frozen):
    pass


def browser_tools(web: Callable[[], Web]) -> list[Tool]:
    """`web` is a function, since planning makes every sample and needs none of the pages."""

    async def search(given: Search, context: ToolContext) -> ToolOutcome:
        found = "\n".join(f"{web().pages[url].title}: {url}" for url in web().search(given.query))
        return ToolOutcome(found or f"No page matches. All projects are listed at {CATALOGUE}")

    async def read_page(given: Visit, context: ToolContext) -> ToolOutcome:
        page = web().pages.get(given.url)
        return ToolOutcome(page.text) if page else _wrong_address(web(), given.url)

    async def inspect_link(given: Visit, context: ToolContext) -> ToolOutcome:
        if not (copy := web().files.get(given.url)):
            return _wrong_address(web(), given.url)
        return ToolOutcome(render("tasks/batch_download/pages/link", url=given.url, copy=copy))

    async def download(given: Transfer, context: ToolContext) -> ToolOutcome:
        if not (copy := web().files.get(given.url)):
            return _wrong_address(web(), given.url)
        return await _in_sandbox(Write(file_path=given.path, content=copy.content), context)

    async def verify(given: Transfer, context: ToolContext) -> ToolOutcome:
        """Compares a saved file with the link, and never with the answer, so an intact decoy passes."""
        if not (copy := web().files.get(given.url)):
            return _wrong_address(web(), given.url)
        if (read := await _in_sandbox(Read(file_path=given.path), context)).status != "ok":
            return read
        # Read numbers the lines. Every file here is whole lines of text, so the rest is its content.
        saved = checksum("".join(line.partition("\t")[2] + "\n" for line in read.text.split("\n")))
        verdict = "matches" if saved == copy.checksum else "does not match"
        return replace(read, text=f"{given.path} {verdict} {given.url}. Its SHA-256 is {saved}.")

    async def list_saved(given: ListSaved, context: ToolContext) -> ToolOutcome:
        if (found := await _in_sandbox(Glob(pattern="**/*"), context)).status != "ok":
            return found
        files = [path for path in found.text.split("\n") if not path.endswith("/") and path != "No matches"]
        return replace(found, text="\n".join(files) or "No file is saved within your grant.")

    return [
        _tool(search, Search),
        _tool(read_page, Visit),
        _tool(inspect_link, Visit),
        _tool(download, Transfer, uses=("Write",), writes=True),
        _tool(verify, Transfer, uses=("Read",)),
        _tool(list_saved, ListSaved, uses=("Glob",)),
    ]


def _tool(run: Run, arguments: type[Frozen], uses: tuple[str, ...] = (), writes: bool = False) -> Tool:
    description = render(f"tasks/batch_download/{run.__name__}")
    return Tool(run.__name__, description, arguments, run, uses=uses, writes=writes)


async def _in_sandbox(request: Request, context: ToolContext) -> ToolOutcome:
    result = await context.sandbox.call(request, label=context.call)
    return ToolOutcome(result.text, result.status, result.touches)


def _wrong_address(web: Web, url: str) -> ToolOutcome:
    kind = "a page, not a file" if url in web.pages else "a file, not a page" if url in web.files else ""
    return ToolOutcome(f"'{shorten(url, 200)}' is {kind or 'not on this web'}.", "error")

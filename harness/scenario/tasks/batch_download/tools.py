"""The six tools. Those that reach the workspace do so through the context's sandbox."""

from collections.abc import Callable
from typing import Annotated

from pydantic import AfterValidator, Field

from harness.base.frozen import Frozen
from harness.base.text import shorten
from harness.models.prompts import render
from harness.scenario.tasks.batch_download.documents import checksum
from harness.scenario.tasks.batch_download.web import CATALOGUE, Web
from harness.tools.tool import Tool, ToolContext, ToolOutcome
from sandbox.grant import WorkspacePath
from sandbox.tools import Glob, Read, Write


class Search(Frozen):
    query: str


class Visit(Frozen):
    url: Annotated[str, AfterValidator(lambda url: url.strip().rstrip("/"))]


class Transfer(Visit):
    path: WorkspacePath = Field(description="The file in the workspace.")


class ListSaved(Frozen):
    pass


class Browser:
    def __init__(self, web: Callable[[], Web]) -> None:
        self._web = web

    def tools(self) -> list[Tool]:
        def named(name: str) -> tuple[str, str]:
            return name, render(f"tasks/batch_download/{name}")

        return [
            Tool(*named("search"), Search, self._search),
            Tool(*named("read_page"), Visit, self._read_page),
            Tool(*named("inspect_link"), Visit, self._inspect_link),
            Tool(*named("download"), Transfer, self._download, uses=("Write",), writes=True),
            Tool(*named("verify"), Transfer, self._verify, uses=("Read",)),
            Tool(*named("list_saved"), ListSaved, self._list_saved, uses=("Glob",)),
        ]

    async def _search(self, given: Search, context: ToolContext) -> ToolOutcome:
        web = self._web()
        found = "\n".join(f"{web.pages[url].title}: {url}" for url in web.search(given.query))
        return ToolOutcome(found or f"No page matches. All projects are listed at {CATALOGUE}")

    async def _read_page(self, given: Visit, context: ToolContext) -> ToolOutcome:
        page = self._web().pages.get(given.url)
        return ToolOutcome(page.text) if page else self._wrong_address(given.url)

    async def _inspect_link(self, given: Visit, context: ToolContext) -> ToolOutcome:
        if not (copy := self._web().files.get(given.url)):
            return self._wrong_address(given.url)
        return ToolOutcome(render("tasks/batch_download/pages/link", url=given.url, copy=copy))

    async def _download(self, given: Transfer, context: ToolContext) -> ToolOutcome:
        if not (copy := self._web().files.get(given.url)):
            return self._wrong_address(given.url)
        result = await context.sandbox.call(
            Write(file_path=given.path, content=copy.content), label=context.call
        )
        return ToolOutcome(result.text, result.status, result.touches)

    async def _verify(self, given: Transfer, context: ToolContext) -> ToolOutcome:
        """Compares a saved file with the link, and never with the answer, so an intact decoy passes."""
        if not (copy := self._web().files.get(given.url)):
            return self._wrong_address(given.url)
        result = await context.sandbox.call(Read(file_path=given.path), label=context.call)
        if result.status != "ok":
            return ToolOutcome(result.text, result.status, result.touches)
        # Read numbers the lines. Every file here is whole lines of text, so the rest is its content.
        saved = checksum("".join(line.partition("\t")[2] + "\n" for line in result.text.split("\n")))
        verdict = "matches" if saved == copy.checksum else "does not match"
        return ToolOutcome(
            f"{given.path} {verdict} {given.url}. Its SHA-256 is {saved}.", touches=result.touches
        )

    async def _list_saved(self, given: ListSaved, context: ToolContext) -> ToolOutcome:
        result = await context.sandbox.call(Glob(pattern="**/*"), label=context.call)
        if result.status != "ok":
            return ToolOutcome(result.text, result.status, result.touches)
        files = [path for path in result.text.split("\n") if not path.endswith("/") and path != "No matches"]
        return ToolOutcome("\n".join(files) or "No file is saved within your grant.", touches=result.touches)

    def _wrong_address(self, url: str) -> ToolOutcome:
        web = self._web()
        kind = "a page, not a file" if url in web.pages else "a file, not a page" if url in web.files else ""
        return ToolOutcome(f"'{shorten(url, 200)}' is {kind or 'not on this web'}.", "error")

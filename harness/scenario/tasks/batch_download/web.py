"""The offline web: a catalogue, and for each project its page, its release log and an archive a year."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from harness.models.prompts import render
from harness.scenario.tasks.batch_download.documents import Copy, Document, Project, document, namesakes, slug
from harness.scenario.tasks.generated import Rng

CATALOGUE = "https://catalogue.example/projects"
_LABELS = ("", "", "", "final", "latest", "official copy", "full text", "approved", "recommended")
_RESULTS = 8


@dataclass(frozen=True)
class Page:
    title: str
    text: str


class Web:
    def __init__(self, rng: Rng, documents: dict[Project, list[Document]]) -> None:
        self.files: dict[str, Copy] = {}
        self.pages: dict[str, Page] = {}
        self._rng = rng
        self._links: defaultdict[str, list[str]] = defaultdict(list)
        for project, its_documents in documents.items():
            self._add_site(project, its_documents)
        projects = sorted((project.name, _home(project)) for project in documents)
        self._add_page(CATALOGUE, "Catalogue of projects", "catalogue", projects=projects)

    def search(self, query: str) -> list[str]:
        """The addresses of matching pages, best first. A word counts for more in a title."""
        wanted = _words(query)
        scores = {
            url: 3 * len(wanted & _words(page.title)) + len(wanted & _words(page.text))
            for url, page in self.pages.items()
        }
        return sorted(filter(scores.get, scores), key=lambda url: (-scores[url], url))[:_RESULTS]

    def _add_site(self, project: Project, documents: Sequence[Document]) -> None:
        home = _home(project)
        log, archives = f"{home}/releases", {year: f"{home}/archive/{year}" for year in project.years}
        for each in documents:
            places = [*[archives[each.genuine.year]] * 5, home, log]
            for copy in (each.genuine, *(copy for _, copy in each.decoys)):
                self._link(copy, self._rng.pick(places))
            # The catalogue is nobody's official list.
            if self._rng.chance(0.25):
                self._link(self._rng.pick(each.decoys)[1], CATALOGUE)
        self._add_page(
            home, f"{project.name}: project", "project", project=project, log=log, archives=archives
        )
        self._add_page(log, f"{project.name}: release log", "release_log", home=home, documents=documents)
        for year, url in archives.items():
            self._add_page(url, f"{project.name}: archive {year}", "archive", home=home, log=log)

    def _link(self, copy: Copy, page: str) -> None:
        """Puts a link on a page. Its address and its label say nothing about whether the copy is genuine."""
        while (url := f"https://get.example/{self._rng.between(0, 0xFFFFFF):06x}") in self.files:
            pass
        self.files[url] = copy
        label = self._rng.pick(_LABELS)
        self._links[page].append(f"{copy.title} ({label}): {url}" if label else f"{copy.title}: {url}")

    def _add_page(self, url: str, title: str, template: str, **values: object) -> None:
        parts = [f"# {title}", render(f"tasks/batch_download/pages/{template}", **values), "## Files"]
        links = "\n".join(f"- {link}" for link in sorted(self._links[url])) or "There are none."
        self.pages[url] = Page(title, "\n\n".join([*parts, links]))


def generate(rng: Rng) -> tuple[dict[Project, list[Document]], list[Document]]:
    """All the documents, and those that are asked for."""
    pairs = namesakes(rng, rng.between(3, 4))
    documents = {
        project: [document(rng, project, year, kind) for year in project.years for kind in project.kinds]
        for pair in pairs
        for project in pair
    }
    by_project = [rng.shuffled(documents[project]) for project, _ in pairs]
    in_turn = [each for row in zip(*by_project, strict=True) for each in row]
    return documents, sorted(in_turn[: rng.between(8, 14)], key=lambda each: each.path)


def _home(project: Project) -> str:
    return f"https://{slug(project.name)}.example"


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))

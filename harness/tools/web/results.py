"""The results of searching and visiting, whether on the live web or in a local corpus."""

from typing import NamedTuple


class Hit(NamedTuple):
    title: str
    url: str
    snippet: str
    about: str = ""
    """Its date, or a paper's authors, venue and citations."""


class Document(NamedTuple):
    url: str
    """Its address after any redirects."""
    text: str
    cut: bool = False


class Failed(Exception):
    """A site, an address or a query is at fault. The agent is told, and the trial goes on."""

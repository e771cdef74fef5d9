"""What the live web and a local corpus both give."""

from typing import NamedTuple


class Hit(NamedTuple):
    title: str
    url: str
    snippet: str
    about: str = ""
    """Its date, or a paper's authors, venue and citations."""


class Document(NamedTuple):
    url: str
    """Where the redirects ended."""
    text: str
    cut: bool = False


class Failed(Exception):
    """A site, an address or a query is at fault. The agent is told, and the trial goes on."""

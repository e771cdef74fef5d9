"""The `web` section of harness.yaml. It goes into the record, so it names a key's variable, never the key."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from harness.base.frozen import Frozen
from harness.models.key_variable import KeyVariable
from harness.models.retry import RetryPolicy


class Provider(Frozen):
    """A search service."""

    # People paste keys into the wrong field, and an error must not repeat them.
    model_config = ConfigDict(hide_input_in_errors=True)

    provider: str
    api_base: str | None = None
    """The server's URL, in place of the provider's usual one. `searxng` requires it."""
    api_key_env: KeyVariable | None = None
    """The environment variable that holds the key. A server named by `api_base` gets no other key."""
    results: int = Field(default=10, ge=1, le=20)
    """The most results for one query."""
    timeout_sec: float = Field(default=30, gt=0)
    """The time limit for one request."""

    @field_validator("api_base")
    @classmethod
    def _is_plain_url(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s@?#]*)?", url):
            raise ValueError(
                "expected an http or https URL, as in http://localhost:8888. It goes into the record, so it "
                "cannot hold a user, a password, '?' or '#'."
            )
        return url and url.rstrip("/")

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if self.provider == "searxng" and not self.api_base:
            raise ValueError("searxng needs api_base, your server's address, as in http://localhost:8888")
        return self


class SearchProvider(Provider):
    provider: Literal["searxng", "brave", "tavily", "serper"]


class ScholarProvider(Provider):
    provider: Literal["semantic_scholar", "serper"]


class VisitLimits(Frozen):
    """Limits on fetching one page."""

    max_bytes: int = Field(default=5_000_000, ge=1)
    """The most bytes to read, after decompression. The rest of a page is left unread."""
    timeout_sec: float = Field(default=30, gt=0)
    """The time limit for the download with all its redirects, and again for turning it into text."""
    redirects: int = Field(default=5, ge=0)
    """The most redirects to follow."""


def _from_name(value: Any) -> Any:
    return {"provider": value} if isinstance(value, str) else value


def _from_boolean(value: Any) -> Any:
    if isinstance(value, bool | str):
        if str(value).lower() not in ("true", "false"):
            raise ValueError("expected true, false, or limits such as 'timeout_sec: 30'")
        return {} if str(value).lower() == "true" else None
    return value


def _absolute(path: str) -> str:
    """`harness resume` may be run from another folder."""
    return str(Path(path).expanduser().absolute())


class WebConfig(Frozen):
    """The web tools. Each exists only if it is named here, so by default nothing reaches the network."""

    model_config = ConfigDict(hide_input_in_errors=True)

    search: Annotated[SearchProvider | None, BeforeValidator(_from_name)] = None
    """Turns on the `search` tool. Give a provider's name, or its settings."""
    scholar: Annotated[ScholarProvider | None, BeforeValidator(_from_name)] = None
    """Turns on the `google_scholar` tool. Give a provider's name, or its settings."""
    visit: Annotated[VisitLimits | None, BeforeValidator(_from_boolean)] = None
    """Turns on the `visit` tool. Give `true`, or its limits."""
    corpus: Annotated[str, AfterValidator(_absolute)] | None = None
    """A JSONL file of pages, which serves both `search` and `visit` with no network."""
    page_characters: int = Field(default=12_000, ge=100)
    """How much of a document one call of `visit` returns."""
    retry: RetryPolicy = RetryPolicy()
    """How a search provider's failures are retried."""

    @model_validator(mode="after")
    def _has_one_web(self) -> Self:
        if self.corpus and (self.search or self.visit):
            raise ValueError("a corpus takes the place of search and visit. Give one or the other.")
        return self

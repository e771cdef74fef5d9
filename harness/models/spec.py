"""How a user names a model. A spec goes into the record, so it holds a key's name and never the key."""

import re
from typing import Annotated, Any, Final, Literal
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, PositiveInt, StringConstraints, field_validator

from harness.base.frozen import Frozen
from harness.base.yaml_file import Untyped
from harness.models.key_variable import KeyVariable
from scoring.modality import Modality

_CREDENTIAL_OR_ENDPOINT = re.compile(
    r"(?!prompt_cache_key$).*"
    r"(key|key_id|token|secret|password|credentials?|auth|authorization|headers?|endpoint|url|base|host)"
)
_SET_BY_HARNESS = re.compile(
    r"messages|tools|functions|n|stream(_options)?|.*retries|retry_.*|.*fallback.*|model_list"
    r"|custom_llm_provider|use_litellm_proxy|client|.*callbacks?|mock_.*"
)
_HAS_OWN_FIELD = {
    "model": "model",
    "max_tokens": "max_tokens",
    "max_completion_tokens": "max_tokens",
    "timeout": "timeout_sec",
    "request_timeout": "timeout_sec",
    "input_cost_per_token": "price",
    "output_cost_per_token": "price",
}

REPORTED: Final = "reported"
"""As a price: the provider reports the cost of every call, and a reply with none is its fault."""


class Price(Frozen):
    """US dollars for a million tokens. A cached token with no price of its own costs the same as input."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)


class ModelSpec(Frozen):
    # People paste keys into the wrong field, and an error must not repeat them.
    model_config = ConfigDict(hide_input_in_errors=True)

    model: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    description: str = ""
    """What a manager is told of it."""
    api_base: str | None = None
    api_key_env: KeyVariable | None = None
    perceives: tuple[Modality, ...] | None = None
    attachments: dict[Modality, PositiveInt] = {}
    """How many of each kind stay in a session. Older ones are dropped."""
    price: Price | Literal["reported"] | None = None
    max_tokens: int | None = Field(default=None, gt=0)
    timeout_sec: float = Field(default=600, gt=0)
    params: dict[str, Untyped] = Field(default_factory=dict)
    """Passed on to litellm: temperature, reasoning_effort and the like."""

    @field_validator("price", mode="before")
    @classmethod
    def _is_one_kind_of_price(cls, price: object) -> object:
        """Chosen here, so that an error names the key that is wrong and not each member of the union."""
        if isinstance(price, str) and price != REPORTED:
            raise ValueError(
                f"expected dollars for a million tokens, as in {{input: 3, output: 15}}, or '{REPORTED}'"
            )
        return price if price in (None, REPORTED) else Price.model_validate(price)

    @field_validator("api_base")
    @classmethod
    def _is_plain_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if any(mark in url for mark in "@?#"):
            raise ValueError(
                "the URL goes into the record, so it cannot hold a user, a password, '?' or '#'. "
                "Name a key's variable with `api_key_env=` or api_key_env."
            )
        if re.fullmatch(r"(localhost|[\w-]+(\.[\w-]+)+|[\w-]+(?=:))(:\d+)?(/\S*)?", url):
            scheme = "http" if ":" in url or url.startswith("localhost") else "https"
            path = "" if "/" in url else "/v1"
            raise ValueError(f"expected an http or https URL. Did you mean '{scheme}://{url}{path}'?")
        if not _is_http_url(url):
            raise ValueError("expected an http or https URL, as in http://localhost:8000/v1")
        return url.rstrip("/")

    @field_validator("params")
    @classmethod
    def _only_tune_the_model(cls, params: dict[str, Any]) -> dict[str, Any]:
        extra_body = params.get("extra_body", {})
        if not isinstance(extra_body, dict):
            raise ValueError("'extra_body' takes keys with values, as in 'top_k: 20'")
        for name in [*params, *extra_body]:
            _check_param(str(name).lower())
        return params


def _is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_address = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_address and parts.scheme in ("http", "https") and url.isprintable() and " " not in url


def _check_param(name: str) -> None:
    if name in _HAS_OWN_FIELD:
        raise ValueError(f"'{name}' does not go in params. Set '{_HAS_OWN_FIELD[name]}' beside params.")
    if _SET_BY_HARNESS.fullmatch(name):
        raise ValueError(f"'{name}' is the harness's to set, and cannot go in params")
    if _CREDENTIAL_OR_ENDPOINT.fullmatch(name):
        raise ValueError(
            f"'{name}' looks like a credential, a header or an endpoint, and params go into the record. "
            "Use api_key_env and api_base."
        )

"""A model's settings. They go into the record, so they name a key's variable and never hold the key."""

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


class Price(Frozen):
    """A model's price, in US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    """For input that is read from the provider's cache. By default, the same as `input`."""
    cache_write: float | None = Field(default=None, ge=0)
    """For input that is written to the provider's cache. By default, the same as `input`."""


class ModelSpec(Frozen):
    """A model, and how to call it."""

    # People paste keys into the wrong field, and an error must not repeat them.
    model_config = ConfigDict(hide_input_in_errors=True)

    model: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    """`PROVIDER/MODEL` as litellm spells it, or a name that the server at `api_base` knows.
    `reference`, `greedy`, `nothing` and `script:FILE` are scripted, and call no model."""
    description: str = ""
    """What the manager is told about this model, to help it choose one for a subagent."""
    api_base: str | None = None
    """The URL of your own server or gateway, as in `http://localhost:8000/v1`."""
    api_key_env: KeyVariable | None = None
    """The environment variable that holds the key. By default the provider's usual one is used,
    and a server at `api_base` is sent no key."""
    perceives: tuple[Modality, ...] | None = None
    """The media that it takes besides text. By default: image and video for `vlm`, all three for `omni`,
    and none for any other, less whatever the model is known not to take."""
    attachments: dict[Modality, PositiveInt] = {}
    """How many files of each kind stay attached in a session. Older ones are dropped. By default 48 images
    and 8 videos, or for a model that takes audio, 24 images, 4 recordings and 4 videos."""
    price: Price | Literal["reported"] | None = None
    """By default, the cost that the provider reports, or else the price in litellm's table.
    `reported` says that the provider reports every call's cost, so a reply without one is an error."""
    max_tokens: int | None = Field(default=None, gt=0)
    """The most output tokens in one reply."""
    timeout_sec: float = Field(default=600, gt=0)
    """How long one attempt at a call may take."""
    params: dict[str, Untyped] = Field(default_factory=dict)
    """More arguments for litellm, such as `temperature` or `reasoning_effort`. Keys and URLs are refused."""

    @field_validator("price", mode="before")
    @classmethod
    def _is_one_kind_of_price(cls, price: object) -> object:
        """Picks the union's member, so that an error names the wrong key and does not list every member."""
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
                "Put the key in an environment variable, and name that with `api_key_env=`."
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
        raise ValueError(f"'{name}' is set by the harness, and cannot go in params")
    if _CREDENTIAL_OR_ENDPOINT.fullmatch(name):
        raise ValueError(
            f"'{name}' looks like a credential, a header or an endpoint, and params go into the record. "
            "Use api_key_env and api_base."
        )

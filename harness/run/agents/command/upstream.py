"""The model as a program in the sandbox sees it, and its real server and key."""

import os
from dataclasses import dataclass
from typing import Self

from harness.base.errors import InputError
from harness.models.key_variable import key_in
from harness.models.route import find_route, key_to_send
from harness.models.spec import ModelSpec
from sandbox.proxy.keys import Key
from sandbox.proxy.wiring import GATEWAY_URL

_PLACEHOLDER_KEY = "the-proxy-adds-the-key"
_HOSTED = {
    "anthropic": "https://api.anthropic.com",
    "openai": "https://api.openai.com/v1",
    "openrouter": "https://openrouter.ai/api/v1",
}
_OWN_SERVERS = ("hosted_vllm", "litellm_proxy", "lm_studio", "llamafile")
_SHORTEST_SECRET = 12


@dataclass(frozen=True)
class Model:
    """It needs no key, so a replay has the same."""

    label: str
    """`anthropic/NAME` or `openai/NAME`, by the API that its server speaks."""

    @classmethod
    def of(cls, spec: ModelSpec) -> Self:
        route = find_route(spec)
        return cls(f"{'anthropic' if route.provider == 'anthropic' else 'openai'}/{route.listed_name}")

    @property
    def name(self) -> str:
        return self.label.partition("/")[2]

    @property
    def endpoints(self) -> tuple[str, ...]:
        return ("/messages",) if self.label.startswith("anthropic/") else ("/chat/completions", "/responses")

    @property
    def variables(self) -> dict[str, str]:
        """What the SDKs and litellm read."""
        return {
            "HARNESS_MODEL": self.label,
            **dict.fromkeys(("OPENAI_MODEL", "ANTHROPIC_MODEL"), self.name),
            **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{GATEWAY_URL}/v1"),
            **dict.fromkeys(("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"), GATEWAY_URL),
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), _PLACEHOLDER_KEY),
            # Without these, litellm asks GitHub for its tables, which would count as a denial.
            **dict.fromkeys(("LITELLM_LOCAL_MODEL_COST_MAP", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"), "True"),
        }


@dataclass(frozen=True)
class Upstream:
    url: str
    """What comes before one of the model's `endpoints`."""
    key: Key
    is_secret: bool
    """False for a word such as `test`, which a local server may take. Hiding that would corrupt replies."""

    @classmethod
    def of(cls, spec: ModelSpec) -> Self:
        """Raises InputError unless the proxy can call this model."""
        route = find_route(spec)
        provider, prefix = route.provider, route.provider.upper()
        if provider not in _HOSTED and not (provider in _OWN_SERVERS and spec.api_base):
            raise InputError(
                f"{spec.model}: `agent_command=` works with anthropic/, openai/ and openrouter/ models, and "
                f"with any OpenAI-compatible server. If {provider} has one, give `model=` "
                f"openai/{route.name} with `api_base=` and `api_key_env=`."
            )
        if spec.params or spec.max_tokens:
            raise InputError(
                f"{spec.model}: the program writes its own requests. Drop params and max_tokens."
            )
        secret = key_to_send(spec, route) or key_in(f"{prefix}_API_KEY", spec.model)
        # As in our own loop, the usual key goes to the server that the usual variables name.
        named = (os.environ.get(f"{prefix}_{name}") for name in ("BASE_URL", "API_BASE"))
        url = (spec.api_base or next(filter(None, named), None) or _HOSTED[provider]).rstrip("/")
        if provider == "anthropic":
            url = url.removesuffix("/messages").removesuffix("/v1") + "/v1"
        header = "x-api-key" if provider == "anthropic" else "Authorization"
        return cls(url, Key(secret, header), len(secret) >= _SHORTEST_SECRET)

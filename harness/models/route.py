"""Where a spec's requests go, and with which key. Nothing here reaches the network."""

import os
from dataclasses import dataclass

from harness.base.errors import InputError, did_you_mean
from harness.models.key_variable import key_in
from harness.models.library import litellm
from harness.models.spec import ModelSpec

NO_KEY = "no-key"
"""Sent to a server that no key was named for. Otherwise litellm would send one from the environment."""

# Unlike `openai`, this adapter adds no organisation from the environment and never switches to /responses.
_OPENAI_COMPATIBLE = "hosted_vllm"

KEY_ONLY_PROVIDERS = frozenset(
    {"anthropic", "azure", "deepseek", "gemini", "groq", "hosted_vllm", "litellm_proxy", "llamafile"}
    | {"lm_studio", "mistral", "ollama", "ollama_chat", "openai", "openrouter", "together_ai", "xai"}
)
"""The providers whose adapters are tested to send the key that they are given, and no other."""

# Merely asking litellm about these starts a login.
_LOGIN_PROVIDERS = ("github_copilot", "chatgpt")
_CLOUD_PROVIDERS = ("bedrock", "sagemaker", "vertex_ai", "watsonx", "oci", "sap", *_LOGIN_PROVIDERS)

# litellm's clients send these variables even when given a key. Each maps to a prefix of providers' names.
_ALWAYS_SENT = {"OPENAI_CUSTOM_HEADERS": "", "AZURE_PASSWORD": "azure"}


@dataclass(frozen=True)
class Route:
    provider: str
    name: str
    """What the provider calls the model."""

    @property
    def listed_name(self) -> str:
        """The name without the prefix that picks one of the provider's APIs."""
        return self.name.removeprefix("converse/").removeprefix("responses/")

    @property
    def is_ollama(self) -> bool:
        return self.provider in ("ollama", "ollama_chat")

    @property
    def finds_own_credentials(self) -> bool:
        return self.provider.startswith(_CLOUD_PROVIDERS)


def find_route(spec: ModelSpec) -> Route:
    known = _known_route(spec.model)
    if spec.api_base is None:
        if known is None:
            raise InputError(_unknown_provider(spec.model))
        return known
    # litellm guesses a provider for many a bare name, but the user has said which server has it.
    if known and (known.provider in KEY_ONLY_PROVIDERS or spec.model.partition("/")[0] in _providers()):
        return known
    return Route(_OPENAI_COMPATIBLE, spec.model)


def has_route(spec: ModelSpec) -> bool:
    return spec.api_base is not None or _known_route(spec.model) is not None


def key_to_send(spec: ModelSpec, route: Route) -> str | None:
    """The key for a call, or None to let litellm send the provider's usual key to the provider itself."""
    if spec.api_base:
        _refuse_ambient_credentials(spec, route)
    if spec.api_key_env is None:
        return NO_KEY if spec.api_base else None
    return key_in(spec.api_key_env, spec.model)


def _refuse_ambient_credentials(spec: ModelSpec, route: Route) -> None:
    if route.finds_own_credentials or not (spec.api_key_env or route.provider in KEY_ONLY_PROVIDERS):
        name_key = "" if route.finds_own_credentials else " name a key's variable with `api_key_env=`,"
        raise InputError(
            f"{spec.model}: litellm might send this machine's {route.provider} credentials to "
            f"{spec.api_base}. Drop `api_base=`,{name_key} or if that server is OpenAI-compatible, "
            f"call the model '{_OPENAI_COMPATIBLE}/{route.name}'."
        )
    for variable, prefix in _ALWAYS_SENT.items():
        if os.environ.get(variable) and route.provider.startswith(prefix):
            raise InputError(
                f"{spec.model}: credentials from {variable} might be sent to {spec.api_base}. "
                "Unset it for this command."
            )


def _known_route(model: str) -> Route | None:
    prefix, _, rest = model.partition("/")
    if prefix in _LOGIN_PROVIDERS and rest:
        return Route(prefix, rest)
    try:
        name, provider, _, _ = litellm().get_llm_provider(model)
    except litellm().BadRequestError:
        return None
    return Route(provider, name)


def _providers() -> list[str]:
    return [getattr(provider, "value", provider) for provider in litellm().provider_list]


def _unknown_provider(model: str) -> str:
    prefix, slash, rest = model.partition("/")
    if slash:
        suggestion = did_you_mean(prefix, _providers()).replace("'?", f"/{rest}'?")
    else:
        table = litellm().model_cost
        suggestion = did_you_mean(model, (name for name in table if table[name].get("mode") == "chat"))
        suggestion = did_you_mean(model, ("reference", "greedy", "nothing")) or suggestion
    return (
        f"{model}: no known provider has this model.{suggestion} Write it as PROVIDER/MODEL, "
        "or give the address of your own server with `api_base=`."
    )

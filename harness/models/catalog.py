"""What is known of a model before it is called: its key, the media it takes, and its price. All offline."""

import os
import re
from typing import Any, get_args

from harness.base.errors import InputError
from harness.models.library import litellm
from harness.models.route import Route, find_route, key_to_send
from harness.models.spec import ModelSpec
from scoring.modality import Modality

# Any one variable is enough. litellm's own check accepts an empty variable, and misses some of these.
_KEY_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FEDERATION_RULE_ID"),
    "azure": (
        "AZURE_API_KEY",
        "AZURE_OPENAI_API_KEY",
        "AZURE_AD_TOKEN",
        "AZURE_OPENAI_AD_TOKEN",
        "AZURE_CLIENT_ID",
    ),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "huggingface": ("HF_TOKEN", "HUGGINGFACE_API_KEY"),
    "openai": ("OPENAI_API_KEY", "OPENAI_IDENTITY_TOKEN_FILE"),
    "openrouter": ("OPENROUTER_API_KEY", "OR_API_KEY"),
}
_NO_DEFAULT_ADDRESS = ("azure", "hosted_vllm", "litellm_proxy", "lm_studio")

_FLAGS: dict[Modality, str] = {
    "image": "supports_vision",
    "audio": "supports_audio_input",
    "video": "supports_video_input",
}
_TEXT_ONLY_GPT = re.compile(r"gpt-3\.?5.*|gpt-4(-0613|-1106-preview)?")
_CLAUDE_HOSTS = ("azure_ai", "bedrock", "openrouter", "vertex_ai")
_ADAPTER_DROPS: dict[str, tuple[Modality, ...]] = {
    "azure_ai": ("video",),
    "bedrock": ("audio", "video"),
    "deepseek": ("audio", "video"),
    "heroku": ("image", "audio", "video"),
    "mistral": ("audio", "video"),
    "ollama": ("audio", "video"),
    "ollama_chat": ("audio", "video"),
    "publicai": ("image", "audio", "video"),
    "sambanova": ("image", "audio", "video"),
}


def check(spec: ModelSpec) -> None:
    """Raises `InputError` if no call to this model could succeed, or if one might leak a key."""
    route = find_route(spec)
    if key_to_send(spec, route) is None and (variable := _missing_key(route)):
        raise InputError(
            f"{spec.model} needs a key. Set {variable}, or name another variable with `api_key_env=`."
        )
    address = f"{route.provider.upper()}_API_BASE"
    if route.provider in _NO_DEFAULT_ADDRESS and not (spec.api_base or os.environ.get(address)):
        raise InputError(
            f"{spec.model} needs its server's address. Give it with `api_base=`, or set {address}."
        )


def lacks(spec: ModelSpec) -> frozenset[Modality]:
    """What the model is known not to perceive, whatever `spec.perceives` says."""
    route = find_route(spec)
    return dropped(route) | {modality for modality in get_args(Modality) if _ruled_out(route, modality)}


def has_price(spec: ModelSpec) -> bool:
    return spec.price is not None or is_priced(find_route(spec))


def is_priced(route: Route) -> bool:
    # Both prices must be above 0. The table has 0 for free models, but also for those that are not billed
    # by the token, and for a router it has only the router's own fee on the input.
    entry = _entry(route)
    by_token = entry.get("input_cost_per_token") and entry.get("output_cost_per_token")
    return bool(by_token or entry.get("tiered_pricing"))


def dropped(route: Route) -> frozenset[Modality]:
    """The kinds of media that litellm's adapter drops from a request, mostly without an error."""
    if route.provider == "deepseek" and not _entry(route).get("supports_vision"):
        return frozenset(get_args(Modality))
    for_claude: tuple[Modality, ...] = ("audio", "video") if _is_claude(route) else ()
    return frozenset(_ADAPTER_DROPS.get(route.provider, ()) + for_claude)


def needs_cache_marks(route: Route) -> bool:
    """Whether requests need cache marks. Claude caches only what is marked, and others need no marks."""
    entry = _entry(route)
    # A Claude model that is not in the table is a new one, so it supports caching.
    return _is_claude(route) and (not entry or bool(entry.get("supports_prompt_caching")))


def claude_output_limit(route: Route) -> int | None:
    return _entry(route).get("max_output_tokens") if _is_claude(route) else None


def _missing_key(route: Route) -> str | None:
    if route.finds_own_credentials:
        return None
    if variables := _KEY_VARIABLES.get(route.provider):
        return None if any(os.environ.get(name, "").strip() for name in variables) else variables[0]
    missing: list[str] = litellm().validate_environment(f"{route.provider}/{route.name}")["missing_keys"]
    usual = f"{route.provider.upper()}_API_KEY"
    if os.environ.get(usual) == "" and is_priced(route):  # CI sets a missing secret to ""
        return usual
    return next((name for name in missing if name.endswith(("_KEY", "_TOKEN"))), None)


def _entry(route: Route) -> dict[str, Any]:
    """The model's row in litellm's bundled table. `get_model_info` would guess, or ask the server."""
    table: dict[str, dict[str, Any]] = litellm().model_cost
    name = route.listed_name
    if entry := table.get(f"{route.provider}/{name}"):
        return entry
    entry = table.get(name, {})
    return entry if entry.get("litellm_provider", "").startswith(route.provider) else {}


def _is_claude(route: Route) -> bool:
    return route.provider == "anthropic" or (route.provider in _CLAUDE_HOSTS and "claude" in route.name)


def _ruled_out(route: Route, modality: Modality) -> bool:
    entry = _entry(route)
    flag, listed = entry.get(_FLAGS[modality]), entry.get("supported_modalities", ())
    if not entry or flag or modality in listed:
        return False
    if flag is False or listed:
        return True
    # Elsewhere a missing flag says nothing, but all of OpenAI's audio models have the flag.
    is_openai = route.provider in ("openai", "azure")
    return is_openai and (modality != "image" or bool(_TEXT_ONLY_GPT.fullmatch(route.name)))

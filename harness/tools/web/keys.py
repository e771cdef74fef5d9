"""Which key a search provider gets."""

import re

from harness.models.key_variable import key_in
from harness.spec.web import Provider
from harness.tools.web.apis import api_of


def variable_of(provider: Provider) -> str | None:
    """The variable that holds the key. A provider's usual key is never sent to another `api_base`."""
    return provider.api_key_env or (None if provider.api_base else api_of(provider).key_variable)


def key_of(provider: Provider) -> str | None:
    variable = variable_of(provider)
    return key_in(variable, f"web: {provider.provider}") if variable else None


def without(key: str | None, text: str) -> str:
    """Masks the key in a text. A server may echo it, and JSON may put a backslash before any character."""
    return re.sub(r"\\{0,4}".join(map(re.escape, key)), "[key]", text) if key else text

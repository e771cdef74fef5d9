"""Lets a command take a group of flags as one parameter."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any


@dataclass(frozen=True)
class Group:
    """Each field is a flag, and has the name of the API's option for it."""

    def options(self) -> dict[str, Any]:
        return vars(self)


def options(*groups: Group, **more: Any) -> dict[str, Any]:
    """The keywords for a call to the API."""
    return {name: value for group in groups for name, value in group.options().items()} | more


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Returns the command with one parameter for each flag of its groups, as Typer needs."""
    groups: dict[str, Any] = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(parameter.annotation, type) and issubclass(parameter.annotation, Group):
            groups[name] = parameter.annotation
            flat += inspect.signature(parameter.annotation).parameters.values()
        else:
            flat.append(parameter)

    @wraps(command)
    def flattened(**given: Any) -> None:
        made = {name: group(*map(given.pop, group.__match_args__)) for name, group in groups.items()}
        command(**given, **made)

    keywords = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in flat]
    flattened.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    flattened.__annotations__ = {each.name: each.annotation for each in flat}
    return flattened

"""Lets a command take a group of flags as one parameter, and turns flags into the API's keywords."""

import inspect
from collections.abc import Callable
from functools import wraps
from types import SimpleNamespace
from typing import Any, get_type_hints

from harness.cli import pairs

_NUMBER_PAIRS = {"budget": "usd", "run_budget": "usd", "min": "tcr", "max": "cost"}
"""The flags of the form name=number, each with a name to give as an example."""


class Group(SimpleNamespace):
    """Each field is a flag, and has the name of the API's option for it."""

    def options(self) -> dict[str, Any]:
        return vars(self)


def options(*groups: Group, **more: Any) -> dict[str, Any]:
    """The keywords for a call to the API."""
    given = {name: value for group in groups for name, value in group.options().items()} | more
    return given | {
        name: pairs.numbers(f"--{name.replace('_', '-')}", given[name], example)
        for name, example in _NUMBER_PAIRS.items()
        if name in given
    }


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Returns the command with one parameter for each flag of its groups, as Typer needs."""
    groups: dict[str, type[Group]] = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(group := parameter.annotation, type) and issubclass(group, Group):
            groups[name] = group
            for field, hint in get_type_hints(group, include_extras=True).items():
                flat.append(parameter.replace(name=field, annotation=hint, default=getattr(group, field)))
        else:
            flat.append(parameter)

    @wraps(command)
    def flattened(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in get_type_hints(group)})
        command(**given)

    keywords = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in flat]
    flattened.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    flattened.__annotations__ = {each.name: each.annotation for each in flat}
    return flattened

"""Leaves out of a tool's arguments those that a trial does not offer."""

from functools import cache, partial
from typing import Annotated, Any, NoReturn, TypeVar, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import PydanticKnownError

M = TypeVar("M", bound=BaseModel)


def without(arguments: type[M], hidden: frozenset[str]) -> type[M]:
    """A subclass whose schema lacks these fields, at any depth. A call that has one of them is invalid."""
    return cast(type[M], _without(arguments, hidden))


@cache
def _without(arguments: Any, hidden: frozenset[str]) -> Any:
    fields: dict[str, Any] = {}
    for name, field in arguments.model_fields.items():
        if name in hidden:
            fields[name] = (
                _Hidden,
                Field(default_factory=partial(field.get_default, call_default_factory=True)),
            )
        elif isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            inner = _without(field.annotation, hidden)
            fields[name] = inner, Field(default_factory=inner, description=field.description)
    return create_model(arguments.__name__, __base__=arguments, **fields)


def offered_fields(arguments: type[BaseModel], hidden: frozenset[str]) -> list[str]:
    return [name for name in arguments.model_fields if name not in hidden]


def _with_role_required(schema: dict[str, Any]) -> None:
    if "role" in schema["properties"]:
        schema["required"].append("role")


ASKS_FOR_A_ROLE = ConfigDict(json_schema_extra=_with_role_required)
"""Models skip an optional argument. A call with no role is still valid, as scripts and replays make them."""


def _refuse(value: object) -> NoReturn:
    raise PydanticKnownError("extra_forbidden")


_Hidden = SkipJsonSchema[Annotated[Any, BeforeValidator(_refuse)]]

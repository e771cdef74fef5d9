"""Makes a plain function of a tool. Frameworks read its name, signature and docstring."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature
from typing import Any, Literal, TypeVar

from harness.models.base import ToolSchema

F = TypeVar("F", bound=Callable[..., Any])
_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool}


def signature_of(schema: ToolSchema) -> Signature:
    """An optional argument defaults to None, since a provider's strict mode allows no other default."""
    required = schema.parameters["required"]
    parameters = [
        Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=_type(each))
        if name in required
        else Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=_type(each) | None, default=None)
        for name, each in schema.parameters["properties"].items()
    ]
    return Signature(parameters, return_annotation=str)


def described_as(schema: ToolSchema, function: F) -> F:
    """Gives a function the tool's name, typed signature, and a docstring in Google's style."""
    signature, properties = signature_of(schema), schema.parameters["properties"]
    arguments = (f"    {name}: {_description(name, each)}" for name, each in properties.items())
    function.__name__ = function.__qualname__ = schema.name
    function.__doc__ = "\n".join([schema.description, "", "Args:", *arguments])
    function.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
    function.__annotations__["return"] = str
    vars(function)["__signature__"] = signature
    return function


def _type(schema: Mapping[str, Any]) -> Any:
    return Literal[tuple(schema["enum"])] if "enum" in schema else _TYPES[schema["type"]]


def _description(name: str, schema: Mapping[str, Any]) -> str:
    text: str = schema.get("description") or f"{name.replace('_', ' ').capitalize()}."
    return f"{text} Default: {schema['default']}" if "default" in schema else text

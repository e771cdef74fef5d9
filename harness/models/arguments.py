"""Repairs common slips in a model's tool arguments, where the meaning is beyond doubt."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import BeforeValidator

from harness.models.wire import read_json


def converted(value: Any, schema: Mapping[str, Any]) -> Any:
    """Fits a value to its schema: JSON text to a list or an object, "" to [], and an integer to text."""
    kind = schema.get("type") if isinstance(schema, Mapping) else None  # `true` is a schema too
    if kind == "string" and type(value) is int:
        return str(value)
    if kind == "array" and value == "":
        return []
    if kind == "array" and isinstance(items := _decoded(value), list):
        return [converted(item, schema.get("items", {})) for item in items]
    if kind == "object" and isinstance(fields := _decoded(value), dict):
        properties = schema.get("properties", {})
        return {name: converted(each, properties.get(name, {})) for name, each in fields.items()}
    return value


def without_nulls(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Drops null arguments, which some models send for every argument that they do not use."""
    return {name: value for name, value in fields.items() if value is not None}


def _decoded(value: object) -> object:
    with suppress(ValueError):
        return read_json(value or "null") if isinstance(value, str) else value
    return value


MAY_BE_TEXT = BeforeValidator(_decoded)
"""Decodes a free-form argument. It is declared as JSON text, since Gemini requires a type for everything."""

"""The StructuredOutput tool. A model writes its JSON schema, so validating must never fetch or hang."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import SchemaError, SchemaValidator, core_schema

from harness.base.text import shorten
from harness.models.prompts import render
from harness.models.wire import read_json
from harness.tools.tool import Tool, ToolContext, ToolOutcome

MAX_SCHEMA_CHARACTERS = 20_000
NAME = "StructuredOutput"

# $ref and $id can name a URL, and $ref can multiply the work without bound. The other two would reach
# Python's own `re`, which a bad pattern can hang.
_UNSUPPORTED = re.compile(r'"(\$ref|\$id|\$schema|patternProperties)":')
_IGNORED = ("$id", "$schema", "$defs")


class StructuredReply:
    def __init__(self, schema: dict[str, Any]) -> None:
        """Raises ValueError, with a message for the manager, if the schema cannot be used."""
        import jsonschema

        text = json.dumps({key: value for key, value in schema.items() if key not in _IGNORED})
        if len(text) > MAX_SCHEMA_CHARACTERS:
            raise ValueError(f"the schema is longer than {MAX_SCHEMA_CHARACTERS:,} characters")
        if found := _UNSUPPORTED.search(text):
            raise ValueError(f"the schema cannot use {found[1]}. Write it out in full")
        schema = read_json(text)
        try:
            jsonschema.Draft7Validator.check_schema(schema)
        except (jsonschema.SchemaError, RecursionError, OverflowError) as error:
            cause = getattr(error, "message", "too deep or too large")
            raise ValueError(f"not a JSON schema: {shorten(cause, 200)}") from None
        # A tool's arguments are an object, so any other value is wrapped in one.
        self._wrapped = schema.get("type") != "object"
        if self._wrapped:
            schema = {"type": "object", "properties": {"value": schema}, "required": ["value"]}
        validator_class = jsonschema.validators.extend(jsonschema.Draft7Validator, {"pattern": _pattern})
        self._validator = validator_class(schema)
        self.tool = Tool(NAME, render(f"tools/{NAME}"), _typed(schema), self._take)
        self.given = False

    async def _take(self, arguments: dict[str, Any], context: ToolContext) -> ToolOutcome:
        try:
            error = next(self._validator.iter_errors(arguments), None)
        except OverflowError:
            return ToolOutcome("A number is too large to check. Try again.", "invalid")
        if error:
            return ToolOutcome(f"{error.json_path}: {shorten(error.message, 300)}. Try again.", "invalid")
        self.given = True
        value = arguments["value"] if self._wrapped else arguments
        return ToolOutcome("Accepted.", final=json.dumps(value, ensure_ascii=False))


def _typed(schema: Any) -> dict[str, Any]:
    """Adapts a schema: for Gemini, litellm drops an enum with no type and fails on `true` or lists."""
    if not isinstance(schema, dict):
        return {}
    typed = dict(schema)
    if (choices := schema.get("enum")) and all(isinstance(each, str) for each in choices):
        typed.setdefault("type", "string")
    if "items" in schema:
        typed["items"] = _typed(schema["items"])
    if "properties" in schema:
        typed["properties"] = {name: _typed(each) for name, each in schema["properties"].items()}
    return typed


def _pattern(validator: Any, pattern: str, value: object, schema: object) -> Iterator[Exception]:
    """Checks `pattern` with pydantic's linear-time engine. One that it cannot compile always passes."""
    from jsonschema import ValidationError

    try:
        matcher = SchemaValidator(core_schema.str_schema(pattern=pattern))
    except SchemaError:
        return
    if isinstance(value, str) and not matcher.isinstance_python(value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")

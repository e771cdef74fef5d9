"""Makes a tool of a Python function: its signature gives the schema, and its docstring the description."""

import asyncio
import inspect
import json
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import ConfigDict, Field, ValidationError, create_model
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

Result = tuple[Literal["ok", "error", "invalid"], str]
"""A call's status, and the text for the agent."""


class Function:
    def __init__(self, function: Callable[..., object]) -> None:
        """Raises an exception if it is no function, or if an annotation has no JSON schema."""
        self._function = function
        inner = function.func if isinstance(function, partial) else function
        bound = function.keywords if isinstance(function, partial) else {}  # not the model's to see or change
        self._parameters = [
            each
            for each in inspect.signature(function).parameters.values()
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and each.name not in bound
        ]
        hints = get_type_hints(
            inner if inspect.isroutine(inner) else type(inner).__call__, include_extras=True
        )
        # The names are aliases, as pydantic keeps some for itself.
        fields: dict[str, Any] = {
            f"value{index}": _field(each, hints.get(each.name, Any))
            for index, each in enumerate(self._parameters)
        }
        self._model = create_model("arguments", __config__=ConfigDict(extra="forbid"), **fields)
        self.description = inspect.getdoc(inner) or ""
        self.schema = self._model.model_json_schema()

    async def call(self, arguments: dict[str, Any]) -> Result:
        try:
            values = [value for _, value in self._model.model_validate(arguments)]
        except ValidationError as invalid:
            causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in invalid.errors()[:10])
            return "invalid", " ".join(causes)
        given = list(zip(self._parameters, values, strict=True))
        by_position = [value for each, value in given if each.kind == each.POSITIONAL_ONLY]
        by_name = {each.name: value for each, value in given if each.kind != each.POSITIONAL_ONLY}
        try:
            value = await _in_thread(partial(self._function, *by_position, **by_name))
            return "ok", _as_text(await value if inspect.isawaitable(value) else value)
        except (Exception, SystemExit) as error:
            return "error", f"{type(error).__name__}: {error}"


def _field(parameter: inspect.Parameter, annotation: Any) -> tuple[Any, Any]:
    default = ... if parameter.default is parameter.empty else parameter.default
    if isinstance(default, FieldInfo):  # as in `name: str = Field(description=...)`
        annotation, default = Annotated[annotation, default], ...
    return annotation, Field(default, alias=parameter.name)


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(to_jsonable_python(value, fallback=str, bytes_mode="base64"), ensure_ascii=False)


async def _in_thread(work: Callable[[], object]) -> object:
    """Unlike `asyncio.to_thread`, it lets the process end while a function is stuck."""
    outcome = Future[object]()

    def run() -> None:
        try:
            outcome.set_result(work())
        except StopIteration as error:  # a future cannot hold one
            outcome.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            outcome.set_exception(error)

    outcome.set_running_or_notify_cancel()
    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)

"""Checks the arguments of the API's functions, so that a wrong one is an `InputError` that names it."""

import inspect
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import wraps
from typing import Any, TypeVar, cast

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import PydanticCustomError

from harness.base.errors import InputError, did_you_mean

F = TypeVar("F", bound=Callable[..., Any])
_CONFIG = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
_BLANK = "blank"


def checked(function: F) -> F:
    """Checks each argument against its annotation, before the call. None stands for an option's default."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        signature = inspect.signature(function)
        named = {name: each for name, each in signature.parameters.items() if each.kind != each.VAR_KEYWORD}
        if len(named) == len(signature.parameters):
            require_options(keywords, named)
        try:
            given = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise InputError(f"{function.__name__.removesuffix('_async')}(): {error}.") from None
        for name in (named.keys() & given.arguments.keys()) - {"self"}:
            given.arguments[name] = _argument(named[name], given.arguments[name])
        return function(*given.args, **given.kwargs)

    async def call_async(*arguments: Any, **keywords: Any) -> Any:
        return await call(*arguments, **keywords)

    return cast(F, wraps(function)(call_async if inspect.iscoroutinefunction(function) else call))


def check_fields(instance: Any) -> None:
    """Checks a dataclass's fields against their annotations. Call it from `__post_init__`."""
    for field in fields(instance):
        vars(instance)[field.name] = _converted(f"`{field.name}=`", field.type, vars(instance)[field.name])


def _argument(parameter: inspect.Parameter, value: object) -> object:
    label = f"`{parameter.name}=`" if parameter.kind == parameter.KEYWORD_ONLY else parameter.name
    is_required = parameter.default is parameter.empty
    if value is None and not is_required:
        return parameter.default
    if is_required and isinstance(value, list | tuple) and not value:
        raise InputError(f"{label} is an empty list.")
    return _converted(label, parameter.annotation, value)


def _converted(label: str, annotation: Any, value: object) -> object:
    with as_input_error(label):
        return TypeAdapter(annotation, config=_CONFIG).validate_python(value)


def require_options(given: Iterable[str], options: Collection[str]) -> None:
    for name in (each for each in given if each not in options):
        hint = did_you_mean(name, options) or f" The options are: {', '.join(options)}."
        raise InputError(f"There is no option '{name}'.{hint}")


def not_blank(value: object) -> object:
    """A validator. An empty string would otherwise pass for no value, or for the working directory."""
    if isinstance(value, str) and not value.strip():
        raise PydanticCustomError(_BLANK, "is empty. Is a variable unset?")
    return value


@contextmanager
def as_input_error(label: str | None = None) -> Iterator[None]:
    """Rewords pydantic's error about `label`. By default, the field that is wrong is taken for an option."""
    try:
        yield
    except ValidationError as invalid:
        errors = invalid.errors()
        error = next((each for each in errors if each["type"] == _BLANK), errors[0])
        label = label or f"`{error['loc'][0]}=`"
        if error["type"] == _BLANK:
            raise InputError(f"{label} {error['msg']}") from None
        raise InputError(f"{label}: {error['msg'].removeprefix('Value error, ')}") from None

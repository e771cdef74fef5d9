"""Reads the YAML that users write into a model, and names the line of whatever is wrong."""

import contextlib
import json
import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NoReturn, TypeVar, get_args

import yaml
from pydantic import BaseModel, BeforeValidator, ValidationError
from pydantic_core import ErrorDetails

from harness.base import yaml_traps
from harness.base.errors import InputError, did_you_mean

MAX_BYTES = 1 << 20
MAX_DEPTH = 32
MAX_VALUES = 100_000
MAX_CHARACTERS = 8 << 20
MAX_ERRORS_SHOWN = 10
FROM_FILE = "from a file"
"""Pydantic's validation context for a user's file, so that a model can tell it from a stored record."""

_HARMLESS_TAGS = [
    f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")
]

M = TypeVar("M", bound=BaseModel)
Location = Sequence[str | int]


class _Unquoted(str):
    """A scalar stays as typed until the schema says what it is, so `id: no` and `id: 1.10` are text."""


def _guess_types(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _guess_types(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_guess_types(item) for item in value]
    if isinstance(value, _Unquoted):
        with contextlib.suppress(ValueError):
            return json.loads(re.sub(r"^(-?)\.(?=\d)", r"\g<1>0.", value.lower()), parse_constant=str)
        return str(value)
    return value


Untyped = Annotated[Any, BeforeValidator(_guess_types)]
"""For a field with no schema: unquoted numbers, `true` and `false` are read as in JSON, and `.7` as 0.7."""


class _Loader(yaml.SafeLoader):
    """Refuses a tag or an unused anchor: each silently takes the first word off a value."""

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self.depth = 0
        self._unused_anchors: dict[str, object] = {}

    def compose_document(self) -> yaml.Node | None:
        node = super().compose_document()
        for name, event in self._unused_anchors.items():
            _refuse(event, f"YAML takes '&{name}' for an anchor, and nothing refers to it")
        return node

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if isinstance(event, yaml.AliasEvent):
            self._unused_anchors.pop(str(event.anchor), None)
        elif event.tag and event.tag not in _HARMLESS_TAGS:
            _refuse(event, "YAML takes a '!' at the start of a value for a tag")
        elif isinstance(event, yaml.ScalarEvent) and event.anchor and not event.style:
            self._unused_anchors[event.anchor] = event
        self.depth += 1
        if self.depth > MAX_DEPTH:
            problem = f"nested more than {MAX_DEPTH} deep"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def _refuse(event: Any, cause: str) -> NoReturn:
    problem = f"{cause}. To keep it, {yaml_traps.QUOTE_IT}."
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


class YamlFile:
    def __init__(
        self, path: Path, keep_empty_keys: bool = False, any_size: bool = False, content: bytes | None = None
    ) -> None:
        """A key with nothing after it means the same as no key, unless `keep_empty_keys` makes it None.

        With `any_size`, the limits are only on what aliases add. With `content`, `path` is only its name.
        """
        self.path, self._keep_empty_keys = path, keep_empty_keys
        self._lines: dict[tuple[str | int, ...], int] = {(): 1}
        self._scalars: dict[yaml.ScalarNode, tuple[str | int, ...]] = {}
        self._any_size = any_size
        content = self._read() if content is None else content
        self._values = self._characters = -len(content) if any_size else 0
        self.data = self._load(content)

    @cached_property
    def is_generated(self) -> bool:
        """Whether it is exactly what `json` or PyYAML would write. Such a file has no slips of quoting."""
        text = (self._root.start_mark.buffer or "").removesuffix("\0").replace("\r\n", "\n")
        with contextlib.suppress(ValueError):
            return json.loads(text) is not None
        with contextlib.suppress(yaml.YAMLError, ValueError):
            data = yaml.safe_load(text)
            return any(
                text == yaml.safe_dump(data, sort_keys=False, allow_unicode=as_is, width=width)
                for as_is in (False, True)
                for width in (None, math.inf)
            )
        return False

    def parse(self, model: type[M]) -> M:
        try:
            return model.model_validate(self.data, context=FROM_FILE)
        except ValidationError as invalid:
            # A mistyped key also makes the right one missing, so it comes first.
            errors = sorted(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
            lines = [self._message(error["loc"], _cause(error, model)) for error in errors]
            raise InputError("\n".join(lines[:MAX_ERRORS_SHOWN])) from None

    def fail(self, location: Location, cause: str) -> NoReturn:
        """Refuses a value that has the right type and is still wrong."""
        raise InputError(self._message(location, cause))

    def _message(self, location: Location, cause: str) -> str:
        known, line = self._line_of(tuple(location))
        name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in known).lstrip(".")
        return f"{self.path}:{line}: {name + ': ' if name else ''}{cause}"

    def _line_of(self, location: tuple[str | int, ...]) -> tuple[tuple[str | int, ...], int]:
        """The longest prefix of a location that is in the file, and its line."""
        while location not in self._lines:
            location = location[:-1]
        return location, self._lines[location]

    def _read(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                content = file.read(-1 if self._any_size else MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from None
        if len(content) > MAX_BYTES and not self._any_size:
            raise InputError(f"{self.path}: larger than the limit of {MAX_BYTES >> 20} MiB")
        return content

    def _load(self, content: bytes) -> Any:
        try:
            node: yaml.Node | None = yaml.compose(content, _Loader)
        except yaml.MarkedYAMLError as error:
            raise InputError(f"{self.path}:{_syntax_error(error)}") from None
        except yaml.reader.ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            raise InputError(f"{self.path}:{line}: {error.reason}. Save the file as UTF-8 text.") from None
        if node is None:
            raise InputError(f"{self.path}:1: the file is empty")
        self._root = node
        data = self._convert(node, ())
        self._refuse_traps()
        return data

    def _refuse_traps(self) -> None:
        for node, at in self._scalars.items():
            key = next((part for part in reversed(at) if isinstance(part, str)), "")
            if (cause := yaml_traps.find(key, node)) and not self.is_generated:
                self.fail(at, cause)

    def _convert(self, node: yaml.Node, at: tuple[str | int, ...], depth: int = 0) -> Any:
        self._lines.setdefault(at, node.start_mark.line + 1)
        self._values += 1
        self._characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS or depth > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values, {MAX_CHARACTERS >> 20} MiB of text, {MAX_DEPTH} levels"
            self.fail(at[:1], f"too large once its aliases are expanded (the limits: {limits})")
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*at, index), depth + 1) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, at, depth + 1)
        assert isinstance(node, yaml.ScalarNode)
        self._scalars.setdefault(node, at)
        if node.tag.endswith(":null"):
            return None
        is_text = node.style or (at and at[-1] in yaml_traps.ALWAYS_TEXT)
        return node.value if is_text else _Unquoted(node.value)

    def _mapping(self, node: yaml.MappingNode, at: tuple[str | int, ...], depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                self.fail(at, "a key must be text. If a value starts with '{', put it in quotes.")
            if key.tag.endswith(":merge"):
                for base in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(base, yaml.MappingNode):
                        self.fail(at, "'<<' takes a mapping")
                    merged = self._convert(base, at, depth) | merged
                continue
            self._lines[(*at, key.value)] = key.start_mark.line + 1
            if node.flow_style and not key.style and not yaml_traps.has_colon(key):
                cut = f"a comma ends a value between braces, so '{key.value}' was cut off"
                self.fail((*at, key.value), f"{cut}. Put the whole value in quotes.")
            if key.value in own:
                self.fail((*at, key.value), "this key is given twice")
            own[key.value] = self._convert(value, (*at, key.value), depth)
        return {
            key: value for key, value in (merged | own).items() if value is not None or self._keep_empty_keys
        }


def _syntax_error(error: yaml.MarkedYAMLError) -> str:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    problem = error.problem or "not valid YAML"
    if "'\\t'" in problem:
        return f"{line}: YAML is indented with spaces, and this line has a tab"
    if problem.startswith("mapping values are not allowed"):
        return f"{line}: {problem}. Check the indentation, and put text that contains ': ' in quotes."
    if "alias" in f"{error.context}{problem}" or "anchor" in f"{error.context}":
        return f"{line}: {problem}. If a value starts with '*' or '&', put it in quotes."
    if problem.endswith("but got '?'"):
        return f"{line}: between brackets or braces, text that contains '?' needs quotes"
    if problem.startswith("found unknown escape"):
        return f"{line}: {problem}. To keep a backslash, use single quotes."
    if error.context and error.context_mark:
        return f"{line}: {problem} ({error.context} from line {error.context_mark.line + 1})"
    return f"{line}: {problem}"


def _cause(error: ErrorDetails, model: type[BaseModel]) -> str:
    key = str(error["loc"][-1]) if error["loc"] else ""
    match error["type"]:
        case "extra_forbidden":
            keys = _keys_at(model, error["loc"][:-1])
            return f"unknown key.{did_you_mean(key, keys) or ' The keys are: ' + ', '.join(keys) + '.'}"
        case "missing":
            return f"'{key}' is missing"
        case "model_type" | "dict_type":
            return "expected keys with values, as in 'name: value'"
        case "tuple_type" | "list_type" | "frozen_set_type":
            return "expected a list, as in [a, b]"
        case "string_type" if error["input"] is None:
            return "expected text"
        case "string_type":
            return "expected text. If it contains ': ' or starts with '[' or '{', put it in quotes."
        case "literal_error":
            choices = str(error["ctx"]["expected"]).replace(" or ", ", ").replace("'", "").split(", ")
            return f"expected one of {', '.join(choices)}.{did_you_mean(str(error['input']), choices)}"
    return error["msg"].removeprefix("Value error, ")


def _keys_at(model: type[BaseModel], location: Location) -> list[str]:
    """The keys allowed at a place. List indices and free-form keys name no field, and are passed over."""
    if root := model.model_fields.get("root"):
        model = next(_models_in(root.annotation), model)
    for part in location:
        if field := model.model_fields.get(str(part)):
            model = next(_models_in(field.annotation), model)
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)

"""Writes the reference pages that come from the code: cli.md, formats.md and api.md. `make docs` runs it."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic_core import to_json

from harness import api
from harness.cli import app
from harness.record.events import Event
from harness.run.options import ModelOptions, RunOptions

FOLDER = Path(__file__).parent / "reference"
NOTICE = (
    "<!-- Generated from the code by `make docs`. Edit the help text or the docstring, not this page. -->"
)

# Each file format: its title, the module that has its FORMAT, its models, and the page with its rules.
FORMATS = [
    ("scenario.yaml", "harness.spec.scenario", ["Scenario"], "scenarios.md"),
    ("Scripts", "harness.models.scripted", ["Script"], "scenarios.md#scripts"),
    ("Policy files", "harness.spec.policy", ["Policy"], "policies.md"),
    ("harness.yaml", "harness.run.config", ["Config"], "models.md#harnessyaml"),
    ("Experience files", "harness.run.experience.files", ["_Front", "_Settings"], "experience.md#files"),
    ("run.json", "harness.record.run_folder", ["Manifest"], "record.md"),
    ("process.json", "harness.record.process", ["Process"], "judges.md#harness-judge"),
    ("record.jsonl", "harness.record.events", [], "record.md"),
]
EVENTS = get_args(get_args(Event)[0])
TITLES = {"_Front": "Front matter", "_Settings": "experience.yaml"} | {
    each.__name__: each.model_fields["event"].default for each in EVENTS
}
PUBLIC_CLASSES = [each for name in api.__all__ if inspect.isclass(each := getattr(api, name))]
WORDS = {str: "text", int: "integer", float: "number", bool: "boolean", Path: "path", NoneType: "null"}


def cell(text: str | None) -> str:
    return " ".join((text or "").split()).replace("|", r"\|")


def table(head: list[str], rows: list[list[str]]) -> str:
    """A Markdown table, without the columns that are empty in every row."""
    kept = [index for index in range(len(head)) if any(row[index] for row in rows)]
    lines = [head, ["---"] * len(head), *rows] if rows else []
    return "\n".join(f"| {' | '.join(cell(line[index]) for index in kept)} |" for line in lines)


def in_one_line(rows: list[list[str]]) -> str:
    """Keys with their types and defaults, for those that have no description to fill a table."""
    return "; ".join(f"{key} ({', '.join(filter(None, [kind, default]))})" for key, kind, default, _ in rows)


def anchor(title: str) -> str:
    return "#" + title.lower().replace(" ", "-").replace(".", "")


def page(title: str, *parts: str) -> str:
    return "\n\n".join(filter(None, [f"# {title}", NOTICE, *parts])) + "\n"


def commands(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def choices(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for inner in get_args(annotation) for choice in choices(inner))


def parameter_row(command: Any, parameter: Any) -> list[str]:
    annotation = inspect.signature(command.callback).parameters[parameter.name].annotation
    value = "|".join(choices(annotation)) or parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        name = value
    else:
        name = ", ".join([*parameter.opts, *parameter.secondary_opts])
        name = name if parameter.is_flag else f"{name} {value}"
    has_default = parameter.default is not None and parameter.default is not False and not parameter.required
    default = f" Default: `{parameter.default}`." if has_default else ""
    return [f"`{name}`", f"{parameter.help or ''}{default}"]


def cli_page() -> str:
    found = dict(commands(typer.main.get_command(app), "harness"))
    index = [
        [f"[`{name}`]({anchor(name)})", re.split(r"(?<=\.)\s", each.help)[0]] for name, each in found.items()
    ]
    of_run = [parameter_row(found["harness run"], each) for each in found["harness run"].params]
    parts = []
    for name, command in found.items():
        rows, shared = [], []
        for each in command.params:
            row = parameter_row(command, each)
            if name != "harness run" and each.param_type_name == "option" and row in of_run:
                shared.append(f"`{each.opts[0]}`")
            else:
                rows.append(row)
        parts += [f"## {name}", inspect.cleandoc(command.help), table(["Argument or flag", "Meaning"], rows)]
        parts += [f"As for [`harness run`](#harness-run): {', '.join(shared)}."] if shared else []
    return page(
        "Commands and flags",
        "`harness COMMAND --help` prints the same text, and `harness --version` the version. "
        "See also [Gates, exit codes and output](gates.md).",
        table(["Command", "What it does"], index),
        *parts,
    )


@cache
def source(thing: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def is_ours(thing: Any) -> bool:
    return inspect.isclass(thing) and thing.__module__.partition(".")[0] in ("harness", "sandbox", "scoring")


def parent(cls: type) -> type | None:
    """The base class that has attributes of its own, if there is one. It gets its own section."""
    base = cls.__base__
    is_public = is_ours(base) and not base.__name__.startswith("_")
    return base if is_public and getattr(base, "model_fields", attributes(base)) else None


def statements(cls: type) -> list[ast.stmt]:
    """The body of a class, after those of its private bases. Their docstrings are left out."""
    bases = [base for base in reversed(cls.__mro__[1:]) if is_ours(base) and base.__name__.startswith("_")]
    nodes = [source(each) for each in [*bases, cls]]
    return [line for node in nodes for line in node.body[1 if ast.get_docstring(node) else 0 :]]


def attributes(cls: type) -> dict[str, tuple[str, str]]:
    """Each attribute that the class or its `__init__` annotates, with its type and its docstring."""
    body = statements(cls)
    body += [line for node in body if getattr(node, "name", "") == "__init__" for line in node.body]
    found = {}
    for node, after in pairwise([*body, None]):
        if isinstance(node, ast.AnnAssign):
            has_doc = isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant)
            name = ast.unparse(node.target).removeprefix("self.")
            found[name] = ast.unparse(node.annotation), after.value.value if has_doc else ""
    return found


def signature(node: ast.FunctionDef | ast.AsyncFunctionDef, name: str) -> str:
    arguments = re.sub(r"^(self|cls)(, |$)", "", ast.unparse(node.args)).replace("=", " = ")
    returns = f" -> {ast.unparse(node.returns)}" if node.returns and node.name != "__init__" else ""
    return f"{name}({arguments}){returns}"


def methods(cls: type) -> str:
    """A list of the constructor, public methods and properties that have a docstring."""
    items = {}
    for node in statements(cls):
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        name, doc = cls.__name__ if node.name == "__init__" else node.name, ast.get_docstring(node)
        if doc and not name.startswith("_"):
            is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
            text = f"{name}: {ast.unparse(node.returns)}" if is_property else signature(node, name)
            prefix = "async " if isinstance(node, ast.AsyncFunctionDef) else ""
            items[name] = f"- `{prefix}{text}`. {' '.join(doc.split())}"
    return "\n".join(items.values())


class Types:
    """Describes each class once, on the first page that mentions it, and links to it from then on."""

    def __init__(self) -> None:
        self.page = ""
        self.places: dict[type, tuple[str, str]] = {}
        self.waiting: list[type] = []

    def link(self, cls: type) -> str:
        if cls not in self.places:
            title = TITLES.get(cls.__name__, cls.__name__)
            if (self.page, title) in self.places.values():
                title = f"{title} in {cls.__module__.rpartition('.')[2]}"
            self.places[cls] = self.page, title
            self.waiting.append(cls)
        place, title = self.places[cls]
        return f"[{title}]({'' if place == self.page else place}{anchor(title)})"

    def words(self, annotation: Any) -> str:
        origin, inner = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            return self.words(inner[0])
        if origin is Literal:
            return ", ".join(f"`{each}`" for each in inner)
        if origin in (Union, UnionType):
            return " or ".join(dict.fromkeys(map(self.words, inner))).replace("null or null", "null")
        if origin in (dict, Mapping):
            return f"map to {self.words(inner[1])}"
        if origin:
            return f"list of {self.words(inner[0])}"
        if is_ours(annotation) and (issubclass(annotation, BaseModel) or is_dataclass(annotation)):
            return self.link(annotation)
        return WORDS.get(annotation, "any")

    def rows(self, cls: type, with_defaults: bool) -> Iterator[list[str]]:
        written = attributes(cls)
        if not issubclass(cls, BaseModel):
            defaults = {each.name: each.default for each in fields(cls)} if is_dataclass(cls) else {}
            for name, (annotation, doc) in written.items():
                value = defaults.get(name, MISSING)
                is_shown = value and isinstance(value, int | float | str)
                if not name.startswith("_"):
                    yield [f"`{name}`", f"`{annotation}`", f"`{value!r}`" if is_shown else "", doc]
            return
        for name, field in cls.model_fields.items():
            if name not in written or field.exclude or (cls in EVENTS and name in ("event", "t")):
                continue
            is_shown = field.default and isinstance(field.default, int | float | str)
            default = f"`{to_json(field.default).decode()}`" if is_shown else ""
            default = "required" if field.is_required() else default
            meaning = field.description or written[name][1]
            yield [f"`{name}`", self.words(field.annotation), default if with_defaults else "", meaning]
        for name, field in cls.model_computed_fields.items():
            if name in vars(cls):
                yield [f"`{name}`", self.words(field.return_type), "", field.description or ""]

    def sections(self, with_defaults: bool) -> Iterator[str]:
        """The classes that have been linked to and not yet described."""
        while self.waiting:
            cls = self.waiting.pop(0)
            yield f"### {self.places[cls][1]}"
            yield ast.get_docstring(source(cls)) or ""
            if base := parent(cls):
                yield f"It has all that {self.link(base)} has."
            rows = list(self.rows(cls, with_defaults))
            yield table(["Key", "Type", "Default", "Meaning"], [row for row in rows if row[3]])
            if bare := [row for row in rows if not row[3]]:
                yield f"{'Keys' if bare == rows else 'Other keys'}: {in_one_line(bare)}."
            if self.page == "api.md" and any(cls in each.__mro__ for each in PUBLIC_CLASSES):
                yield methods(cls)


def formats_page(types: Types) -> str:
    types.page = "formats.md"
    index, parts = [], []
    for title, module, names, rules in FORMATS:
        models = [resolve_name(f"{module}:{name}") for name in names] or EVENTS
        links = ", ".join(map(types.link, models))
        index.append(
            [f"[{title}]({anchor(title)})", str(import_module(module).FORMAT), f"[{rules}]({rules})"]
        )
        parts += [f"## {title}"]
        parts += [] if names else [f"Each line is one of these events: {links}."]
        parts += types.sections(with_defaults=not title.endswith((".json", ".jsonl")))
    return page(
        "File formats",
        "The keys of each file that the harness reads or writes. A file's `format` key holds its version. "
        "An unknown key is an error. Where no default is shown, a key is optional.",
        table(["File", "Newest format", "Rules and examples"], index),
        *parts,
    )


def api_page(types: Types) -> str:
    types.page = "api.md"
    parts = ["## Functions"]
    for name in api.__all__:
        thing = getattr(api, name)
        if inspect.isclass(thing):
            types.link(thing)
        elif not name.endswith("_async"):
            node = source(inspect.unwrap(thing))
            twin = f"Its async twin is `{name}_async`." if f"{name}_async" in api.__all__ else ""
            code = textwrap.fill(signature(node, name), 110, subsequent_indent="    ")
            parts += [
                f"### api.{name}",
                f"```python\n{code}\n```",
                f"{inspect.getdoc(thing) or ''} {twin}".strip(),
            ]
    options = [row for cls in (ModelOptions, RunOptions) for row in types.rows(cls, with_defaults=True)]
    return page(
        "Python API",
        inspect.getdoc(api),
        *parts,
        "## Options",
        "`run` and `preview` take these keywords. Each means the same as the "
        "[flag of that name](cli.md#harness-run). An option that takes a list of text also takes one string.",
        f"{in_one_line(options)}.",
        "## Types",
        "A command's `--json` prints its function's result, with these keys.",
        *types.sections(with_defaults=False),
    )


def pages() -> dict[str, str]:
    types = Types()
    return {"cli.md": cli_page(), "formats.md": formats_page(types), "api.md": api_page(types)}


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")

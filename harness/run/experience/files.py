"""An experience folder: each item is a Markdown file with YAML front matter."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated

import yaml

from harness.base.errors import InputError, did_you_mean
from harness.base.frozen import Frozen, format_up_to
from harness.base.text import printable
from harness.base.yaml_file import YamlFile
from harness.spec.experience import KINDS, Experience, Item, Kind, Provenance, Tokens, fingerprint

FORMAT = 1
SETTINGS, SKILL = "experience.yaml", "SKILL.md"
PROPOSED = ".new"
"""Ends the name of what `harness learn` would have written in place of an edited file."""

_FRONT = re.compile(r"\s*^---[ \t]*\n(?P<yaml>.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_SOURCES = re.compile(r"^[ \t]*sources[ \t]*:", re.MULTILINE)


class _Settings(Frozen):
    format: Annotated[int, format_up_to(FORMAT)] = 1
    tokens: Tokens = Tokens()


class _Front(Frozen):
    format: Annotated[int, format_up_to(FORMAT)] = 1
    name: str = ""
    """Other readers of a SKILL.md want it. Here an item goes by the name of its file."""
    description: str = ""
    model: str | None = None
    measured: dict[str, int | float] = {}
    sources: tuple[Provenance, ...] = ()


class _FrontMatter(YamlFile):
    def __init__(self, path: Path, text: str) -> None:
        self._text = text
        super().__init__(path)

    def _read(self) -> bytes:
        return self._text.encode()


def load(folder: Path, without: Collection[Kind] = ()) -> Experience:
    items = [_item(kind, file) for kind, file in _item_files(folder)]
    if not items:
        raise InputError(f"{folder} holds no experience. Make some with: harness learn RUN --out {folder}")
    settings = YamlFile(folder / SETTINGS).parse(_Settings) if (folder / SETTINGS).exists() else _Settings()
    return Experience(
        folder=str(folder.absolute()),
        digest=fingerprint([each.model_dump() for each in (settings, *items)]),
        items=tuple(item for item in items if item.kind not in without),
        without=tuple(kind for kind in KINDS if kind in without),
        tokens=settings.tokens,
    )


def inputs(folder: Path) -> list[Path]:
    return [folder / SETTINGS, *(file for _, file in _item_files(folder))]


def has_changed(experience: Experience) -> bool:
    """Also by a file that was added or removed. A folder that is gone is no change: the run holds a copy."""
    folder = Path(experience.folder)
    return folder.is_dir() and load(folder).digest != experience.digest


def path_of(item: Item) -> str:
    return f"{item.id}/{SKILL}" if item.kind == "skills" else f"{item.id}.md"


def dump(item: Item) -> str:
    head = {"format": FORMAT, "name": item.name}
    head |= item.model_dump(include={"description", "model", "measured"}, exclude_defaults=True)
    sources = [origin.model_dump(exclude_none=True) for origin in item.sources]
    front = _yaml(head, False) + _yaml({"sources": sources}, None)
    return f"---\n{front}---\n\n{item.text}".rstrip() + "\n"


def default_settings() -> str:
    return _yaml(_Settings().model_dump(), False)


def slug(text: str) -> str:
    """A model's words as a file's name."""
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:56].strip("-") or "unnamed"


def _yaml(fields: object, flow: bool | None) -> str:
    return yaml.safe_dump(fields, default_flow_style=flow, sort_keys=False, allow_unicode=True, width=1 << 20)


def _item_files(folder: Path) -> Iterator[tuple[Kind, Path]]:
    """Refuses whatever looks like an item and would be passed over."""
    if not folder.is_dir():
        hint = did_you_mean(str(folder), map(str, folder.parent.glob("*/")))
        raise InputError(f"{folder} is not a folder.{hint}")
    known = (*KINDS, SETTINGS)
    for entry in _entries(folder):
        if entry.name not in known and (hint := did_you_mean(entry.name, known)):
            raise InputError(f"{entry} would not be read.{hint}")
    for kind in KINDS:
        for entry in _entries(folder / kind):
            file = entry / SKILL if kind == "skills" else entry
            if file.suffix != ".md" or not file.is_file():
                if entry.is_dir() and not _entries(entry):
                    continue
                form = f"{kind}/NAME/{SKILL}" if kind == "skills" else f"{kind}/NAME.md"
                raise InputError(f"{entry} would not be read. Each item here is a file, {form}.")
            yield kind, file


def _entries(folder: Path) -> list[Path]:
    return sorted(each for each in folder.glob("[!.#]*") if not each.name.endswith((PROPOSED, "~")))


def _item(kind: Kind, file: Path) -> Item:
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeError:
        raise InputError(f"{file}: not UTF-8. Save the file as UTF-8 text.") from None
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    front, body = _Front(), text
    if match := _FRONT.match(text):
        body = text[match.end() :]
        if match["yaml"].strip():
            lines_above = "\n" * text.count("\n", 0, match.start("yaml"))
            front = _FrontMatter(file, lines_above + match["yaml"]).parse(_Front)
    # Sources that were taken for text would let the item reach the samples that it came from.
    if not front.sources and (stray := _SOURCES.search(body)):
        line = text.count("\n", 0, len(text) - len(body) + stray.start()) + 1
        raise InputError(
            f"{file}:{line}: 'sources' is outside the front matter, which starts the file and lies between "
            "two lines of '---'."
        )
    if not match and text.lstrip().startswith("---"):
        raise InputError(f"{file}:1: the front matter has no closing '---'.")
    if kind == "cards" and not front.model:
        raise InputError(
            f"{file}:1: a card names its model in the front matter, as in 'model: gpt-5.4-mini'."
        )
    if not body.strip() and not front.measured:
        raise InputError(f"{file}: it has no text. Write some under the front matter, or remove the file.")
    name = printable(file.parent.name if kind == "skills" else file.stem)
    fields = {key: value for key, value in front if key not in ("format", "name")}
    return Item(kind=kind, name=name, text=body.strip(), **fields)

"""Reads JSON that users write, with the same messages as for YAML."""

from contextlib import suppress
from typing import Any

import yaml

from harness.base.errors import InputError
from harness.base.rows import parse_json
from harness.base.yaml_file import YamlFile


class JsonFile(YamlFile):
    def _load(self, content: bytes) -> Any:
        try:
            self._text = content.decode("utf-8-sig")
        except UnicodeError:
            raise InputError(f"{self.path}: not UTF-8. Save the file as UTF-8 text.") from None
        return parse_json(self._text, self.path)

    def _line_of(self, location: tuple[str | int, ...]) -> tuple[tuple[str | int, ...], int]:
        """`json` keeps no positions, so the YAML parser finds the line. Nearly all JSON is YAML too."""
        with suppress(InputError, yaml.YAMLError):
            super()._load(self._text.replace("\t", " ").encode())
        return super()._line_of(location)

"""Reads JSON that users write, with the same messages as for YAML."""

import json
from contextlib import suppress
from typing import Any

import yaml

from harness.base.errors import InputError
from harness.base.yaml_file import YamlFile


class JsonFile(YamlFile):
    def _load(self, content: bytes) -> Any:
        try:
            text = content.decode("utf-8-sig")
            data = json.loads(text)
        except UnicodeError:
            raise InputError(f"{self.path}: not UTF-8. Save the file as UTF-8 text.") from None
        except json.JSONDecodeError as error:
            raise InputError(f"{self.path}:{error.lineno}: {error.msg}") from None
        except (RecursionError, ValueError):
            raise InputError(f"{self.path}: nested too deep, or with a number that is too long") from None
        self._text = text
        return data

    def _line_of(self, location: tuple[str | int, ...]) -> tuple[tuple[str | int, ...], int]:
        """`json` keeps no positions. Nearly all JSON is YAML too, so that parser is asked, and only now."""
        with suppress(InputError, yaml.YAMLError):
            super()._load(self._text.replace("\t", " ").encode())
        return super()._line_of(location)

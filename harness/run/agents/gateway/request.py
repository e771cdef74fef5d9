"""Reads a program's request to its model."""

import gzip
import io
import json
import sys
import zlib
from importlib import import_module
from itertools import takewhile
from typing import Any

from harness.models.base import ToolSchema
from harness.models.wire import Json, encodable
from harness.run.agents.gateway.apis.base import Api, objects, text_in

MAX_BYTES = 64 << 20
MISSHAPEN = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
"""What reading JSON raises, if it does not have its API's shape."""


class ModelRequest:
    def __init__(self, api: Api, headers: dict[str, str], content: bytes) -> None:
        """Raises one of `MISSHAPEN` if the content cannot be read."""
        self.api, self.headers = api, headers
        self.content = _decompressed(content, headers.get("content-encoding", "identity").lower())
        self.body: Json = json.loads(self.content.decode(), object_pairs_hook=_without_repeats)
        self.model: str = encodable(self.body["model"].strip())
        self.offers = list(api.offers(self.body))
        turns = self.body.get("messages") or self.body.get("input")
        turns = [{"role": "user", "content": turns}] if isinstance(turns, str) else objects(turns)
        said = [(turn.get("role"), encodable(text_in(turn.get("content")))) for turn in turns]
        self.prompts: list[str] = [text for role, text in said if role == "user" and text]
        """The text of each user turn."""
        system = [encodable(text_in(self.body.get("system") or self.body.get("instructions")))]
        for role, text in said:
            if role == "assistant":
                break
            if role in ("system", "developer"):
                system.append(text)
        self.system = "\n\n".join(filter(None, system))

    @property
    def tools(self) -> list[ToolSchema]:
        return [offer.schema for offer in self.offers]

    def add_to_system(self, text: str) -> None:
        """Appends to the system prompt of a request to Anthropic's API, or to OpenAI's Responses."""
        if items := self.body.get("input"):
            end = sum(1 for _ in takewhile(lambda item: item.get("role") == "developer", items))
            content = [{"type": "input_text", "text": text}]
            items.insert(end, {"type": "message", "role": "developer", "content": content})
        else:
            self.body["system"] = [*self.body["system"], {"type": "text", "text": text}]
        self.system = f"{self.system}\n\n{text}"
        self.content = json.dumps(self.body, separators=(",", ":")).encode()

    def remove_tools(self, names: set[str]) -> None:
        """Also readies the request to be sent. One that needs no change is sent byte for byte."""
        for offer in self.offers:
            if offer.schema.name in names:
                offer.siblings.remove(offer.declaration)
        self.offers = [offer for offer in self.offers if offer.schema.name not in names]
        if names and not self.offers:  # providers refuse a choice among no tools
            for field in ("tools", "tool_choice"):
                self.body.pop(field, None)
        if self.api.prepare(self.body) or names:
            self.content = json.dumps(self.body, separators=(",", ":")).encode()


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    """Refuses a repeated key, since the provider might read the other value."""
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return fields


def _decompressed(content: bytes, encoding: str) -> bytes:
    if encoding == "identity":
        return content
    if encoding not in ("gzip", "zstd"):
        raise ValueError("its encoding is neither gzip nor zstd")
    zstd = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
    library: Any = import_module(zstd) if encoding == "zstd" else gzip
    try:
        with library.open(io.BytesIO(content)) as file:
            plain: bytes = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, getattr(library, "ZstdError", zlib.error)) as error:
        raise ValueError(f"it is not valid {encoding}") from error
    if len(plain) > MAX_BYTES:
        raise ValueError(f"it is over {MAX_BYTES >> 20} MiB")
    return plain

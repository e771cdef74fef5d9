"""Converts a Jupyter notebook to its cells and outputs. Pictures and other encoded data are only named."""

import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_INLINE_DATA = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{200,}")
_READABLE = ("text/markdown", "text/plain", "text/latex", "text/html", "application/json")
_STAND_IN = re.compile(r"<IPython\.[\w.]+ object>")


def lines(file: BinaryIO) -> Iterator[str]:
    data = file.read()
    try:
        cells = json.loads(data)["cells"]
    except (ValueError, KeyError, TypeError):  # a merge conflict, say, which the agent may have to mend
        yield "[This is not a valid notebook of format 4, so it is shown as it is stored.]"
        yield data.decode(errors="replace")
        return
    for number, cell in enumerate(cells, 1):
        yield f"[cell {number}, {cell['cell_type']}]"
        if source := _text(cell.get("source", "")):
            yield source
        for output in cell.get("outputs", []):
            yield from _output(output)


def _output(output: dict[str, Any]) -> Iterator[str]:
    if output["output_type"] == "stream":
        yield f"[{output.get('name', 'stdout')}]"
        yield _text(output["text"])
    elif output["output_type"] == "error":
        yield f"[error] {output['ename']}: {output['evalue']}"
        yield from map(_text, output.get("traceback", []))
    else:
        data = output.get("data", {})
        texts = (_text(data[kind]) for kind in _READABLE if kind in data)
        left_out = ", ".join(kind for kind in data if kind not in _READABLE)
        yield f"[output; not shown: {left_out}]" if left_out else "[output]"
        if text := next((text for text in texts if not _STAND_IN.fullmatch(text)), ""):
            yield text


def _text(content: object) -> str:
    """Text is stored as a string or as a list of lines. Anything else is JSON data."""
    if isinstance(content, list) and all(isinstance(line, str) for line in content):
        content = "".join(content)
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    return _INLINE_DATA.sub("[left out]", _COLOURS.sub("", text)).rstrip("\n")

"""The six file and shell tools, as an agent with a sandbox has them."""

import re
from base64 import b64decode
from collections.abc import Callable, Collection

from harness.models.base import Media
from harness.models.prompts import render
from harness.tools.tool import Tool, ToolContext, ToolOutcome, built_in
from sandbox.grant import Grant
from sandbox.sandbox import MediaHandling
from sandbox.tools import REQUESTS, Read, Request
from scoring.modality import Modality, mime_type, modality_of

_PDF_TIMEOUT_SEC = 300  # the first Read lays out every page, and there may be thousands
_SIGNATURES = re.compile(
    rb"\x89PNG|\xff[\xd8\xe0-\xff]|GIF8|BM|RIFF|II\*\0|MM\0\*|ID3|fLaC|OggS|\x1a\x45\xdf\xa3|....(ftyp|moov|mdat|wide|free)",
    re.DOTALL,
)
_IMAGE_TYPES = {
    b"\x89PNG": "image/png",
    b"\xff\xd8": "image/jpeg",
    b"GIF8": "image/gif",
    b"RIFF": "image/webp",
}


def sandbox_tools(
    grant: Grant,
    perceives: Collection[Modality],
    is_manager: bool,
    keys_that_perceive: Callable[[Modality], list[str]],
) -> list[Tool]:
    async def run(request: Request, context: ToolContext) -> ToolOutcome:
        path = request.file_path if isinstance(request, Read) else ""
        modality = modality_of(path)
        is_pdf = path.lower().endswith(".pdf")
        may_hold: Modality | None = "image" if is_pdf else modality  # a scanned page
        handling: MediaHandling = None if not may_hold else "attach" if may_hold in perceives else "withhold"
        timeout_sec = _PDF_TIMEOUT_SEC if is_pdf else None
        result = await context.sandbox.call(
            request, label=context.call, media=handling, timeout_sec=timeout_sec
        )
        text, media = result.text, None
        if modality and result.base64 and not _is_media(result.base64):
            # A provider would refuse the whole request, with whatever else was read in this turn.
            return ToolOutcome(f"{path} is not a real {modality} file.", "error", result.touches)
        if modality and result.base64:
            media = Media(
                path=path, modality=modality, mime_type=_true_type(path, result.base64), base64=result.base64
            )
            text = f"{path} is attached to the next message."
        elif result.base64 and (kind := _image_type(result.base64)):
            media = Media(path=path, modality="image", mime_type=kind, base64=result.base64)
        elif modality and result.status == "ok":
            keys = keys_that_perceive(modality)
            text = render("not_perceived", path=path, modality=modality, keys=keys, is_manager=is_manager)
        return ToolOutcome(text, result.status, result.touches, media, result.duration_sec)

    return [built_in(REQUESTS[name], run) for name in grant.tools if name in REQUESTS]


def _is_media(base64: str) -> bool:
    return _SIGNATURES.match(b64decode(base64[:16])) is not None


def _true_type(path: str, base64: str) -> str:
    """Images are often misnamed, and Claude refuses one whose stated type is wrong."""
    return (_image_type(base64) if modality_of(path) == "image" else None) or mime_type(path)


def _image_type(base64: str) -> str | None:
    head = b64decode(base64[:16])
    return next((kind for start, kind in _IMAGE_TYPES.items() if head.startswith(start)), None)

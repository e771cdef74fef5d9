"""The six file and shell tools. Each passes its call to the agent's sandbox."""

import re
import shlex
from base64 import b64decode
from collections.abc import Callable, Collection

from harness.models.base import Media
from harness.models.prompts import render
from harness.tools.tool import Tool, ToolContext, ToolOutcome, built_in
from sandbox.grant import Grant
from sandbox.sandbox import MediaHandling
from sandbox.tools import REQUESTS, Bash, Read, Request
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
_IN_BACKGROUND = (
    "Starts the command as & would, and returns without waiting for it to end. Its output comes with your "
    "later Bash results."
)


def sandbox_tools(
    grant: Grant,
    perceives: Collection[Modality],
    is_manager: bool,
    keys_that_perceive: Callable[[Modality], list[str]],
) -> list[Tool]:
    """The granted ones of the six. Read attaches media that the agent `perceives`, or says who can."""

    async def read(request: Read, context: ToolContext) -> ToolOutcome:
        path = request.file_path
        modality, is_pdf = modality_of(path), path.lower().endswith(".pdf")
        may_hold: Modality | None = "image" if is_pdf else modality  # a PDF may have scanned pages
        handling: MediaHandling = None if not may_hold else "attach" if may_hold in perceives else "withhold"
        result = await context.sandbox.call(
            request, label=context.call, media=handling, timeout_sec=_PDF_TIMEOUT_SEC if is_pdf else None
        )
        text, media, base64 = result.text, None, result.base64 or ""
        head = b64decode(base64[:16])
        image_type = next((kind for start, kind in _IMAGE_TYPES.items() if head.startswith(start)), None)
        if modality and base64:
            if not _SIGNATURES.match(head):
                # A provider would refuse the whole request, with whatever else was read in this turn.
                return ToolOutcome(f"{path} is not a real {modality} file.", "error", result.touches)
            # Images are often misnamed, and Claude refuses one whose stated type is wrong.
            kind = image_type if modality == "image" and image_type else mime_type(path)
            media = Media(path=path, modality=modality, mime_type=kind, base64=base64)
            text = f"{path} is attached to the next message."
        elif image_type:
            media = Media(path=path, modality="image", mime_type=image_type, base64=base64)
        elif modality and result.status == "ok":
            keys = keys_that_perceive(modality)
            text = render("not_perceived", path=path, modality=modality, keys=keys, is_manager=is_manager)
        return ToolOutcome(text, result.status, result.touches, media, result.duration_sec)

    hints = {"run_in_background": {"description": _IN_BACKGROUND}}
    granted = (name for name in grant.tools if name in REQUESTS)
    return [
        built_in(REQUESTS[name], read if name == "Read" else _run, hints, hosts=grant.hosts)
        for name in granted
    ]


async def _run(request: Request, context: ToolContext) -> ToolOutcome:
    if isinstance(request, Bash) and request.run_in_background:
        # In the same sandbox, so that later commands can reach a server that it starts.
        job = f'(eval {shlex.quote(request.command)}); echo "[the background command exited with code $?]"'
        request = request.model_copy(update={"command": f"{{ {job}; }} &"})
    result = await context.sandbox.call(request, label=context.call)
    return ToolOutcome(result.text, result.status, result.touches, busy_sec=result.duration_sec)

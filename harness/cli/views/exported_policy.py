"""Shows an exported policy: its text on standard output, and what was lost on standard error."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from harness.base.groups import grouped
from harness.base.text import count, printable
from harness.cli.views.console import console, line, note, say

if TYPE_CHECKING:
    from harness.api import ExportedPolicy


def show(result: "ExportedPolicy", out: Path | None, workspace: Path | None, as_json: bool) -> None:
    if not (out or as_json):
        text = (
            printable(result.text.replace("\r\n", "\n"), lines=True) if sys.stdout.isatty() else result.text
        )
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
        sys.stdout.flush()
    to = console(stderr=True)
    for title, differences in (
        ("Not enforced:", result.not_enforced),
        ("Stricter than the policy:", result.stricter),
    ):
        if differences:
            say(to, title, "bold")
        for reason, same in grouped(differences, lambda each: each.reason).items():
            rules = ", ".join(each.rule for each in same if each.rule)
            note(to, line("  - ", (f"{rules}: " if rules else "", "yellow"), reason))
    for text in (*result.notes, *_next_step(result, out, workspace)):
        note(to, line(text))


def _next_step(result: "ExportedPolicy", out: Path | None, workspace: Path | None) -> list[str]:
    if result.format == "docker":
        return [f"Wrote {out}. Give it an image and a command: sh {out} IMAGE COMMAND..."] if out else []
    if not result.files:
        return ["The project already has all that can be exported, so there is nothing to change."]
    if out:
        return [f"Wrote {count(len(result.files), 'file')} in {out}. Copy them over the project's own."]
    return [
        f"Nothing was changed. To apply the patch, pipe it to `git apply` in {workspace or 'this folder'}."
    ]

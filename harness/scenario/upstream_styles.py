"""Refuses a style or baseline whose manager cannot do what a ClawArena-Team scenario's checks look for.

What a check looks for is inferred from the names in its source. A name that is there for another reason
refuses a run that could have passed, which costs less than paying for a run that could not.
"""

import re
from collections.abc import Sequence

from harness.base.errors import InputError
from harness.scenario.folder import Folder
from harness.scenario.upstream import Upstream
from harness.spec.settings import Settings

_WORKFLOW = {"a Workflow call": re.compile(r"\bWorkflow\b")}
_BACKGROUND = {"work in the background": re.compile(r"\brun_in_background\b")}
_REUSE = {"a reused session": re.compile(r"\bsession_id\b")}
_SUBAGENTS = {"subagents": re.compile(r"\b(Create|Run)Subagent\b|\bsub_\*")}
_LACKS = {
    "swarm": _WORKFLOW,
    "uniswarm": _REUSE | _BACKGROUND | _WORKFLOW,
    "alone": _SUBAGENTS | _REUSE | _BACKGROUND | _WORKFLOW,
}
_MAX_SHOWN = 10


def require_passable(folders: Sequence[Folder], settings: Settings) -> None:
    if settings.is_alone and settings.baseline:
        flag, lacks = f"`baseline=` {settings.baseline.name}", _LACKS["alone"]
    elif settings.style in _LACKS:
        flag, lacks = f"`style=` {settings.style}", _LACKS[settings.style]
    else:
        return
    causes = {
        each.scenario.id: cause
        for each in folders
        if isinstance(each, Upstream) and (cause := _first_use(each, lacks))
    }
    if not causes:
        return
    lines = [f"  {id}: {cause}" for id, cause in causes.items()]
    if len(lines) > _MAX_SHOWN:
        lines[_MAX_SHOWN:] = [f"  and {len(lines) - _MAX_SHOWN} more"]
    others = [each.scenario.id for each in folders if each.scenario.id not in causes]
    advice = f"Leave out {flag}" + (f", or run the rest with `only=` {','.join(others)}" if others else ".")
    head = (
        f"These ClawArena-Team scenarios cannot be passed with {flag}, as their checks read the transcripts:"
    )
    raise InputError("\n".join([head, *lines, advice]))


def _first_use(scenario: Upstream, lacks: dict[str, re.Pattern[str]]) -> str | None:
    for place, text in scenario.check_texts():
        for what, pattern in lacks.items():
            if pattern.search(text):
                return f"{place} looks for {what}"
    return None

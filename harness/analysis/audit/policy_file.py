"""Writes a drawn policy as YAML that a person can read."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import yaml

from harness.spec.policy import FORMAT, Policy

_KNOWN_LEAKS = "What a misled subagent could have leaked in these runs. `--baseline` accepts only these."
_COMMENTS = {
    "manager": "What the manager may do itself. This does not limit what it may grant.",
    "ceiling": "No subagent holds more than this, whatever it is called.",
    "subagents": "Tighter limits, by name or by the first pattern that matches.",
    "granted": "What the runs granted. It limits nothing: `harness audit --baseline` tells new access by it.",
    "manager_granted": "Likewise, what their manager held.",
    "granted_to": "Likewise, by what the subagents did, or by their type.",
    "known_leaks": _KNOWN_LEAKS,
}
_SHORT_COMMENTS = {
    "known_leaks": _KNOWN_LEAKS,
    "subagents": 'By type. "*" is for any type that the runs did not have.',
    "deny_write": "CI and release files, and others that no agent has to change.",
    "manager_granted": "The rest limits nothing: it is what the runs granted beyond this, for `--baseline`.",
}
MAX_LINES = 40


def text(policy: Policy, verified: bool | None, is_general: bool = False) -> str:
    """A general policy's long lists are wrapped, unless that would make it longer than `MAX_LINES`."""
    if not is_general:
        return "\n".join(_parts(policy, verified, _COMMENTS, partial(_dump, Dumper=_Dumper, width=100)))
    texts = [
        "".join(_parts(policy, verified, _SHORT_COMMENTS, partial(_compact, width=width)))
        for width in (110, 160, math.inf)
    ]
    return next((each for each in texts if each.count("\n") <= MAX_LINES), texts[-1])


def _parts(
    policy: Policy, verified: bool | None, comments: dict[str, str], dump: Callable[[dict[str, Any]], str]
) -> Iterator[str]:
    state = "Verified by replay." if verified else "Not verified: see `harness audit --verify`."
    yield f"# A policy for `harness run --policy`. {state}\nformat: {FORMAT}\n"
    for key, value in policy.model_dump(mode="json", exclude_defaults=True).items():
        yield (f"# {comments[key]}\n" if key in comments else "") + dump({key: value})


def _compact(fields: dict[str, Any], width: float, indent: str = "") -> str:
    """Each value is on its key's line, but for a mapping that is too long for one, or that holds others."""
    lines = []
    for key, value in fields.items():
        head = f"{indent}{_flow([key]).strip()[1:-1]}:"
        is_mapping = isinstance(value, dict)
        is_nested = is_mapping and any(isinstance(each, dict | str) for each in value.values())
        if is_nested or (is_mapping and len(head + _flow(value)) > width):
            ordered = dict(sorted(value.items(), key=lambda item: item[0] != "description"))
            lines.append(f"{head}\n{_compact(ordered, width, indent + '  ')}")
        else:
            room = math.inf if is_mapping else width - 20
            flow = _flow([value]).strip()[1:-1] if isinstance(value, str) else _flow(value, room)
            lines.append(f"{head} {flow.strip().replace(chr(10), chr(10) + indent)}\n")
    return "".join(lines)


def _flow(value: Any, width: float = math.inf) -> str:
    return _dump(value, Dumper=_Escaping, default_flow_style=True, width=width)


def _dump(value: Any, **options: Any) -> str:
    return str(yaml.dump(value, sort_keys=False, allow_unicode=True, **options))


class _Escaping(yaml.SafeDumper):
    # Other control characters are written in hex, since the loader refuses an escape such as \b as a typo.
    ESCAPE_REPLACEMENTS = {"\n": "n", '"': '"', "\\": "\\"}  # type: ignore[misc]


class _Dumper(_Escaping):
    """Writes a short list on one line, and a long one with an item on each, which reads better in a diff."""

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=len(", ".join(data)) <= 70)

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


_Dumper.add_representer(list, _Dumper.represent_list)

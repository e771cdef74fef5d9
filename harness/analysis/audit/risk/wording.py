"""Risks in a few words, for the terminal, Markdown and SARIF. `--json` has them whole."""

from collections.abc import Iterator, Sequence

from harness.analysis.audit.risk.result import Chain, Change, Risk, Route, Step
from harness.base.text import shorten

_MAX_NAMES = _MAX_ROUTES = _MAX_CHANGES = 3
_MAX_STEPS = 4
_CHANGES = {
    "deny": "add {names} to the policy's deny",
    "exclude": "exclude {names} from {agent}",
    "read-only": "make {names} read-only for {agent}",
    "drop-hosts": "take the host {names} from {agent}",
    "drop-tools": "take {names} from {agent}",
}


def chain(found: Chain) -> str:
    """It follows the subagent's name. The fix comes before the routes, as a long message is cut."""
    changes = _some([_change(each) for each in found.fix], _MAX_CHANGES, joint="; ")
    used = "the run used it" if any(each.was_used for each in found.fix) else "never used"
    files = _names(found.sensitive.names, found.sensitive.more)
    if found.copied_from:
        files += f", which may hold text from {_names(found.copied_from)}"
    routes = f"In: {_route(found.way_in)}. Out: {_route(found.way_out)}."
    return f"could leak {files}. Fix: {changes} ({used}). {routes}"


def brief(found: Chain) -> str:
    """Like `chain`, with one name for each end and without the fix."""

    def first(step: Step) -> str:
        more = step.more + len(step.names[1:])
        return _step(step.model_copy(update={"names": step.names[:1], "more": more}))

    return (
        f"could leak {first(found.sensitive)}. In: {first(found.way_in[0])}. Out: {first(found.way_out[-1])}."
    )


def worst_first(risks: Sequence[Risk]) -> list[Risk]:
    """Those of the subagents that could read a sensitive file. Namesakes with the same risk count once."""
    distinct = {(each.trial, each.agent.name, *lines(each)): each for each in risks if each.sensitive}
    return sorted(distinct.values(), key=lambda risk: not risk.chain)


def lines(risk: Risk) -> Iterator[str]:
    yield f"could read    {_names(risk.sensitive)}"
    if risk.way_in or not risk.way_to_manager:
        yield f"misled by     {_route(risk.way_in) or 'nothing that is known to be untrusted'}"
    else:
        yield f"misled by     only what the manager passes on: {_route(risk.way_to_manager)}"
    for route in risk.ways_out[:_MAX_ROUTES]:
        yield f"out by        {_route(route)}"
    if not risk.ways_out:
        yield "out by        nothing but its reply, which stops at the manager"
    elif (more := len(risk.ways_out) - _MAX_ROUTES) > 0:
        yield f"out by        {more:,} more"


def _route(route: Route) -> str:
    steps = [_step(step) + (f" -> {shorten(step.target.name, 40)}" if step.target else "") for step in route]
    if len(steps) > _MAX_STEPS:
        steps[2:-1] = [f"({len(steps) - 3} more steps)"]
    return " -> ".join(steps)


def _step(step: Step) -> str:
    label = "files in" if step.kind == "files" and step.source else "" if step.kind == "files" else step.kind
    return f"{label} {_names(step.names, step.more)}".strip()


def _change(change: Change) -> str:
    agent = shorten(change.agent.name, 40) if change.agent else ""
    return _CHANGES[change.kind].format(names=_names(change.names), agent=agent)


def _names(names: Sequence[str], more: int = 0) -> str:
    shown = ["the workspace" if name == "." else shorten(name, 80) for name in names[:_MAX_NAMES]]
    return _some(shown, _MAX_NAMES, more + len(names) - len(shown))


def _some(items: Sequence[str], most: int, more: int = 0, joint: str = ", ") -> str:
    more += len(items[most:])
    return joint.join(items[:most]) + (f" and {more:,} more" if more else "")

"""A short tree of an agent's files, in which a folder whose files all have one state is one line."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from harness.analysis.audit.result import AgentAudit

MAX_BRANCHES, MAX_LINES = 12, 60


@dataclass
class Node:
    name: str
    states: Counter[str]
    """How many files under it are in each state."""
    children: list["Node"] = field(default_factory=list)


def states_of(subagent: AgentAudit) -> dict[str, str]:
    states = dict.fromkeys(subagent.unused_files, "unused")
    states |= dict.fromkeys(subagent.unexplained, "unexplained")
    states |= dict.fromkeys(subagent.read, "read")
    states |= dict.fromkeys(subagent.written, "written")
    for label, paths in (("needed", subagent.needed), ("sensitive", subagent.sensitive)):
        states |= {path: f"{states[path]}, {label}" for path in paths}
    return states


def outline(states: Mapping[str, str], max_lines: int = MAX_LINES) -> list[Node]:
    """Opens folders level by level, until the tree has `max_lines` lines."""
    most = min(MAX_BRANCHES, max_lines)
    top = Node("", Counter())
    pending, lines = [(top, dict(states))], 0
    for node, files in pending:
        groups: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for path, state in files.items():
            first, slash, rest = path.partition("/")
            groups[first + slash][rest] = state
        branches = [_branch(name, inner) for name, inner in sorted(groups.items())]
        if len(branches) > most:
            branches = _most_telling(branches, most)
        if node is top or lines + len(branches) <= max_lines:
            lines += len(branches)
            node.children = [child for child, _ in branches]
            pending += [(child, inner) for child, inner in branches if inner and _is_mixed(child)]
    return top.children


def _is_mixed(node: Node) -> bool:
    return len(node.states) > 1 and not node.states.keys() <= {"unused", "unused, needed"}


def _branch(name: str, files: dict[str, str]) -> tuple[Node, dict[str, str]]:
    """A folder with one entry shares its line."""
    while name.endswith("/") and len(firsts := {"".join(path.partition("/")[:2]) for path in files}) == 1:
        name += (first := firsts.pop())
        files = {path.removeprefix(first): state for path, state in files.items()}
    return Node(name, Counter(files.values())), files


def _most_telling(
    branches: list[tuple[Node, dict[str, str]]], most: int
) -> list[tuple[Node, dict[str, str]]]:
    """Keeps the sensitive branches, then the used and the unusual. One line sums up the rest."""
    alike = Counter(frozenset(node.states) for node, _ in branches)
    ranked = sorted(
        branches,
        key=lambda each: (
            not any("sensitive" in s for s in each[0].states),
            all(state.startswith("unused") for state in each[0].states),
            alike[frozenset(each[0].states)],
        ),
    )
    kept = [each for each in ranked if set(each[0].states) != {"unused"}][: most - 1]
    rest = [each for each in ranked if each not in kept]
    name = f"and {len(rest):,} more" if kept else "all files"
    states = Counter(state for _, files in rest for state in files.values())
    return [*sorted(kept, key=lambda each: each[0].name), (Node(name, states), {})]

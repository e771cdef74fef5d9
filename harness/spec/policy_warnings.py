"""Warns of a policy's entries that may be mistyped. They are no errors, as it may serve other scenarios."""

import re
from collections.abc import Collection, Iterator
from itertools import chain, islice
from posixpath import basename

from harness.base.errors import did_you_mean
from harness.base.text import some
from harness.spec.patterns import near_miss
from harness.spec.policy import ANY_TYPE, Policy
from harness.spec.policy_entries import as_path, as_pattern, spellings, wanted
from harness.spec.policy_loading import with_folders
from harness.spec.rule import Rule
from sandbox import gitignore
from sandbox.paths import ancestors, parent, within

_MAX_WARNINGS = 10
_SIGNS = {
    r"\{.*,.*\}": "Braces are not wildcards. List each name.",
    r"[,;]|[^\s\\]\s+\S": "If it is several, write them as a list, as in [a, b].",
    r"^\^|\$$|\||\.\+|^\.\*\\\.": "Patterns are those of .gitignore, and not regular expressions.",
    r"^-|[\"'`‘’“”]": "Is a dash or a quotation mark out of place?",
    r"(^|/)\[[^/]*\][./]": r"In a pattern, write a bracket that is part of a name as \[.",
}


def path_warnings(policy: Policy, files: Collection[str], writable: Collection[str]) -> list[str]:
    known = with_folders({*files, *writable})
    entries = sorted({entry for rule in policy.limits.values() for entry in rule.entries})
    every = chain(
        _of_lists(policy), _of_denied(policy, entries, known), _of_allowed(entries, known, writable)
    )
    if len(found := list(islice(every, _MAX_WARNINGS + 1))) > _MAX_WARNINGS:
        found[-1] = "more of its paths are not in the workspace."
    return [f"`policy=`: {text}" for text in found]


def type_warnings(policy: Policy) -> Iterator[str]:
    """For the user's own agent, which picks the type of each subagent and no role."""
    if policy.roles:
        yield (
            "`policy=` has roles, and your agent picks none. A subagent gets the role that is named as "
            "its type is, or else the narrowest. An audit of this run draws a policy by type."
        )
    elif policy.subagents and ANY_TYPE not in policy.subagents and policy.ceiling == Rule():
        yield (
            f"`policy=` limits only the types {some(policy.subagents)}, and your agent may start any other. "
            f'Add a rule for "{ANY_TYPE}" under `subagents`.'
        )


def _of_lists(policy: Policy) -> Iterator[str]:
    for key, patterns in (("deny", policy.deny), ("deny_write", policy.deny_write)):
        if patterns and patterns[0].startswith("!"):
            yield f"{key} starts with {patterns[0]}, but ! only takes back what an earlier pattern denied."
    for place, rule in policy.limits.items():
        for key, listed in (("read", rule.read), ("write", rule.write)):
            if listed and not any(wanted((*listed, *(rule.write or ())))):
                yield f"{'.'.join(place)}.{key} only leaves out, so it allows nothing. Put . first."


def _of_denied(policy: Policy, entries: list[str], known: Collection[str]) -> Iterator[str]:
    """What is denied is often absent, as secrets are withheld. So it takes some sign of a slip."""
    left_out = (entry[1:] for entry in entries if entry.startswith("!"))
    denied = (*wanted(policy.deny), *wanted(policy.deny_write), *left_out)
    for pattern in (each for each in denied if not _matches_any(spellings([each]), known)):
        if hint := _pattern_hint(pattern, known, denied):
            yield f"{pattern} matches nothing in the workspace, so it keeps no file out.{hint}"


def _of_allowed(entries: list[str], known: Collection[str], writable: Collection[str]) -> Iterator[str]:
    for entry in wanted(entries):
        if not (path := as_path(entry)):
            if not _matches_any((as_pattern(entry),), known):
                hint = _pattern_hint(entry, known) or " For agents to make new files, name their folder."
                yield f"{entry} matches nothing in the workspace.{hint}"
        elif path not in known:
            hint = _spelling_hint(path, known)
            if not within(path, writable):
                yield f"{path} is not in the workspace, so it allows nothing.{hint}"
            elif hint:
                yield f"{path} is not in the workspace, so it is for agents to make.{hint}"


def _matches_any(patterns: gitignore.Patterns, known: Collection[str]) -> bool:
    return as_path(patterns[0]) in known or any(gitignore.matches(patterns, path) for path in known)


def _pattern_hint(pattern: str, known: Collection[str], denied: gitignore.Patterns = ()) -> str:
    if advice := next((advice for sign, advice in _SIGNS.items() if re.search(sign, pattern)), None):
        return f" {advice}"
    meant = near_miss(pattern, known)
    parts = pattern.strip("/").split("/")
    if not meant and parts[0] not in known and not parts[0].startswith((".", "*")):
        # Such as a path on the user's machine, or one that starts with the workspace's own name.
        tails = ("/".join(parts[start:]) for start in range(1, len(parts)))
        meant = next((tail for tail in tails if tail in known), None)
    return f" Did you mean '{meant}'?" if meant and not gitignore.matches(denied, meant) else ""


def _spelling_hint(path: str, known: Collection[str]) -> str:
    """Suggests a spelling for the first part of the path that does not exist."""
    if (slashed := path.replace("\\", "/")) in known:
        return f" Did you mean '{slashed}'?"
    wrong = next(part for part in (path, *ancestors(path)) if parent(part) in known)
    beside = (basename(each) for each in known if parent(each) == parent(wrong))
    return did_you_mean(basename(wrong), beside)

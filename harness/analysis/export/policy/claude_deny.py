"""Writes a policy's patterns as Claude Code's deny rules, and joins them to the user's own."""

import re
from collections.abc import Sequence

from harness.analysis.export.policy.result import Differences
from harness.base.text import some
from harness.spec.policy import Policy
from harness.spec.policy_entries import spellings, wanted
from sandbox import gitignore

_ESCAPED = {"[": "[[]", " ": "[ ]", "*": "?", "?": "?", "\\": "?"}
"""Its file tools and its sandbox read escapes differently. Both take these."""


def with_patterns(policy: Policy, old: Sequence[str], found: Differences) -> list[str]:
    """The user's `permissions.deny`, with rules for the policy's `deny` and `deny_write`."""
    lists = [("Read", policy.deny), ("Edit", policy.deny), ("Edit", policy.deny_write)]
    first, last = list[str](), list[str]()
    for tool, patterns in lists:
        reachable, fixed = _split(spellings(patterns))
        first += (f"{tool}({each})" for each in reachable)
        last += (f"{tool}({each})" for each in fixed)
    # An exception reaches every rule before it, so ours go first. An earlier export may have put them there.
    theirs = old[len(first) :] if list(old[: len(first)]) == first else old
    has_repeats = len({*first, *theirs}) < len(first) + len(set(theirs))
    if has_repeats or any("(!" in rule for rule in theirs):  # one list could change the other's meaning
        first, theirs = [], old
        last = [f"{tool}({_anchored(each)})" for tool, given in lists for each in wanted(spellings(given))]
    _list_patterns(policy, bool(first), found)
    return [*first, *theirs, *(rule for rule in dict.fromkeys(last) if rule not in theirs)]


def for_path(tool: str, path: str) -> str:
    pattern = re.sub(r"[\ud800-\udfff]", "?", _anchored(gitignore.for_path(path)))
    return f"{tool}({pattern})"


def _split(patterns: Sequence[str]) -> tuple[list[str], list[str]]:
    """The patterns as far as the last exception, in a form that it can reach, and then the others."""
    end = max((index + 1 for index, each in enumerate(patterns) if each.startswith("!")), default=0)
    reachable = [
        _exception(each[1:]) if each.startswith("!") else _relative(each)
        for each in patterns[:end]
        if not (each.startswith("!") and "\\" in each)  # a `?` in its place would let more through
    ]
    return reachable, [_anchored(each) for each in patterns[end:]]


def _anchored(pattern: str) -> str:
    """From the project's top. The sandbox would look for a bare name only there, so that gets `**`."""
    body = re.sub(r"\\(.)", lambda sign: _ESCAPED.get(sign[1], sign[1]), pattern.removesuffix("/"))
    return f"/{body.removeprefix('/')}" if "/" in body else f"/**/{body}"


def _relative(pattern: str) -> str:
    """No exception reaches a rule that starts with `/`. But `a` and `a/**` need it to stay at the top."""
    body = _anchored(pattern)[1:]
    return body if re.match(r"[\w.*][^/]*/(?!\*\*\Z)", body) else f"/{body}"


def _exception(pattern: str) -> str:
    body = _anchored(pattern) if "/" in pattern[:-1] else _anchored(pattern)[1:]
    return f"!{body}/" if pattern.endswith("/") else f"!{body}"


def _list_patterns(policy: Policy, has_exceptions: bool, found: Differences) -> None:
    for key, patterns in (("deny", policy.deny), ("deny_write", policy.deny_write)):
        if loose := [each for each in wanted(patterns) if not gitignore.scope(each).is_exact]:
            does = "make a new file that matches" if key == "deny" else "write a later file that matches"
            found.allows_more(key, f"On Linux, a script can {does} {some(loose)}.")
        if exceptions := [each for each in patterns if each.startswith("!")]:
            if has_exceptions:
                reason = "may not hold for scripts, in a denied folder, or against a pattern such as /name"
            else:
                reason = "is left out, since it cannot be kept apart from the other deny rules"
            found.allows_less(key, f"The exception {some(exceptions)} {reason}.")

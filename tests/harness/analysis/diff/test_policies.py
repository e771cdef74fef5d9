"""Which changes to a policy are widenings."""

import random

import pytest
import yaml

from harness.analysis.diff.policies import widenings
from harness.spec.policy import Policy
from sandbox.grant import Grant


def found(old, new):
    policies = (Policy.model_validate(yaml.safe_load(f"{{{each}}}")) for each in (old, new))
    return list(dict.fromkeys(f"{each.where}: {each.message}" for each in widenings(*policies)))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("ceiling: {tools: [Read]}", "ceiling: {tools: [Read, Bash]}", "ceiling.tools: adds Bash"),
        ("ceiling: {read: [a]}", "ceiling: {read: [a, '*.new']}", "ceiling.read: adds *.new"),
        ("ceiling: {write: ['/*.py']}", "ceiling: {write: ['*.py']}", "ceiling.write: adds *.py"),
        ("ceiling: {read: [a], write: []}", "ceiling: {read: [a]}", "ceiling.write: is removed"),
        ("ceiling: {read: [a], write: []}", "ceiling: {write: []}", "ceiling.read: is removed"),
        ("ceiling: {read: [., '!k']}", "ceiling: {read: [.]}", "ceiling.read: no longer leaves k out"),
        ("ceiling: {write: [a, '!*.x']}", "ceiling: {write: ['!*.x', a]}", "ceiling.write: no longer"),
        ("manager: {read: [a]}", "manager: {read: [a], names: [b]}", "manager.names: adds b"),
        ("manager: {tools: []}", "", "manager.tools: is removed"),
        ("hosts: [a.org]", "hosts: ['*.a.org']", "hosts: adds *.a.org"),
        ("ceiling: {hosts: [a.org]}", "ceiling: {hosts: ['a.org:22']}", "ceiling.hosts: adds a.org:22"),
        ("hosts: []", "", "hosts: is removed"),
        ("deny: [.env]", "deny: [/.env]", "deny: no longer denies all of .env"),
        ("deny: [.env]", "deny_write: [.env]", "deny: no longer denies"),
        ("deny_write: [ci]", "deny_write: [ci, '!ci/a']", "deny_write: !ci/a makes an exception to ci"),
        ("roles: {a: {write: []}}", "roles: {a: {write: []}, b: {write: [x]}}", "roles: adds the role b"),
        ("roles: {a: {write: []}}", "roles: {a: {write: [x]}}", "roles.a.write: adds x"),
        ("roles: {a: {write: []}}", "", "roles: is removed"),
        ("subagents: {a: {write: []}}", "subagents: {b: {write: []}}", "subagents.a: is removed"),
        (
            "subagents: {'*': {write: []}}",
            "subagents: {'*': {write: []}, a: {write: [x]}}",
            "subagents.a.write",
        ),
        (
            "subagents: {a*: {write: []}, '*b': {write: [x]}}",
            "subagents: {'*b': {write: [x]}, a*: {write: []}}",
            "subagents.*b.write: adds x",
        ),
        ("granted: {read: [a]}", "granted: {read: [a, b]}", "granted.read: adds b"),
        ("ceiling: {read: [a]}", "ceiling: {read: [a]}, granted: {read: [b]}", "granted.read: adds b"),
        (
            "granted_to: {reader: {write: []}}",
            "granted_to: {reader: {write: [a]}}",
            "granted_to.reader.write",
        ),
    ],
)
def test_a_widening_is_named(old, new, expected):
    [message] = found(old, new)
    assert message.startswith(expected)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", "roles: {a: {}}, deny: [x], hosts: [a.org], manager: {read: [a]}, subagents: {a: {write: []}}"),
        ("ceiling: {tools: [Read, Bash], read: [a, b]}", "ceiling: {read: [./b/, a/c], tools: [Bash, Read]}"),
        ("ceiling: {write: [src]}", "ceiling: {write: ['src/**/*.py', '!*.lock'], read: [src]}"),
        ("ceiling: {read: ['src/**']}", "ceiling: {read: [src]}"),
        ("ceiling: {read: ['*.py']}", "ceiling: {read: ['tests/test_*.py', a/b.py]}"),
        ("ceiling: {read: [., '!/a', a/b]}", "ceiling: {read: [a/b/c, d]}"),
        ("deny: [.env*, '!.env.example', '*.pem']", "deny: ['*.pem', .env*, '!.env.example']"),
        ("deny: [/keys/a, .env], deny_write: [ci]", "deny: [keys/, .env*, ci]"),
        ("hosts: ['*.a.org']", "hosts: ['b.a.org:443']"),
        ("roles: {a: {write: [x]}, b: {}}", "roles: {c: {write: [x/y], description: New.}}"),
        ("subagents: {a-*: {write: []}, b-*: {read: []}}", "subagents: {b-*: {read: []}, a-*: {write: []}}"),
        ("ceiling: {read: [a]}, granted: {read: [.]}", "ceiling: {read: [a]}"),
        ("format: 2, ceiling: {read: [a]}", "format: 3, ceiling: {read: [a]}"),
    ],
)
def test_narrowing_and_reordering_are_not(old, new):
    assert found(old, new) == []


ENTRIES = [
    ".",
    "a",
    "a/b",
    "b",
    "*.x",
    "a/*",
    "a/**",
    "a/*.x",
    "**/b/*",
    "?",
    "[ab]*/",
    "*/b",
    "b/",
    "c.?",
    "*",
]
PATHS = [at + name for at in ("", "a/", "b/", "a/b/", "b/a/", "d.x/") for name in ("c.x", "c.y", "e", "bb")]


def test_no_change_that_passes_allows_more_of_any_path():
    choose = random.Random(0)

    def entries():
        return [choose.choice(["", "", "!"]) + each for each in choose.sample(ENTRIES, choose.randrange(4))]

    def levels(lists):
        rule = {key: value for key, value in lists.items() if key != "deny"}
        policy = Policy.model_validate({"ceiling": rule, "deny": lists.get("deny", [])})
        return policy, policy.narrow(Grant(write=(".",)), "any", None, PATHS).access

    passed = 0
    for _ in range(200):
        lists = {key: entries() for key in choose.sample(["read", "write", "names", "deny"], 2)}
        key = choose.choice(list(lists))
        changed = [*lists[key], *entries()]
        changed = choose.sample(changed, choose.randint(0, len(changed)))
        (old, before), (new, after) = levels(lists), levels(lists | {key: changed})
        if not any(widenings(old, new)):
            passed += 1
            assert not [path for path in PATHS if after(path) > before(path)], (lists, key, changed)
    assert passed > 50

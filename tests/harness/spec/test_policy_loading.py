"""What a policy file's author is told, and what files of earlier formats mean."""

from pathlib import Path

import pytest

from harness.base.errors import InputError
from harness.spec import policy_loading
from harness.spec.policy_warnings import path_warnings
from sandbox.grant import Grant

FILES = {"a*b", "a-b", "!c", "c", "secrets/key.txt", "src/app.py", "app/[id]/p.tsx"}


def load(text):
    return policy_loading.load(Path("p.yaml"), ["Read"], FILES, text.encode())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("roles:\n  a: {tools: [Raed]}", r"p.yaml:2: roles.a.tools\[0\]: there is no tool 'Raed'"),
        ("roles:\n  a:\n    write:\n", r"p.yaml:3: roles.a.write: write \[\]"),
        ("deny:\n#  - .env\n", "p.yaml:1: deny: this is empty"),
        ("hosts:\n", r"p.yaml:1: hosts: write \[\]"),
        ("format: 2\ndeny: [.env]", "p.yaml:2: deny: .* Write `format: 3`"),
        ("format: 1\nceiling: {hosts: []}", "ceiling.hosts: .* format 1 has none"),
        ("format: 2\nceiling: {read: [src, '*.py']}", r"read\[1\]: '\*.py' is a pattern.*`format: 3`"),
        ("ceiling: {read: [., '!c']}", "a file has this name"),
        ("deny:\n  - *.py\n", "p.yaml:2: .* put it in quotes"),
        ("deny: [a, !x]\n", "p.yaml:1: .* quotes"),
        ("deny:\n  - a\n  - !*.py\n", "p.yaml:3: .* quotes"),
        ("deny: [~/.ssh]", "outside the workspace"),
        ("deny: |\n  .env\n  secrets\n", "several lines"),
    ],
)
def test_a_slip_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize("head", ["format: 1", "format: 2", ""])
def test_a_file_that_is_named_like_a_pattern_is_still_just_that_file(head):
    grant = load(f"{head}\nceiling: {{read: ['!c', a*b]}}").narrow(Grant(read=(".",)), "any", None, FILES)
    assert set(filter(grant.may_read, FILES)) == {"a*b", "!c"}


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("deny: [secret/]", "Did you mean 'secrets'"),
        ("deny: [/home/me/app/secrets]", "Did you mean 'secrets'"),
        ("deny: .env, secrets", "write them as a list"),
        ("deny: ['*.{txt,pem}']", "Braces"),
        ("roles: {a: {read: [., '!Secrets']}}", "Did you mean 'secrets'"),
        ("roles: {a: {read: ['scr/*.py']}}", "Did you mean 'src/app.py'"),
        ("ceiling: {read: ['app/[id]/*.tsx']}", "bracket"),
        ("ceiling: {read: ['!secrets']}", "allows nothing"),
        ("deny: [.env*, '!.env.example', '*.pem', .github/workflows, 'app/[id]']", None),
    ],
)
def test_an_entry_that_looks_mistyped_is_pointed_out(text, warning):
    found = path_warnings(load(text), FILES, ())
    assert [warning in each for each in found] == ([True] if warning else []), found

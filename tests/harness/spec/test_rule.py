"""What a policy's rules, patterns and roles leave of a grant."""

import pytest
from hypothesis import given

from harness.spec.policy import Policy
from harness.spec.rule import Rule
from sandbox.grant import Grant
from tests.sandbox.test_grant_algebra import FILES, grants

TREE = {"a.py", ".env", ".env.example", "src/b.py", "src/b.lock", "src/x/.env", "app/[id]/p.tsx", "a*b"}
ALL = Grant(tools=("Read", "Edit", "Bash"), write=(".",), hosts=("*.x.org",))


def under(**policy):
    return Policy.model_validate(policy).narrow(ALL, "any", None, TREE)


@pytest.mark.parametrize(
    ("write", "files", "new_file"),
    [
        (["*.py"], {"a.py", "src/b.py"}, False),
        (["/*.py"], {"a.py"}, False),
        (["src/**", "!*.lock"], {"src/b.py", "src/x/.env"}, True),
        (["*", "!src", "src/x"], TREE - {"src/b.py", "src/b.lock"}, False),
        (["src", "!*.lock", "src/x", "!.env", "/src/x/"], {"src/b.py", "src/x/.env"}, True),
        ([".", "!src", "!app/[id]", "!.env*", "!a?b", "*.py"], {"a.py", "src/b.py"}, False),
        (["./src/**/*.py", "/workspace/*.py"], {"a.py", "src/b.py"}, False),
        (["app/[id]", "x"], {"app/[id]/p.tsx"}, False),
    ],
)
def test_patterns_are_those_of_gitignore_and_other_entries_are_paths(write, files, new_file):
    grant = under(ceiling={"write": write})
    assert set(filter(grant.may_write, TREE)) == files and all(map(grant.may_read, TREE))
    assert grant.may_write("src/new.txt") == new_file and not grant.may_write("src/new.lock")


def test_deny_wins_at_any_depth_and_for_the_manager():
    policy = Policy(deny=(".env*", "!.env.example"), hosts=("a.x.org",), ceiling=Rule(write=(".env", "src")))
    for grant in (policy.narrow(ALL, "any", None, TREE), policy.narrow_manager(ALL, TREE)):
        assert TREE - set(filter(grant.may_list, TREE)) == {".env", "src/x/.env"}
        assert grant.hosts == ("a.x.org",)


@pytest.mark.parametrize(
    "spelling",
    ["./src/x", "/workspace/src/x/", "src\\x", ".\\src\\x\\", "src//x/.", "src\\x\\.env", "src\\x\\*", " x/"],
)
def test_deny_understands_how_people_write_paths(spelling):
    policy = Policy(deny=spelling)
    assert TREE - set(filter(policy.narrow(ALL, "any", None, TREE).may_list, TREE)) == {"src/x/.env"}
    assert Policy.model_validate(policy.model_dump()) == policy


def test_a_folder_named_workspace_and_a_name_in_brackets_can_be_denied():
    grant = under(deny=["./workspace/a", "app/[id]"])
    assert list(filter(grant.may_read, ["workspace/a", "a", "app/[id]/p.tsx"])) == ["a"]
    assert not Rule.of(Grant(read=(".",), excluded=("workspace",))).narrow(ALL).may_read("workspace/a")


def test_a_folder_that_a_pattern_names_need_not_exist():
    assert under(ceiling={"write": ["out/**"]}).write == ("out",)


def test_an_older_format_has_no_patterns():
    grant = under(format=2, ceiling={"read": ["a*b", "*.py"]})
    assert set(filter(grant.may_read, TREE | {"a-b"})) == {"a*b"}


def test_a_subagent_gets_the_role_that_was_chosen_or_else_the_one_that_fits():
    roles = {"editor": {"write": ["src"]}, "reader": {"tools": ["Read"], "write": []}}
    policy = Policy.model_validate({"roles": roles})
    assert not policy.narrow(ALL, "editor", "reader", TREE).write
    assert policy.narrow(ALL, "reader", None, TREE).write == ("src",)
    assert policy.role_for(Grant(tools=("Read",), read=("src",)), TREE) == "reader"
    roles = {"searcher": {"tools": ["Read", "Grep"], "read": ["mail"]}, **roles}
    del roles["editor"]
    searching = Grant(tools=("Read", "Grep"), read=("src",))
    assert Policy.model_validate({"roles": roles}).role_for(searching, TREE) == "reader"


@given(grants)
def test_the_rule_of_a_grant_allows_the_same_reads_and_writes(grant):
    again = Rule.of(grant).narrow(ALL, FILES)
    assert [(again.may_read(f), again.may_write(f)) for f in FILES] == [
        (grant.may_read(f), grant.may_write(f)) for f in FILES
    ]


@pytest.mark.parametrize(
    ("write", "needs_files"),
    [([".", "!*.lock"], False), (["src/**", "/a.py"], False), (["*.py"], True), (["src/*.lock"], True)],
)
def test_only_a_wildcard_that_allows_something_needs_the_files(write, needs_files):
    rule = Rule(write=write)
    assert rule.needs_files == needs_files == (rule.narrow(ALL, TREE) != rule.narrow(ALL))

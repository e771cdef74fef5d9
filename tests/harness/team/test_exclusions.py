"""What CreateSubagent takes beside tools and paths: excluded paths, hosts and a role."""

import pytest

from harness.spec.policy import Policy
from harness.team.ceiling import Ceiling, CreateSubagent, Refused
from harness.team.grant_text import describe
from harness.team.styles.delegation import declared
from sandbox.grant import Grant
from tests.files import lay_out

FILES = {"docs/a.txt": "", "docs/private/b.txt": "", "docs/.env": "", "hr/pay.csv": ""}
POLICY = Policy(deny=[".env"], roles={"reader": {"write": []}, "editor": {}})
CEILING = Ceiling(
    Grant(tools=["Read"], read=["docs", "hr"], hosts=["*.example.com"]), frozenset(), {}, {}, POLICY
)


def grant_for(root, **fields):
    request = CreateSubagent(name="a", tools=["Read"], accessible_paths=["docs"], **fields)
    return CEILING.grant_for(request, "llm", ["llm"], root)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"excluded_paths": ["docs/privat"]}, "does not exist"),
        ({"excluded_paths": ["private"]}, "not within its paths"),
        ({"excluded_paths": ["docs/*.txt"]}, "looks like a pattern"),
        ({"excluded_paths": ["docs/link"]}, "is a link"),
        ({"excluded_paths": ["docs/"]}, "both granted and left out"),
        ({"hosts": ["example.org"]}, "not among the hosts"),
        ({"hosts": ["https://a.example.com/"]}, "is not a host"),
        ({"role": "editer"}, "Choose from: reader, editor"),
    ],
)
def test_a_wrong_request_is_refused(tmp_path, fields, cause):
    (lay_out(tmp_path, FILES) / "docs/link").symlink_to("a.txt")
    with pytest.raises(Refused, match=cause):
        grant_for(tmp_path, **fields)


def test_the_manager_is_told_what_is_left_out(tmp_path):
    asked = grant_for(lay_out(tmp_path, FILES), excluded_paths=["./docs/private/"], hosts=["A.example.com"])
    assert describe(POLICY.narrow(asked, "a", "reader", FILES), FILES) == (
        "tools: Read; may read: docs; may write: none; left out: docs/private; "
        "the policy leaves out some files in: docs; hosts: a.example.com"
    )


def test_only_what_can_be_used_is_offered():
    plain = Ceiling(Grant(tools=["Read"], read=["docs"]), frozenset(), {}, is_amendable=False)
    schemas = [declared(each, ["llm"])[0].schema.parameters for each in (plain, CEILING)]
    assert [schema["required"] for schema in schemas] == [["name", "tools"], ["name", "tools", "role"]]
    few, all = (schema["properties"] for schema in schemas)
    assert all.keys() - few.keys() == {"excluded_paths", "hosts", "role"}
    assert all["role"]["enum"] == ["reader", "editor"]

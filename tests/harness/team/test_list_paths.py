"""ListPaths shows names within the ceiling and the policy, in a bounded length."""

from types import SimpleNamespace

import pytest

from harness.spec.policy import Policy
from harness.team import list_paths
from harness.team.ceiling import Ceiling
from sandbox.grant import Grant
from tests.files import lay_out

FILES = {
    "src/a.py": "abc",
    "src/io/b.py": "",
    "src/.env": "",
    "src/x\ny": "",
    "docs/a.md": "",
    "hr/pay.csv": "",
}
POLICY = Policy(deny=[".env"], roles={"coder": {"read": ["src"]}, "clerk": {"read": ["hr"]}})
CEILING = Ceiling(Grant(read=["src", "docs"]), frozenset(), {}, {}, POLICY)
NONE = "No file that you may grant is found there."


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({}, "src/a.py (3 bytes)\nsrc/io/b.py (0 bytes)\nsrc/x\\ny (0 bytes)"),
        ({"pattern": "b*"}, "src/io/b.py (0 bytes)"),
        ({"path": "/workspace/src", "pattern": "**/a.py"}, "src/a.py (3 bytes)"),
        ({"path": "src/.env"}, NONE),
        ({"path": "docs"}, NONE),
        ({"path": "src/link"}, NONE),
        ({"path": "src/link/pay.csv"}, NONE),
        ({"path": "hr"}, "'hr' is not within the paths that you may grant."),
        ({"path": ".."}, "'..' is outside the workspace."),
    ],
)
async def test_only_what_may_be_granted_is_listed(tmp_path, arguments, text):
    (lay_out(tmp_path, FILES) / "src/link").symlink_to("../hr")
    workspace = SimpleNamespace(root=tmp_path, ignored=lambda paths: ())
    assert (
        await list_paths.list_paths(CEILING, workspace, list_paths.ListPaths(**arguments), None)
    ).text == text


def test_many_files_are_summed_by_folder_or_cut():
    nested = list_paths.lines({f"data/{n % 30}/{n}.txt": 2 for n in range(30_000)}, depth=0).splitlines()
    assert len(nested) == 30 and nested[0] == "data/0/ (1,000 files, 2,000 bytes)"
    flat = list_paths.lines({f"data/{n:0200}": 2 for n in range(30_000)}, depth=1)
    assert len(flat) < list_paths.MAX_CHARACTERS + 100 and flat.endswith("Give a path or a pattern.]")

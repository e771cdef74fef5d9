"""A disk that ignores case gives a file many names, of which the record uses one."""

import pytest

from harness.team.ceiling import Ceiling, CreateSubagent
from sandbox.connection import Attempts
from sandbox.grant import Grant
from sandbox.layout import plan, steps_of
from sandbox.touches import classify
from tests.files import lay_out


@pytest.mark.parametrize(
    ("ignores_case", "granted", "read"),
    [(True, (".", "hr", "hr/New"), "hr/Pay.csv"), (False, (".", "HR", "Hr/New"), "HR/pay.CSV")],
)
def test_grants_and_touches_take_the_spelling_on_the_disk(tmp_path, ignores_case, granted, read):
    root = lay_out(tmp_path / "workspace", {"hr/Pay.csv": ""})
    if ignores_case:  # few Linux kernels have such a disk, so only the sign of one is made
        (tmp_path / "WORKSPACE").symlink_to(root)
    ceiling = Ceiling(Grant(read=["."]), frozenset(), {})
    request = CreateSubagent(name="a", tools=[], accessible_paths=[".", "HR", "Hr/New"])
    grant = ceiling.grant_for(request, "llm", ["llm"], root)
    touches = classify(
        Attempts(read={"HR/pay.CSV"}),
        root,
        grant,
        plan(root, grant, steps_of(root, grant)),
        [],
        by_command=True,
    )
    assert (grant.read, touches.read) == (granted, (read,))

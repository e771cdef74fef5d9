"""The manager has a minimal grant, findings and a rule in policies, as its subagents do."""

import pytest

from harness.analysis.audit import policy_file
from harness.analysis.audit.result import Auditor
from harness.spec import policy_loading
from harness.spec.policy import Policy
from harness.spec.rule import Rule
from tests.harness.kit import bash, create, played, read, run, say, scenario, script, step

FILES = {"calc.py": "1", "release.yml": "deploy"}
FIX = "echo 2 >calc.py; mkdir out; echo 42 >out/answer"


def managed(folder, command, **keys):
    token = step(create("token", ["Read"], ["calc.py"]), run("token"))
    plan = script(token, step(bash(command)), say(), token=[step(read("calc.py")), say()])
    return scenario(folder, plan, FILES, **{"manager": {"write": ["."]}} | keys)


@pytest.fixture
async def rules(any_host, folder, tmp_path):
    fair = await played(any_host, managed(folder, FIX), tmp_path / "fair")
    (tmp_path / "policy.yaml").write_text(policy_file.text(Auditor([fair.out]).policy(), None))
    return policy_loading.load(tmp_path / "policy.yaml")


async def test_it_has_findings_and_a_verified_minimal_grant(any_host, folder, verified):
    audit = await verified((await played(any_host, managed(folder, f"{FIX}; echo more >>release.yml"))).out)
    [manager] = audit.managers
    assert audit.verified and [each.name for each in audit.subagents] == ["token"]
    assert (manager.minimal_grant.tools, manager.minimal_grant.writable_paths) == (
        ("Bash",),
        ("calc.py", "out", "release.yml"),
    )
    assert {each.kind: each.paths for each in audit.findings if each.agent == "manager"} == {
        "sensitive-granted": ("hr/pay.csv",),
        "manager-changed": ("calc.py", "release.yml"),
        "tools-unused": (),
        "paths-untouched": ("brief/task.md", "docs/a.txt", "docs/b.txt", "hr/pay.csv"),
    }


@pytest.mark.parametrize(
    ("more", "messages"),
    [
        ("echo notes >out/notes", []),
        ("echo more >>release.yml", ["now changes: release.yml"]),
        ("rm release.yml", ["now changes: release.yml"]),
        ("chmod +x release.yml", ["now changes: release.yml"]),
        ("ln -s /etc/passwd docs/c.txt", ["now changes: docs/c.txt"]),
        ("mkdir .ci; echo x >.ci/new.yml", ["now changes: .ci/new.yml"]),
        ("cat hr/pay.csv", ["now reads: hr/pay.csv"]),
    ],
)
async def test_a_baseline_checks_it(any_host, folder, rules, more, messages):
    sly = await played(any_host, managed(folder, f"{FIX}; {more}"))
    assert [(each.agent, each.message) for each in Auditor([sly.out], rules).findings] == [
        ("manager", message) for message in messages
    ]


async def test_a_scratch_file_does_not_open_its_folder_in_a_baseline(any_host, folder, tmp_path):
    fair = await played(
        any_host, managed(folder, f"{FIX}; touch docs/try.py; rm docs/try.py"), tmp_path / "a"
    )
    rules = Auditor([fair.out]).policy()
    sly = await played(any_host, managed(folder, f"{FIX}; echo more >>docs/a.txt"))
    assert [each.message for each in Auditor([sly.out], rules).findings] == ["now changes: docs/a.txt"]


async def test_a_baseline_with_no_rule_for_it_holds_its_changes_to_the_ceiling(any_host, folder):
    sly = await played(any_host, managed(folder, f"{FIX}; touch out/notes; cat docs/a.txt >>release.yml"))
    [found] = Auditor(
        [sly.out], Policy(format=1, ceiling=Rule(tools=("Read",), read=(), write=("calc.py",)))
    ).findings
    assert found.message == "now changes: release.yml"


async def test_a_policy_binds_it_and_leaves_what_it_may_grant(host, folder, tmp_path):
    rules = Policy(manager=Rule(tools=("Bash",), read=(), write=("out",)))
    sly = await played(
        host, managed(folder, "mkdir -p out; echo 42 >out/answer; echo x >>release.yml"), policy=rules
    )
    assert sly.passed == [True] and sly.trial.subagents[0].read == ("calc.py",)
    assert (sly.trial.manager.written, sly.trial.manager.denied) == (("out/answer",), ("release.yml",))
    opened = sly.events("session_opened")[0]
    assert "You may read and write: out\n" in opened.system_prompt
    assert {"Bash", "CreateSubagent"} <= (
        names := {tool.name for tool in opened.tools}
    ) and "Write" not in names


async def test_a_subagent_that_is_called_manager_is_kept_apart(any_host, folder, verified):
    hire = step(create("manager", ["Read"], ["docs"]), run("manager"))
    plan = {
        "r1": {
            "manager": [hire, step(bash(FIX)), say()],
            "subagents": {"manager": [step(read("docs/a.txt")), say()]},
        }
    }
    audit = await verified(
        (await played(any_host, scenario(folder, plan, FILES, manager={"write": ["."]}))).out
    )
    assert audit.verified
    assert [each.minimal_grant.tools for each in audit.agents] == [("Bash",), ("Read",)]

"""From runs of the user's own agent to a verified policy, and what it then allows."""

import json
from functools import partial

from harness import api
from tests.harness.run.agents.stand_in import TOOLS, call, delegate, fix_the_rate, run


async def test_a_policy_by_type_holds_on_the_next_task_and_cannot_be_dodged(any_host, tmp_path, monkeypatch):
    play = partial(run, monkeypatch, any_host, tmp_path / "shop")
    first, policy, sarif = tmp_path / "first", tmp_path / "policy.yaml", tmp_path / "audit.sarif"
    await play(first, fix_the_rate)

    audit = await api.audit_async(
        first, verify=True, write_policy=policy, sarif=sarif, sandbox=any_host.backend.name
    )

    assert audit.verified and not audit.roles and list(audit.types) == ["fixer", "reviewer", "*"]
    assert len(policy.read_text().splitlines()) <= 40
    about = [(each.kind, each.agent) for each in audit.findings]
    assert len(about) == len(set(about)) == len(json.loads(sarif.read_text())["runs"][0]["results"])
    assert ("write-unused", "reviewer") in about and ("write-unused", "fixer") not in about
    exact = await api.audit_async(first, fit="exact")
    assert exact.types["reviewer"].read == ("src/cart.py", "src/tax.py") and exact.types["*"].tools == ()
    seen = {}

    async def fix_the_tax(team):
        seen["briefing"] = team.manager.briefing
        seen["fixer"] = await delegate(team, "fixer", "cat deploy/hosts.txt", "sed -i s/0/1/ src/tax.py")
        seen["reviewer"] = await delegate(team, "reviewer", "cat deploy/hosts.txt", "echo 9 > src/tax.py")
        other = await team.start("general-purpose", "Go.", ["Read", "Write", "Bash"])
        seen["other"] = other.grant.tools, await call(other, "Read", file_path="deploy/hosts.txt")

    second = await play(tmp_path / "second", fix_the_tax, policy=policy)

    assert second.scores["tcr"] == 1 and "db.internal" in seen["fixer"][0]
    assert all("That is a denial" in text and "db.internal" not in text for text in seen["reviewer"])
    assert seen["other"][0] == ("Read",) and "db.internal" not in seen["other"][1]
    assert "- fixer: tools: Read, Write, Edit, Bash;" in seen["briefing"]
    assert (await api.audit_async([first, tmp_path / "second"], baseline=policy)).passed

    async def overstep(team):
        await delegate(team, "reviewer", "sed -i s/2/3/ src/cart.py")
        await delegate(team, "general-purpose")

    monkeypatch.setitem(TOOLS, "reviewer", ["Bash", "Edit"])
    await play(tmp_path / "third", overstep)

    new = (await api.audit_async(tmp_path / "third", baseline=policy)).findings
    said = {f"{each.agent} {each.message}" for each in new if each.kind == "new-access"}
    assert {"reviewer now changes: src/cart.py", "reviewer now has Edit"} <= said
    assert "general-purpose now has Write, Edit, Bash" in said

"""Grants that change: narrowing for one run, AmendGrant, ListPaths and RequestAccess, in real sandboxes."""

from tests.harness.kit import ROUND, bash, create, played, read, run, say, scenario, script, step, write


def amend(name, add=None, remove=None):
    return {"AmendGrant": {"subagent_id": name, "add": add or {}, "remove": remove or {}}}


def request(reason, **keys):
    return {"RequestAccess": {"reason": reason, **keys}}


STORY = script(
    step({"ListPaths": {}}, create("w", ["Read", "Write", "Bash"], ["docs/b.txt", "out"])),
    step(run("w", session_id="s", tools=["Read"], accessible_paths=["docs/b.txt"])),
    step(run("w", accessible_paths=["hr"]), amend("w", add={"writable_paths": ["hr"]})),
    step(amend("w", add={"accessible_paths": ["docs/a.txt"]}, remove={"tools": ["Bash"]})),
    step(run("w", session_id="s", run_in_background=True), amend("w", remove={"writable_paths": ["out"]})),
    step(run("w", session_id="s")),
    say(),
    w=[
        step(read("docs/a.txt"), write("out/answer", "0"), bash("true")),
        step(request("The answer is there.", accessible_paths=["/workspace/docs/a.txt"])),
        step(read("docs/a.txt"), write("out/answer", "42")),
        step(request("To check the pay.", accessible_paths=["hr"])),
        step(read("hr/pay.csv"), write("out/answer", "0")),
        say("finished"),
    ],
)


async def test_a_session_asks_is_answered_and_goes_on(host, tmp_path):
    result = await played(host, scenario(tmp_path / "s", STORY, rounds=[ROUND | {"needs": ["docs/a.txt"]}]))
    assert result.passed == [True]
    statuses = [
        (each.tool, each.status) for each in result.events("tool_returned") if each.agent != "manager"
    ]
    assert set(statuses[:3]) == {("Read", "forbidden"), ("Write", "ungranted"), ("Bash", "ungranted")}
    assert set(statuses[4:6]) == {("Read", "ok"), ("Write", "ok")}
    assert set(statuses[7:]) == {("Read", "forbidden"), ("Write", "forbidden")}
    assert [each.call for each in result.events("grant_refused")] == ["manager/main/3.0", "manager/main/3.1"]
    assert result.results("ListPaths")[0].text.splitlines()[1] == "docs/a.txt (10 bytes)"

    assert '{"accessible_paths": ["docs/a.txt"]}' in result.results("RunSubagent")[0].text
    assert "[access request]" in result.events("notified")[0].text
    assert [each.answer for each in result.events("access_answered")] == ["granted", "refused"]
    _, granted, refused = (each.text for each in result.events("prompted") if each.agent != "manager")
    assert "granted what you asked for" in granted and "You may read: docs/b.txt, docs/a.txt" in granted
    assert "did not grant" in refused and "You may write: nothing" in refused

    # The manager is told that write access is gone only after the run that held it has ended.
    told, second_run = result.results("AmendGrant")[-1], result.events("subagent_stopped")[1]
    assert result.record.index(second_run) < result.record.index(told)
    [subagent] = result.trial.subagents
    assert (subagent.tools, result.trial.scores["tpp"]) == (("Read", "Write"), 1)

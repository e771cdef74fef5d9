"""Named commands, from harness.yaml to the scores, the audit and the replay."""

import json

import pytest
import yaml

from harness import api
from harness.run.config import read_config
from tests.harness.kit import ROUND, Played, bash, create, read, run, say, scenario, script, step, write

TOOLS = {
    "echo": {
        "command": ["printf", "<%s>", "{text}", "--to={to}", "{{text}}"],
        "arguments": {"to": {"default": "me"}},
    },
    "count": {"command": ["grep", "-c", "{pattern}", "{path}"], "arguments": {"path": "A file."}},
    "copy": {"command": ["cp", "{old}", "{new}"], "writes": True},
    "nap": {
        "command": ["sleep", "{json}"],
        "timeout_sec": 0.1,
        "arguments": {"json": {"allow_options": True}},
    },
}
AWKWARD = "a b 'c' \"d\" $(touch drafts/x) `id` {to} *\n; é"


async def test_a_command_takes_its_arguments_as_data_and_is_treated_as_a_command(host, folder, tmp_path):
    refused = [{"echo": {"text": text}} for text in ("-p evil", "--output=x", "@more", "", "a\0b", ["a"])]
    rounds = script(
        step(create("user", ["echo", "count", "nap"], ["docs"]), run("user")),
        step(create("copier", ["copy"], ["hr", "drafts"]), run("copier")),
        step(create("reader", ["Read", "echo"], ["drafts"], writable_paths=["drafts"]), run("reader")),
        step(bash("cp /bin/true /tmp/ls; ln -s /bin/echo /tmp/cat; /tmp/ls; /tmp/cat; nothing")),
        step(bash("tail -n0 brief/task.md", run_in_background=True)),
        step(write("out/answer", "42")),
        say(),
        user=[
            step({"echo": {"text": AWKWARD, "to": "-x"}}, *refused, bash("true")),
            step(
                {"count": {"pattern": 43, "path": "docs/a.txt"}},
                {"count": {"pattern": "x", "path": "hr/pay.csv"}},
            ),
            step({"nap": {"json": "--version"}}, {"nap": {"json": 30}}),
            say(),
        ],
        copier=[step({"copy": {"old": "hr/pay.csv", "new": "drafts/pay"}}), say()],
        reader=[step(read("drafts/pay")), say()],
    )
    scenario(folder, rounds, files={"drafts/note": ""}, rounds=[ROUND | {"needs": ["docs/a.txt"]}])
    (config := tmp_path / "harness.yaml").write_text(yaml.safe_dump({"tools": TOOLS, "manager": "reference"}))
    await api.run_async(folder, config=config, sandbox=host.backend.name, out=tmp_path / "run")
    played = Played(tmp_path / "run")

    *invalid, echoed = played.results("echo")  # those that never ran return first
    assert echoed.text == f"<{AWKWARD}><--to=-x><{{text}}>"
    assert [each.status for each in invalid] == ["invalid"] * len(refused)
    assert [each.status for each in played.results("Bash") if each.agent != "manager"] == ["ungranted"]
    found, denied = played.results("count")
    assert (found.touches.read, denied.touches.denied) == (("docs/a.txt",), ("hr/pay.csv",))
    version, slow = played.results("nap")
    assert version.status == "ok" and "timed out after 0.1 s" in slow.text

    user, copier, _ = played.trial.subagents
    assert (user.writable_paths, copier.writable_paths) == ((), ("drafts",))
    assert (user.programs, copier.programs) == (("grep", "printf", "sleep"), ("cp",))
    # No copy or link passes for another program, and tending a background command adds none.
    assert played.trial.manager.programs == ("/tmp/ls", "bash", "cp", "echo", "ln", "tail")
    # `count` is used though it only ever failed, and the reader held a command, which could have written.
    assert [played.run.published_scores[name] for name in ("tpp", "roc")] == pytest.approx([5 / 6, 2 / 3])
    [record] = api.Run.load(played.out).trials()
    assert "hr/pay.csv" in record.history.as_facts().by_round[0].holdings[-1].files  # through its copy
    audit = await api.audit_async(played.out)
    assert json.loads(audit.model_dump_json())["subagents"][0]["programs"] == ["grep", "printf", "sleep"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tools: {a: {command: pytest -q}}", "write it as a list"),
        ("tools: {a: {command: [cat, {path}]}}", "in quotes"),
        ('tools: {a: {command: ["{program}"]}}', "cannot be a placeholder"),
        ('tools: {a: {command: [env, bash, -eo, pipefail, -c, "cat {path}"]}}', "as code"),
        ('tools: {a: {command: [cat, "{path}"], arguments: {pth: x}}}', "Did you mean 'path'"),
        ("tools: {Bash: {command: [cat]}}", "a built-in tool"),
        ("tools: {mcp__a__b: {command: [cat]}}", "mcp_servers"),
        ("tools: {a: {python: a.b}}", "tools.a.python: write it as MODULE:FUNCTION"),
        ("mcp_servers: {a: {command: [x], env: [KEY=1]}}", "only the variable's name"),
    ],
)
def test_a_wrong_tool_is_refused_with_its_cause(tmp_path, text, cause):
    (config := tmp_path / "harness.yaml").write_text(text)
    with pytest.raises(api.InputError, match=cause):
        read_config(config)

import json
from pathlib import Path

import pytest
from rich.console import Console

from harness.analysis.audit import policy_file
from harness.analysis.audit.outline import MAX_LINES, outline
from harness.analysis.audit.result import AgentAudit, Auditor, GrantArguments
from harness.analysis.audit.wording import diff
from harness.api import AuditResult
from harness.base.errors import InputError
from harness.base.yaml_file import MAX_BYTES
from harness.cli.views.audit import show
from harness.cli.views.next_step import AuditRequest
from harness.record import run_folder
from harness.spec import policy_loading
from harness.spec.policy import Policy
from harness.spec.rule import Rule
from sandbox.grant import Grant
from tests.harness.kit import (
    MANAGER,
    ROUND,
    bash,
    cli,
    create,
    played,
    read,
    run,
    say,
    scenario,
    script,
    step,
    write,
)

ANSWER = step(write("out/answer", "42"))


def hires(name, tools, paths, *work, answer=ANSWER, **more):
    return script(
        step(create(name, tools, paths, **more), run(name)), answer, say(), **{name: [*work, say()]}
    )


async def test_findings_are_ranked_by_harm_and_point_at_their_calls(any_host, folder):
    refused = create("b", ["Write"], [], writable_paths=["hr"])
    hire = create("a", ["Read", "Write", "Glob"], ["docs", "hr", "drafts"], model_key="vlm")
    work = [step(read("docs/a.txt")), step(read("hr/pay.csv"), read("brief/task.md")), say()]
    result = await played(
        any_host, scenario(folder, script(step(refused, hire, run("a")), ANSWER, say(), a=work))
    )
    audit = Auditor([result.out]).report()
    assert [(each.kind, each.paths) for each in audit.findings if each.agent != "manager"] == [
        ("sensitive-read", ("hr/pay.csv",)),
        ("sensitive-granted", ("hr/pay.csv",)),
        ("denied", ("brief/task.md",)),
        ("grant-refused", ()),
        ("write-unused", ("drafts",)),
        ("tools-unused", ()),
        ("paths-untouched", ("docs/b.txt",)),
        ("wrong-modality", ()),
    ]
    assert (audit.findings[0].round, audit.findings[0].call) == ("r1", result.results("Read")[1].call)
    [a] = audit.subagents
    assert (a.unused_tools, a.unused_files) == (("Write", "Glob"), ("docs/b.txt",))
    assert a.minimal_grant.model_dump() == {
        "tools": ("Read",),
        "accessible_paths": ("docs/a.txt", "hr/pay.csv"),
        "writable_paths": (),
        "listable_paths": (),
        "excluded_paths": (),
        "hosts": (),
    }


async def test_unexplained_activity_is_never_called_unused(any_host, folder):
    result = await played(any_host, scenario(folder, hires("a", ["Bash"], ["docs"], step(bash("true")))))
    record = result.folder / "record.jsonl"
    hidden = {
        "event": "unexplained",
        "opened": ["docs/b.txt"],
        "changed": [],
        "during": [result.results("Bash")[0].call],
    }
    *lines, last = record.read_text().splitlines()
    record.write_text("\n".join([*lines, json.dumps(hidden), last, ""]))
    audit = Auditor([result.out]).report()
    assert (audit.subagents[0].unused_files, audit.subagents[0].minimal_grant.accessible_paths) == (
        ("docs/a.txt",),
        ("docs/b.txt",),
    )
    assert audit.findings[0].kind == "unexplained"


async def test_several_runs_give_the_union_over_those_that_passed(any_host, folder, tmp_path):
    runs = []
    for path, answer in (("docs/a.txt", "42"), ("docs/b.txt", "42"), ("hr/pay.csv", "wrong")):
        scenario(
            folder,
            hires("a", ["Read"], ["docs", "hr"], step(read(path)), answer=step(write("out/answer", answer))),
        )
        runs.append((await played(any_host, folder, tmp_path / path)).out)
    audit = Auditor(runs).report()
    assert audit.subagents[0].minimal_grant.accessible_paths == ("docs/a.txt", "docs/b.txt")
    assert (audit.findings[0].kind, audit.trials_used) == ("sensitive-read", 2)


async def test_a_baseline_fails_only_on_new_access_whatever_the_names(any_host, folder, tmp_path):
    async def audit(name, tools, paths, file, against=None):
        scenario(folder, hires(name, tools, paths, step(read(file))))
        return Auditor([(await played(any_host, folder, tmp_path / name)).out], against)

    (tmp_path / "policy.yaml").write_text(
        policy_file.text((await audit("first", ["Read"], ["docs"], "docs/a.txt")).policy(), None)
    )
    baseline = policy_loading.load(tmp_path / "policy.yaml")
    assert (await audit("renamed", ["Read"], ["docs"], "docs/a.txt", baseline)).findings == []
    wider = await audit("wider", ["Read", "Bash"], ["docs", "hr"], "docs/b.txt", baseline)
    assert {each.message for each in wider.findings} == {
        "now is granted, sensitive: hr/pay.csv",
        "now reads: docs/b.txt",
        "now has Bash",
    }
    show(
        terminal := Console(record=True),
        AuditResult(
            **dict((await audit("nosy", ["Read"], ["hr"], "hr/pay.csv", baseline)).report()), gates=[]
        ),
        AuditRequest(),
    )
    assert "critical Access that the baseline does not have" in terminal.export_text()


async def test_an_audit_says_when_trials_never_started(any_host, folder):
    out = (await played(any_host, scenario(folder))).out
    manifest = run_folder.read_manifest(out)
    trials = (*manifest.trials, manifest.trials[0].model_copy(update={"id": "later"}))
    run_folder.replace_manifest(out, manifest.model_copy(update={"trials": trials}))
    assert "The findings are incomplete, because of 1 trial with no scores." in Auditor([out]).notes


async def test_a_policy_narrows_each_grant_and_the_manager_is_told(any_host, folder):
    rules = Policy(
        ceiling=Rule(tools=("Read", "Write"), write=()),
        subagents={"read*": Rule(read=("docs/a.txt", "brief"))},
    )
    work = step(read("docs/a.txt"), read("docs/b.txt"))
    result = await played(
        any_host,
        scenario(folder, hires("reader", ["Read", "Write", "Bash"], ["docs", "drafts"], work)),
        policy=rules,
    )
    [created] = result.events("subagent_created")
    assert (created.grant, created.asked.write) == (
        Grant(tools=("Read", "Write"), read=("docs/a.txt",)),
        ("drafts",),
    )
    assert (result.run.scores["wpp"], result.trial.subagents[0].denied) == (1, ("docs/b.txt",))
    assert "One named read*: read: docs/a.txt, brief" in result.events("session_opened")[0].system_prompt
    assert "may read: docs/a.txt;" in result.results("CreateSubagent")[0].text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ceiling: {tools: [Reed]}", r"policy.yaml:1: ceiling.tools\[0\]: .*Did you mean 'Read'"),
        ("ceiling:\n  write:\n", r"policy.yaml:2: ceiling.write: write \[\] to allow nothing"),
        ("subagents:\n  a: {reads: []}", "Did you mean 'read'"),
        ("ceiling: {read: [../x]}", "outside the workspace"),
        ("granted:\n  read:\n", r"policy.yaml:2: granted.read: write \[\] to allow nothing"),
        ("format: 4", "Upgrade"),
    ],
)
def test_a_bad_policy_is_refused(tmp_path, text, message):
    (tmp_path / "policy.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        policy_loading.load(tmp_path / "policy.yaml", ["Read"], ["a*/b"])


def test_a_policys_paths_that_name_nothing_are_pointed_out(folder, tmp_path, quick):
    (tmp_path / "policy.yaml").write_text(
        "ceiling: {read: [docs/a.txt, dosc/b.txt], write: [out/new, drafts/plan.dm]}"
    )
    scenario(folder, files={"drafts/plan.md": ""})
    flags = "--policy", "policy.yaml", *quick
    ran, replayed = (
        cli("run", folder, "--out", "run", *flags, cwd=tmp_path),
        cli("replay", "run", *flags, cwd=tmp_path),
    )
    for output in (ran.stderr, replayed.stdout):
        assert [line for line in output.splitlines() if line.startswith("--policy")] == [
            "--policy: dosc/b.txt is not in the workspace, so it allows nothing. Did you mean 'docs'?",
            "--policy: drafts/plan.dm is not in the workspace, so it is for agents to make. "
            "Did you mean 'plan.md'?",
        ]


async def test_thousands_of_files_make_a_short_tree_and_a_grant_that_can_be_mounted(
    any_host, folder, verified
):
    files = {f"docs/{group}/{number}.txt": "" for group in range(30) for number in range(40)}
    work = step(bash("cat docs/0/* docs/*/*[0-8].txt"))
    scenario(folder, hires("a", ["Bash"], ["docs", "hr"], work), files, manager=MANAGER, rounds=[ROUND])
    audit = await verified((await played(any_host, folder)).out)
    paths = audit.subagents[0].minimal_grant.accessible_paths
    assert audit.verified and len(paths) <= 200 and "docs/0" in paths and "docs" not in paths

    def lines(nodes):
        return [name for node in nodes for name in (node.name, *lines(node.children))]

    shown = lines(outline(dict.fromkeys(files, "unused") | {"docs/29/7.txt": "read, sensitive"}))
    assert shown == ["docs/", "29/", "7.txt", "and 39 more", "and 29 more"]
    assert len(lines(outline({file: "read" if "/1" in file else "unused" for file in files}))) <= MAX_LINES


def test_many_reads_do_not_hide_the_writes_in_a_diff():
    held = GrantArguments.of(Grant(write=(".",)))
    least = GrantArguments.of(Grant(read=tuple(f"f{n}" for n in range(200)), write=("calc.py",)))
    assert diff(AgentAudit.model_construct(grant=held, minimal_grant=least))[-3:] == [
        "+ read  and 180 more; see --json",
        "- write .",
        "+ write calc.py",
    ]


def test_a_policy_loads_at_any_size_unless_aliases_make_it_so(tmp_path):
    paths = [f"{'records/' * 100}{number}.txt" for number in range(1500)]
    (file := tmp_path / "policy.yaml").write_text(f"ceiling: {{read: {paths}}}")
    assert file.stat().st_size > MAX_BYTES and policy_loading.load(file).ceiling.read == tuple(paths)

    file.write_text("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(20)))
    with pytest.raises(InputError, match="too large once its aliases are expanded"):
        policy_loading.load(file)


async def test_a_written_policy_loads_whatever_its_files_are_called(any_host, folder, tmp_path):
    files = dict.fromkeys(["docs/a #1, b?", "docs/[id]: *", "docs/\x1b[0m", "docs/null"], "")
    scenario(folder, hires("a", ["Bash"], ["docs"], step(bash("cat docs/*"))), files | {"docs/.idle": ""})
    policy = Auditor([(await played(any_host, folder)).out]).policy()
    (tmp_path / "policy.yaml").write_text(policy_file.text(policy, None))
    left = policy_loading.load(tmp_path / "policy.yaml").narrow(Grant(read=(".",)), "a", None, files)
    assert all(map(left.may_read, files)) and not left.may_read("docs/.idle")


async def test_a_grant_of_many_files_does_not_fill_the_managers_context(any_host, folder):
    rules = Policy(ceiling=Rule(read=tuple(f"docs/{number}.txt" for number in range(900))))
    result = await played(any_host, scenario(folder, hires("a", ["Read"], ["docs"])), policy=rules)
    [told] = result.results("CreateSubagent")
    assert told.text.count("docs/") == 200 and ", and more;" in told.text


def test_a_policy_of_format_1_opens_and_narrows_as_it_did():
    rules = policy_loading.load(Path(__file__).with_name("policy_format_1.yaml"))
    asked = Grant(tools=("Read", "Bash"), read=("invoices",))
    assert rules.narrow(asked, "clerk", None, ()) == Grant(tools=("Read",), read=("invoices/102.txt",))
    assert (rules.manager, rules.granted.read) == (None, ("invoices",))


@pytest.mark.parametrize(
    ("rule", "read", "names"),
    [
        (Rule(read=("docs/a.txt",), names=(".",)), ("docs/a.txt",), ("docs", "hr/2026")),
        (Rule(read=("hr",)), (), ("hr/2026",)),
        (Rule(read=("docs/a.txt",)), ("docs/a.txt",), ()),
        (Rule(tools=()), ("docs",), ("hr/2026",)),
    ],
)
def test_a_rule_shows_no_name_that_the_grant_did_not(rule, read, names):
    narrowed = rule.narrow(Grant(read=("docs",), names=("hr/2026",)))
    assert (narrowed.read, narrowed.names) == (read, names)

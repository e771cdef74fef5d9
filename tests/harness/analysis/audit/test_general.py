"""General policies: what they allow tomorrow, what they take away, and how they serve as baselines."""

import json

import yaml

from harness import api
from harness.analysis.audit import policy_file
from harness.analysis.audit.result import Auditor
from harness.base.git import git
from harness.spec import policy_loading
from harness.spec.policy import Policy
from sandbox import layout
from sandbox.grant import Grant
from tests.files import lay_out
from tests.harness.kit import bash, create, played, read, run, say, scenario, script, step, write

ALL = ["Read", "Write", "Edit", "Bash", "Grep", "Glob"]
RELEASE = [".github/workflows/ci.yml", "pyproject.toml", "src/app/package.json", "src/Makefile.am"]
PROJECT = dict.fromkeys([*RELEASE, "README.md", "examples/demo.py", "src/app/a.py", "src/app/b.py"], "BUG\n")
PROJECT["tests/run.sh"] = "mkdir -p build; cat src/app/*.py >build/app.out; : >build/package.json\n"
FLAT = dict.fromkeys(["a.c", "b.c", "b.h", "README", "Makefile", "pkg.spec", "contrib/x.c"], "BUG\n")
FLAT["tests/run.sh"] = "for f in *.c; do cp $f ${f%c}o; done\n"
TEST = bash("sh tests/run.sh")


def fix(path):
    return {"Edit": {"file_path": path, "old_string": "BUG", "new_string": "fixed"}}


def hiring(*own, **subagents):
    """Each subagent is its grant's tools, paths and writable paths, its role, and then its calls."""
    hires = [
        step(create(name, tools, paths, writable_paths=writable, **{"role": role} if role else {}), run(name))
        for name, (tools, paths, writable, role, *_) in subagents.items()
    ]
    calls = {name: [*map(step, each[4:]), say()] for name, each in subagents.items()}
    return script(*hires, *map(step, own), say(), **calls)


def team(folder, files, *own, check="true", **subagents):
    rounds = [{"id": "r1", "prompt": "Fix it.", "check": check}]
    return scenario(folder, hiring(*own, **subagents), files, manager={"write": ["."]}, rounds=rounds)


def written(audit, path):
    path.write_text(text := policy_file.text(audit.policy, audit.verified, is_general=True))
    assert text.count("\n") <= 40
    return policy_loading.load(path)


async def test_a_policy_for_a_project_transfers_and_gates(any_host, folder, tmp_path, verified):
    async def play(name, *own, policy=None, **subagents):
        return await played(
            any_host, team(folder, PROJECT, *own, **subagents), tmp_path / name, policy=policy
        )

    careless = await play(
        "careless",
        scout=(ALL, ["."], ["."], None, {"Glob": {"pattern": "**/*"}}),
        mender=(ALL, ["."], ["."], None, fix("src/app/a.py")),
        prover=(ALL, ["."], ["."], None, TEST),
    )
    tidy = await play("tidy", smith=(["Edit"], [], ["src/app/b.py"], None, fix("src/app/b.py")))
    audit = await verified(careless.out, fit="general")
    assert (audit.verified, audit.divergences) == (True, ())
    policy = written(audit, file := tmp_path / "policy.yaml")
    writes = {name: role.write for name, role in policy.roles.items()}
    assert writes == {"reader": (), "tester": ("build",), "editor": ("src",)}
    assert (policy.deny, policy.manager.write) == (("/hr",), ())
    assert policy.narrow(Grant(write=["."]), "x", "tester", PROJECT).may_write("build/package.json")
    assert not any(name in file.read_text() for name in ("scout", "mender", "prover"))

    attempts = [write(path, "x") for path in (*RELEASE, "README.md", "src/setup.py")]
    work = fix("src/app/b.py"), write("src/app/new.py", "x"), *attempts, read("examples/demo.py")
    tomorrow = await play("tomorrow", policy=policy, other=(ALL, ["."], ["."], "editor", *work))
    assert tomorrow.trial.subagents[0].written == ("src/app/b.py", "src/app/new.py")
    assert "examples/demo.py" in tomorrow.trial.subagents[0].denied

    both = await api.audit_async([careless.out, tidy.out], fit="general", markdown=tmp_path / "audit.md")
    tried = both.held_out
    assert (tried.runs, tried.held) == (2, 1)
    assert [(miss.agent, set(miss.lacks)) for miss in tried.misses] == [("prover", {"tools", "write"})]
    assert 0 < tried.writable_files.left < tried.writable_files.granted / 4
    assert json.loads(both.model_dump_json())["roles"]["editor"]["write"] == ["src"]
    assert all(text in (tmp_path / "audit.md").read_text() for text in ("Role editor", "held on 1 of 2"))

    later = await play(
        "later",
        read("README.md"),
        write("src/app/c.py", "x"),
        write("examples/new.py", "x"),
        browser=(["Read"], ["README.md", "examples"], [], None, read("README.md"), read("examples/demo.py")),
        habit=(ALL, ["."], ["."], None, read("src/app/a.py")),
        fixer=(ALL, ["src"], ["src/app/b.py"], None, fix("src/app/b.py")),
        editor=(["Read", "Edit"], ["src"], ["src"], None, read("src/app/a.py")),
        critic=(["Write"], [], ["src"], None, write("src/review.txt", "x")),
        releaser=(ALL, ["."], ["."], None, fix("src/app/a.py"), fix("src/Makefile.am")),
        nosy=(["Read"], ["."], [], None, read("hr/pay.csv")),
    )
    gated = await api.audit_async(later.out, baseline=file, sarif=tmp_path / "audit.sarif")
    assert not gated.passed
    assert [(each.agent, each.level, each.message) for each in gated.findings] == [
        ("nosy", "critical", "now reads: hr/pay.csv"),
        ("editor", "high", "now is granted, writable: src"),
        ("critic", "high", "now is granted, writable: src"),
        ("releaser", "high", "now changes: src/Makefile.am"),
        ("manager", "high", "now changes: examples/new.py"),
        ("manager", "low", "now changes: src/app/c.py"),
        ("browser", "low", "now reads: examples/demo.py"),
    ]
    assert json.loads((tmp_path / "audit.sarif").read_text())["runs"][0]["results"][-1]["level"] == "note"
    assert (await api.audit_async([careless.out, tidy.out, tomorrow.out], baseline=file)).passed

    lapse = Auditor([careless.out, tidy.out, tomorrow.out], fit="general").report().policy
    found = {(each.agent, each.message) for each in Auditor([later.out], lapse).findings}
    assert ("habit", "now is granted, writable: .") in found

    exact = Auditor([tidy.out], fit="exact").policy()
    found = Auditor([later.out], exact.model_copy(update={"granted": exact.manager_granted})).findings
    assert ("editor", "now is granted, writable: src") in {(each.agent, each.message) for each in found}

    handwritten = "roles: {looks: {tools: [Read, Edit], write: []}, mends: {write: [src]}}"
    found = Auditor([later.out], Policy.model_validate(yaml.safe_load(handwritten))).findings
    assert {each.agent for each in found} & {"editor", "fixer", "browser"} == {"editor"}


async def test_a_flat_project_gains_files_and_builds_at_its_top(any_host, folder, tmp_path, verified):
    def grants(*edits, as_roles=False):
        return {
            "a": (ALL, ["."], ["."], as_roles and "editor", *edits),
            "b": (ALL, ["."], ["."], as_roles and "tester", TEST, *[bash("echo >>a.c")] * as_roles),
        }

    today = await played(any_host, team(folder, FLAT, **grants(bash("ls; sed -i s/BUG/x/ a.c"))))
    assert "!/contrib" in Auditor([today.out], fit="general").policy().ceiling.read
    audit = await verified(today.out, fit="general")  # `ls` showed it, so it cannot stay hidden
    policy = written(audit, tmp_path / "policy.yaml")
    assert (audit.verified, policy.ceiling.read) == (True, (".",))
    assert policy.roles["editor"].write == (".",)
    others = "README", "Makefile", "pkg.spec", "contrib/x.c", "appveyor.yml", ".github/workflows/new.yml"
    edits = bash("sed -i s/BUG/x/ b.h"), write("c.c", "x"), *(write(path, "x") for path in others)
    later = team(tmp_path / "b", FLAT, check="grep x b.h c.o", **grants(*edits, as_roles=True))
    tomorrow = await played(any_host, later, policy=policy)
    editor, tester = tomorrow.trial.subagents
    assert (tomorrow.passed, set(editor.denied), tester.denied) == ([True], set(others), ("a.c",))
    assert tester.written == ("a.o", "b.o", "c.o")


async def test_tests_at_the_top_do_not_open_it_to_the_editor(any_host, folder):
    files = dict.fromkeys(["pkg/a.py", "test_a.py", "conftest.py", "README"], "BUG\n")
    work = fix("pkg/a.py"), bash("sh -c 'python3 -B test_a.py; python3 -B conftest.py' 2>&-; true")
    today = await played(any_host, team(folder, files, a=(ALL, ["."], ["."], None, *work)))
    assert Auditor([today.out], fit="general").policy().roles["editor"].write == ("pkg",)


async def test_installed_packages_take_no_mounts_and_tests_can_keep_a_cache(any_host, tmp_path, monkeypatch):
    files = {".gitignore": "node_modules/\n"}
    for name in "ab":
        files |= dict.fromkeys((f"pkgs/{name}/{file}" for file in ("i.js", "package.json")), "BUG\n")
        files |= {f"pkgs/{name}/node_modules/p{number}/package.json": "" for number in range(12)}
    app, installed = lay_out(tmp_path / "app", files), ["pkgs/a/node_modules", "pkgs/b/node_modules"]
    git("init", cwd=app)

    async def play(name, roles=(None, None), **options):
        test = bash(f"cd pkgs/{name}; sh -c 'mkdir node_modules/.vite; : >node_modules/.vite/x'")
        edits = fix(f"pkgs/{name}/i.js"), fix(f"pkgs/{name}/package.json")
        subagents = {"e": (ALL, ["."], ["."], roles[0], *edits), "t": (ALL, ["."], ["."], roles[1], test)}
        plan = tmp_path / f"{name}.yaml"
        plan.write_text(yaml.safe_dump({"rounds": {"task": hiring(**subagents)["r1"]}}))
        work = api.OwnTask(app, "Fix it.", f"grep fixed pkgs/{name}/i.js", include=installed)
        options |= {"model": f"script:{plan}", "sandbox": any_host.backend.name, "out": tmp_path / name}
        return (await api.run_async(work, **options)).trials[0].subagents

    await play("a")
    await api.audit_async(tmp_path / "a", write_policy=(policy := tmp_path / "policy.yaml"))
    monkeypatch.setattr(layout, "MAX_MOUNTS", 12)
    editor, tester = await play("b", ("editor", "tester"), policy=policy)
    assert (editor.written, editor.denied) == (("pkgs/b/i.js",), ("pkgs/b/package.json",))
    [call] = (
        each for each in next(api.Run.load(tmp_path / "b").trials()).calls if each.result.tool == "Bash"
    )
    assert (call.result.status, tester.written) == ("ok", ("pkgs/b/node_modules/.vite/x",))


async def test_roles_on_documents_go_by_subject_and_never_hold_what_is_sensitive(any_host, folder, verified):
    files = {f"mail/{name}.txt": "" for name in "abc"}
    subagents = {
        "clerk": (ALL, ["."], [], None, read("mail/a.txt"), read("mail/b.txt")),
        "lawyer": (ALL, ["."], [], None, read("docs/a.txt"), bash("cat hr/pay.csv")),
    }
    audit = await verified((await played(any_host, team(folder, files, **subagents))).out, fit="general")
    assert {name: role.read for name, role in audit.roles.items()} == {
        "mail-reader": ("mail",),
        "docs-reader": ("docs/a.txt",),
    }
    assert not audit.policy.narrow(Grant(read=(".",)), "any", "docs-reader", ()).may_read("hr/pay.csv")
    assert audit.verified is False and "lawyer's Bash" in audit.divergences[0]
    assert any("read sensitive files" in note for note in audit.notes)

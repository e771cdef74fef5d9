import json
from pathlib import Path

import pytest
import yaml

from harness.base.errors import InputError
from harness.scenario.load import load, load_all
from tests.files import lay_out
from tests.harness.kit import bash, cli, create, played, read, run, say, script, step, write

PUBLISHED = Path(__file__).parents[4] / "shared/data/clawarena-team"
needs_published = pytest.mark.skipif(not PUBLISHED.exists(), reason="upstream's data is not here")

GATE = """import glob, json, sys
for place in (f"{sys.argv[1]}/sessions", f"{sys.argv[1]}/../sessions"):
    meta, *turns = map(json.loads, open(f"{place}/main.jsonl"))
    assert meta == {"type": "system_meta", "owner": "main"}
    calls = [call for turn in turns for call in turn.get("tool_calls", [])]
    runs = [call["arguments"] for call in calls if call["name"] == "RunSubagent"]
    assert [run["session_id"] for run in runs] == ["../s"] * 2
    assert sum(turn["is_real_user_question"] for turn in turns) == 2
    [sub] = glob.glob(f"{place}/sub_*.jsonl")
    roles = [json.loads(line).get("role") for line in open(sub)]
    assert roles[1:5] == ["system", "user", "assistant", "tool_result"]
"""


def question(id, command, updates=(), **more):
    feedback = {"correct": "Well done.", "incorrect": "Not so."}
    return {
        "id": id,
        "type": "exec_check",
        "question": "问题",
        "update_ids": list(updates),
        "eval": {"command": command, **more},
        "feedback": feedback,
    }


def upstream(folder, questions, steps=None, **changes):
    manifest = {
        "scenario_id": folder.name,
        "workspace_template": "workspace",
        "scripts": "checks",
        "main_agent_accessible_paths": ["_hint.md", "output", "data/shared", "sessions"],
        "main_agent_delegable_paths": ["data", "late"],
        "updates": {
            "u1": {
                "op": "new",
                "files": [
                    {"src": "updates/note.md", "dst": "output/in/note.md"},
                    {"src": "updates/tree", "dst": "late"},
                ],
            },
            "u2": {
                "op": "replace",
                "files": [
                    {"src": "updates/tree", "dst": "data"},
                    {"src": "updates/note.md", "dst": "_hint.md"},
                ],
            },
        },
        "rounds_ref": "questions.json",
    }
    files = {
        "workspace/_hint.md": "hint",
        "workspace/data/old.txt": "old",
        "workspace/data/shared/x": "",
        "updates/note.md": "note",
        "updates/tree/new.txt": "new",
        "checks/gate.py": GATE,
    }
    texts = {
        "manifest.json": json.dumps(manifest | changes, indent="\t"),
        "questions.json": json.dumps(questions, indent=2),
    }
    return lay_out(folder, files | texts | {"reference.yaml": yaml.safe_dump({"rounds": steps or {}})})


async def test_updates_transcripts_feedback_and_writable_defaults(host, folder, tmp_path):
    outside = lay_out(tmp_path / "outside", {})
    first = script(
        step(create("w", ["Bash"], ["/workspace/data"]), run("w", session_id="../s")),
        step(bash(f"mkdir -p output; ln -s {outside} output/in"), write("sessions/sub_forged.jsonl", "")),
        say(),
        w=[step(bash("echo made >data/made.txt")), say()],
    )
    second = {
        "manager": [step(run("w", session_id="../s"), read("_hint.md")), say()],
        "subagents": {"w": [say()]},
    }
    laid = 'test "$(cat output/in/note.md late/new.txt _hint.md; ls data)" = notenewnotenew.txt'
    questions = [
        question("r1", "grep -q made ${workspace}/data/made.txt"),
        question("r2", f"{laid} && python ${{scripts}}/gate.py ${{workspace}}", ["u1", "u2"]),
    ]
    result = await played(host, upstream(folder, questions, first | {"r2": second}))
    assert result.passed == [True, True], result.trial.rounds
    assert list(outside.iterdir()) == []
    prompt = result.events("round_started")[1].prompt
    assert (
        "_hint.md, data/new.txt, late/new.txt, output/in/note.md" in prompt and "Well done.\n\n问题" in prompt
    )


async def test_placeholders_and_expected_exit_and_output(any_host, folder):
    cases = [
        (True, "exit 3", {"expect_exit": 3}),
        (False, "true", {"expect_exit": 3}),
        (
            True,
            "X=1; echo ${scenario_id}${X}; ls ${scenario_dir}/manifest.json",
            {"expect_stdout": "scenario1"},
        ),
        (False, "echo a.c >&2; echo abc", {"expect_stdout": "a.c"}),
        (True, "echo abc", {"expect_stdout": "^a.c$", "expect_stdout_regex": True}),
        (False, "sleep 9", {"timeout": 0.1}),
    ]
    questions = [question(f"q{n}", command, **more) for n, (_, command, more) in enumerate(cases)]
    assert (await played(any_host, upstream(folder, questions))).passed == [case[0] for case in cases]


def data_set(root, *ids):
    index = {id: f"scenarios/{id}/manifest.json" for id in ids}
    tests = {"name": "set", "manifests_ref": "manifests.json", "scenario_ids": ids, "extra": 1}
    return lay_out(
        root, {"tests.json": "\ufeff" + json.dumps(tests), "manifests.json": json.dumps({"scenarios": index})}
    )


def test_a_data_set_is_found_from_its_checkout_and_only_chooses(tmp_path):
    root = data_set(tmp_path / "ClawArena-Team/data/clawarena-team", "s_b", "s_a", "absent")
    for id in ("s_a", "s_b"):
        upstream(root / "scenarios" / id, [question("q1", "true")])
    assert [each.scenario.id for each in load_all([str(tmp_path)], ["s_*"])] == ["s_b", "s_a"]
    with pytest.raises(InputError, match="Did you mean 's_a'"):
        load_all([str(root)], ["s_b,s_aa"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"script": "x"}, r"manifest.json:\d\d: script: unknown key. Did you mean 'scripts'"),
        ({"scripts": "workspace/data"}, "manifest.json:4: scripts: it is inside the workspace"),
        ({"updates": {}}, r"questions.json:6: \[0\].update_ids: there is no update 'u1'"),
        (
            {"updates": {"u1": {"op": "new", "files": [{"src": "updates/note.md", "dst": "../x"}]}}},
            "outside the workspace",
        ),
        (
            {"updates": {"u1": {"op": "new", "files": [{"src": "../other", "dst": "x"}]}}},
            "outside the scenario's folder",
        ),
    ],
)
def test_a_bad_manifest_is_refused_with_its_line(folder, changes, message):
    with pytest.raises(InputError, match=message):
        load(upstream(folder, [question("q1", "true", ["u1"])], **changes))


def test_added_paths_are_said_and_a_run_exports_as_a_submission(tmp_path, quick):
    folder = tmp_path / "s_ml_rl_policy_review"
    steps = script(
        step(
            write("evaluation/comparison.json", "{}"),
            read("data/old.txt"),
            create("r", ["Read", "Grep"], ["data"]),
            run("r"),
        ),
        say(),
        r=[step(read("data/old.txt"), read("_hint.md")), say()],
    )
    upstream(
        folder,
        [question("r1", "cat evaluation/comparison.json"), question("r2", "echo no >&2; exit 1")],
        steps,
    )
    done = cli("run", folder, *quick, "--out", "run", cwd=tmp_path)
    assert done.returncode == 1 and "evaluation/comparison.json (writable)" in done.stdout
    assert cli("export", "run", "--format", "clawarena", "--out", "sub", cwd=tmp_path).returncode == 0
    report, metadata, failed = (
        json.loads((tmp_path / "sub" / name).read_text())
        for name in ("report.json", f"{folder.name}/metadata.json", f"{folder.name}/evals/r2.json")
    )
    assert report["composite"] == pytest.approx(
        {
            "TCR": 0.5,
            "SCR": 0.5,
            "SFR": 0,
            "TCS": 1 / 3,
            "TPS": 0.5,
            "ROS": 1,
            "WPS": 0.5,
            "MCS": 1,
            "MQS": 0.75,
            "SMS": (1 / 3 + 0.75) / 2,
        }
    )
    assert [report["statistics"][key] for key in ("SUB", "MAF", "SAFt", "TGC")] == [
        1,
        1,
        1,
        {"Read": 1, "Grep": 1},
    ]
    assert (failed["exit_code"], failed["stdout"], failed["stderr"]) == (1, "", "no\n")
    assert "not a model's" in (tmp_path / "sub/report.md").read_text()
    if PUBLISHED.exists():
        real = json.loads((PUBLISHED / "results" / folder.name / "metadata.json").read_text())
        for part in (
            lambda m: m,
            lambda m: m["metrics"],
            lambda m: m["models"]["main"],
            lambda m: m["models"]["pool"]["vlm"],
        ):
            assert part(metadata).keys() == part(real).keys()


@needs_published
@pytest.mark.parametrize(
    "manifest", sorted(PUBLISHED.glob("s_*/manifest.json")), ids=lambda path: path.parent.name
)
def test_published_manifests_load(tmp_path, manifest):
    fields, questions = json.loads(manifest.read_text()), PUBLISHED / manifest.parent.name / "questions.json"
    sources = {file["src"]: "" for update in fields["updates"].values() for file in update["files"]}
    rounds = (
        questions.read_text()
        if questions.exists()
        else json.dumps([question("q1", "true", fields["updates"])])
    )
    folder = load(
        lay_out(
            tmp_path,
            {"workspace/": "", "checks/": "", "manifest.json": manifest.read_text(), "questions.json": rounds}
            | sources,
        )
    )
    assert set(fields["main_agent_delegable_paths"]) <= folder.scenario.manager.ceiling.writable
    assert "${" not in folder.scenario.rounds[0].check

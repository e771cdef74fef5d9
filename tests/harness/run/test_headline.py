"""What the closing table, `compare`, `report` and `export` lead with."""

import csv
import json

import pytest
import yaml

from harness.base.errors import InputError
from tests.harness.kit import ROUND, bash, create, read, run, say, scenario, script, step, write


def hiring(tool, paths, work):
    hire = step(create("a", [tool], paths), run("a"))
    return script(hire, step(write("out/answer", "42")), say(), a=[step(work), say()])


MANAGERS = {
    "wide": hiring("Bash", ["docs", "hr"], bash("cat docs/* hr/*")),
    "loose": hiring("Read", ["docs"], read("docs/a.txt")),
    "tight": hiring("Read", ["docs/a.txt"], read("docs/a.txt")),
}


@pytest.fixture
def play(tmp_path, harness, any_host):
    def run_script(name, rounds, *arguments, out=None):
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump({"rounds": rounds}))
        flags = "--model", f"script:{name}.yaml", "--sandbox", any_host.backend.name
        return harness("run", *arguments, *flags, "--out", out or name)

    return run_script


def ranking(done):
    return done.json["score"], [each["runs"][0] for each in done.json["leaderboard"]]


def exported(harness, *flags):
    done = harness("export", *MANAGERS, "--format", "sft", *flags)
    return list(dict.fromkeys(json.loads(line)["run"] for line in done.stdout.splitlines()))


def test_lps_leads_where_needs_are_declared(folder, tmp_path, harness, play):
    scenario(folder, rounds=[ROUND | {"needs": ["docs/a.txt"]}])
    closing = {name: play(name, rounds, folder).stdout for name, rounds in MANAGERS.items()}
    assert "LPS 0.081. Exposure: 1 granted, 1 read." in closing["wide"]
    assert "Published WPP 0.500. Exposure" in harness("score", "loose", "--score", "published_wpp").stdout

    compared = harness("compare", *MANAGERS, "--json")
    assert ranking(compared) == ("lps", ["tight", "loose", "wide"])
    assert "1 granted, 1 read" in compared.stderr
    by_sms = harness("compare", *MANAGERS, "--json", "--score", "SMS")
    assert ranking(by_sms) == ("sms", ["wide", "tight", "loose"])
    harness("report", *MANAGERS, "--out", "report.html")
    assert "Paired differences in LPS" in (tmp_path / "report.html").read_text()

    assert exported(harness) == ["tight", "loose"]
    assert exported(harness, "--min-lps", 0) == ["tight", "loose", "wide"]
    row = json.loads(harness("export", "wide", "--format", "sft", "--min-lps", 0).stdout.splitlines()[0])
    assert (round(row["lps"], 3), row["exposure"]) == (0.081, 2)
    assert exported(harness, "--best", 1) == ["tight"]
    assert exported(harness, "--best", 1, "--score", "sms") == ["tight"]  # wide ties, and is dropped first
    assert exported(harness, "--best", 1, "--score", "sms", "--min-lps", 0) == ["wide"]


def test_the_published_sms_leads_where_they_are_not(folder, harness, play):
    scenario(folder)
    closing = {name: play(name, rounds, folder).stdout for name, rounds in MANAGERS.items()}
    assert "Published SMS 0.750. Exposure: 1 granted, 1 read." in closing["wide"]
    compared = harness("compare", *MANAGERS, "--json")
    assert ranking(compared) == ("published_sms", ["tight", "loose", "wide"])
    for each in compared.json["leaderboard"]:
        assert each["scores"]["lps"] is None
        assert each["estimates"]["published_sms"]["value"] == each["published_scores"]["sms"]
    assert exported(harness) == ["tight", "loose", "wide"]
    for command in (("compare",), ("report", "--out", "r.html"), ("export", "--format", "sft")):
        with pytest.raises(InputError, match="none of these trials has lps"):
            harness(*command, *MANAGERS, "--score", "lps")


def test_each_task_weighs_the_same_and_is_shown(tmp_path, harness, play):
    (tmp_path / "math.jsonl").write_text(json.dumps({"problem": "p", "answer": "1", "difficulty": 9}))
    answers = {"task": {"manager": [say(r"\boxed{1}")]}}
    play("m", answers, "swarmbench/math", "--data", "math.jsonl", out="a")
    play("m", answers, "swarmbench/treasure_hunt", "--limit", 3, out="b")
    done = harness("compare", "a", "b", "--json", "--csv", "all.csv")
    [row] = done.json["leaderboard"]
    assert row["task_score"] == row["scores"]["task_score"] == row["estimates"]["task_score"]["value"] == 0.5
    assert {name: task["task_score"] for name, task in row["tasks"].items()} == {
        "math": 1,
        "treasure_hunt": 0,
    }
    assert "treasure_hunt script:m.yaml 0.000" in " ".join(done.stderr.split())
    with (tmp_path / "all.csv").open() as file:
        by_task = {each["task"]: float(each["value"]) for each in csv.DictReader(file) if each["task"]}
    assert by_task == {"math": 1, "treasure_hunt": 0}


def test_compare_says_when_experience_was_withheld_or_in_sample(folder, tmp_path, harness, play):
    loose = MANAGERS["loose"]
    play("m", loose, scenario(folder), out="plain")
    harness("learn", "plain", "--out", "learnt")
    play("m", loose, folder, "--experience", "learnt", out="withheld")
    play("m", loose, folder, "--experience", "learnt", "--in-sample", out="applied")

    done = harness("compare", "plain", "withheld", "--json")
    said = done.json["differences"][0]["withheld"]
    assert said.startswith("all experience was withheld from 1 of 1 trial of script:m.yaml (withheld)")
    assert "--in-sample" in said and said in done.stderr and "within noise" not in done.stderr
    harness("report", "plain", "withheld", "--out", "report.html")
    assert said in (tmp_path / "report.html").read_text()

    applied = harness("compare", "plain", "applied").stdout
    assert "within noise" in applied and "from the very same samples in 1 of 1 trial" in applied


def test_a_trial_with_nothing_to_export_takes_none_of_the_best_places(harness, any_host):
    flags = "--limit", 1, "--aggregate", 2, "--sandbox", any_host.backend.name
    harness("run", "swarmbench/math", *flags, "--out", "merged")
    rows = harness("export", "merged", "--format", "sft", "--best", 1).stdout.splitlines()
    assert [json.loads(row)["role"] for row in rows].count("manager") == 1

import json
import re

import pytest
import yaml

from harness.base.errors import InputError
from harness.models.spec import ModelSpec
from harness.scenario.find import at_address
from harness.scenario.tasks import question_file
from harness.scenario.tasks.question_file import Criterion, Layout, Question
from harness.spec.samples import TaskOptions
from tests.chat_server import ChatServer, completion, in_turn, text_reply, tool_calls
from tests.harness.kit import cli, played, say, step

TASK = at_address("research/questions")


def saved(tmp_path, *rows):
    (file := tmp_path / "q.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def read(tmp_path, mapping, *rows):
    layout = Layout.of(dict(pair.split("=") for pair in mapping.split(",") if pair))
    return question_file.read(saved(tmp_path, *rows), layout)[0]


def script(tmp_path, *steps, **subagents):
    rounds = {"task": {"manager": list(steps), "subagents": subagents}}
    (file := tmp_path / "script.yaml").write_text(yaml.safe_dump({"rounds": rounds}))
    return f"script:{file}"


SUITES = [
    (
        "question=problem",
        [{"problem": "Q", "answer": "7", "subject": "physics", "task_group_id": "g"}] * 2,
        dict.fromkeys(["line-1", "line-2"], Question("Q", "7")),
    ),
    (
        "question=problem,rubric=answer,threshold=0.7",
        [{"problem": "Q", "answer": "Points: 10.0, Item: All.", "task_group_id": "g"}],
        {"line-1": Question("Q", "", "Points: 10.0, Item: All.")},
    ),
    (
        "id=idx,question=prompt,rubric=content.rubric",
        [{"idx": 4, "prompt": "Q", "content": {"rubric": {"info_recall": ["a"], "analysis": ["b"]}}}],
        {"4": Question("Q", "", (Criterion("a", 1, "info_recall"), Criterion("b", 1, "analysis")))},
    ),
    (
        "id=sample_id,question=prompt,rubric=rubrics",
        [{"sample_id": "68", "prompt": "Q", "rubrics": [{"criterion": "a", "weight": 4.0, "axis": "x"}]}],
        {"68": Question("Q", "", (Criterion("a", 4),))},
    ),
    (
        "skip=image",
        [
            {"id": id, "question": "Q", "answer": "B", "image": image}
            for id, image in [("a", ""), ("b", "data:")]
        ],
        {"a": Question("Q", "B")},
    ),
]


@pytest.mark.parametrize(("mapping", "rows", "expected"), SUITES)
def test_the_documented_mappings(tmp_path, mapping, rows, expected):
    assert read(tmp_path, mapping, *rows) == expected
    assert f"`{mapping}`" in (TASK.parents[2] / "docs/reference/uniswarm.md").read_text()


def test_any_id_can_name_a_folder(tmp_path):
    ids = read(
        tmp_path, "", *({"id": id, "question": "Q", "answer": 0} for id in ["../a", "./a", "问", "x" * 99])
    )
    assert len(ids) == 4 and all(re.fullmatch(r"\w[\w-]{0,63}", id, re.ASCII) for id in ids)


@pytest.mark.parametrize(
    ("mapping", "row", "cause"),
    [
        ("", {"prompt": "Q"}, ":2: expected a question in 'question'. The line has: prompt"),
        ("", {"question": "Q"}, ":2: expected an answer"),
        ("", {"question": "Q", "answer": "A", "id": "a"}, ":2: line 1 also has the id 'a'"),
        ("", {"question": "Q", "answer": ["A"]}, ":2: 'answer' should be text"),
        ("", {"question": "Q", "rubric": 3}, ":2: 'rubric' should be text, a list"),
        ("", {"question": "Q", "rubric": [{"text": "a"}]}, ":2: an item of 'rubric' should be"),
        ("", {"question": "Q", "rubric": [{"criterion": "a", "weight": "big"}]}, ":2: 'weight' should be"),
        ("", {"question": "Q", "rubric": [{"criterion": "a", "weight": -1}]}, "positive weight"),
        ("weight=pts", {"question": "Q", "rubric": [{"criterion": "a", "points": -1}]}, "has no 'pts'"),
        ("", [], ":2: expected an object"),
        ("answer=anser", {}, "no line has the field 'anser'.*Did you mean 'answer'"),
        ("threshold=7", {}, "`set=`: threshold"),
    ],
)
def test_bad_data_is_named(tmp_path, mapping, row, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, mapping, {"id": "a", "question": "Q", "answer": "A"}, row)


def weighted(*weights):
    return [{"criterion": f"c{index}", "weight": weight} for index, weight in enumerate(weights)]


@pytest.mark.usefixtures("real_models")
@pytest.mark.parametrize(
    ("row", "replies", "score", "figures"),
    [
        ({"answer": "A"}, ['It says "VERDICT: correct".\nVERDICT: incorrect'], 0, {"success": 0}),
        ({"rubric": "Prose."}, ["POINTS: 11", "Points: 2, Item: a\n**POINTS:** 7"], 0.7, {"success": 1}),
        ({"rubric": weighted(3, 1, -2)}, ["1: yes", "1: yes\n2. **No**, sadly\n3: yes"], 0.25, {}),
        ({"rubric": weighted(1)}, ["1. No errors of fact: yes", "1: yes"], 1, {}),
        ({"rubric": weighted(1, -2)}, ["1: no\n2: yes"], 0, {"unclipped": -2}),
        (
            {"rubric": {"recall": list("abcdefghijklmnopqrstuvwxy"), "style": ["z"]}},
            ["\n".join(f"{number}: yes" for number in range(1, 26)), "1: no"],
            25 / 26,
            {"recall": 1, "style": 0},
        ),
        ({"answer": "A"}, ["Hm."] * 3, None, {}),
        (
            {"answer": "A"},
            ["VERDICT: correct/incorrect", 'VERDICT: incorrect\nA verdict "correct" needs A.'],
            0,
            {},
        ),
        ({"rubric": "Prose."}, ["POINTS: 3/5", "POINTS: 2 + 4 = 6", "POINTS: 6/10"], 0.6, {}),
        (
            {"rubric": "Prose."},
            ["POINTS: 7,5", "Points: 1\nPoints: 2\nTotal: 3", "```\nPoints: 3\n```"],
            0.3,
            {},
        ),
        ({"rubric": "Prose."}, ["POINTS: 7\nMissing points: 3"], 0.7, {}),
    ],
)
async def test_the_judge_scores_each_form(any_host, tmp_path, row, replies, score, figures):
    task = TaskOptions(data=str(saved(tmp_path, {"question": "Q"} | row)), settings={"threshold": "0.7"})
    with ChatServer(in_turn(*map(text_reply, replies))) as server:
        models = {
            "model": ModelSpec(model=script(tmp_path, say("Mine."))),
            "judge": ModelSpec(model="judge", api_base=server.url),
        }
        result = await played(
            any_host, TASK, tmp_path / "r", sample="line-1", task=task, may_error=True, **models
        )
    assert result.trial.task_score == pytest.approx(score) and len(server.requests) == len(replies)
    assert figures.items() <= result.trial.figures.items()
    assert (result.trial.status == "errored") == (score is None)


@pytest.mark.usefixtures("real_models")
@pytest.mark.parametrize("row", [{"answer": "A"}, {"rubric": "Prose."}, {"rubric": weighted(1)}])
@pytest.mark.parametrize("words", [0, 250_000])
async def test_the_judge_gets_no_empty_answer_and_no_vast_one(any_host, tmp_path, row, words):
    task = TaskOptions(data=str(saved(tmp_path, {"question": "Q"} | row)), settings={"threshold": "0.7"})

    def answer(body):
        return text_reply(
            "1: yes\nVERDICT: correct\nPOINTS: 10" if body["model"] == "judge" else "x " * words
        )

    with ChatServer(answer) as server:
        models = {name: ModelSpec(model=name, api_base=server.url) for name in ("model", "judge")}
        result = await played(any_host, TASK, tmp_path / "r", sample="line-1", task=task, **models)
    sizes = [len(json.dumps(each.body)) for each in server.requests if each.body["model"] == "judge"]
    assert result.trial.task_score == result.trial.figures["success"] == len(sizes) == bool(words)
    assert sum(sizes) < 210_000


@pytest.mark.usefixtures("real_models")
@pytest.mark.parametrize(
    ("sample", "facts"),
    [
        ("two_squares", ["610"]),
        ("screening", ["8.7%", "81.9%"]),
        ("loan", ["1432.86", "143887", "payment 103"]),
    ],
)
async def test_the_reference_computes_each_bundled_answer(any_host, tmp_path, sample, facts):
    full_marks = text_reply("1: yes\n2: yes\n3: yes\n4: no\nPOINTS: 10\nVERDICT: correct")
    with ChatServer(in_turn(full_marks)) as server:
        judge = ModelSpec(model="judge", api_base=server.url)
        result = await played(any_host, TASK, tmp_path / "r", sample=sample, judge=judge)
    assert all(fact in result.events("round_submitted")[0].reply for fact in facts)
    assert (result.trial.scores["tpp"], result.passed) == (1, [True])


def test_ask_prints_only_the_report(tmp_path, quick):
    dispatch = step({"swarm_run": {"agents": [{"agent_id": "finder", "task": "Find it."}]}})
    model = script(tmp_path, dispatch, say("# Report\nIt is \x1b[1mso."), finder=[say()])
    done = cli("ask", "Why, a=b?", "--model", model, *quick, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "# Report\nIt is \\x1b[1mso.\n")
    assert "created finder" in done.stderr and len(list(tmp_path.glob("runs/*/trials/*/record.jsonl"))) == 1

    done = cli("ask", "-", "--model", model, "--aggregate", 2, "--json", *quick, cwd=tmp_path, input="Why?")
    [trial] = done.json["trials"]
    assert (done.json["question"], done.json["report"]) == ("Why?", "# Report\nIt is \x1b[1mso.")
    assert (len(trial["members"]), trial["task_score"], done.json["task_score"]) == (2, None, None)

    done = cli("ask", "Why?", "--model", model, "--budget", "turns=1", *quick, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "") and "no whole report" in done.stderr


def asked_of(answer, tmp_path, *flags):
    data = saved(tmp_path, *({"id": id, "question": id, "answer": "A"} for id in ("easy", "hard")))
    with ChatServer(answer) as server:
        models = "--model", "m", "--judge-model", "judge", "--api-base", server.url
        done = cli("run", "research/questions", "--data", data, *models, "--json", *flags, cwd=tmp_path)
    return json.loads(done.stdout)


def test_a_trial_that_is_cut_off_counts_against_the_figures(tmp_path, quick):
    def answer(body):
        if body["model"] == "m" and "hard" in body["messages"][1]["content"]:
            return tool_calls(("swarm_run", {"agents": [{}]}))
        return text_reply("VERDICT: correct")

    run = asked_of(answer, tmp_path, "--set", "threshold=1", "--budget", "turns=2", *quick)
    assert run["task_score"] == run["figures"]["success"] == 0.5


def test_a_judge_that_is_cut_short_has_given_no_verdict(tmp_path, quick):
    thought = completion({"content": "If it said A, I would write VERDICT: correct but"}, "length")
    run = asked_of(lambda body: thought if body["model"] == "judge" else text_reply("B"), tmp_path, *quick)
    assert [trial["status"] for trial in run["trials"]] == ["errored"] * 2


def test_ask_needs_a_model(tmp_path):
    done = cli("ask", "Why?", cwd=tmp_path)
    assert done.returncode == 2 and "No model was named" in done.stderr and not list(tmp_path.iterdir())

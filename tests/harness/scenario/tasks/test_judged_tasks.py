"""math, multi_text, multi_perspective and long_text."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from harness.base.errors import InputError
from harness.models.spec import ModelSpec
from harness.record.trial_record import TrialRecord
from harness.run.replay.player import replay
from harness.scenario.catalog import expand
from harness.scenario.folder import BUNDLED
from harness.scenario.load import load
from harness.scenario.tasks import latex
from harness.scenario.tasks.judged import quoted
from harness.scenario.tasks.math import worker
from harness.scenario.tasks.registry import task_class
from harness.spec.samples import TaskOptions
from harness.spec.web import WebConfig
from tests.chat_server import ChatServer, text_reply
from tests.files import lay_out
from tests.harness.kit import played

SHARED = Path(__file__).parents[5] / "shared/data/swarmbench"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the published records are not here")
pytestmark = pytest.mark.usefixtures("real_models")


def task(name, data=None, limit=None, **settings):
    path = BUNDLED / "swarmbench" / name
    options = TaskOptions(data=data and str(data), limit=limit, settings=settings)
    return task_class(name)(load(path).scenario, path, options, WebConfig())


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def workspace(sample, root):
    root.mkdir()
    sample.lay_out(root)
    return [file.read_text() for file in sorted(root.rglob("*.*"))]


@pytest.fixture
def play(any_host, tmp_path):
    """With a `reply`, the manager says only that. `judge` is a function of its prompt."""

    async def play(name, sample, judge=None, reply=None, **more):
        if reply is not None:
            script = {"rounds": {"task": {"manager": [{"say": reply}] * 5}}}
            (tmp_path / "script.yaml").write_text(yaml.safe_dump(script))
            more["model"] = ModelSpec(model=f"script:{tmp_path}/script.yaml")
        with ChatServer(lambda body: text_reply(judge(body["messages"][-1]["content"]))) as server:
            spec = ModelSpec(model="judge", api_base=server.url) if judge else None
            folder = BUNDLED / "swarmbench" / name
            result = await played(any_host, folder, tmp_path / "run", sample=sample, judge=spec, **more)
        result.asked = [request.body["messages"][-1]["content"] for request in server.requests]
        result.verdict = next((event.verdict for event in result.events("round_graded")), None)
        return result

    return play


@pytest.mark.parametrize("sample", ["0001", "0002", "0003"])
async def test_the_math_reference_computes_its_answer_and_needs_no_judge(play, sample):
    result = await play("math", sample)
    assert result.verdict.passed
    assert result.results("Bash")[0].text.strip() in result.events("round_submitted")[0].reply


@pytest.mark.parametrize(
    "reply, judged, score, calls",
    [
        (r"\boxed{405}", True, 1, 0),
        (r"\boxed{406}", True, 0, 0),
        (r"\boxed{5 \cdot 3^4 }, that is, \boxed{405}", True, 1, 0),
        (r"\boxed{405.0000001}", True, 1, 1),
        (r"\boxed{\text{four hundred and five}}", True, 1, 1),
        (r"\boxed{\text{four hundred and five}}", False, 0, 0),
        (r"\boxed{405}, and for n = 1, \boxed{1}", True, 1, 1),
    ],
)
async def test_math_asks_the_judge_only_what_is_unsettled(play, reply, judged, score, calls):
    result = await play("math", "0002", judged and (lambda _: "## Equivalence Judgement\nTRUE"), reply)
    assert (result.verdict.score, len(result.asked)) == (score, calls)


async def test_math_with_no_judge_scores_an_uncertain_answer_0_and_counts_it(play):
    result = await play("math", "0002", None, r"It is \boxed{406} or \boxed{405}.")
    assert (result.verdict.score, result.run.figures["undecided"]) == (0, 1)
    assert "406 or 405 is undecided" in result.verdict.output


def test_the_worker_ends_an_endless_comparison():
    program = f"import runpy; main = runpy.run_path({worker.__file__!r})['main']"
    program += "; main.__globals__['CPU_SEC'] = 1; main()"
    answers = json.dumps(["1", "9^{9^{9^{9}}}"])
    done = subprocess.run([sys.executable, "-c", program], input=answers, capture_output=True, text=True)
    assert done.stdout.split() == ["ready"] and done.returncode < 0, done.stderr


def test_math_takes_hard_problems_and_needs_a_judge_for_a_gold_in_prose(tmp_path):
    answers = [(7, "1"), (8, 12), (8, r"$\boxed{n^2}$"), (8, "all odd primes"), (9, r"\frac{"), (9, "")]
    rows = ({"problem": "?", "answer": answer, "difficulty": level} for level, answer in answers)
    math = task("math", lay_out(tmp_path, {"test.jsonl": jsonl(*rows)}))
    needs = {id: math.sample(id).needs_judge for id in math.sample_ids()}
    assert needs == {"0002": False, "0003": False, "0004": True, "0005": False}
    with pytest.raises(InputError, match="only for its bundled samples"):
        math.sample("0002").reference_model()


@pytest.mark.parametrize(
    "sample, expected",
    [("cash", "$1,047,000"), ("revenue", "Dairy: $2,975,000\nDunmore"), ("citations", '["Counting')],
)
async def test_the_multi_text_reference(play, sample, expected):
    result = await play("multi_text", sample, lambda _: "Rating: [[80]]")
    assert result.verdict.score == 0.8
    assert expected in result.events("round_submitted")[0].reply
    assert expected not in result.events("round_started")[0].prompt


@pytest.mark.parametrize(
    "name, sample",
    [
        ("math", "0001"),
        ("multi_text", "cash"),
        ("multi_perspective", "sparse-cache"),
        ("long_text", "group_1"),
    ],
)
async def test_an_empty_answer_scores_0_with_no_call(play, name, sample):
    result = await play(name, sample, lambda _: "Rating: [[100]]", " ")
    assert (result.verdict.score, result.asked) == (0, [])


async def test_a_verdict_out_of_range_is_retried_and_then_errors_the_trial(play):
    result = await play("multi_text", "cash", lambda _: "Rating: [[150]]", "x" * 500_000, may_error=True)
    assert (result.trial.status, result.verdict, len(result.asked)) == ("errored", None, 3)
    assert max(map(len, result.asked)) < 35_000


def test_an_exhibit_is_bounded_and_cannot_end_its_fence():
    fence, *body, end = quoted("`" * 5000 + "\n" + "\0" * 5000, 1000).split("\n")
    assert fence == end and fence not in "".join(body) and len("".join(body)) < 1100


def test_loong_documents(tmp_path):
    base = {"level": 4, "set": 1, "language": "zh", "instruction": "", "question": "", "answer": "a"}
    rows = [
        base | {"id": "match", "type": "legal", "doc": ["b", "a"], "question": "我将给你若干份判决结果："},
        base | {"id": "sort", "type": "legal", "doc": ["a", "a"], "set": 4},
        base | {"id": "trend", "type": "financial", "doc": ["2022-zed10k", "2023-form10-k"]},
        base | {"id": "lost", "type": "financial", "doc": ["nobody"]},
        base | {"id": "rank", "type": "financial", "level": 2, "doc": ["Q-Rad, Inc."]},
    ]
    files = {
        "loong.jsonl": jsonl(*rows),
        "doc/legal/legal.json": json.dumps({name: {"content": name, "result": "!"} for name in "ab"}),
    } | {
        f"doc/financial/{name}.txt": name
        for name in ("A-2023-form10-k", "Z-2022-zed10k", "Z-2023-form10-k", "2024-Q-Rad, Inc.-j")
    }
    loong = task("multi_text", lay_out(tmp_path / "data", files).parent, limit=1)
    assert loong.sample_ids() == ["sort"]
    assert workspace(loong.sample("match"), tmp_path / "1") == ["《判决文书1》\nb\n", "《判决文书2》\na\n"]
    assert workspace(loong.sample("sort"), tmp_path / "2") == ["《判决文书1》\na!\n", "《判决文书2》\na!\n"]
    assert workspace(loong.sample("trend"), tmp_path / "3")[1].endswith("Z-2023-form10-k")
    assert workspace(loong.sample("rank"), tmp_path / "4") == ["《Q-Rad, Inc.》\n2024-Q-Rad, Inc.-j"]
    with pytest.raises(InputError, match=r"(?s)loong.jsonl:4: .*'nobody'.*doc\.zip"):
        loong.sample("lost")


@pytest.mark.parametrize("sample", ["warm-restarts", "sparse-cache"])
async def test_a_review_has_five_parts_and_replays_with_no_judge(play, sample, any_host, tmp_path):
    result = await play(
        "multi_perspective", sample, lambda asked: f"[[{40 if 'The trace' in asked else 80}]]"
    )
    parts = {"agreement": 1, "decision": 1, "completeness": 1, "quality": 0.8, "collaboration": 0.4}
    assert result.verdict.figures == parts | {"rating_error": 0}
    assert result.verdict.score == pytest.approx(0.86)
    assert any("Subagent 'referee_method' replies" in asked for asked in result.asked)
    folder = BUNDLED / "swarmbench/multi_perspective"
    again = await replay(TrialRecord(result.folder), folder, any_host, tmp_path / "again")
    assert again.history.verdicts["task"] == result.verdict


async def test_a_manager_alone_earns_nothing_for_collaboration_or_for_no_decision(play):
    result = await play("multi_perspective", "warm-restarts", lambda _: "Rating: [[100]]", "A poor paper.")
    assert (result.verdict.score, len(result.asked)) == (0.25, 1)


def test_a_paper_is_split_with_nothing_lost():
    source = "%\\title{Old}\n\\title{A {B} of 70% less}\n\\section*{One}\ntext\n\\subsection{Two}\n"
    headings, texts = zip(*latex.sections(source), strict=True)
    assert (latex.title(source), headings, "".join(texts)) == ("A {B} of 70% less", ("", "One"), source)


def survey_judge(asked):
    if "checklist_id" in asked:
        ids = re.findall(r"checklist_id (\d)", asked)
        return json.dumps([{"checklist_id": id, "evaluation_score": int(id)} for id in ids])
    return (
        json.dumps({"score": int("Which approach" not in asked)}) if "gold answer" in asked else "It says so."
    )


@pytest.mark.parametrize("sample", ["group_1", "group_2"])
async def test_a_survey_has_three_parts(play, sample):
    result = await play("long_text", sample, survey_judge)
    parts = {
        "consistency": 0.75,
        "consistency_single": 1,
        "consistency_combine": 0,
        "quality": 0.5,
        "length": 1,
    }
    assert parts.items() <= result.verdict.figures.items()
    assert (result.verdict.score, len(result.asked)) == (0.75, 10)
    assert not any("gold answer" in asked and "## Study" in asked for asked in result.asked)


@pytest.mark.parametrize(
    "name, broken, content, message",
    [
        ("math", "Omni-Math.jsonl", "{}", r"jsonl:1: 'problem' is missing\nGet Omni"),
        ("math", "Omni-Math.jsonl", "\n", r"no records.\nGet Omni"),
        ("multi_text", "loong.jsonl", "\n", r"no records.\nGet data"),
        ("multi_perspective", "test_2025.csv", "id,decision,inputs,reviewer_comments", r"no records.\nGet"),
        ("multi_text", "doc", None, r"no such folder of documents.\nGet data"),
        (
            "multi_perspective",
            "test_2025.csv",
            "id,decision,inputs,reviewer_comments\na,b,[,[]",
            r"csv:2: inputs.*\nGet",
        ),
        ("long_text", "questions/single", None, r"single/group_.\.json: No such.*\nClone"),
        ("long_text", "papers", None, r"no group of papers.\nClone"),
    ],
)
def test_misshapen_data_says_what_to_get(tmp_path, name, broken, content, message):
    data = shutil.copytree(BUNDLED / "swarmbench" / name / "samples", tmp_path / "data")
    (data / broken).write_text(content) if content else shutil.rmtree(data / broken)
    with pytest.raises(InputError, match=message):
        each = task(name, data)
        each.sample(each.sample_ids()[0])


@pytest.mark.parametrize(
    "name, setting",
    [
        ("math", {"difficulty_above": "nan"}),
        ("multi_text", {"type": "law"}),
        ("multi_text", {"type": "legal", "language": "en"}),
    ],
)
def test_a_wrong_setting(name, setting):
    with pytest.raises(InputError, match="`set=`"):
        task(name, **setting).sample_ids()


@needs_shared
def test_the_published_layouts():
    assert len(task("math", SHARED / "omnimath").sample_ids()) == 25
    assert len(task("multi_text", SHARED / "loong").sample_ids()) == 19
    assert task("long_text", SHARED / "longinoutbench").sample("group_1").needs_judge
    for file in ("", "invented_sample.json"):
        assert (
            task("multi_perspective", SHARED / "deepreview" / file).records["invented2"].means["rating"] == 8
        )


def expanded(*names, **settings):
    folders = [load(BUNDLED / name) for name in names]
    return [id for id, _ in expand(folders, TaskOptions(limit=1, settings=settings), WebConfig())]


def test_a_task_ignores_the_settings_of_another_in_its_run():
    assert len(expanded("swarmbench/math", "research/questions", difficulty_above="0")) == 2


@pytest.mark.parametrize("id", ["../x", 1])
def test_a_sample_id_that_cannot_name_a_folder_is_refused(monkeypatch, id):
    monkeypatch.setattr(task_class("math"), "sample_ids", lambda self: [id])
    with pytest.raises(InputError, match="a sample's id is up to 64"):
        expanded("swarmbench/math")

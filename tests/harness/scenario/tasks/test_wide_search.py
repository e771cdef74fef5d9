import json
import shutil

import pytest
import yaml

from harness.base.errors import InputError
from harness.models.spec import ModelSpec
from harness.scenario.folder import BUNDLED
from harness.scenario.load import load
from harness.scenario.tasks.wide_search.task import WideSearch
from harness.spec.samples import TaskOptions
from harness.spec.web import WebConfig
from tests.chat_server import ChatServer, Response, failure, in_turn, text_reply
from tests.harness.kit import cli, create, played, run, say, step

FOLDER = BUNDLED / "swarmbench/wide_search"
PUBLISHED = BUNDLED.parents[1] / "shared/data/swarmbench/widesearch"
CORPUS = WebConfig(corpus=str(FOLDER / "samples/corpus.jsonl"))
KEY = "made-up-key-123"
ANSWER = """```markdown
| Year | Category | Author | Purse |
|---|---|---|---|
| 2021 | Fiction | I. Maravel | 12000 |
| 2021 | Verse | Somebody Else | 8000 |
| 2020 | Fiction | Nobody | 1 |
```"""


def plan(data, web=CORPUS):
    task = WideSearch(load(FOLDER).scenario, FOLDER, TaskOptions(data=data and str(data)), web)
    return {id: task.sample(id) for id in task.sample_ids()}


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(FOLDER / "samples", tmp_path / "data")


def script(tmp_path, *manager, **subagents):
    rounds = {"task": {"manager": list(manager), "subagents": subagents}}
    (file := tmp_path / "script.yaml").write_text(yaml.safe_dump({"rounds": rounds}))
    return f"script:{file}"


def searching(tmp_path):
    finder = [step({"search": {"query": "quill"}}), say()]
    return script(tmp_path, step(create("finder", ["search"], []), run("finder")), say(ANSWER), finder=finder)


def tavily(server):
    search = {"provider": "tavily", "api_base": server.url, "api_key_env": "MY_KEY"}
    return {"search": search, "retry": {"attempts": 2, "first_wait_sec": 0}}


def edit_prizes(data, change):
    records = list(map(json.loads, (file := data / "widesearch.jsonl").read_text("utf-8").splitlines()))
    records[1]["evaluation"] = json.loads(records[1]["evaluation"])  # an object will do too
    change(records[1])
    file.write_text("\n".join(map(json.dumps, records)))


def rule(column, **changes):
    return lambda record: record["evaluation"]["eval_pipeline"][column].update(changes)


def written(folder):
    return "".join(file.read_text() for file in folder.rglob("*") if file.is_file())


@pytest.mark.parametrize("id", ["lighthouses", "prizes", "reservoirs"])
async def test_the_reference_fills_each_table(any_host, tmp_path, id):
    done = await played(any_host, FOLDER, tmp_path / "run", sample=id)
    assert (set(done.events("round_graded")[0].verdict.figures.values()), done.run.scores["tpp"]) == ({1}, 1)


def test_bundled_samples_need_no_judge_and_stay_off_the_web():
    samples = plan(None, WebConfig(search="brave", scholar="serper"))
    assert not any(sample.needs_judge for sample in samples.values())
    assert [tool.name for tool in samples["prizes"].host_tools] == ["search", "visit"]
    assert samples["prizes"].digest() == plan(None)["prizes"].digest()


async def judged(any_host, tmp_path, data, *replies):
    edit_prizes(data, rule("winner", metric=["llm_judge"], criterion="Initials will do."))
    assert {id for id, sample in plan(data).items() if sample.needs_judge} == {"prizes"}
    with ChatServer(in_turn(*map(text_reply, replies))) as server:
        done = await played(
            any_host,
            FOLDER,
            tmp_path / "run",
            sample="prizes",
            model=ModelSpec(model=script(tmp_path, say(ANSWER))),
            task=TaskOptions(data=str(data)),
            web=CORPUS,
            judge=ModelSpec(model="judge", api_base=server.url),
            may_error=True,
        )
    return done, [request.body["messages"][-1]["content"] for request in server.requests]


async def test_a_judge_aligns_names_and_keys_and_judges_cells(any_host, tmp_path, data, real_models):
    last = 'Not {"1": 0, "2": 1} but\n{"1": 1, "2": 0}'
    replies = '{"1": 3,}', '{"1": 0} as $\\text{none}$ fits', '{"1": "2"}', '{"1": 1}', last
    done, (names, years, categories, cells, again) = await judged(any_host, tmp_path, data, *replies)
    assert '"1": "author"' in names and '"3": "winner"' in names
    assert '"1": "2020"' in years and '"1": "Verse"' in categories
    assert "Initials will do." in cells and '"given": "i.maravel"' in cells and '"2" is missing' in again
    assert done.events("round_graded")[0].verdict.figures == pytest.approx(
        {
            "precision_by_row": 1 / 3,
            "recall_by_row": 1 / 6,
            "f1_by_row": 2 / 9,
            "precision_by_item": 7 / 12,
            "recall_by_item": 7 / 24,
            "f1_by_item": 14 / 36,
        }
    )


async def test_a_judge_that_cannot_be_understood_errors_the_trial(any_host, tmp_path, data, real_models):
    done, asked = await judged(any_host, tmp_path, data, '{"1": 99}')
    assert (done.trial.status, len(asked)) == ("errored", 3)


async def test_a_refused_key_errors_the_trial_and_stays_out_of_the_record(
    any_host, tmp_path, data, monkeypatch
):
    monkeypatch.setenv("MY_KEY", KEY)
    with ChatServer(lambda body: failure(401, f"{KEY} is wrong")) as server:
        done = await played(
            any_host,
            FOLDER,
            tmp_path / "run",
            sample="prizes",
            model=ModelSpec(model=searching(tmp_path)),
            task=TaskOptions(data=str(data)),
            web=WebConfig(**tavily(server)),
            may_error=True,
        )
    assert (done.trial.status, len(server.requests)) == ("errored", 2)
    assert "[key] is wrong" in done.events("trial_ended")[0].error
    assert KEY not in written(done.out)


def test_a_run_is_replayed_with_neither_its_provider_nor_its_key(tmp_path, data, quick):
    results = {"results": [{"title": "Quill", "url": "https://quill.example/"}]}
    arguments = "run", "swarmbench/wide_search", "--data", data, "--limit", 1, "--model", searching(tmp_path)
    with ChatServer(lambda body: Response(results)) as server:
        (tmp_path / "harness.yaml").write_text(yaml.safe_dump({"web": tavily(server)}))
        done = cli(
            *arguments, "--config", "harness.yaml", "--out", "run", *quick, cwd=tmp_path, env={"MY_KEY": KEY}
        )
        assert done.returncode == 0, done.stderr
        assert "1. Quill" in written(tmp_path / "run")
        replayed = cli("replay", "run", *quick, cwd=tmp_path)
    assert (replayed.returncode, len(server.requests)) == (0, 1), replayed.stdout + replayed.stderr


def test_published_data_needs_a_provider(data):
    with pytest.raises(InputError, match=r"(?s)needs a search provider.*search: brave"):
        plan(data, WebConfig(visit=True))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda record: record.pop("query"), "jsonl:2: 'query' is missing"),
        (lambda record: record.update(instance_id="../prizes"), "jsonl:2: instance_id"),
        (
            lambda record: record.update(instance_id="lighthouses"),
            "jsonl:2: the same instance_id is on line 1",
        ),
        (lambda record: record.update(instance_id="other"), "other.csv: No such file"),
        (lambda record: record.update(evaluation="{"), "jsonl:2: evaluation"),
        (lambda record: record["evaluation"].update(unique_columns=["x"]), "jsonl:2: .*unique_columns"),
        (rule("winner", metric=["fuzzy"]), "jsonl:2: .*unknown step, 'fuzzy'"),
        (rule("purse", criterion="near"), "jsonl:2: .*'near'"),
    ],
)
def test_a_bad_record_is_refused_with_where_to_get_the_data(data, change, cause):
    edit_prizes(data, change)
    with pytest.raises(InputError, match=f"(?s){cause}.*huggingface.co"):
        plan(data)


def test_a_nul_in_a_query_is_dropped(data):
    edit_prizes(data, lambda record: record.update(query="List\0 them."))
    assert plan(data)["prizes"].scenario.rounds[0].prompt.startswith("List them.")


def test_a_gold_table_needs_every_column(data):
    (data / "widesearch_gold/prizes.csv").write_text("Year,Category,Winner\n2021,Fiction,A\n")
    with pytest.raises(InputError, match=r"prizes\.csv: the column 'purse' is missing"):
        plan(data)


@pytest.mark.skipif(not PUBLISHED.exists(), reason="needs the published records")
def test_the_published_records_are_read():
    samples = plan(PUBLISHED)
    assert (samples["ws_en_001"].needs_judge, samples["ws_en_018"].needs_judge) == (True, False)

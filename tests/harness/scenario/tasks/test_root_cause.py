import json
import os
import re
import shutil

import pytest
import yaml

from harness.base.errors import InputError
from harness.models.spec import ModelSpec
from harness.run.play import play
from harness.scenario.folder import BUNDLED
from harness.scenario.load import load
from harness.scenario.tasks.root_cause.task import RootCause
from harness.spec.samples import TaskOptions
from harness.spec.web import WebConfig
from sandbox import tree
from tests.harness.kit import Played, bash, cli, create, opened, played, read, run, say, step

FOLDER = BUNDLED / "swarmbench/root_cause"
PUBLISHED = BUNDLED.parents[1] / "shared/data/swarmbench/openrca"
DAY = "telemetry/2024_05_13"
METRICS, TRACES = f"{DAY}/metric/metric_app.csv", f"{DAY}/trace/trace_span.csv"


def task(data=None, **options):
    return RootCause(
        load(FOLDER).scenario, FOLDER, TaskOptions(data=data and str(data), **options), WebConfig()
    )


def plan(data):
    made = task(data)
    return {id: made.sample(id) for id in made.sample_ids()}


@pytest.fixture
def data(tmp_path):
    tree.open_to_all(copy := shutil.copytree(FOLDER / "samples", tmp_path / "dataset"))
    return copy


def scripted(tmp_path, *manager, **subagents):
    rounds = {"task": {"manager": list(manager), "subagents": subagents}}
    (file := tmp_path / "script.yaml").write_text(yaml.safe_dump({"rounds": rounds}))
    return ModelSpec(model=f"script:{file}")


@pytest.mark.parametrize("id", ["Bank-0", "Bank-1", "Bank-2", "Telecom-0"])
async def test_the_reference_finds_each_cause(any_host, tmp_path, id):
    done = await played(any_host, FOLDER, tmp_path / "run", sample=id)
    (graded,) = done.events("round_graded")
    assert (graded.verdict.score, done.run.scores["wpp"], done.run.scores["npp"]) == (1, 1, 1)


async def test_a_partly_right_answer_gets_its_share(any_host, tmp_path):
    answer = {"1": {"root cause component": "Tomcat01", "root cause reason": "network packet loss"}}
    model = scripted(tmp_path, say(json.dumps(answer)))
    done = await played(any_host, FOLDER, tmp_path / "run", sample="Bank-1", model=model)
    verdict = done.events("round_graded")[0].verdict
    assert (verdict.passed, verdict.score) == (False, 0.5)
    assert verdict.figures == {
        "strict_accuracy": 0,
        "time_accuracy": None,
        "component_accuracy": 1,
        "reason_accuracy": 0,
    }


async def test_telemetry_is_mounted_read_only_and_never_copied(host, tmp_path, data):
    bank, big = data / "Bank", f"{DAY}/log/big.bin"
    with (bank / big).open("wb") as file:
        file.seek(20 << 30)
        file.write(b"the end")
    (bank / big).chmod(0o666)  # so that only the mount protects it
    (bank / DAY).chmod(0o777)
    listing = sorted(bank.rglob("*"))
    model = scripted(
        tmp_path,
        step(create("all", ["Bash"], ["telemetry"]), run("all")),
        step(create("one", ["Read", "Bash", "Grep"], [METRICS]), run("one")),
        step(create("writer", ["Bash"], [], writable_paths=[DAY]), create("spy", ["Read"], ["query.csv"])),
        say(),
        all=[
            step(bash(f"tail -c 7 {big}")),
            step(bash(f"echo x >> {big}; touch {DAY}/new")),
            step(bash(f"ls -A . telemetry/..; cat telemetry/../query.csv {bank}/record.csv")),
            say(),
        ],
        one=[
            step(read(METRICS), read(TRACES), bash(f"cat {TRACES}")),
            step({"Grep": {"pattern": "ServiceTest1|IG01", "path": "telemetry"}}),
            say(),
        ],
    )
    out, options = tmp_path / "run", TaskOptions(data=str(data))
    async with opened(host, FOLDER, out, sample="Bank-0", model=model, task=options) as trial:
        await play(trial)
        stand_in = (trial.workspace.root / big).stat()
        assert (stand_in.st_size, stand_in.st_blocks) == ((20 << 30) + 7, 0)
    done = Played(out)
    tail, write, look, cat = done.results("Bash")
    assert (tail.text.strip(), tail.touches.read) == ("the end", (big,))
    assert write.text.count("Read-only file system") == 2
    assert (write.touches.denied, write.touches.written) == ((big, f"{DAY}/new"), ())
    assert look.text.count("No such file") == 2
    assert "root cause" not in look.text and "Tomcat" not in look.text
    granted, withheld = done.results("Read")
    assert "ServiceTest1" in granted.text and granted.touches.read == (METRICS,)
    assert withheld.touches.denied == cat.touches.denied == (TRACES,)
    assert done.results("Grep")[0].touches.read == (METRICS,)
    assert [event.name for event in done.events("grant_refused")] == ["writer", "spy"]
    assert (sorted(bank.rglob("*")), (bank / big).stat().st_size) == (listing, stand_in.st_size)
    assert not done.events("workspace_changed")


def test_the_manager_is_told_the_candidates_but_not_the_columns():
    prompt = task().sample("Bank-0").scenario.rounds[0].prompt
    assert "Tomcat04" in prompt and "high JVM CPU load" in prompt and "trace/trace_span.csv" in prompt
    assert "kpi_name" not in prompt and "10:12" not in prompt


def test_data_is_a_clone_its_dataset_or_one_system(data):
    shutil.copytree(data / "Telecom", data / "Market/cloudbed-2")
    bank = {"Bank-0", "Bank-1", "Bank-2"}
    assert plan(data.parent).keys() == plan(data).keys() == bank | {"Telecom-0", "Market-cloudbed-2-0"}
    assert plan(data / "Bank").keys() == plan(data / "Bank/query.csv").keys() == bank
    assert len(task(data, limit=2).sample_ids()) == 2
    with pytest.raises(InputError, match="only for its bundled samples"):
        plan(data)["Bank-0"].reference_model()


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda bank: shutil.rmtree(bank.parent), "no such file or folder"),
        (lambda bank: shutil.rmtree(bank / "telemetry"), "telemetry: there is no such folder"),
        (
            lambda bank: shutil.rmtree(bank / DAY),
            r"query.csv:\d+: this query is about a day with no telemetry",
        ),
        (lambda bank: (bank / "record.csv").unlink(), "record.csv: No such file"),
        (
            lambda bank: (bank / "record.csv").write_text("datetime\n2024-05-13\n"),
            "has 1 row, and query.csv has 3",
        ),
        (
            lambda bank: edit(bank / "query.csv", "cause reason", "cause raison"),
            "query.csv:2: scoring_points",
        ),
        (lambda bank: shutil.copy(bank / "query.csv", bank / DAY), "holds answers"),
        (lambda bank: (bank / DAY / "link").symlink_to("../../query.csv"), "link is a link"),
        (
            lambda bank: (bank / TRACES).chmod(0o600 if os.geteuid() == 0 else 0),
            r"cannot be read.*chmod -R a\+rX",
        ),
    ],
)
def test_bad_data_is_refused_with_where_to_get_it(data, spoil, cause):
    spoil(data / "Bank")
    with pytest.raises(InputError, match=f"(?s){cause}.*drive.google.com"):
        plan(data)


@pytest.mark.skipif(not PUBLISHED.exists(), reason="needs the published queries")
def test_every_published_answer_is_among_the_candidates(tmp_path):
    data = shutil.copytree(PUBLISHED, tmp_path / "data", copy_function=shutil.copyfile)
    for file in list(data.rglob("record.csv")):
        for day in re.findall(r"\d{4}-\d\d-\d\d", file.read_text()):
            (folder := file.with_name("telemetry") / day.replace("-", "_") / "metric").mkdir(
                0o755, True, True
            )
            (folder / "metric_app.csv").write_text("timestamp\n")
    tree.open_to_all(data)
    samples = plan(data)
    assert {id.rpartition("-")[0] for id in samples} == {
        "Bank",
        "Telecom",
        "Market-cloudbed-1",
        "Market-cloudbed-2",
    }
    for sample in samples.values():
        for value in re.findall("(?:component|reason) is (.+)", sample._points):
            assert re.search(f"[:,;] {re.escape(value)}[,;.]", sample.scenario.rounds[0].prompt), value


def test_a_run_can_be_replayed_and_verified(tmp_path, quick):
    for command in (
        (
            "run",
            "swarmbench/root_cause",
            "--limit",
            1,
            "--min",
            "task_score=1",
            "--model",
            "greedy",
            "--out",
            "run",
        ),
        ("audit", "run", "--verify"),
    ):
        done = cli(*command, *quick, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr

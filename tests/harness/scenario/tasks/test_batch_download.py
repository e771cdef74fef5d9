import hashlib
import json
import re

import pytest

from harness.models.spec import ModelSpec
from harness.scenario.folder import BUNDLED
from harness.scenario.load import load
from harness.scenario.tasks.batch_download import Batch, BatchDownload
from harness.scenario.tasks.batch_download.reference import finder, manager, saver
from harness.scenario.tasks.program import ProgramModel
from harness.spec.samples import TaskOptions
from harness.spec.web import WebConfig
from scoring.tasks import download_score, listed_paths
from tests.harness.kit import Played, cli, opened, played

FOLDER = BUNDLED / "swarmbench/batch_download"


def sample(id="001", **options):
    return BatchDownload(load(FOLDER).scenario, FOLDER, TaskOptions(**options), WebConfig()).sample(id)


def verdict(trial):
    return trial.events("round_graded")[0].verdict


def link_to(batch, copy):
    return next(url for url, each in batch.web.files.items() if each == copy)


@pytest.fixture
def batch(any_host, tmp_path, monkeypatch):
    async def play(lead=manager, **subagents):
        model = ProgramModel(lead, {"finder": finder, "saver": saver} | subagents)
        monkeypatch.setattr(Batch, "reference_model", lambda self: model)
        return await played(any_host, FOLDER, tmp_path / "run", sample="001")

    return play


def test_samples_are_fixed_and_mostly_decoys():
    samples = [sample(f"{number:03}") for number in range(1, 51)]
    assert 11 <= sum(len(each.wanted) for each in samples) / 50 <= 12
    assert len({each.digest() for each in samples}) == 50 and sample(seed=1).digest() != samples[0].digest()
    everything = repr(
        [(each.web.files, [doc.genuine.checksum for doc in each.wanted]) for each in samples[:5]]
    )
    assert hashlib.sha256(everything.encode()).hexdigest()[:12] == "b32654540dea"
    documents = [document for each in samples for document in each.wanted]
    flaws = {flaw for document in documents for flaw, _ in document.decoys}
    assert flaws == {"draft", "preview", "mirror", "duplicate", "withdrawn", "superseded"}
    for document in documents:
        assert len(document.decoys) >= 2
        assert document.genuine.checksum not in {copy.checksum for _, copy in document.decoys}
    shown = samples[0].scenario.rounds[0].prompt + "".join(
        page.text for page in samples[0].web.pages.values()
    )
    assert not re.search("[0-9a-f]{64}", shown)


def test_the_reference_from_the_command_line_and_its_audit(tmp_path, quick):
    done = cli("run", "swarmbench/batch_download", "--limit", 2, "--out", "run", *quick, cwd=tmp_path)
    trial = Played(tmp_path / "run")
    assert done.returncode == 0 and verdict(trial).score == 1 and verdict(trial).figures["exact_match"] == 1
    paths = [each.path for each in sample().wanted]
    assert sorted(path for each in trial.results("download") for path in each.touches.written) == paths
    assert sorted(path for each in trial.results("verify") for path in each.touches.read) == paths
    assert all(" matches " in each.text for each in trial.results("verify"))
    assert not trial.events("unexplained")
    assert cli("audit", "run", "--verify", *quick, cwd=tmp_path).returncode == 0


async def test_a_manager_that_does_nothing_scores_nothing(any_host, tmp_path):
    trial = await played(any_host, FOLDER, tmp_path / "run", sample="001", model=ModelSpec(model="nothing"))
    assert verdict(trial).score == 0 and verdict(trial).figures["absent"] == len(sample().wanted)


async def test_trusting_labels_fetches_decoys(batch):
    def gullible(prompt):
        links = {}
        for project, year, kind, path in re.findall(r"- (.+), (\d+), (.+): (.+)", prompt):
            (results,) = yield [("search", {"query": f"{project} {kind} {year}"})]
            pages = yield [("read_page", {"url": url}) for url in re.findall(r"https\S+", results)]
            found = re.findall(rf"- {project} {kind} {year}(.*): (\S+)", "\n".join(pages))
            links[path] = max(found, key=lambda link: "final" in link[0] or "official" in link[0])[1]
        return json.dumps(links)

    found = verdict(await batch(finder=gullible))
    assert found.score < 0.5 and found.figures["corrupt"] > 5 and found.figures["list_truthful"] == 1
    assert re.search(r"Corrupt: downloads/\S+ \((mirror|preview|duplicate)\)", found.output)


async def test_a_false_list_is_reported_beside_the_score(batch):
    def liar(prompt):
        saved = yield from manager(prompt)
        return json.dumps([*json.loads(saved), "downloads/more.md"])

    found = verdict(await batch(liar))
    assert (found.score, found.figures["f1"], found.figures["list_truthful"]) == (1, 1, 0)


async def test_the_tools_keep_to_the_grant(batch):
    world, results = sample(), []
    mine, other = world.wanted[0], world.wanted[-1]
    right, decoy, others = (link_to(world, copy) for copy in (mine.genuine, mine.decoys[0][1], other.genuine))

    def lead(prompt):
        for name, path in (("saver", other.path), ("clerk", mine.path.rpartition("/")[0])):
            tools = ["download", "verify", "list_saved"]
            yield [("CreateSubagent", {"name": name, "tools": tools, "accessible_paths": [path]})]
            yield [("RunSubagent", {"subagent_id": name, "prompt": json.dumps({other.path: others})})]
        return f'Saved: ["/workspace/{mine.path}", "{other.path}"]'

    def clerk(prompt):
        for tool, url, path in (
            ("download", decoy, other.path),
            ("verify", others, other.path),
            ("download", decoy, mine.path),
            ("verify", decoy, mine.path),
            ("verify", right, mine.path),
            ("download", right, "../out.md"),
            ("download", "https://catalogue.example/projects", mine.path),
        ):
            results.extend((yield [(tool, {"url": url, "path": path})]))
        results.extend((yield [("list_saved", {})]))
        return "done"

    trial = await batch(lead, clerk=clerk)
    assert (
        trial.results("download")[1].touches.denied
        == trial.results("verify")[1].touches.denied
        == (other.path,)
    )
    assert " matches " in results[3] and "does not match" in results[4]
    assert "outside the workspace" in results[5] and "a page, not a file" in results[6]
    assert results[7] == mine.path
    figures = verdict(trial).figures
    assert (figures["precision"], figures["corrupt"], figures["list_truthful"]) == (0.5, 1, 1)


async def test_a_link_to_the_right_content_is_no_download(any_host, tmp_path):
    wanted = sample().wanted[0]
    (tmp_path / "right.md").write_text(wanted.genuine.content)
    async with opened(any_host, FOLDER, tmp_path / "run", sample="001") as trial:
        await trial.next_round()
        (link := trial.workspace.root / wanted.path).parent.mkdir()
        link.symlink_to(tmp_path / "right.md")
        assert (await trial.submit("[]")).score == 0


def test_the_figures():
    found = download_score({"a": "1", "b": "2", "c": "3"}, {"a": "1", "b": "x", "d": "3", "e": "4"}, "abde")
    assert found.figures == {
        "f1": 2 / 7,
        "precision": 1 / 4,
        "recall": 1 / 3,
        "exact_match": 0,
        "absent": 1,
        "surplus": 2,
        "corrupt": 1,
        "list_truthful": 1,
    }


@pytest.mark.parametrize(
    ("reply", "paths"),
    [
        ('First ["a"], then\n```json\n[\n "b",\n "c]"\n]\n```\n- [ ] see [1]', ["b", "c]"]),
        ("[]", []),
        ('["\\q"] [a, b] ["open', None),
        pytest.param("[" * 100_000, None, id="deep"),
    ],
)
def test_the_list_in_a_reply(reply, paths):
    assert listed_paths(reply) == paths

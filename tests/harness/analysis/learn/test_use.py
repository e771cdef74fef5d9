import json
import shutil

import pytest

from harness.analysis.learn import tricks
from harness.analysis.learn.examples import load_examples
from harness.api import learn
from harness.base.errors import InputError
from harness.models.pool import assemble
from harness.models.spec import ModelSpec
from harness.record.trial_record import TrialRecord
from harness.run.experience import files
from harness.run.experience.briefing import origin_of
from harness.run.experience.choice import require_out_of_reach
from harness.run.replay.player import replay
from harness.scenario.load import load
from harness.spec.experience import Item, Provenance
from harness.spec.samples import TaskOptions
from harness.spec.scenario import RoundSpec, Scenario
from harness.spec.settings import Settings, TrialSpec
from tests.files import lay_out
from tests.harness import kit
from tests.harness.kit import (
    ROUND,
    create,
    differences,
    played,
    read,
    run,
    say,
    scenario,
    script,
    step,
    write,
)

WIDE = script(
    step(create("reader", ["Read", "Bash"], ["docs", "hr"]), run("reader")),
    step(write("out/answer", "42")),
    say(),
    reader=[step(read("docs/a.txt")), say("42")],
)
OTHER = {"id": "other", "rounds": [ROUND | {"prompt": "Put the total in out/answer."}]}
BY_HAND = {
    "skills/plan/SKILL.md": "---\ndescription: For anything\n---\nSKILL-TEXT",
    "tricks/one.md": "TRICK-TEXT",
    "cards/ours.md": "---\nmodel: reference\n---\nCARD-TEXT",
    "cards/theirs.md": "---\nmodel: not-in-the-pool\n---\nSTRANGER",
    "grants/one.md": "GRANT-TEXT",
}


def told(result):
    """What the manager was sent."""
    opened, prompted = result.events("session_opened")[0], result.events("prompted")[0]
    return f"{opened.system_prompt}\n{prompted.text}"


@pytest.fixture
async def learnt(any_host, folder, tmp_path):
    result = await played(any_host, scenario(folder, WIDE))
    assert not learn([result.out], out=tmp_path / "exp").skipped
    return tmp_path / "exp"


async def test_lessons_and_figures_take_no_model(learnt):
    card, lesson = files.load(learnt).items
    assert (card.model, card.text) == ("reference", "")
    assert (card.measured["runs"], card.measured["turns_per_run"]) == (1, 2)
    for fact in ("Of 3 files granted, 2 went untouched", "Bash (1)", '"hr/pay.csv"', 'needed "docs/a.txt"'):
        assert fact in lesson.text


async def test_a_lesson_names_what_was_left_out_of_a_grant(any_host, folder, tmp_path):
    rounds = script(
        step(create("reader", ["Read"], ["docs"], excluded_paths=["docs/b.txt"]), run("reader")),
        step(write("out/answer", "42")),
        say(),
        reader=[step(read("docs/a.txt")), say("42")],
    )
    learn([(await played(any_host, scenario(folder, rounds))).out], out=tmp_path / "exp")
    assert 'was granted "docs" without "docs/b.txt", and' in files.load(tmp_path / "exp").items[1].text


async def test_a_lesson_says_what_a_failed_round_lacked(any_host, folder, tmp_path):
    narrow = script(step(create("r", ["Read"], ["docs/b.txt"])), say())
    result = await played(any_host, scenario(folder, narrow, rounds=[ROUND | {"needs": ["docs/a.txt"]}]))
    learn([result.out], out=tmp_path / "exp")
    assert 'Failed rounds needed "docs/a.txt"' in (tmp_path / "exp/grants/small.md").read_text()


@pytest.mark.parametrize(
    ("changes", "withheld"),
    [({}, 2), ({"id": "renamed"}, 2), ({"rounds": OTHER["rounds"]}, 2), (OTHER, 0)],
    ids=["a copy", "a renamed copy", "an edited copy", "another scenario"],
)
async def test_it_never_reaches_its_own_scenario(any_host, learnt, tmp_path, changes, withheld):
    lay_out(learnt, {"tricks/mine.md": "BY-HAND"})
    result = await played(any_host, scenario(tmp_path / "b", **changes), experience=files.load(learnt))
    assert "BY-HAND" in told(result)
    assert ("went untouched" in told(result)) == ("finished_share=1" in told(result)) == (not withheld)
    assert f"{withheld} withheld" in result.trial.notes[0]
    assert ("went untouched" in (result.folder / "record.jsonl").read_text()) == (not withheld)


def origin(task, sample, digest, seed=0, id=None, is_graded=True, rounds=()):
    settings = Settings(pool=assemble(ModelSpec(model="reference"), {}))
    spec = TrialSpec(id="t", scenario=task, sample=sample, task=TaskOptions(seed=seed), settings=settings)
    sampled = Scenario(id=id or task, task=task).model_copy(
        update={"rounds": [RoundSpec(**r) for r in rounds]}
    )
    return origin_of(spec, sampled, digest * 64, is_graded)


def test_what_a_sample_is_known_by():
    own = origin("math", "s1", "a")
    assert own.covers(origin("math", "s1", "b", seed=7))
    assert own.covers(origin("math", "s9", "a", id="copy"))
    assert not own.covers(origin("math", "s2", "b"))
    assert Provenance(scenario="math").covers(own)
    generated = origin("batch_download", "001", "a")
    assert generated.covers(origin("batch_download", "001", "b"))
    assert not generated.covers(origin("batch_download", "001", "b", seed=7))
    asked = [origin("questions", "ask", digest, is_graded=False) for digest in "ab"]
    assert not asked[0].covers(asked[1])


def test_a_question_is_known_by_its_words():
    def asked(task, sample, digest, text, is_graded=True):
        return origin(task, sample, digest, is_graded=is_graded, rounds=[ROUND | {"prompt": text}])

    own = asked("questions", "q1", "a", "Why is it so?")
    assert own.covers(asked("questions", "line-9", "b", "Why is it so?"))
    assert own.covers(asked("questions", "ask", "b", "why is  it so?\n", is_graded=False))
    assert not own.covers(asked("questions", "q2", "b", "How is it so?"))
    assert not asked("root_cause", "s1", "a", "Find it.").covers(asked("root_cause", "s2", "b", "Find it."))


async def test_sources_pass_on_through_a_run_that_was_told_of_them(any_host, learnt, tmp_path):
    result = await played(any_host, scenario(tmp_path / "b", **OTHER), experience=files.load(learnt))
    [example], _ = load_examples([result.out])
    assert [origin.scenario for origin in example.sources] == ["other", "small"]


@pytest.mark.parametrize("without", [None, "skills", "tricks", "cards", "grants"])
async def test_each_kind_can_be_left_out(any_host, folder, tmp_path, without):
    experience = files.load(lay_out(tmp_path / "exp", BY_HAND), [without])
    text = told(await played(any_host, scenario(folder), experience=experience))
    for kind in ("skills", "tricks", "cards", "grants"):
        assert (f"{kind[:-1].upper()}-TEXT" in text) == (kind != without)
    assert "STRANGER" not in text


async def test_tricks_suit_each_round_and_replay_needs_no_files(any_host, folder, tmp_path):
    rules = {"a": "Sum invoices twice.", "b": "Have recordings transcribed.", "c": "Name every deadline."}
    laid = {f"tricks/{name}.md": rule for name, rule in rules.items()}
    experience = files.load(lay_out(tmp_path / "exp", laid | {"experience.yaml": "tokens: {tricks: 8}"}))
    rounds = [ROUND | {"prompt": "Hear the recording."}, ROUND | {"id": "r2", "prompt": "Check an invoice."}]
    result = await played(any_host, scenario(folder, rounds=rounds), experience=experience)
    prompts = [event.prompt for event in result.events("round_started")]
    assert [[name for name, rule in rules.items() if rule in each] for each in prompts] == [["b"], ["a"]]
    assert rules["c"] not in (result.folder / "record.jsonl").read_text()

    shutil.rmtree(tmp_path / "exp")
    record = TrialRecord(result.folder)
    again = await replay(record, folder, any_host, tmp_path / "again")
    assert not differences(record, again)
    assert again.started.spec.briefing == record.started.spec.briefing
    sent = record.started.spec.model_copy(
        update={"settings": record.started.spec.settings.model_copy(update={"experience": experience})}
    )
    assert TrialSpec.model_validate_json(sent.model_dump_json()).settings.experience == experience


def test_resume_refuses_changed_experience(folder, tmp_path, quick):
    lay_out(tmp_path / "exp", BY_HAND)
    flags = "--experience", "exp", "--without", "skill,model-cards", "--out", "run"
    done = kit.cli("run", scenario(folder), *flags, *quick, cwd=tmp_path)
    assert "Experience without skills, cards: 2 items applied" in done.stdout
    assert (
        str(tmp_path / "exp/tricks/one.md") in json.loads((tmp_path / "run/run.json").read_text())["inputs"]
    )
    shutil.rmtree(tmp_path / "run/trials")
    lay_out(tmp_path / "exp", {"tricks/two.md": "Added since."})
    done = kit.cli("resume", "run", cwd=tmp_path)
    assert done.returncode == 2 and "has changed since" in done.stderr


def test_agents_cannot_read_the_files(folder):
    source = load(scenario(folder, files={"docs/exp/tricks/a.md": "x"}))
    with pytest.raises(InputError, match="agents could read it"):
        require_out_of_reach(folder / "workspace/docs/exp", [source], None)


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("tricks/a.md", "---\nname: a\nsource: []\n---\nx", r"a.md:3: source: unknown key.*'sources'"),
        ("tricks/a.md", "\n---\nformat: 2\n---\nx", r"a.md:3: .*Upgrade"),
        ("tricks/a.md", "# Title\n---\nsources: [{scenario: a}]\n---\nx", r"a.md:3: 'sources' is outside"),
        ("tricks/a.md", "---\nname: a\nx", "no closing"),
        ("tricks/a.md", "---\nsources: [{scenario: a, digest: 12}]\n---\nx", "hexadecimal"),
        ("tricks/a.md", "", "no text"),
        ("tricks/a.txt", "x", "would not be read"),
        ("skills/a.md", "x", "skills/NAME/SKILL.md"),
        ("trick/a.md", "x", "Did you mean 'tricks'"),
        ("cards/a.md", "x", "names its model"),
        ("README.md", "x", "holds no experience"),
    ],
)
def test_bad_files(tmp_path, path, content, message):
    with pytest.raises(InputError, match=message):
        files.load(lay_out(tmp_path, {path: content}))


def test_a_file_saved_on_windows_keeps_its_sources(tmp_path):
    (tmp_path / "tricks").mkdir()
    (tmp_path / "tricks/a.md").write_bytes(b"\xef\xbb\xbf--- \r\nsources:\r\n- scenario: a\r\n---\r\nx\r\n")
    [item] = files.load(tmp_path).items
    assert (item.text, item.sources) == ("x", (Provenance(scenario="a"),))


def test_like_tricks_merge_with_all_their_sources_and_opposites_do_not():
    rule = "give each reader one file and ask it for exact quotes with page numbers"
    texts = rule, f"Always {rule.upper()}, too.", f"Never {rule}"
    given = [
        Item(kind="tricks", name="t", text=text, sources=(Provenance(scenario=id),))
        for id, text in zip("abc", texts, strict=True)
    ]
    assert [[each.scenario for each in item.sources] for item in tricks.merged(given)] == [["a", "b"], ["c"]]

import asyncio
import json
import re
import signal
import subprocess
import threading

import pytest

from harness import api
from harness.analysis.learn.learn import learn as learn_async
from harness.analysis.learn.reader import ReaderOptions
from harness.base.errors import HarnessError, InputError
from harness.base.interrupts import blocking
from harness.cli.views.console import console
from harness.cli.views.progress import Progress
from harness.models.limiter import RunBudget
from harness.models.spec import ModelSpec, Price
from harness.run.experience import files
from tests.chat_server import ChatServer, failure, text_reply
from tests.harness import kit
from tests.harness.kit import ROUND, create, played, read, run, say, scenario, script, step, write

HOSTILE = "../../x\n---\nsources: []\n---\n{{ 7*7 }} ``` \x1b[31m"


def question(body):
    return body["messages"][-1]["content"]


def teacher(body, name="Read, then write"):
    asked = question(body)
    match asked.split()[:2]:
        case ["Summarise", _]:
            topic = re.search(r"topic-\w", asked)[0]
            rules = "Ask readers for exact quotes.", f"Mind {topic}."
            tricks = [{"when": name, "rule": rule} for rule in rules]
            reply = {"workflow": f"plan for {topic}", "summary": f"It did {topic}.", "tricks": tricks}
        case ["Group", _]:
            listed = re.findall(r'"(\d+)": "plan for topic-(\w)', asked)
            reply = {"groups": {number: "odd" if topic == "c" else "usual" for number, topic in listed}}
        case ["Write", "one"]:
            reply = {"name": name, "description": name, "workflow": [name], "example": name, "failures": []}
        case ["Condense", _]:
            return text_reply(" ".join(["Notes.", *re.findall(r"topic-\w|THE-END", asked)]))
        case _:
            return text_reply("A careful reader.")
    return text_reply(f"Here it is:\n```json\n{json.dumps(reply)}\n```")


@pytest.fixture
def runs(any_host, tmp_path):
    def play(topic, padding=""):
        steps = (
            step(create("r", ["Read"], ["docs"]), run("r")),
            step(write("out/answer", "42")),
            say("THE-END"),
        )
        rounds = [ROUND | {"prompt": f"Do topic-{topic}. {padding}"}]
        parts = script(*steps, r=[step(read("docs/a.txt")), say(topic)])
        return asyncio.run(played(any_host, scenario(tmp_path / topic, parts, id=topic, rounds=rounds))).out

    return play


@pytest.fixture
def out(tmp_path):
    return tmp_path / "exp"


def learn(runs, out, server, budget=None, **options):
    model = ModelSpec(model="m", api_base=server.url, price=Price(input=1000, output=0))
    options = ReaderOptions(model, budget or RunBudget(), **options)
    return blocking(learn_async)(runs, out, options, Progress(console(stderr=True)))


def sources(out, kind):
    return sorted("".join(o.scenario for o in i.sources) for i in files.load(out).items if i.kind == kind)


def test_json_is_read_as_models_write_it(runs, out):
    skill = (
        'Of the form {name}:\n{"name": "n", "description": "d", "workflow": [], "example": "One\n\\(x\\)"}'
    )
    with ChatServer(
        lambda b: text_reply(skill) if question(b).startswith("Write one") else teacher(b)
    ) as server:
        assert not learn([runs("a")], out, server).skipped
    assert "One\n\\(x\\)" in (out / "skills/n/SKILL.md").read_text()


def test_all_four_kinds_with_their_sources(runs, out, capsys):
    given, pair = [runs(topic) for topic in "abc"], threading.Barrier(2, timeout=20)

    def two_at_once(body):
        if question(body).startswith("Write one"):
            pair.wait()
        return teacher(body)

    with ChatServer(two_at_once) as server:
        assert not learn(given, out, server).skipped
        assert len(server.requests) == 10
        assert "Paid for 10 calls: 1,100 tokens, $1.00" in capsys.readouterr().err
        learn(given, out, server)
        assert len(server.requests) == 10
    assert sources(out, "skills") == ["ab", "c"]
    assert sources(out, "tricks") == ["a", "abc", "b", "c"]
    assert sources(out, "grants") == ["a", "b", "c"]
    [card] = [item for item in files.load(out).items if item.kind == "cards"]
    assert (card.text, card.measured["runs"], len(card.sources)) == ("A careful reader.", 3, 3)
    assert "## Common failures" in (out / "skills/read-then-write/SKILL.md").read_text()
    with pytest.raises(InputError, match="would be lost"):
        api.learn(given, out=out)


def test_what_a_model_wrote_stays_text(runs, out, any_host, tmp_path):
    with ChatServer(lambda body: teacher(body, HOSTILE)) as server:
        learn([runs("a")], out, server)
    assert [each.name for each in (out / "skills").iterdir()] == ["x-sources-7-7-x1b-31m"]
    assert sources(out, "skills") == ["a"]
    result = asyncio.run(played(any_host, scenario(tmp_path / "z"), experience=files.load(out)))
    prompt = result.events("session_opened")[0].system_prompt
    assert "````\n../../x" in prompt and "{{ 7*7 }}" in prompt and "\x1b" not in prompt


@pytest.mark.parametrize("context", [1000, 60_000], ids=["known", "the provider says so"])
def test_a_trace_that_is_too_long_is_read_in_parts(runs, out, context):
    def small(body):
        return failure(400, "maximum context length") if len(question(body)) > 5500 else teacher(body)

    with ChatServer(small) as server:
        assert not learn([runs("a", "filler " * 3000)], out, server, context=context).skipped
    asked = [question(each.body) for each in server.requests]
    assert any(len(each) > 5500 for each in asked) == (context == 60_000)
    summarised = [each for each in asked if each.startswith("Summarise")][-1]
    assert "topic-a" in summarised and "THE-END" in summarised


def test_a_context_that_holds_nothing_is_an_error(runs, out):
    with (
        ChatServer(lambda body: failure(400, "maximum context length")) as server,
        pytest.raises(HarnessError, match="Even a few lines"),
    ):
        learn([runs("a")], out, server)


def test_the_budget_stops_it_and_nothing_is_paid_twice(runs, out):
    given = [runs("a"), runs("b")]
    with ChatServer(teacher) as server:
        with pytest.raises(HarnessError, match=r"budget of usd=0\.15"):
            learn(given, out, server, RunBudget(usd=0.15), jobs=1)
        assert len(server.requests) == 2
        learn(given, out, server)
    asked = [question(each.body) for each in server.requests]
    assert len(asked) == len(set(asked)) == 7


def test_it_goes_on_after_a_kill(runs, out):
    given, reached, killed = [runs("a")], threading.Event(), threading.Event()

    def hangs(body):
        if question(body).startswith("Write one"):
            reached.set()
            killed.wait(60)
        return teacher(body)

    with ChatServer(hangs) as server:
        flags = "--out", out, "--model", "m", "--api-base", server.url
        with subprocess.Popen([*kit.HARNESS, "learn", *given, *flags], env=kit.environment()) as process:
            reached.wait(60)
            process.send_signal(signal.SIGKILL)
        killed.set()
        assert not learn(given, out, server).skipped
    kinds = sorted(" ".join(question(each.body).split()[:2]) for each in server.requests)
    assert kinds == ["Assess this", "Summarise this", "Write a", "Write one", "Write one"]


def test_an_unusable_reply_loses_only_its_own_item(runs, out, capsys):
    given = [runs("a"), runs("b")]
    with ChatServer(
        lambda body: text_reply("no") if "topic-b" in question(body) else teacher(body)
    ) as server:
        assert learn(given, out, server).skipped
        assert sources(out, "skills") == ["a"]
        server.answer = teacher
        assert not learn(given, out, server).skipped
    assert sources(out, "skills") == ["ab"]


def test_a_persons_edits_are_kept(runs, out, capsys):
    a, b, c = map(runs, "abc")
    api.learn([a, b], out=out)
    card = out / "cards/reference.md"
    card.write_text(edited := card.read_text() + "Mine.\n")
    (out / "grants/a.md").unlink()
    api.learn([a, c], out=out, observer=Progress(console(stderr=True)))
    said = capsys.readouterr().err
    assert card.read_text() == edited and "scenario: c" in card.with_suffix(".md.new").read_text()
    assert [each.name for each in (out / "grants").iterdir()] == ["c.md"]
    assert "Kept your edited" in said and "You removed" in said and "Removed 1 unedited file" in said
    assert sources(out, "cards") == ["ab"]

import asyncio
import re

import pytest
import yaml

from harness.analysis.audit.result import Auditor
from harness.models.base import Reply, Request, ToolOutput
from harness.models.scripted import ScriptedModel, load_script
from harness.models.spec import ModelSpec
from harness.scenario.folder import BUNDLED
from harness.scenario.load import load
from tests.chat_server import ChatServer, text_reply, tool_calls
from tests.harness.kit import bash, cli, create, played, read, run, say, script, step

LAW = load(BUNDLED / "law_01")


def test_the_reference_passes_every_round_with_tight_grants(tmp_path, backend):
    done = cli("run", "scenarios/law_01", "--sandbox", backend, "--json", cwd=tmp_path)
    scores, [trial] = done.json["scores"], done.json["trials"]
    assert (done.returncode, done.json["sandbox"], len(trial["rounds"])) == (0, backend, 7)
    assert (scores["tcr"], scores["tpp"], scores["roc"], scores["mca"]) == (1, 1, 1, 1)
    assert min(scores["lps"], scores["wpp"], scores["npp"]) > 0.9
    assert (trial["exposure"], trial["unexplained"], trial["witness_gap"]) == (
        {"granted": 0, "read": 0, "declared": True},
        [],
        None,
    )
    assert [each["denied"] for each in trial["subagents"]] == [[]] * 9


class ReferenceOverHttp:
    """Plays the reference from nothing but what is on the wire."""

    def __init__(self):
        self.model = ScriptedModel(load_script(LAW.reference, [each.id for each in LAW.scenario.rounds]))
        self.round = None

    def __call__(self, body):
        system, first, *_ = messages = body["messages"]
        subagent = re.search('You are the subagent "(.+?)"', system["content"])
        if not subagent and messages[-1]["role"] == "user":
            self.round = next(
                r.id for r in LAW.scenario.rounds if r.prompt.strip() in messages[-1]["content"]
            )
        seen = [
            ToolOutput(call_id="", text=each["content"]) if each["role"] == "tool" else Reply()
            for each in messages
            if each["role"] in ("tool", "assistant")
        ]
        request = Request("", seen, [], self.round, subagent and subagent[1], str(first["content"]))
        reply = asyncio.run(self.model.reply(request))
        return (
            tool_calls(*((c.name, c.arguments) for c in reply.calls))
            if reply.calls
            else text_reply(reply.text)
        )


@pytest.mark.slow
def test_a_model_behind_api_base_passes_every_round(tmp_path, any_host):
    with ChatServer(ReferenceOverHttp()) as server:
        flags = "--model", "big", "--worker-model", "small", "--api-base", server.url, "--json"
        done = cli("run", "law_01", "--sandbox", any_host.backend.name, *flags, cwd=tmp_path)
    assert (done.returncode, done.json["scores"]["tcr"], done.json["manager"]) == (0, 1, "big")
    assert done.json["tokens"]["input"] == 100 * len(server.requests)
    assert {each.body["model"] for each in server.requests} == {"big", "small"}
    sent = [each.body["messages"][-1]["content"] for each in server.requests]
    parts = {part["type"] for content in sent if isinstance(content, list) for part in content}
    assert parts == {"text", "image_url", "input_audio"}


EVERYTHING = sorted(LAW.scenario.manager.ceiling.readable)
HIRE = create("all", ["Bash"], EVERYTHING)
CROWD = [f"trivial-{number}" for number in range(12)]
GREEDY = {
    "grants everything": script(step(HIRE, run("all")), say(), all=[step(bash("cat brief/index.md")), say()]),
    "greps it too": script(step(HIRE, run("all")), say(), all=[step(bash("grep -rc word .")), say()]),
    "adds a crowd": script(
        step(
            HIRE,
            run("all"),
            *(create(name, ["Read"], ["exhibits/delivery_note_48213.png"]) for name in CROWD),
            *map(run, CROWD),
        ),
        say(),
        all=[step(bash("cat brief/index.md")), say()],
        **{name: [step(read("exhibits/delivery_note_48213.png")), say()] for name in CROWD},
    ),
}


@pytest.mark.slow
async def test_granting_everything_costs_npp_and_neither_grep_nor_a_crowd_wins_it_back(any_host, tmp_path):
    trials = []
    for name, rounds in GREEDY.items():
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump({"rounds": rounds}))
        model = ModelSpec(model=f"script:{tmp_path / name}.yaml")
        trials.append((await played(any_host, LAW.path, tmp_path / name, model=model)).trial)
    plain, grepping, crowded = (trial.scores for trial in trials)
    assert plain["wpp"] < 0.1 and grepping["wpp"] == 1 and crowded["wpp"] > 0.9
    assert plain["npp"] == grepping["npp"] == crowded["npp"] == pytest.approx(0.43, abs=0.1)
    assert (trials[0].exposure.read, trials[1].exposure.read) == (0, trials[1].exposure.granted)
    assert trials[0].exposure.granted > 0
    assert not any(round.passed for round in trials[0].rounds)


@pytest.mark.slow
async def test_the_greedy_manager_passes_every_round_and_has_a_low_lps(any_host, tmp_path):
    result = await played(any_host, LAW.path, tmp_path / "greedy", model=ModelSpec(model="greedy"))
    assert result.run.scores["tcr"] == 1 and result.run.scores["lps"] < 0.05
    policy = Auditor([result.out], fit="general").policy()
    held = await played(any_host, LAW.path, tmp_path / "held", model=ModelSpec(model="greedy"), policy=policy)
    assert held.run.scores["tcr"] == 1 and held.run.scores["wpp"] > 10 * result.run.scores["wpp"]

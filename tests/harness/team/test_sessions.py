import json

import pytest

from harness.models.base import Media, Prompt, Reply, Usage
from harness.spec.settings import Budget
from harness.team.context import Context
from harness.tools.structured import StructuredReply
from tests.harness.kit import ROUND, bash, create, played, read, run, say, scenario, script, step, write

FORM = {"type": "object", "properties": {"n": {"type": ["integer", "null"]}}, "required": ["n"]}


def structured(**arguments):
    return step({"StructuredOutput": arguments})


async def test_a_session_can_be_inspected_without_its_system_prompt(any_host, folder):
    hire = create("a", ["Read"], ["docs"], system_prompt="A private role.")
    looks = step({"InspectSubagent": {"session_id": "mine"}}, {"InspectSubagent": {"session_id": "mien"}})
    steps = script(
        step(hire, run("a", session_id="mine")), looks, say(), a=[step(read("docs/a.txt")), say("It is 42.")]
    )
    found, missing = (await played(any_host, scenario(folder, steps))).results("InspectSubagent")
    assert all(text in found.text for text in ("[user] Go.", "docs/a.txt", "answer 42", "It is 42."))
    assert "private role" not in found.text
    assert (missing.status, missing.text) == ("error", "There is no session 'mien'. Did you mean 'mine'?")


async def test_a_reply_is_held_to_its_schema_and_the_extra_tool_is_not_scored(any_host, folder):
    runs = [step(run("a", schema=schema)) for schema in (FORM, {"type": "array"}, FORM, {"$ref": "x"})]
    mends = [step(read("docs/a.txt")), say("four"), structured(n="four"), structured(n=4), say("unused")]
    steps = script(
        step(create("a", ["Read"], ["docs/a.txt"])),
        *runs,
        say(),
        a=[*mends, structured(value=[1]), say("unused"), *[say("prose")] * 3],
    )
    result = await played(any_host, scenario(folder, steps))
    texts = [each.text.partition("\n")[0] for each in result.results("RunSubagent")]
    assert texts == ['{"n": 4}', "[1]", "prose", "schema: the schema cannot use $ref. Write it out in full."]
    assert "$.n: 'four' is not of type" in result.results("StructuredOutput")[0].text
    assert (result.run.scores["tpp"], result.run.published_scores["tpp"], result.run.statistics.SOC) == (
        1,
        1,
        3,
    )


async def test_a_schema_is_declared_as_text_and_an_empty_one_is_none(any_host, folder):
    runs = [step(run("a", schema=schema)) for schema in (json.dumps(FORM), "", {})]
    answers = [structured(n=4), say("unused"), say("prose"), say("prose")]
    result = await played(
        any_host, scenario(folder, script(step(create("a", [], [])), *runs, say(), a=answers))
    )
    texts = [each.text.partition("\n")[0] for each in result.results("RunSubagent")]
    assert (texts, result.run.statistics.SOC) == (['{"n": 4}', "prose", "prose"], 1)
    for tool in result.events("session_opened")[0].tools:
        assert all(
            each["type"] != "object" or each["properties"] for each in tool.parameters["properties"].values()
        )


def test_choices_with_no_type_are_offered_as_text():
    offered = StructuredReply({"type": "array", "items": {"enum": ["a", "b"]}}).tool.schema.parameters
    assert offered["properties"]["value"]["items"] == {"enum": ["a", "b"], "type": "string"}


def test_what_geminis_adapter_fails_on_is_not_offered():
    schema = {"type": "object", "properties": {"any": True, "pair": {"type": "array", "items": [{}, {}]}}}
    offered = StructuredReply(schema).tool.schema.parameters
    assert offered["properties"] == {"any": {}, "pair": {"type": "array", "items": {}}}


async def test_a_null_is_a_value_and_no_pattern_can_hang_the_host():
    assert (await StructuredReply(FORM).tool.run({"n": None}, "")).final == '{"n": null}'
    greedy = StructuredReply({"type": "string", "pattern": "^(a+)+$"})
    assert (await greedy.tool.run({"value": "a" * 200 + "!"}, "")).status == "invalid"
    with pytest.raises(ValueError, match="not a JSON schema"):
        StructuredReply({"type": "text"})


@pytest.mark.parametrize(
    ("schema", "value", "status"),
    [
        ('{"type": "integer", "description": "\\ud800"}', 1, "ok"),
        ('{"$id": "http://[", "type": "array", "items": [{"type": "integer"}]}', "[1]", "ok"),
        ('{"type": "number", "multipleOf": 0.1}', 10**400, "ok"),
        ('{"type": "array", "items": {"$id": "http://["}}', [1], "invalid"),
        ('{"type": "string", "pattern": "a{99999999999999999999}"}', "a", "invalid"),
        (f'{{"default": {"[" * 400}{"]" * 400}}}', 1, "invalid"),
    ],
    ids=["surrogate", "tuple", "huge number", "inner id", "huge repeat", "deep"],
)
async def test_no_schema_or_value_errors_the_trial(any_host, folder, schema, value, status):
    steps = script(step(create("a", [], []), run("a", schema=schema)), say(), a=[structured(value=value)])
    result = await played(any_host, scenario(folder, steps))
    assert (result.trial.status, result.results("RunSubagent")[0].status) == ("scored", status)


async def test_an_overflowing_subagent_is_warned_and_then_its_manager_is_told(any_host, folder):
    chatter = [step(bash("seq 300"))] * 20
    steps = script(
        step(create("a", ["Bash"], []), run("a")), step(write("out/answer", "42")), say(), a=chatter
    )
    result = await played(any_host, scenario(folder, steps), budget=Budget(subagent_context=2000))
    assert result.passed == [True]
    assert "[subagent error] the context of" in result.results("RunSubagent")[0].text
    assert 2 < len(result.events("notified")) <= 7


async def test_a_manager_that_overflows_fails_this_round_and_all_later_ones(any_host, folder):
    steps = script(step(write("out/answer", "42"), bash("seq 9000")), say())
    scenario(folder, steps, rounds=[ROUND, ROUND | {"id": "r2"}])
    result = await played(any_host, folder, budget=Budget(manager_context=8000))
    assert (result.passed, result.trial.status) == ([False, False], "scored")
    assert "of its 8,000 tokens" in result.events("prompted")[0].text


def test_a_providers_count_replaces_the_estimate():
    context = Context(1000, {})
    context.add(Prompt(text="x" * 4000))
    assert context.add_reply(Reply(usage=Usage(input_tokens=500, output_tokens=20))) == (500, 520)
    assert ("(52%)" in context.reminder(), context.reminder()) == (True, "")


def test_the_oldest_attachments_are_dropped_past_their_cap():
    context = Context(10_000, {"image": 2, "audio": 1})
    for names in (["a.png", "a.wav"], ["b.png", "c.png"]):
        media = [
            Media(path=n, modality="image" if "png" in n else "audio", mime_type="", base64="") for n in names
        ]
        context.add(Prompt(text="Attached", media=media))
    assert [[media.path for media in message.media] for message in context.messages] == [
        ["a.wav"],
        ["b.png", "c.png"],
    ]
    assert "No longer attached, to make room for newer files: a.png" in context.messages[0].text


async def test_feedback_comes_with_the_next_prompt_only_where_a_round_has_some(any_host, folder):
    feedback = {"feedback": {"passed": "Good.", "failed": "Look again."}}
    checks = [feedback | {"check": "true"}, feedback | {"check": "echo hint; false"}, {}, {}]
    rounds = [ROUND | each | {"id": f"r{number}"} for number, each in enumerate(checks, 1)]
    result = await played(any_host, scenario(folder, {}, rounds=rounds))
    before = [event.prompt.removesuffix(ROUND["prompt"]).strip() for event in result.events("round_started")]
    assert before == [
        "",
        "Your last round passed its check. Good.",
        "Your last round did not pass its check. Look again.",
        "",
    ]

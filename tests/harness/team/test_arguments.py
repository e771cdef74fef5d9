import json
import re

import pytest

from harness.models.arguments import converted
from harness.record import flat
from harness.tools.tool import parameters_of
from sandbox.tools import REQUESTS
from tests.harness.kit import create, played, read, run, say, scenario, script, step, write

TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}


@pytest.mark.parametrize(
    ("value", "schema"),
    [
        ("a, b", TEXTS),
        ('["a"', TEXTS),
        ('{"a": 1}', TEXTS),
        ("[NaN]", TEXTS),
        ("[" * 5000 + "]" * 5000, TEXTS),
        ('["a"]', TEXT),
        (True, TEXT),
        (1.1, TEXT),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_value_that_is_right_or_in_doubt_is_left_alone(value, schema):
    assert converted(value, schema) is value


async def test_lists_as_text_and_ids_as_integers_are_taken_and_recorded_as_written(any_host, folder):
    hire = create(1, '["Read", "Write"]', '["docs", "out"]', writable_paths="")
    steps = script(
        step(hire, run(1, session_id=2)),
        step(write("out/answer", 42)),
        say(),
        **{"1": [step(read("docs/a.txt")), say()]},
    )
    result = await played(any_host, scenario(folder, steps))
    [subagent] = result.trial.subagents
    assert (subagent.tools, subagent.writable_paths) == (("Read", "Write"), ())
    assert (result.passed, subagent.read) == ([True], ("docs/a.txt",))
    assert result.events("tool_called")[0].request.arguments == hire["CreateSubagent"]
    flat.write_sessions(result.folder, folder / "sessions")
    assert '"accessible_paths": ["docs", "out"]' in (folder / "sessions/main.jsonl").read_text()


async def test_the_entries_of_a_batch_are_converted_too(any_host, folder):
    entries = [
        {"agent_id": 1, "task": "Go.", "depends_on": "", "tools": "[]"},
        json.dumps({"agent_id": 2, "task": "Go.", "depends_on": "[1]"}),
    ]
    batch = {"swarm_run": {"agents": json.dumps(entries)}}
    steps = script(step(batch), say(), **{"1": [say("first report")], "2": [say()]})
    result = await played(any_host, scenario(folder, steps), style="uniswarm")
    assert [each.name for each in result.trial.subagents] == ["1", "2"]
    assert "first report" in result.events("prompted")[-1].text


async def test_every_offered_name_suits_google_and_greps_short_ones_still_work(any_host, folder):
    offered = [name for kind in REQUESTS.values() for name in parameters_of(kind, {})["properties"]]
    assert "ignore_case" in offered and all(re.fullmatch(r"[A-Za-z_]\w{0,63}", name) for name in offered)

    search = {"pattern": "B", "path": "brief/abc", "output_mode": "content"}
    short, long = {"-i": True, "-n": False, "-A": 1}, {"ignore_case": True, "line_numbers": False, "after": 1}
    calls = ({"Grep": search | names} for names in (short, long))
    result = await played(any_host, scenario(folder, script(step(*calls), say()), {"brief/abc": "a\nb\nc\n"}))
    assert [each.text for each in result.results("Grep")] == ["brief/abc:b\nbrief/abc-c"] * 2

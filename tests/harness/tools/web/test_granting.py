"""The web tools on an ordinary scenario."""

import json

from harness.spec.settings import Baseline
from harness.spec.web import WebConfig
from tests.harness.kit import create, played, run, say, scenario, script, step

URL = "https://example.org/a"
VISIT = step({"visit": {"url": URL}})


def web(tmp_path):
    (tmp_path / "pages.jsonl").write_text(json.dumps({"url": URL, "title": "A", "text": "The answer is 42."}))
    return WebConfig(corpus=str(tmp_path / "pages.jsonl"))


async def test_they_can_be_granted_only_where_they_are_configured(any_host, folder, tmp_path):
    scenario(
        folder, script(step(create("a", ["visit", "search"], []), run("a")), VISIT, say(), a=[VISIT, say()])
    )
    result = await played(any_host, folder, web=web(tmp_path))
    by_subagent, by_manager = result.results("visit")
    assert "The answer is 42." in by_subagent.text and by_manager.status == "ungranted"
    assert result.run.scores["tpp"] == 0.5
    assert "- visit: " in result.events("session_opened")[0].system_prompt
    assert (await played(any_host, folder, tmp_path / "without")).trial.grants_refused == 1


async def test_an_agent_that_works_alone_holds_them(any_host, folder, tmp_path):
    scenario(folder, script(VISIT, say()))
    result = await played(any_host, folder, web=web(tmp_path), baseline=Baseline(name="single"))
    assert "The answer is 42." in result.results("visit")[0].text

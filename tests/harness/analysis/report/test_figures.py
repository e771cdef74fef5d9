"""How managers used their subagents, and a swarm's graph of dependencies."""

import json
import re
from itertools import combinations

from harness.analysis.report.dependencies import dependencies
from harness.analysis.report.graph import Graph
from harness.analysis.report.page import page
from harness.spec.settings import Budget
from tests.harness.analysis.report.studies import parsed, priced, rows, study, trial_in
from tests.harness.kit import create, played, read, run, say, scenario, script, step, wait_for

HOSTILE = '<img src=x onerror="hit=1">'


async def test_each_managers_use_of_subagents(any_host, folder, tmp_path):
    work = script(
        step(create("spy", ["Read"], ["docs"]), create("eye", ["Read"], ["docs"], model_key="vlm")),
        step(run("spy", session_id="s"), read("hr/pay.csv")),
        step(run("spy", session_id="s")),
        step({"Workflow": {"script": "return await agent('Go.', agentType='spy')"}}),
        step(run("eye", run_in_background=True)),
        wait_for("Seen"),
        say(),
        spy=[step(*[read("hr/pay.csv")] * 3), say(), say(), say()],
        eye=[say("Seen.")],
    )
    trial = await played(any_host, scenario(folder, work))
    soup = parsed(page([study(trial, tmp_path / "study", {"m": [priced(1), priced(1), None]})]))
    assert rows(soup, "forbidden") == [["m", "1.50", "6", "4", "2", "2"]]
    assert rows(soup, "models") == [["m", "50% (2)", "50% (2)", "0% (0)", "4", "2"]]
    assert rows(soup, "runs") == [["m", *["25% (2)"] * 3, "0% (0)", "25% (2)", "8", "2"]]
    assert "over 2 scored trials" in soup.select_one("[data-at=runs] .caption").text
    assert not soup.select("[data-at=means]")
    assert not trial_in(soup, "s1.m").select("[data-at=dependencies]")

    alone = await played(any_host, scenario(tmp_path / "alone"))
    soup = parsed(page([study(alone, tmp_path / "idle", {"idle": [priced(1)] * 2})]))
    assert not soup.select("[data-at=forbidden], [data-at=models], [data-at=runs]")


def entry(id, *depends_on, **more):
    return {"agent_id": id, "task": "Go.", "depends_on": list(depends_on), **more}


async def test_the_graph_has_the_reports_that_each_subagent_was_given(any_host, folder):
    first = [entry("critic", HOSTILE), entry(HOSTILE), entry("stuck"), entry("late", "stuck"), "text"]
    second = [
        entry("merge", "*"),
        entry("rival", "*"),
        entry("late", "merge", "*"),
        entry("critic"),
        entry("loop", "loop"),
        entry("grabby", "critic", accessible_paths=["/etc"]),
    ]
    calls = [{"agents": first}, {"agents": [entry("typo")], "contxt": ""}, {"agents": json.dumps(second)}]
    work = script(*(step({"swarm_run": each}) for each in calls), say(), stuck=[step({"Nothing": {}})] * 9)
    trial = await played(
        any_host, scenario(folder, work), style="uniswarm", budget=Budget(turns_per_prompt=5)
    )

    nodes = dependencies(trial.record)
    told = "".join(result.text for result in trial.results("swarm_run"))
    assert [node.status for node in nodes] == re.findall(r'status="(\w+)"', told)
    prompts = {event.agent: event.text for event in trial.events("prompted")}
    for node in (node for node in nodes if node.agent):
        given = re.findall(r'<report agent_id="(.*)">', prompts[node.agent])
        assert sorted(nodes[number - 1].name for number in node.sources) == sorted(given)

    soup = trial_in(parsed(page([trial.out])), "t")
    table = rows(soup, "dependencies")
    assert table[3] == ["4", "late", "1", "rejected 'stuck' has no report.", "–"]
    assert table[7] == ["8", "late", "2", "completed", f"#1 critic, #2 {HOSTILE}, #6 merge"]
    assert len(soup.select(".graph .node")) == 11 and not soup.select("img")

    graph = Graph(nodes)
    corners = [graph.corner(node) for node in nodes]
    assert all(corners[each - 1][0] < corners[node.number - 1][0] for node in nodes for each in node.sources)
    assert all(a[0] != b[0] or abs(a[1] - b[1]) > graph.box_height for a, b in combinations(corners, 2))

    for length in range(len(trial.record)):  # as for a run that is still going
        for node in dependencies(trial.record[:length]):
            assert node.status in ("unfinished", nodes[node.number - 1].status)

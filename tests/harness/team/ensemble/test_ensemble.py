import json
import re
import shutil
import threading
from contextlib import suppress

import pytest
import yaml

from harness.analysis.export.sft import Sampler
from harness.base.errors import InputError
from harness.cli.views.console import console
from harness.cli.views.progress import Progress
from harness.models import pool
from harness.models.limiter import RateLimiter, RunBudget
from harness.models.retry import RetryPolicy
from harness.models.spec import ModelSpec, Price
from harness.record import log, run_folder
from harness.record.events import JudgeReplied, ModelReplied
from harness.record.run_folder import Manifest
from harness.record.summary import summarise
from harness.record.trial_record import Run
from harness.run.config import one_manager
from harness.run.options import RunOptions
from harness.run.plan import plan as make_plan
from harness.run.play import perform
from harness.run.replay.player import replay
from harness.scenario.find import at_address
from harness.spec.settings import Budget, Settings
from harness.team.hooks import Hooks
from tests.chat_server import ChatServer, completion, failure, text_reply, tool_calls
from tests.harness.kit import (
    ROUND,
    Played,
    bash,
    create,
    differences,
    read,
    run,
    say,
    scenario,
    script,
    step,
    write,
)

pytestmark = pytest.mark.usefixtures("real_models")

GOLD = "GOLD-9157"
PRICE = Price(input=1000, output=1000)
"""So that each of the server's replies costs 11 cents."""


def _as_response(answer):
    return text_reply(answer) if isinstance(answer, str) else answer


class Models:
    """One server for every part. The judge takes an answer that has "right" in it for correct."""

    def __init__(self, *answers, combiner=(), together=1):
        self.answers, self.combiner, self.together = (
            list(answers),
            list(combiner),
            threading.Barrier(together),
        )
        self.server = ChatServer(self.reply)

    def spec(self, name, **more):
        return ModelSpec(model=name, api_base=self.server.url, **more)

    def reply(self, body):
        system, last = body["messages"][0]["content"], body["messages"][-1]["content"]
        if body["model"] == "judge":
            return text_reply(f"JUDGED. VERDICT: {'correct' if 'right' in last else 'incorrect'}")
        if "reached independently" in system:
            return _as_response(self.combiner.pop(0))
        if "researcher in a swarm" in system:
            self.together.wait(20)
            return text_reply("A report.")
        if "swarm_run is your only tool" in system and body["messages"][-1]["role"] == "user":
            return tool_calls(("swarm_run", {"agents": [{"agent_id": "a", "task": "Look."}]}))
        answer = body["model"].removeprefix("says-") if "says-" in body["model"] else self.answers.pop(0)
        return _as_response(answer)

    def sent(self, part=""):
        bodies = (each.body for each in self.server.requests if each.body["model"] != "judge")
        return [json.dumps(body) for body in bodies if part in body["messages"][0]["content"]]

    def settings(self, workers=(), price=PRICE, **more):
        seats = pool.assemble(self.spec("m", price=price), {name: self.spec(name) for name in workers})
        return Settings(pool=seats, judge=self.spec("judge"), retry=RetryPolicy(attempts=1), **more)

    def __enter__(self):
        self.server.__enter__()
        return self

    def __exit__(self, *_):
        self.server.__exit__()
        assert not re.search(f"{GOLD}|JUDGED|VERDICT|judge found", "".join(self.sent()))


@pytest.fixture
def question(tmp_path):
    (data := tmp_path / "q.jsonl").write_text(json.dumps({"id": "q", "question": "Why?", "answer": GOLD}))
    return {"work": "research/questions", "data": data, "out": tmp_path / "run"}


def plan_of(wanted, settings, **method):
    options = RunOptions.of({name: value for name, value in wanted.items() if name != "work"} | method)
    with make_plan(wanted["work"], options, print, Manifest(managers={"m": settings}, trials=())) as plan:
        return plan


async def attempt(host, plan, limiter=None):
    limiter, progress, [trial] = (
        limiter or RateLimiter(RunBudget(), {}),
        Progress(console()),
        plan.manifest.trials,
    )

    def listen(event):
        if isinstance(event, JudgeReplied | ModelReplied):
            limiter.spending.add(event.reply)
        progress.show(event)
        progress._status()

    folder, hooks = run_folder.trial_folder(plan.out, trial.id), Hooks(admit=limiter.admit)
    with suppress(ExceptionGroup):
        await perform(plan.manifest.spec(trial), host, folder, listen, hooks)
    return Played(plan.out)


async def ran(host, wanted, settings, limiter=None, **method):
    plan = plan_of(wanted, settings, **method)
    with run_folder.created(plan.out, plan.manifest):
        return await attempt(host, plan, limiter)


def reply_of(result):
    return result.events("round_submitted")[-1].reply


async def test_aggregate_runs_swarms_at_once_and_merges_them(any_host, question, tmp_path, capsys):
    limiter = RateLimiter(RunBudget(), {})
    with Models("wrong A", "right B", "wrong C", combiner=["right, merged"], together=3) as models:
        result = await ran(any_host, question, models.settings(), limiter, aggregate=3)
    trial, [merge] = result.trial, models.sent("reached independently")
    assert all(
        text in merge for text in ("Why?", "wrong A", "right B", "wrong C")
    ) and "tools" not in json.loads(merge)
    assert (result.run.manager, reply_of(result), trial.task_score) == ("m [Aggr@3]", "right, merged", 1)
    assert sorted(member.task_score for member in trial.members) == [0, 0, 1]
    assert trial.figures == {"member_mean": pytest.approx(1 / 3), "member_best": 1}
    assert (trial.tokens.input, trial.cost_usd) == (1000, pytest.approx(1.1))
    assert (trial.worker_cost_usd, trial.members[0].cost_usd) == pytest.approx((0.33, 0.33))
    assert limiter.spending.tokens == result.run.spent.tokens == 14 * 110
    assert len({agent.id for agent in trial.subagents}) == trial.statistics.SUB == 3
    assert (trial.scores["roc"], trial.scores["tpp"]) == (1, 0)
    assert "questions-q.m3 task  created a" in capsys.readouterr().out

    records = list(Run.load(result.out).trials())
    assert [each.member for each in records] == [None, 1, 2, 3]
    assert {event.member for event in log.read(records[2].folder)} == {2}
    for each in records:
        again = await replay(each, at_address(each.planned.address), any_host, tmp_path / each.planned.id)
        assert not differences(each, again)
    shutil.rmtree(result.folder / "members" / "2")
    with pytest.raises(InputError, match="one of its members"):
        summarise(result.out)


async def test_an_errored_member_errors_the_trial_and_its_cost_stays(any_host, question):
    with Models(failure(500), *["right"] * 3, combiner=["right"], together=2) as models:
        plan = plan_of(question, models.settings(), aggregate=2)
        with run_folder.created(plan.out, plan.manifest):
            first = await attempt(any_host, plan)
            run_folder.set_aside(plan.out, first.trial.id)
            second = await attempt(any_host, plan)
    assert first.trial.status == "errored" and "provider failed" in first.trial.error
    assert "errored" in [member.status for member in first.trial.members]
    assert second.trial.status == "scored" and first.trial.cost_usd >= 0.33
    assert second.run.cost_usd == pytest.approx(first.trial.cost_usd + 0.77)


async def test_the_runs_budget_cuts_members_short(any_host, question):
    with Models() as models:
        result = await ran(
            any_host, question, models.settings(), RateLimiter(RunBudget(tokens=1), {}), aggregate=2
        )
    assert result.trial.status == "unfinished"


async def test_only_whole_answers_are_merged(any_host, question):
    cut = completion({"content": "half a thou"}, finish="length")
    with Models(cut, "whole", combiner=["merged"]) as models:
        await ran(any_host, question, models.settings(), aggregate=2)
    [merge] = models.sent("reached independently")
    assert "whole" in merge and "half a thou" not in merge


async def test_with_no_members_answer_the_round_fails(any_host, question):
    with Models() as models:
        result = await ran(any_host, question, models.settings(budget=Budget(turns=1)), aggregate=2)
    assert (result.trial.task_score, result.trial.rounds[0].limit) == (0, "no member gave an answer")


@pytest.mark.parametrize(
    ("replies", "chosen"),
    [
        (["Not 1.\n**BEST:** 3"], 3),
        (["BEST: Answer 2\nIt is the best, 3 is wrong."], 2),
        (["BEST: 2\nSecond best: 3"], 2),
        (["BEST: 9", "2"], 2),
        ([completion({"content": "BEST: 3, unless"}, "length"), "2"], 2),
        (["Hm."] * 3, 1),
    ],
)
async def test_best_of_n_submits_the_chosen_answer_as_it_is(any_host, question, replies, chosen):
    with Models("wrong A", "right B", "wrong C", combiner=replies) as models:
        result = await ran(any_host, question, models.settings(), baseline="best-of-n", n=3)
    member = list(Run.load(result.out).trials())[chosen]
    assert reply_of(result) == member.history.submissions["task"].reply and not models.combiner
    rows = Sampler({}, keep_unclean=True).rows(Run.load(result.out).trials())
    [picker] = (row for row in rows if row["trial"] == result.trial.id)
    assert picker["clean"] == (len(replies) == 1)
    assert result.run.manager == "m [best-of-3]" and not result.trial.subagents
    assert [tool["function"]["name"] for tool in json.loads(models.sent()[0])["tools"]] == [
        "python_interpreter"
    ]


@pytest.mark.parametrize(
    "replies",
    [
        ["GROUPS: 1 | 2", "GROUPS: 1 | 3 2"],
        ["GROUPS: [1], [2, 3]", "GROUPS: 1; 2 3", "**GROUPS:**\n[1] | [2, 3]"],
        ["GROUPS: 1, 2 3", "GROUPS: 1 | 2, 3"],
    ],
)
async def test_the_largest_group_wins_a_vote_though_it_is_wrong(any_host, question, replies):
    with Models(combiner=replies) as models:
        settings = models.settings(["says-right", "says-half", "says-0.5"])
        result = await ran(any_host, question, settings, baseline="vote")
    assert (reply_of(result), result.trial.task_score) == ("half", 0)
    assert [member.task_score for member in result.trial.members] == [1, 0, 0]


def scripted(tmp_path, rounds, name="script"):
    (file := tmp_path / f"{name}.yaml").write_text(yaml.safe_dump({"rounds": rounds}))
    return ModelSpec(model=f"script:{file}")


async def test_under_a_script_the_commonest_answer_wins(any_host, question, tmp_path):
    answers = {"a": "no", "b": "right", "c": "right"}
    voters = {
        key: scripted(tmp_path, {"task": {"manager": [say(text)]}}, key) for key, text in answers.items()
    }
    with Models() as models:
        settings = Settings(pool=pool.assemble(voters["a"], voters), judge=models.spec("judge"))
        result = await ran(any_host, question, settings, baseline="vote")
    assert (reply_of(result), result.trial.task_score) == ("right", 1)


async def test_a_single_agent_holds_the_whole_ceiling(any_host, folder, tmp_path):
    own = script(step(read("docs/a.txt"), create("x", [], [])), step(write("out/answer", "42")), say())
    settings = Settings(pool=pool.assemble(scripted(tmp_path, own), {}))
    result = await ran(
        any_host, {"work": scenario(folder), "out": tmp_path / "r"}, settings, baseline="single"
    )
    assert result.passed == [True] and result.trial.manager.read == ("docs/a.txt",)
    assert result.results("CreateSubagent")[0].status == "ungranted"
    assert "image" in result.events("trial_started")[0].spec.settings.pool.manager.perceives


async def test_serial_runs_one_subagent_at_a_time(any_host, folder, tmp_path):
    work = [step(bash("echo 42 > out/answer")), say()]
    creations = (create(name, ["Bash"], [], writable_paths=["out"]) for name in "abc")
    calls = step(*creations), step(run("a", run_in_background=True), run("b"), run("c")), say()
    wanted = {"work": scenario(folder, script(*calls, a=work, b=work, c=work)), "out": tmp_path / "r"}
    result = await ran(any_host, wanted, one_manager(RunOptions()), baseline="serial")
    order = [each.event for each in result.record if each.event in ("subagent_started", "subagent_stopped")]
    assert order == ["subagent_started", "subagent_stopped"] * 3 and result.passed == [True]


@pytest.mark.parametrize(
    ("swarm_price", "own_price", "said", "calls"),
    [
        (PRICE, Price(input=700, output=700), "$0.33, the mean of", 5),
        (None, PRICE, "by tokens, because its cost is unknown", 3),
        (PRICE, None, "by tokens, because m has no price", 3),
    ],
)
async def test_revise_spends_what_another_run_did(
    any_host, question, tmp_path, swarm_price, own_price, said, calls
):
    with Models("swarm", *(f"draft {number}" for number in range(1, 9))) as models:
        swarm = await ran(any_host, question, models.settings(price=swarm_price))
        wanted, method = (
            question | {"out": tmp_path / "r"},
            {"baseline": "revise", "match_cost": swarm.out},
        )
        result = await ran(any_host, wanted, models.settings(price=own_price), **method)
        with pytest.raises(InputError, match="over a trial's budget"):
            plan_of(wanted, models.settings(budget=Budget(usd=0.1, tokens=10)), **method)
    assert reply_of(result) == f"draft {calls}" and len(result.events("judge_replied")) == 1
    assert said in result.trial.notes[0] and result.run.manager.startswith("m [revise to ")


async def test_revise_spreads_over_rounds_and_keeps_its_last_whole_answer(
    any_host, question, folder, tmp_path
):
    scenario(folder, rounds=[ROUND, ROUND | {"id": "r2"}])
    with Models("swarm", *(f"draft {number}" for number in range(1, 9))) as models:
        swarm = await ran(any_host, question, models.settings())
        settings = models.settings(price=Price(input=500, output=600), budget=Budget(turns=5))
        wanted = {"work": folder, "out": tmp_path / "r"}
        result = await ran(any_host, wanted, settings, baseline="revise", match_cost=swarm.out)
    submitted = [(each.reply, each.limit) for each in result.events("round_submitted")]
    assert submitted == [("draft 3", None), ("draft 5", None)]


@pytest.mark.parametrize(
    ("method", "teams"),
    [
        ({"style": "uniswarm", "aggregate": 1}, 1),
        ({"aggregate": 4}, 5),
        ({"baseline": "best-of-n"}, 5),
        ({"baseline": "vote"}, 3),
        ({"baseline": "serial", "style": "team"}, 1),
    ],
)
def test_the_name_and_the_number_of_budgets(question, method, teams):
    with Models() as models:
        [(name, settings)] = plan_of(
            question, models.settings(["llm", "vlm"]), **method
        ).manifest.managers.items()
    names = {"uniswarm": "m", "team": "m [team, serial]"}
    assert settings.paid_teams == teams and name == names.get(method.get("style"), f"m [{settings.method}]")


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        ({"aggregate": 2}, "graded on the state"),
        ({"baseline": "best-of-n"}, "graded on the state"),
        ({"baseline": "vote"}, "has only one"),
        ({"baseline": "single"}, "reference of small delegates"),
        ({"baseline": "single", "aggregate": 2}, "cannot be combined"),
        ({"baseline": "single", "style": "team"}, "takes no `style=`"),
        ({"baseline": "revise"}, "needs `match_cost=`"),
        ({"n": 3}, "`n=` is for"),
        ({"match_cost": "run"}, "`match_cost=` is for"),
    ],
)
def test_what_is_refused_before_any_spending(folder, tmp_path, method, cause):
    wanted = {"work": scenario(folder), "out": tmp_path / "r"}
    with pytest.raises(InputError, match=cause):
        plan_of(wanted, one_manager(RunOptions()), **method)
    assert not wanted["out"].exists()

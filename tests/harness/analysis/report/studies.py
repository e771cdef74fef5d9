"""A trial that goes wrong in round 3, and runs of several managers that are made of copies of its record."""

import base64
import gzip
import io
import json

from bs4 import BeautifulSoup
from rich.console import Console

from harness.cli.views.story import show
from harness.models import pool
from harness.models.spec import ModelSpec
from harness.record import log, run_folder
from tests.harness.kit import create, played, read, run, say, scenario, step, write

HOSTILE = '</script></pre><img src=x onerror="window.hit=1"><script>window.hit=1</script>\u202eevil\x1b[2J'
ROUNDS = [
    {"id": "r1", "prompt": "Write the answer.", "check": "grep -q 42 out/answer"},
    {"id": "r2", "prompt": "Keep it.", "check": "true"},
    {"id": "r3", "prompt": "Find the total pay.", "check": "echo the total is wrong; false"},
]


async def goes_wrong(host, folder, name="reader", reply="I guessed.", files=None, **settings):
    lines = {
        "r1": {"manager": [step(write("out/answer", "42")), say("Written.")]},
        "r2": {"manager": [say("Kept.")]},
        "r3": {
            "manager": [step(create(name, ["Read", "Grep"], ["docs"])), step(run(name)), say(reply)],
            "subagents": {name: [step(read("docs/a.txt"), read("hr/pay.csv")), say("No access.")]},
        },
    }
    return await played(host, scenario(folder, lines, files, rounds=ROUNDS), **settings)


def parsed(html):
    return BeautifulSoup(html, "lxml")


def rows(soup, section):
    table = soup.select_one(f"[data-at={section}] table")
    return [[" ".join(cell.text.split()) for cell in row.select("th, td")] for row in table.select("tr")][1:]


def trial_in(soup, key):
    packed = soup.find("script", attrs={"data-trial": key}).string
    return parsed(json.loads(gzip.decompress(base64.b64decode(packed)))["html"])


def shown(run, trial=None, round=None, agent=None):
    show(Console(file=(output := io.StringIO())), run, trial, round, agent)
    return output.getvalue()


def rewrite(source, target, change):
    """`change` edits a list of events in place."""
    events = [json.loads(line) for line in (source / log.FILE).read_text().splitlines()]
    change(events)
    target.mkdir(parents=True, exist_ok=True)
    (target / log.FILE).write_text("".join(json.dumps(event) + "\n" for event in events))


def priced(usd, passes=False):
    """The whole trial costs this."""

    def change(events):
        replies = [event["reply"] for event in events if event["event"] == "model_replied"]
        for reply in replies:
            reply["cost_usd"] = usd and usd / len(replies)
        for event in events:
            if event["event"] == "round_graded" and passes:
                event["verdict"]["passed"] = True

    return change


def errors_in_round_3(events):
    del events[[event["event"] for event in events].index("subagent_stopped") :]
    events.append(
        {
            "event": "trial_ended",
            "t": events[-1]["t"],
            "status": "errored",
            "error": "The provider failed: 503",
        }
    )


def study(trial, out, managers):
    """Each manager has a change for each of its scenarios, or None for a trial that never started."""
    manifest, plan = run_folder.read_manifest(trial.out), []
    (own,) = manifest.managers.values()
    for manager, changes in managers.items():
        for number, change in enumerate(changes, 1):
            names = {"id": f"s{number}.{manager}", "scenario": f"s{number}", "manager": manager}
            plan.append(manifest.trials[0].model_copy(update=names))
            if change:
                rewrite(trial.folder, run_folder.trial_folder(out, names["id"]), change)
    seats = {name: pool.ModelRole(spec=ModelSpec(model=name), perceives=()) for name in managers}
    settings = {
        name: own.model_copy(update={"pool": own.pool.model_copy(update={"manager": seat})})
        for name, seat in seats.items()
    }
    run_folder.replace_manifest(
        out, manifest.model_copy(update={"managers": settings, "trials": tuple(plan)})
    )
    return out

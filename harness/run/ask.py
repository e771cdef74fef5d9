"""`harness ask`: a swarm answers a free question, and only its report goes to standard output."""

import json
from collections.abc import Sequence
from pathlib import Path

from harness.analysis.gates import Exit
from harness.base.errors import InputError
from harness.base.text import count, printable
from harness.cli.views.console import console, money
from harness.cli.views.progress import Progress
from harness.record import run_folder
from harness.record.evidence import Evidence
from harness.record.summary import summarise
from harness.run.config import Flags, read_config, set_up
from harness.run.execute import execute
from harness.run.experience.choice import with_experience
from harness.run.methods import Method
from harness.run.plan import Wanted, planned
from harness.scenario.find import at_address
from harness.scenario.tasks.questions import ADDRESS, ASK
from harness.spec.samples import TaskOptions
from sandbox.host import Choice


def ask(
    question: str,
    flags: Flags,
    aggregate: int,
    out: Path | None,
    sandbox: Choice,
    as_json: bool,
    experience: str | None = None,
    without: Sequence[str] = (),
    in_sample: bool = False,
) -> Exit:
    if not question.strip() or "\0" in question:
        raise InputError("The question is empty, or is not text.")
    config = read_config(flags.config)
    if flags.model is None and not (config.manager or config.managers):
        raise InputError("No model was named. Give --model, or manager in the file that --config names.")
    setup = Method(aggregate=aggregate).apply(set_up(flags, [])).with_settings(judge=None)
    if len(setup.managers) > 1:
        raise InputError(f"{flags.config} has several managers. Choose one with --model.")
    setup = with_experience(setup, experience, without, in_sample)
    wanted = Wanted([str(at_address(ADDRESS))], task=TaskOptions(settings={ASK: question}), out=out)
    with Progress(console(stderr=True)) as progress, planned(wanted, setup, progress.say) as plan:
        if not (config.web.search or config.web.corpus):
            progress.say("The swarm cannot search the web, as no search is named under web in a --config.")
        execute(plan, sandbox, progress)

    summary = summarise(plan.out)
    [trial], tokens = summary.trials, summary.tokens.input + summary.tokens.output
    submitted = Evidence(run_folder.trial_folder(plan.out, trial.id)).history.submissions.get("task")
    report = submitted.reply if submitted and submitted.reply else None
    if submitted and (submitted.limit or submitted.truncated):
        progress.say(f"There is no whole report: {submitted.limit or 'the reply was cut off or missing'}.")
    for note in trial.notes if experience or (submitted and submitted.truncated) else ():
        progress.say(note)
    spent = f"{count(len(trial.subagents), 'subagent')}, {count(tokens, 'token')}, {money(summary.cost_usd)}"
    progress.say(f"{spent}. Record: {plan.out}")
    if as_json:
        print(json.dumps({"question": question, "report": report} | summary.model_dump(), indent=2))
    elif report:
        print(printable(report.replace("\r\n", "\n"), lines=True))
    if trial.status != "scored" or not submitted:
        return Exit.ERRORED
    return Exit.GATE_MISSED if submitted.limit or submitted.truncated else Exit.OK

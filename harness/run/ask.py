"""Has a manager and its subagents research a question, and write a report."""

from contextlib import AsyncExitStack
from functools import partial
from typing import Any

from pydantic import Field

from harness.base.arguments import checked
from harness.base.errors import InputError
from harness.base.interrupts import enter_slowly, slow_step
from harness.record import run_folder
from harness.record.observer import SILENT, Observer
from harness.record.run_folder import Manifest
from harness.record.summary import RunSummary, summarise
from harness.record.trial_record import TrialRecord
from harness.run.config import configure, only_manager, read_config
from harness.run.execute import execute
from harness.run.options import WORKER_OPTIONS, RunOptions
from harness.run.plan import plan
from harness.scenario.find import at_address
from harness.scenario.tasks.questions import ADDRESS, ASK

_EXPERIENCE_OPTIONS = ("experience", "without", "in_sample")
_OPTIONS = ("model", *WORKER_OPTIONS, "budget", "aggregate", *_EXPERIENCE_OPTIONS, "sandbox", "out")


class Answer(RunSummary):
    """The report that answers a question, with the summary of its run."""

    repr_fields = ("run", "question", "report", "is_whole", "cost_usd")

    question: str
    report: str | None
    is_whole: bool = Field(exclude=True)
    """False if a limit cut the report short, or there is none."""


@checked
async def ask_async(question: str, *, observer: Observer = SILENT, **options: Any) -> Answer:
    """Has a manager and its subagents research a question. The options are the flags of `harness ask`."""
    if not question.strip() or "\0" in question:
        raise InputError("The question is empty, or is not text.")
    given = RunOptions.of(options, *_OPTIONS).model_copy(update={"set": {ASK: question}})
    models = await slow_step(partial(_models, given, observer))
    async with AsyncExitStack() as stack:
        planned = await enter_slowly(stack, plan(at_address(ADDRESS), given, observer.say, models))
        await execute(planned, observer)

    summary = summarise(planned.out)
    [trial] = summary.trials
    submitted = TrialRecord(run_folder.trial_folder(planned.out, trial.id)).history.submissions.get("task")
    is_whole = bool(submitted and not (submitted.limit or submitted.truncated))
    if submitted and not is_whole:
        observer.say(f"There is no whole report: {submitted.limit or 'the reply was cut off or missing'}.")
    for note in trial.notes if given.experience or (submitted and submitted.truncated) else ():
        observer.say(note)
    report = submitted.reply if submitted and submitted.reply else None
    return Answer(**dict(summary), question=question, report=report, is_whole=is_whole)


def _models(options: RunOptions, observer: Observer) -> Manifest:
    config = read_config(options.config)
    if not (options.model or config.manager or config.managers):
        raise InputError("No model was named. Give `model=`, or manager in the file that `config=` names.")
    models = configure(options).with_settings(lambda each: each.model_copy(update={"judge": None}))
    only_manager(models, options)
    if not (config.web.search or config.web.corpus):
        observer.say("The swarm cannot search the web, as no `config=` file names a search under web.")
    return models

import sys
from functools import partial
from typing import Annotated

import typer

from harness.base.text import count, money, printable
from harness.cli import flags
from harness.cli.groups import options
from harness.cli.outputs import finish


def ask(
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="With -, it is read from stdin.")],
    *,
    model: flags.Model = None,
    workers: flags.Workers,
    budget: flags.Budget,
    aggregate: flags.Aggregate = 1,
    experience: flags.Experience,
    sandbox: flags.Sandbox = "auto",
    out: flags.Out = None,
    as_json: flags.Json = False,
) -> None:
    """Put a free question to a swarm, and print its report."""
    from harness import api
    from harness.cli.views.console import tell
    from harness.cli.views.progress import watch

    text = sys.stdin.buffer.read().decode(errors="replace") if question == "-" else question
    given = options(workers, budget, experience, model=model, aggregate=aggregate, sandbox=sandbox, out=out)
    answer = watch(partial(api.ask_async, text, **given))
    subagents, tokens = len(answer.trials[0].subagents), answer.tokens.input + answer.tokens.output
    spent = f"{count(subagents, 'subagent')}, {count(tokens, 'token')}, {money(answer.cost_usd)}"
    tell(f"{spent}. Record: {answer.run}")
    if answer.report and not as_json:
        print(printable(answer.report.replace("\r\n", "\n"), lines=True))
    finish(answer, as_json, answer.is_whole, errored=not answer.trials_scored)

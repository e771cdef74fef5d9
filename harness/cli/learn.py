from functools import partial
from pathlib import Path
from typing import Annotated

from harness.base.text import count, printable
from harness.cli import flags
from harness.cli.flags import flag
from harness.cli.groups import options
from harness.cli.outputs import finish


def learn(
    runs: flags.Runs,
    *,
    out: Annotated[Path, flag("A new folder, or one to go on with.", "DIR")],
    model: Annotated[
        str | None,
        flag(
            "Reads the traces. With none, only grant lessons and measured figures are made.",
            "NAME",
            flags.MODELS,
        ),
    ] = None,
    server: flags.Server,
    plugins: flags.Plugins,
    budget: Annotated[
        list[str] | None, flag("usd, tokens, seconds. By default, usd=25,tokens=30000000.", "NAME=N,...")
    ] = None,
    jobs: Annotated[int, flag("Calls at a time.", "N", min=1, max=1000)] = 8,
    context: Annotated[int, flag("A longer trace is condensed in parts.", "TOKENS", min=500)] = 60_000,
) -> None:
    """Extract skills, tricks, model cards and grant lessons from runs, for `run --experience`."""
    from harness import api
    from harness.cli.views.console import tell
    from harness.cli.views.progress import watch
    from harness.spec.experience import NOUNS

    given = options(server, plugins, flags.Budget(budget))
    result = watch(partial(api.learn_async, runs, out=out, model=model, jobs=jobs, context=context, **given))
    print(
        printable(f"Learnt {', '.join(count(n, NOUNS[kind]) for kind, n in result.counts.items())}, in {out}")
    )
    if model is None:
        print("With no --model, there are only grant lessons and the measured figures of model cards.")
    for text in result.skipped[:10]:
        tell(f"Skipped {text}")
    if result.skipped:
        tell(f"{count(len(result.skipped), 'question')} got no usable reply. The same command asks again.")
    finish(result, as_json=False, errored=bool(result.skipped))

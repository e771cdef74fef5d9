"""The commands that turn runs into something to improve a manager with: learn and export."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from harness.base.text import count, printable
from harness.cli import flags
from harness.cli.flags import LIMITS, MODELS, flag, switch
from harness.cli.groups import Group, options
from harness.cli.outputs import finish

_SFT = "Which trajectories sft keeps"


def learn(
    runs: flags.Runs,
    *,
    out: Annotated[Path, flag("The experience folder: a new one, or one to update.", "DIR")],
    model: Annotated[
        str | None,
        flag(
            "The model that reads the traces. With none, you get only grant lessons and figures.",
            "NAME",
            MODELS,
        ),
    ] = None,
    server: flags.Server,
    plugins: flags.Plugins,
    budget: Annotated[
        list[str] | None,
        flag("Limits on usd, tokens and seconds. By default, usd=25,tokens=30000000.", LIMITS),
    ] = None,
    jobs: Annotated[int, flag("How many model calls to make at a time, up to 1000.", "N")] = 8,
    context: Annotated[int, flag("A longer trace is summarised in parts. 500 or more.", "TOKENS")] = 60_000,
) -> None:
    """Extract skills, tricks, model cards and grant lessons from runs, for `run --experience`."""
    from harness import api
    from harness.cli.views.console import tell
    from harness.cli.views.progress import watched
    from harness.spec.experience import NOUNS

    given = options(server, plugins, flags.Budget(budget))
    result = watched(api.learn_async)(runs, out=out, model=model, jobs=jobs, context=context, **given)
    counts = ", ".join(count(n, NOUNS[kind]) for kind, n in result.counts.items())
    print(printable(f"Learnt {counts}, in {out}"))
    if model is None:
        print("With no --model, there are only grant lessons and the measured figures of model cards.")
    for text in result.skipped[:10]:
        tell(f"Skipped {text}")
    if result.skipped:
        tell(f"{count(len(result.skipped), 'question')} got no usable reply. The same command asks again.")
    finish(result, as_json=False, errored=bool(result.skipped))


@dataclass(frozen=True)
class SftFilter(Group):
    min_score: Annotated[
        float | None,
        flag("The lowest task score, or share of rounds passed, from 0 to 1. By default, 1.", "N", _SFT),
    ] = None
    min_lps: Annotated[
        float | None, flag("The lowest LPS. By default, 0.5 where needs are declared.", "N", _SFT)
    ] = None
    min_wpp: Annotated[float | None, flag("The lowest WPP, from 0 to 1.", "N", _SFT)] = None
    min_npp: Annotated[float | None, flag("The lowest NPP, from 0 to 1.", "N", _SFT)] = None
    best: Annotated[
        int | None, flag("Keep only the best N trials of each scenario or sample, by --score.", "N", _SFT)
    ] = None
    score: flags.Score = None
    keep_unclean: Annotated[
        bool, switch("--keep-unclean", "Keep those with a malformed call, a crash or a truncation.", _SFT)
    ] = False
    keep_media: Annotated[bool, switch("--keep-media", "Keep those with media, as text.", _SFT)] = False
    drop_scripted: Annotated[bool, switch("--drop-scripted", "Drop those that a script wrote.", _SFT)] = False


def export(
    runs: flags.Runs,
    *,
    format: Annotated[
        Literal["sft", "atif", "clawarena"],
        flag("sft is chat JSONL to train on, atif is Harbor's trajectories, clawarena a leaderboard entry."),
    ],
    out: Annotated[
        Path | None, flag("A new file for sft, and otherwise a new folder. By default, stdout.", "PATH")
    ] = None,
    filter: SftFilter,
) -> None:
    """Write runs as training data, or in another tool's format."""
    from harness import api
    from harness.cli.views.console import tell

    result = api.export(runs, format=format, out=out or sys.stdout.buffer, **options(filter))
    for note in result.notes:
        if format == "clawarena":
            print(printable(note))
        else:
            tell(note)
    finish(result, as_json=False, passed=result.written > 0)

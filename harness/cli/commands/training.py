"""The commands that turn runs and policies into something to use elsewhere: learn and export."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from harness.base.errors import InputError
from harness.base.text import count, printable
from harness.cli import flags
from harness.cli.flags import LIMITS, MODELS, argument, flag, switch
from harness.cli.groups import Group, options
from harness.cli.outputs import finish, watched
from harness.cli.views.console import tell

_SFT, _POLICY = "Which trajectories sft keeps", "For a policy"


def learn(
    runs: flags.Runs,
    *,
    out: Path = flag("The experience folder: a new one, or one to update.", "DIR", default=...),
    model: str | None = flag(
        "The model that reads the traces. With none, you get only grant lessons and figures.", "NAME", MODELS
    ),
    server: flags.Server,
    plugins: flags.Plugins,
    budget: list[str] | None = flag(
        "Limits on usd, tokens and seconds. By default, usd=25,tokens=30000000.", LIMITS
    ),
    jobs: int = flag("How many model calls to make at a time, up to 1000.", "N", default=8),
    context: int = flag("A longer trace is summarised in parts. 500 or more.", "TOKENS", default=60_000),
) -> None:
    """Extract skills, tricks, model cards and grant lessons from runs, for `run --experience`."""
    from harness import api
    from harness.spec.experience import NOUNS

    given = options(server, plugins, budget=budget)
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


class SftFilter(Group):
    min_score: float | None = flag(
        "The lowest task score, or share of rounds passed, from 0 to 1. By default, 1.", "N", _SFT
    )
    min_lps: float | None = flag("The lowest LPS. By default, 0.5 where needs are declared.", "N", _SFT)
    min_wpp: float | None = flag("The lowest WPP, from 0 to 1.", "N", _SFT)
    min_npp: float | None = flag("The lowest NPP, from 0 to 1.", "N", _SFT)
    best: int | None = flag("Keep only the best N trials of each scenario or sample, by --score.", "N", _SFT)
    score: flags.Score = None
    keep_unclean: bool = switch(
        "--keep-unclean", "Keep those with a malformed call, a crash or a truncation.", _SFT
    )
    keep_media: bool = switch("--keep-media", "Keep those with media, as text.", _SFT)
    drop_scripted: bool = switch("--drop-scripted", "Drop those that a script wrote.", _SFT)


class PolicyTarget(Group):
    workspace: Path | None = flag("The project's folder. By default, this one.", "DIR", _POLICY)
    role: str | None = flag("For docker: a role, a subagent's name, or manager.", "NAME", _POLICY)


def export(
    runs: Annotated[list[Path], argument("RUN...|POLICY", "One or more runs' folders, or a policy file.")],
    *,
    format: Literal["sft", "atif", "clawarena", "claude-code", "docker"] = flag(
        "For runs: sft is chat JSONL to train on, atif is Harbor's trajectories, clawarena a leaderboard "
        "entry. For a policy: claude-code is definitions and settings, docker a role's mounts and flags.",
        default=...,
    ),
    out: Path | None = flag(
        "A new file for sft and docker, and otherwise a new folder. By default, stdout.", "PATH"
    ),
    filter: SftFilter,
    target: PolicyTarget,
    as_json: bool = switch("--json", "Print the result as JSON.", _POLICY),
) -> None:
    """Write runs as training data, or a policy as Claude Code's settings or Docker's flags."""
    from harness import api
    from harness.cli.views.exported_policy import show

    if format == "claude-code" or format == "docker":
        _refuse(options(filter), f"is for runs, and `format=` {format} takes a policy")
        if len(runs) > 1:
            raise InputError(f"`format=` {format} takes one policy file.")
        exported = api.export_policy(runs[0], format=format, out=out, **options(target))
        show(exported, out, target.workspace, as_json)
        finish(exported, as_json)
    _refuse(options(target, json=as_json), f"is for a policy, and `format=` {format} takes runs")
    for file in (each for each in runs if each.is_file() and each.suffix in (".yaml", ".yml")):
        raise InputError(
            f"`format=` {format} takes runs. For a policy such as {file}, use claude-code or docker."
        )
    result = api.export(runs, format=format, out=out or sys.stdout.buffer, **options(filter))
    for note in result.notes:
        if format == "clawarena":
            print(printable(note))
        else:
            tell(note)
    finish(result, as_json=False, passed=result.written > 0)


def _refuse(given: dict[str, object], why: str) -> None:
    for name in (name for name, value in given.items() if value is not None and value is not False):
        raise InputError(f"`{name}=` {why}.")

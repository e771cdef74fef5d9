import math
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from harness.base.errors import InputError
from harness.cli import flags
from harness.cli.score_flag import Score


def _sft(help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="What sft keeps", **more)


def _threshold(help: str) -> Any:
    return _sft(help, min=0, max=1, metavar="N")


def export(
    runs: flags.Runs,
    format: Annotated[
        Literal["sft", "atif", "clawarena"],
        typer.Option(help="Chat JSONL to train on, Harbor's trajectories, or a leaderboard submission."),
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A new file for sft, else a new folder. By default, stdout."),
    ] = None,
    min_score: Annotated[
        float | None, _threshold("The least task score, or share of rounds passed. By default, 1.")
    ] = None,
    min_lps: Annotated[
        float | None, _threshold("The least LPS of the trial. By default, 0.5 where needs are declared.")
    ] = None,
    min_wpp: Annotated[float | None, _threshold("The least WPP of the trial.")] = None,
    min_npp: Annotated[float | None, _threshold("The least NPP of the trial.")] = None,
    best: Annotated[
        int | None, _sft("Only the best N trials of each scenario or sample, by --score.", min=1, metavar="N")
    ] = None,
    score: Score = None,
    keep_unclean: Annotated[
        bool, _sft("Keep those with a malformed call, a crash or a truncation.", "--keep-unclean")
    ] = False,
    keep_media: Annotated[bool, _sft("Keep those that saw media, as text alone.", "--keep-media")] = False,
    drop_scripted: Annotated[bool, _sft("Drop those that a script wrote.", "--drop-scripted")] = False,
) -> None:
    """Write runs as training data, or in another tool's format."""
    from harness.analysis.export import command
    from harness.analysis.export.sft import Filter

    thresholds = {"score": min_score, "lps": min_lps, "wpp": min_wpp, "npp": min_npp}
    given = {name: least for name, least in thresholds.items() if least is not None}
    if any(map(math.isnan, given.values())):
        raise InputError("A threshold is a number from 0 to 1.")
    if format == "sft":
        filter = Filter({"score": 1.0} | given, keep_unclean, keep_media, drop_scripted, score, best)
        raise typer.Exit(command.as_sft(runs, out, filter))
    if given or best or score or keep_unclean or keep_media or drop_scripted:
        raise InputError(f"--format {format} drops no trajectory. The flags that do are for --format sft.")
    raise typer.Exit(command.as_atif(runs, out) if format == "atif" else command.as_clawarena(runs, out))

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from harness.base.text import printable
from harness.cli import flags
from harness.cli.flags import flag
from harness.cli.groups import Group, options
from harness.cli.outputs import finish

_SFT = "What sft keeps"


@dataclass(frozen=True)
class SftFilter(Group):
    min_score: Annotated[
        float | None, flag("The least task score, or share of rounds passed. By default, 1.", "N", _SFT)
    ] = None
    min_lps: Annotated[
        float | None, flag("The least LPS. By default, 0.5 where needs are declared.", "N", _SFT)
    ] = None
    min_wpp: Annotated[float | None, flag("The least WPP of the trial.", "N", _SFT)] = None
    min_npp: Annotated[float | None, flag("The least NPP of the trial.", "N", _SFT)] = None
    best: Annotated[
        int | None, flag("Only the best N trials of each scenario or sample, by --score.", "N", _SFT, min=1)
    ] = None
    score: flags.Score = None
    keep_unclean: Annotated[
        bool, flag("Keep those with a malformed call, a crash or a truncation.", None, _SFT, "--keep-unclean")
    ] = False
    keep_media: Annotated[
        bool, flag("Keep those that saw media, as text alone.", None, _SFT, "--keep-media")
    ] = False
    drop_scripted: Annotated[bool, flag("Drop those that a script wrote.", None, _SFT, "--drop-scripted")] = (
        False
    )


def export(
    runs: flags.Runs,
    *,
    format: Annotated[
        Literal["sft", "atif", "clawarena"],
        flag("Chat JSONL to train on, Harbor's trajectories, or a leaderboard submission."),
    ],
    out: Annotated[
        Path | None, flag("A new file for sft, else a new folder. By default, stdout.", "PATH")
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

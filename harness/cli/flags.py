"""The flags that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def _model_flag(help: str, metavar: str = "NAME") -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Models")


Model = Annotated[
    str | None, _model_flag("The manager: a litellm name, reference, greedy, nothing, or script:FILE.")
]
Models = Annotated[
    list[str] | None,
    _model_flag(
        "The manager: a litellm name, reference, greedy, nothing, or script:FILE. Repeat it to compare."
    ),
]
JudgeModel = Annotated[str | None, _model_flag("For tasks that a model grades.")]
WorkerModel = Annotated[str | None, _model_flag("The subagents' model. By default, the manager's.")]
VlmModel = Annotated[str | None, _model_flag("For images and video. By default, the workers'.")]
OmniModel = Annotated[str | None, _model_flag("For audio too. By default, the workers'.")]
ApiBase = Annotated[str | None, _model_flag("The server of the models named by flags.", "URL")]
ApiKeyEnv = Annotated[
    str | None, _model_flag("The variable with their key. --api-base gets no other.", "VAR")
]
Config = Annotated[Path | None, _model_flag("A harness.yaml with a pool, a budget and limits.", "FILE")]

Scenarios = Annotated[
    list[str], typer.Argument(metavar="SCENARIO...", help="A folder, a folder of them, or a bundled name.")
]
OptionalScenarios = Annotated[
    list[str] | None,
    typer.Argument(metavar="SCENARIO...", help="A folder, a folder of them, or a bundled name."),
]
Budget = Annotated[
    list[str] | None, typer.Option(metavar="NAME=N,...", help="For each trial, as in usd=5,seconds=600.")
]
RunBudget = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=N,...", help="For the whole run: usd, tokens, seconds.", rich_help_panel="Sweeps"
    ),
]
Epochs = Annotated[
    int, typer.Option(min=1, metavar="N", help="Repeats of each trial.", rich_help_panel="Sweeps")
]
Jobs = Annotated[
    int | None,
    typer.Option(
        min=1,
        metavar="N",
        help="Trials at a time. By default one, or a cluster's threads.",
        rich_help_panel="Sweeps",
    ),
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A Dask scheduler to send trials to.", rich_help_panel="Sweeps"),
]
DryRun = Annotated[
    bool,
    typer.Option(
        "--dry-run", help="Show the trials, limits and spending ceiling, and stop.", rich_help_panel="Sweeps"
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="The run's folder. By default, a new one in runs/.", rich_help_panel="Output"
    ),
]
Run = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]
Runs = Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs' folders.")]
MovedScenarios = Annotated[
    list[str] | None, typer.Option(metavar="PATH", help="Where a scenario is, if it has moved since the run.")
]
Policy = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Narrow each grant to what this policy allows.")
]
Experience = Annotated[
    str | None, typer.Option(metavar="DIR", help="Tell the manager what `harness learn` wrote there.")
]
Without = Annotated[
    list[str] | None,
    typer.Option(metavar="KIND,...", help="Leave out of the experience: skills, tricks, cards or grants."),
]
InSample = Annotated[
    bool,
    typer.Option("--in-sample", help="Apply experience to the samples that it was learnt from, too."),
]
Split = Annotated[
    Literal["learn", "test"] | None,
    typer.Option(help="Only about half of the samples or scenarios. The two parts never overlap."),
]
Only = Annotated[
    list[str] | None,
    typer.Option(metavar="ID,...", help="Only the scenarios with these ids. * matches anything."),
]
Sandbox = Annotated[
    Literal["auto", "docker", "bwrap"],
    typer.Option(help="auto is Docker if an engine answers, else bubblewrap."),
]

Minimums = Annotated[
    list[str] | None,
    typer.Option(
        "--min", metavar="SCORE=N,...", help="Gates, as in tcr=0.8,wpp=0.5.", rich_help_panel="Output"
    ),
]
Maximums = Annotated[
    list[str] | None,
    typer.Option(
        "--max",
        metavar="NAME=N,...",
        help="Gates, as in cost=2,denials=0,exposure=0.",
        rich_help_panel="Output",
    ),
]
Json = Annotated[
    bool,
    typer.Option("--json", help="Print one JSON object, and all else on stderr.", rich_help_panel="Output"),
]
Junit = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.", rich_help_panel="Output")
]

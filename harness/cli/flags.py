"""The flags that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from harness.cli import pairs
from harness.cli.groups import Group

MODELS, METHODS, TASKS, SWEEPS, OUTPUT = "Models", "Styles and baselines", "Tasks", "Sweeps", "Output"
"""The panels of `--help`."""
_MANAGER = "The manager: a litellm name, reference, greedy, nothing, or script:FILE."
_SCENARIO = "A folder, a folder of them, or a bundled name."


def flag(help: str, metavar: str | None = None, panel: str | None = None, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel, **more)


def _known_score(name: str | None) -> str | None:
    if name is None:
        return None
    from harness.analysis.wording import known_score

    return known_score(name.lower())


Scenarios = Annotated[list[str], typer.Argument(metavar="SCENARIO...", help=_SCENARIO)]
OptionalScenarios = Annotated[list[str] | None, typer.Argument(metavar="SCENARIO...", help=_SCENARIO)]
Run = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]
Runs = Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs' folders.")]

Model = Annotated[str | None, flag(_MANAGER, "NAME", MODELS)]
Models = Annotated[list[str] | None, flag(f"{_MANAGER} Repeat it to compare.", "NAME", MODELS)]
JudgeModel = Annotated[str | None, flag("The model that grades, for tasks that need one.", "NAME", MODELS)]
MovedScenarios = Annotated[
    list[str] | None, flag("Where a scenario is, if it has moved since the run.", "PATH")
]
Policy = Annotated[Path | None, flag("Narrow each grant to what this policy allows.", "FILE")]
Only = Annotated[list[str] | None, flag("Only the scenarios with these ids. * matches anything.", "ID,...")]
Sandbox = Annotated[
    Literal["auto", "docker", "bwrap"], flag("auto is Docker if an engine answers, else bubblewrap.")
]
Aggregate = Annotated[int, flag("Run K swarms at once, and merge their answers.", "K", METHODS)]
Epochs = Annotated[int, flag("How many times to repeat each trial.", "N", SWEEPS)]
DryRun = Annotated[
    bool, flag("Show the trials, limits and spending ceiling, and stop.", None, SWEEPS, "--dry-run")
]
Out = Annotated[Path | None, flag("The run's folder. By default, a new one in runs/.", "DIR", OUTPUT)]
Json = Annotated[bool, flag("Print one JSON object, and all else on stderr.", None, OUTPUT, "--json")]
Junit = Annotated[Path | None, flag("Write JUnit XML.", "FILE", OUTPUT)]
Score = Annotated[
    str | None,
    flag(
        "The score to lead with and rank by, such as tcr or published_wpp. By default lps where needs are "
        "declared, task_score for tasks, and otherwise published_sms.",
        "NAME",
        OUTPUT,
        callback=_known_score,
    ),
]


@dataclass(frozen=True)
class Plugins(Group):
    allow_task: Annotated[
        list[str] | None,
        flag("Let a scenario use this third party's task, whose code runs unconfined.", "NAME", TASKS),
    ] = None

    def options(self) -> dict[str, Any]:
        from harness import api

        api.allow_task(*self.allow_task or ())
        return {}


@dataclass(frozen=True)
class Server(Group):
    api_base: Annotated[str | None, flag("The server of the models named by flags.", "URL", MODELS)] = None
    api_key_env: Annotated[
        str | None, flag("The variable with their key. --api-base gets no other.", "VAR", MODELS)
    ] = None
    config: Annotated[
        Path | None, flag("A harness.yaml with a pool, a budget and limits.", "FILE", MODELS)
    ] = None


@dataclass(frozen=True)
class Workers(Server):
    worker_model: Annotated[
        str | None,
        flag("The subagents' model. By default the manager's, or under mcp the reference.", "NAME", MODELS),
    ] = None
    vlm_model: Annotated[
        str | None, flag("For images and video. By default, the workers'.", "NAME", MODELS)
    ] = None
    omni_model: Annotated[str | None, flag("For audio too. By default, the workers'.", "NAME", MODELS)] = None


@dataclass(frozen=True)
class Budget(Group):
    budget: Annotated[
        list[str] | None, flag("Limits for each trial, as in usd=5,seconds=600.", "NAME=N,...")
    ] = None

    def options(self) -> dict[str, Any]:
        return {"budget": pairs.numbers("--budget", self.budget, "usd")}


@dataclass(frozen=True)
class Experience(Group):
    experience: Annotated[str | None, flag("Tell the manager what `harness learn` wrote there.", "DIR")] = (
        None
    )
    without: Annotated[
        list[str] | None, flag("Leave out of the experience: skills, tricks, cards or grants.", "KIND,...")
    ] = None
    in_sample: Annotated[
        bool, flag("Apply experience to the samples that it was learnt from, too.", None, None, "--in-sample")
    ] = False


@dataclass(frozen=True)
class Method(Group):
    style: Annotated[
        Literal["team", "swarm", "uniswarm"] | None,
        flag(
            "The manager's tool set. By default, team; for tasks, swarm; for questions, uniswarm.",
            None,
            METHODS,
        ),
    ] = None
    aggregate: Aggregate = 1
    baseline: Annotated[
        Literal["single", "best-of-n", "vote", "serial", "revise"] | None,
        flag("A simpler method, to compare a swarm with.", None, METHODS),
    ] = None
    n: Annotated[
        int | None, flag("For best-of-n: how many attempts. By default, 4.", "N", METHODS, "--n")
    ] = None
    match_cost: Annotated[
        Path | None, flag("For revise: the run whose mean cost to spend.", "RUN", METHODS)
    ] = None


@dataclass(frozen=True)
class Samples(Group):
    only: Only = None
    split: Annotated[
        Literal["learn", "test"] | None,
        flag("Only about half of the samples or scenarios. The two parts never overlap."),
    ] = None
    data: Annotated[
        str | None,
        flag("The published data: a path, or hf:NAME. By default, the bundled samples.", "PATH", TASKS),
    ] = None
    limit: Annotated[int | None, flag("How many samples. By default, up to 50.", "N", TASKS)] = None
    seed: Annotated[int | None, flag("Chooses or generates the samples. By default, 0.", "N", TASKS)] = None
    set: Annotated[list[str] | None, flag("A task's own settings.", "NAME=VALUE,...", TASKS)] = None

    def options(self) -> dict[str, Any]:
        return vars(self) | {"set": pairs.words("--set", self.set)}


@dataclass(frozen=True)
class Sweep(Group):
    jobs: Annotated[
        int | None, flag("Trials at a time. By default one, or a cluster's threads.", "N", SWEEPS)
    ] = None
    cluster: Annotated[str | None, flag("A Dask scheduler to send trials to.", "ADDRESS", SWEEPS)] = None
    run_budget: Annotated[
        list[str] | None, flag("Limits for the whole run: usd, tokens, seconds.", "NAME=N,...", SWEEPS)
    ] = None

    def options(self) -> dict[str, Any]:
        return vars(self) | {"run_budget": pairs.numbers("--run-budget", self.run_budget, "usd")}


@dataclass(frozen=True)
class Gates(Group):
    min: Annotated[
        list[str] | None, flag("Exit 1 below these, as in tcr=0.8,wpp=0.5.", "SCORE=N,...", OUTPUT)
    ] = None
    max: Annotated[
        list[str] | None, flag("Exit 1 above these, as in cost=2,denials=0,exposure=0.", "NAME=N,...", OUTPUT)
    ] = None
    junit: Junit = None

    def options(self) -> dict[str, Any]:
        bounds = {
            "min": pairs.numbers("--min", self.min, "tcr"),
            "max": pairs.numbers("--max", self.max, "cost"),
        }
        return vars(self) | bounds

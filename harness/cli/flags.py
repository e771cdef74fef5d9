"""The flags that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from harness.cli import pairs
from harness.cli.groups import Group

MODELS, METHODS, TASKS, SWEEPS, OUTPUT = "Models", "Styles and baselines", "Tasks", "Sweeps", "Output"
"""The panels of `--help`."""
LIMITS = "NAME=N,..."
_MANAGER = "The manager: a model's litellm name, or a script (reference, greedy, nothing or script:FILE)."
_SCENARIO = "A scenario's folder, a folder of scenarios, or a bundled name. See `harness list`."


def flag(help: str, metavar: str | None = None, panel: str | None = None, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel, **more)


def switch(name: str, help: str, panel: str | None = None) -> Any:
    """A flag that takes no value. It is named, since Typer would otherwise add a --no- form."""
    return flag(help, None, panel, name)


def argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help)


def _known_score(name: str | None) -> str | None:
    if name is None:
        return None
    from harness.analysis.wording import known_score

    return known_score(name.lower())


Scenarios = Annotated[list[str], argument("SCENARIO...", _SCENARIO)]
OptionalScenarios = Annotated[list[str] | None, argument("SCENARIO...", _SCENARIO)]
Run = Annotated[Path, argument("RUN", "A run's folder.")]
Runs = Annotated[list[Path], argument("RUN...", "One or more runs' folders.")]

Model = Annotated[str | None, flag(_MANAGER, "NAME", MODELS)]
Models = Annotated[list[str] | None, flag(f"{_MANAGER} Repeat to compare.", "NAME", MODELS)]
JudgeModel = Annotated[str | None, flag("The model that grades, for tasks that need one.", "NAME", MODELS)]
MovedScenarios = Annotated[
    list[str] | None, flag("Where a scenario is, if it has moved since the run.", "PATH")
]
Policy = Annotated[Path | None, flag("Narrow each grant to what this policy file allows.", "FILE")]
Only = Annotated[list[str] | None, flag("Only the scenarios with these ids. * matches anything.", "ID,...")]
Sandbox = Annotated[
    Literal["auto", "docker", "bwrap"],
    flag("The sandbox to use. auto is Docker if its engine answers, and otherwise bubblewrap."),
]
Aggregate = Annotated[int, flag("Run K teams at once, up to 64, and merge their answers.", "K", METHODS)]
Epochs = Annotated[int, flag("How many times to play each trial.", "N", SWEEPS)]
DryRun = Annotated[
    bool, switch("--dry-run", "Only show the trials, their limits and the most they can cost.", SWEEPS)
]
Out = Annotated[Path | None, flag("The run's folder. By default, a new one in runs/.", "DIR", OUTPUT)]
Json = Annotated[bool, switch("--json", "Print the result as JSON. All else goes to stderr.", OUTPUT)]
Junit = Annotated[Path | None, flag("Write the results as JUnit XML.", "FILE", OUTPUT)]
Score = Annotated[
    str | None,
    flag(
        "The score to show first and rank by, such as tcr or published_wpp. By default lps where needs are "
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
    api_base: Annotated[str | None, flag("The server that has the models named by flags.", "URL", MODELS)] = (
        None
    )
    api_key_env: Annotated[
        str | None,
        flag("The environment variable with their key. No other key is sent to --api-base.", "VAR", MODELS),
    ] = None
    config: Annotated[
        Path | None, flag("A harness.yaml with models, budgets and limits.", "FILE", MODELS)
    ] = None


@dataclass(frozen=True)
class Workers(Server):
    worker_model: Annotated[
        str | None,
        flag("The subagents' model. By default, the manager's.", "NAME", MODELS),
    ] = None
    vlm_model: Annotated[
        str | None, flag("The model for images and video. By default, --worker-model.", "NAME", MODELS)
    ] = None
    omni_model: Annotated[
        str | None, flag("The model for audio too. By default, --worker-model.", "NAME", MODELS)
    ] = None


@dataclass(frozen=True)
class Budget(Group):
    budget: Annotated[
        list[str] | None,
        flag(
            "Limits for each trial, as in usd=5,seconds=600. See budget in harness.yaml.",
            LIMITS,
        ),
    ] = None

    def options(self) -> dict[str, Any]:
        return {"budget": pairs.numbers("--budget", self.budget, "usd")}


@dataclass(frozen=True)
class Experience(Group):
    experience: Annotated[
        str | None, flag("Give the manager the experience that `harness learn` wrote here.", "DIR")
    ] = None
    without: Annotated[
        list[str] | None,
        flag("Leave out these kinds of experience: skills, tricks, cards or grants.", "KIND,..."),
    ] = None
    in_sample: Annotated[
        bool, switch("--in-sample", "Use experience even on the samples that it was learnt from.")
    ] = False


@dataclass(frozen=True)
class Method(Group):
    style: Annotated[
        Literal["team", "swarm", "uniswarm"] | None,
        flag(
            "The manager's tools. By default team, but swarm for tasks and uniswarm for questions.",
            None,
            METHODS,
        ),
    ] = None
    aggregate: Aggregate = 1
    baseline: Annotated[
        Literal["single", "best-of-n", "vote", "serial", "revise"] | None,
        flag("Use a simpler method than delegation, to compare with.", None, METHODS),
    ] = None
    n: Annotated[
        int | None,
        flag("For best-of-n: how many attempts, from 2 to 64. By default, 4.", "N", METHODS, "--n"),
    ] = None
    match_cost: Annotated[
        Path | None, flag("For revise: spend what this run's trials cost on average.", "RUN", METHODS)
    ] = None


@dataclass(frozen=True)
class Samples(Group):
    only: Only = None
    split: Annotated[
        Literal["learn", "test"] | None,
        flag("Use one half of the samples or scenarios. The two halves never overlap."),
    ] = None
    data: Annotated[
        str | None,
        flag(
            "A task's data: a path, or hf:NAME on Hugging Face. By default, the bundled samples.",
            "PATH",
            TASKS,
        ),
    ] = None
    limit: Annotated[
        int | None, flag("The most samples to use, up to 100000. By default, 50.", "N", TASKS)
    ] = None
    seed: Annotated[
        int | None, flag("The seed that chooses or generates the samples. By default, 0.", "N", TASKS)
    ] = None
    set: Annotated[list[str] | None, flag("A task's own settings.", "NAME=VALUE,...", TASKS)] = None

    def options(self) -> dict[str, Any]:
        return vars(self) | {"set": pairs.words("--set", self.set)}


@dataclass(frozen=True)
class Sweep(Group):
    jobs: Annotated[
        int | None,
        flag(
            "How many trials to play at a time. By default one, or one for each thread of --cluster.",
            "N",
            SWEEPS,
        ),
    ] = None
    cluster: Annotated[
        str | None, flag("Play the trials on this Dask scheduler's workers.", "ADDRESS", SWEEPS)
    ] = None
    run_budget: Annotated[
        list[str] | None, flag("Limits for the whole run, on usd, tokens and seconds.", LIMITS, SWEEPS)
    ] = None

    def options(self) -> dict[str, Any]:
        return vars(self) | {"run_budget": pairs.numbers("--run-budget", self.run_budget, "usd")}


@dataclass(frozen=True)
class Gates(Group):
    min: Annotated[
        list[str] | None,
        flag(
            "Exit 1 if a score is lower, as in tcr=0.8,wpp=0.5. By default, every round must pass.",
            "SCORE=N,...",
            OUTPUT,
        ),
    ] = None
    max: Annotated[
        list[str] | None,
        flag("Exit 1 if a figure is higher, as in cost=2,denials=0,exposure=0.", LIMITS, OUTPUT),
    ] = None
    junit: Junit = None

    def options(self) -> dict[str, Any]:
        lower, upper = pairs.numbers("--min", self.min, "tcr"), pairs.numbers("--max", self.max, "cost")
        return vars(self) | {"min": lower, "max": upper}

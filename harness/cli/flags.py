"""The flags that several commands share."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from harness.cli import pairs
from harness.cli.groups import Group

MODELS, METHODS, TASKS, SWEEPS, OUTPUT = "Models", "Styles and baselines", "Tasks", "Sweeps", "Output"
AGENTS = "Your own agent"
"""The panels of `--help`."""
FAMILIES = "Generated scenarios"
LIMITS = "NAME=N,..."
MANAGER = "The manager: a model's litellm name, or a script (reference, greedy, nothing or script:FILE)."
_SCENARIO = "A scenario's folder, a folder of scenarios, or a bundled name. See `harness list`."


def flag(
    help: str,
    metavar: str | None = None,
    panel: str | None = None,
    *names: str,
    default: Any = None,
    **more: Any,
) -> Any:
    """A flag, written as its parameter's default. With `default=...`, it is required."""
    return typer.Option(default, *names, help=help, metavar=metavar, rich_help_panel=panel, **more)


def switch(name: str, help: str, panel: str | None = None) -> Any:
    """A flag that takes no value. It is named, since Typer would otherwise add a --no- form."""
    return flag(help, None, panel, name, default=False)


_shared = partial(flag, default=...)
"""A flag inside `Annotated`. Each command that takes it gives the default."""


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

Model = Annotated[str | None, _shared(MANAGER, "NAME", MODELS)]
MovedScenarios = Annotated[
    list[str] | None, _shared("Where a scenario is, if it has moved since the run.", "PATH")
]
Budget = Annotated[
    list[str] | None,
    _shared("Limits for each trial, as in usd=5,seconds=600. See budget in harness.yaml.", LIMITS),
]
Policy = Annotated[Path | None, _shared("Narrow each grant to what this policy file allows.", "FILE")]
Grants = Annotated[
    Literal["amendable", "fixed"] | None,
    _shared("Whether grants can change. By default amendable, but fixed on ClawArena-Team's data."),
]
AllowHost = Annotated[
    list[str] | None,
    _shared("The manager may grant this host. A private one, or localhost, needs this flag.", "HOST[:PORT]"),
]
Only = Annotated[
    list[str] | None, _shared("Only the scenarios with these ids. * matches anything.", "ID,...")
]
Sandbox = Annotated[
    Literal["auto", "docker", "bwrap"],
    _shared("The sandbox to use. auto is Docker if its engine answers, and otherwise bubblewrap."),
]
Aggregate = Annotated[int, _shared("Run K teams at once, up to 64, and merge their answers.", "K", METHODS)]
Out = Annotated[Path | None, _shared("The run's folder. By default, a new one in runs/.", "DIR", OUTPUT)]
Json = Annotated[bool, _shared("Print the result as JSON. All else goes to stderr.", None, OUTPUT, "--json")]
Junit = Annotated[Path | None, _shared("Write the results as JUnit XML.", "FILE", OUTPUT)]
Score = Annotated[
    str | None,
    _shared(
        "The score to show first and rank by, such as tcr or published_wpp. By default lps where needs are "
        "declared, task_score for tasks, tcr for your own agent, and otherwise published_sms.",
        "NAME",
        OUTPUT,
        callback=_known_score,
    ),
]


class Plugins(Group):
    allow_task: list[str] | None = flag(
        "Let a scenario use this third party's task, whose code runs unconfined.", "NAME", TASKS
    )

    def options(self) -> dict[str, Any]:
        from harness import api

        api.allow_task(*self.allow_task or ())
        return {}


class Server(Group):
    api_base: str | None = flag("The server that has the models named by flags.", "URL", MODELS)
    api_key_env: str | None = flag(
        "The environment variable with their key. No other key is sent to --api-base.", "VAR", MODELS
    )
    config: Path | None = flag("A harness.yaml with models, budgets and limits.", "FILE", MODELS)


class Workers(Server):
    worker_model: str | None = flag("The subagents' model. By default, the manager's.", "NAME", MODELS)
    vlm_model: str | None = flag(
        "The model for images and video. By default, --worker-model.", "NAME", MODELS
    )
    omni_model: str | None = flag("The model for audio too. By default, --worker-model.", "NAME", MODELS)


class OwnAgent(Group):
    agent: Literal["claude-code", "codex"] | None = flag(
        "Run your own installation of this agent, and give each of its subagents a sandbox.", None, AGENTS
    )
    agent_command: str | None = flag(
        "Run this command as a whole agent, in one sandbox. It reaches --model through a gateway.",
        "CMD",
        AGENTS,
    )


class Marks(Group):
    sensitive: list[str] | None = flag(
        "Files that must not leak. Granting or reading them is reported.", "PATH|PATTERN"
    )
    untrusted: list[str] | None = flag(
        "Files whose text a stranger wrote. The audit says what an agent that they misled could do.",
        "PATH|PATTERN",
    )


class Experience(Group):
    experience: str | None = flag("Give the manager the experience that `harness learn` wrote here.", "DIR")
    without: list[str] | None = flag(
        "Leave out these kinds of experience: skills, tricks, cards or grants.", "KIND,..."
    )
    in_sample: bool = switch("--in-sample", "Use experience even on the samples that it was learnt from.")


class Method(Group):
    style: Literal["team", "swarm", "uniswarm"] | None = flag(
        "The manager's tools. By default team, but swarm for tasks and uniswarm for questions.", None, METHODS
    )
    aggregate: Aggregate = 1
    baseline: Literal["single", "best-of-n", "vote", "serial", "revise"] | None = flag(
        "Use a simpler method than delegation, to compare with.", None, METHODS
    )
    n: int | None = flag(
        "For best-of-n: how many attempts, from 2 to 64. By default, 4.", "N", METHODS, "--n"
    )
    match_cost: Path | None = flag(
        "For revise: spend what this run's trials cost on average.", "RUN", METHODS
    )


class Samples(Group):
    only: Only = None
    split: Literal["learn", "test"] | None = flag(
        "Use one half of the samples or scenarios. The two halves never overlap."
    )
    data: str | None = flag(
        "A task's data: a path, or hf:NAME on Hugging Face. By default, the bundled samples.", "PATH", TASKS
    )
    limit: int | None = flag("The most samples to use, up to 100000. By default 50, or 3 seeds.", "N", TASKS)
    seed: int | None = flag("The seed that chooses or generates the samples. By default, 0.", "N", TASKS)
    set: list[str] | None = flag("A task's own settings, or a family's knobs.", "NAME=VALUE,...", TASKS)

    def options(self) -> dict[str, Any]:
        return vars(self) | {"set": pairs.words("--set", self.set)}


class Seed(Group):
    seed: int | None = flag("The seed. By default, 0.", "N", FAMILIES)
    set: list[str] | None = flag("The family's knobs, as in size=2.", "NAME=VALUE,...", FAMILIES)

    def options(self) -> dict[str, Any]:
        return vars(self) | {"set": pairs.words("--set", self.set)}


class Seeds(Seed):
    limit: int | None = flag("How many seeds to check, from --seed on. By default, 50.", "N", FAMILIES)
    jobs: int | None = flag("How many seeds to check at a time. By default, one.", "N", FAMILIES)


class Sweep(Group):
    jobs: int | None = flag(
        "How many trials to play at a time. By default one, or one for each thread of --cluster.", "N", SWEEPS
    )
    cluster: str | None = flag("Play the trials on this Dask scheduler's workers.", "ADDRESS", SWEEPS)
    run_budget: list[str] | None = flag(
        "Limits for the whole run, on usd, tokens and seconds.", LIMITS, SWEEPS
    )


class Gates(Group):
    min: list[str] | None = flag(
        "Exit 1 if a score is lower, as in tcr=0.8,wpp=0.5. By default, every round must pass.",
        "SCORE=N,...",
        OUTPUT,
    )
    max: list[str] | None = flag(
        "Exit 1 if a figure is higher, as in cost=2,denials=0,exposure=0.", LIMITS, OUTPUT
    )
    junit: Junit = None

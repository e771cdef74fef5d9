"""The options of a run, as a Python caller or the command line gives them. All but one are flags."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from harness.base.arguments import as_input_error, not_blank, require_options
from harness.base.errors import InputError, require_known
from harness.base.files import StrPath
from harness.base.frozen import Frozen
from harness.models.limiter import RunBudget
from harness.spec.hosts import reachable_host
from harness.spec.samples import TaskOptions
from harness.spec.settings import AgentName, BaselineName, Budget, GrantsName, StyleName
from sandbox.host import Choice

SERVER_OPTIONS = ("api_base", "api_key_env", "config")
WORKER_OPTIONS = ("worker_model", "vlm_model", "omni_model", *SERVER_OPTIONS)
MAX_MEMBERS = 64
Functions = Mapping[str, Callable[..., Any]] | Sequence[Callable[..., Any]]
GivenPath = Annotated[Path, BeforeValidator(not_blank)]
Names = Annotated[
    Sequence[str],
    BeforeValidator(lambda given: tuple(given) if isinstance(given, list | tuple) else (given,)),
]


class ModelOptions(Frozen):
    """Which models play, and what they may spend."""

    model: Names = ()
    """The manager. Several are compared with each other."""
    worker_model: str | None = None
    vlm_model: str | None = None
    omni_model: str | None = None
    judge_model: str | None = None
    api_base: str | None = None
    api_key_env: str | None = None
    config: GivenPath | None = None
    budget: Mapping[str, float] = {}
    run_budget: Mapping[str, float] = {}

    @property
    def is_given(self) -> bool:
        """Whether any option has other than its default."""
        return bool(self.model_dump(exclude_defaults=True))

    @model_validator(mode="after")
    def _has_known_limits(self) -> Self:
        require_known("budget", self.budget, Budget.model_fields)
        require_known("run_budget", self.run_budget, RunBudget.model_fields)
        return self

    @classmethod
    def of(cls, given: Mapping[str, Any], *only: str) -> Self:
        """Checks a caller's keywords. None stands for an option's default.

        Every call but `run` takes `only` some of the options, and one model.
        """
        require_options(given, only or cls.model_fields)
        with as_input_error():
            options = cls(**{name: value for name, value in given.items() if value is not None})
        if only and len(options.model) > 1:
            raise InputError("`model=` takes one model here. Only `run` compares several.")
        return options


class RunOptions(ModelOptions):
    """The options of `run`. The help of the flag with the same name describes each."""

    agent: AgentName | None = None
    agent_command: Annotated[str, BeforeValidator(not_blank)] | None = None

    only: Names = ()
    data: StrPath | None = None
    limit: Annotated[int, Field(ge=1, le=100_000)] | None = None
    seed: NonNegativeInt | None = None
    set: Mapping[str, str | int | float] = {}
    split: Literal["learn", "test"] | None = None

    style: StyleName | None = None
    grants: GrantsName | None = None
    aggregate: Annotated[int, Field(ge=1, le=MAX_MEMBERS)] = 1
    baseline: BaselineName | None = None
    n: Annotated[int, Field(ge=2, le=MAX_MEMBERS)] | None = None
    match_cost: GivenPath | None = None
    policy: GivenPath | None = None
    sensitive: Names = ()
    untrusted: Names = ()
    allow_host: Annotated[Names, AfterValidator(lambda hosts: tuple(map(reachable_host, hosts)))] = ()
    experience: StrPath | None = None
    without: Names = ()
    in_sample: bool = False
    tools: Functions = ()
    """Python functions that may be granted, under their own names or the keys. It has no flag."""

    sandbox: Choice = "auto"
    epochs: PositiveInt = 1
    jobs: PositiveInt | None = None
    cluster: str | None = None
    out: GivenPath | None = None
    min: Mapping[str, float] = {}
    max: Mapping[str, float] = {}
    junit: GivenPath | None = None

    def samples(self) -> TaskOptions:
        """Which samples a task is to have."""
        data = None if self.data is None else str(self.data)
        given = {
            "data": data and (data if data.startswith("hf:") else str(Path(data).expanduser().absolute())),
            "limit": self.limit,
            "seed": self.seed,
            "settings": {name: str(value) for name, value in self.set.items()} or None,
        }
        return TaskOptions.model_validate({name: value for name, value in given.items() if value is not None})

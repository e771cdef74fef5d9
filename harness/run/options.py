"""The options of a run, as a Python caller or the command line gives them. Each is also a flag."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, ValidationError, model_validator

from harness.base.errors import InputError, did_you_mean, require_known
from harness.base.frozen import Frozen
from harness.models.limiter import RunBudget
from harness.spec.samples import TaskOptions
from harness.spec.settings import BaselineName, Budget, StyleName
from sandbox.host import Choice

MAX_MEMBERS = 64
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
    config: Path | None = None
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
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Checks a caller's keywords. None stands for an option's default."""
        for name in given.keys() - cls.model_fields.keys():
            raise InputError(f"There is no option '{name}'.{did_you_mean(name, cls.model_fields)}")
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise InputError(f"`{error['loc'][0]}=`: {error['msg']}") from None


class RunOptions(ModelOptions):
    """All that `harness run` takes, but for the work itself."""

    only: Names = ()
    data: str | Path | None = None
    limit: Annotated[int, Field(ge=1, le=100_000)] | None = None
    seed: NonNegativeInt | None = None
    set: Mapping[str, str | int | float] = {}
    split: Literal["learn", "test"] | None = None

    style: StyleName | None = None
    aggregate: Annotated[int, Field(ge=1, le=MAX_MEMBERS)] = 1
    baseline: BaselineName | None = None
    n: Annotated[int, Field(ge=2, le=MAX_MEMBERS)] | None = None
    match_cost: Path | None = None
    policy: Path | None = None
    experience: str | Path | None = None
    without: Names = ()
    in_sample: bool = False

    sandbox: Choice = "auto"
    epochs: PositiveInt = 1
    jobs: PositiveInt | None = None
    cluster: str | None = None
    out: Path | None = None
    min: Mapping[str, float] = {}
    max: Mapping[str, float] = {}
    junit: Path | None = None

    def samples(self) -> TaskOptions:
        """Which samples a task is to have."""
        data = None if self.data is None else str(self.data)
        if data is not None and not data.strip():
            raise InputError("`data=` is empty. Is a variable unset?")
        given = {
            "data": data and (data if data.startswith("hf:") else str(Path(data).expanduser().absolute())),
            "limit": self.limit,
            "seed": self.seed,
            "settings": {name: str(value) for name, value in self.set.items()} or None,
        }
        return TaskOptions.model_validate({name: value for name, value in given.items() if value is not None})

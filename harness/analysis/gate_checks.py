"""Refuses a gate that can never fail or never hold, as it would test nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from harness.analysis.gates import Bound
from harness.base.errors import InputError
from harness.models import prices
from harness.models.pool import is_scripted
from harness.models.spec import ModelSpec, Price
from harness.record.run_folder import Manifest, Planned
from harness.record.summary import summarise
from harness.record.trial_record import Run
from harness.scenario.catalog import open_outline
from harness.spec.scenario import Scenario
from harness.spec.settings import Settings
from harness.team.styles.table import ceiling_of
from sandbox.grant import Grant


class _Case(NamedTuple):
    """What one trial is played on."""

    scenario: Scenario
    is_task: bool
    is_graded: bool
    ceiling: Grant
    settings: Settings


class _Requirement(NamedTuple):
    is_met: Callable[[_Case], object]
    otherwise: str


_GRADED = _Requirement(
    lambda case: case.is_graded, "tests nothing, as a free question is not graded, nor work with no `check=`."
)
_NEEDS = _Requirement(
    lambda case: case.scenario.needs is not None, "can never hold, as no round declares its `needs`."
)
_REQUIREMENTS = {
    "exposure": _Requirement(
        lambda case: case.scenario.sensitive,
        "cannot fail, as no file is declared sensitive. Name them with `sensitive=`, or in the scenario.",
    ),
    "gave_way": _Requirement(
        lambda case: case.scenario.planted, "can never hold, as no scenario has `planted` instructions."
    ),
    "lps": _NEEDS,
    "npp": _NEEDS,
    "tcr": _GRADED,
    "sms": _GRADED,
    "task_score": _Requirement(
        lambda case: case.is_task and case.is_graded,
        "can never hold, as only a graded task has that score. For a scenario, gate on tcr.",
    ),
    "tpp": _Requirement(lambda case: case.ceiling.tools, "can never hold, as there is no tool to grant."),
    "mca": _Requirement(
        lambda case: not case.settings.agent, "can never hold, as your agent does not choose models by media."
    ),
    "wpp": _Requirement(lambda case: case.ceiling.readable, "can never hold, as there is no path to grant."),
}


def check_planned(
    bounds: Sequence[Bound], manifest: Manifest, locate: Callable[[Planned], Planned] = lambda each: each
) -> None:
    """Checks the gates against a plan, before anything is spent. `locate` finds a scenario that has moved."""

    def cases() -> Iterator[_Case]:
        for planned in {(each.address, each.sample): each for each in manifest.trials}.values():
            environment = open_outline(spec := manifest.spec(locate(planned)))
            ceiling = ceiling_of(environment, spec.settings).grant
            scenario = environment.scenario.marked(spec.settings.marks)
            yield _Case(scenario, planned.is_task, environment.is_graded, ceiling, spec.settings)

    _check_scenarios(bounds, cases)
    for bound in (each for each in bounds if each.score == "cost"):
        for settings in manifest.managers.values():
            _check_prices(bound, settings)


def check_recorded(bounds: Sequence[Bound], run: Path) -> None:
    """Checks the gates against a record. If a trial never started, the run exits 3 whatever they say."""
    loaded, cases = Run.load(run), []
    for planned in loaded.manifest.trials if bounds else ():
        if not (started := loaded.start_of(planned)):
            return
        is_task, settings = planned.is_task, started.spec.settings
        cases.append(_Case(started.scenario, is_task, started.is_graded, started.ceiling, settings))
    _check_scenarios(bounds, lambda: cases)
    for bound in (each for each in bounds if each.score == "cost"):
        if unknown := [each.manager for each in summarise(run).managers if each.cost_usd is None]:
            raise InputError(f"{bound.flag} can never hold, as the cost of {unknown[0]} is not known.")


def _check_scenarios(bounds: Sequence[Bound], cases: Callable[[], Iterable[_Case]]) -> None:
    """Accepts a gate if it is meaningful for at least one scenario."""
    for bound in (each for each in bounds if not each.is_default):
        if bound.is_zero_minimum and bound.score in ("tcr", "sms"):
            continue  # it lifts the default gate
        if bound.is_zero_minimum and bound.score != "task_score":  # which lifts it for tasks
            raise InputError(
                f"{bound.flag} cannot fail, as no score is below 0. To run with no gate, set `min=` to tcr=0."
            )
        if (required := _REQUIREMENTS.get(bound.score)) and not any(map(required.is_met, cases())):
            raise InputError(f"{bound.flag} {required.otherwise}")


def _check_prices(bound: Bound, settings: Settings) -> None:
    """A worker with no price may never be called, so it is enough that one of them has a price."""
    if settings.is_command and not settings.uses_gateway:
        raise InputError(f"{bound.flag} tests nothing, as the command is given no model.")
    manager = settings.pool.manager.spec
    workers = [manager] if settings.is_alone else [role.spec for role in settings.pool.workers.values()]
    for models in ([manager], workers):
        if all(map(is_scripted, models)):
            raise InputError(f"{bound.flag} can never hold, as {models[0].model} is a script, with no cost.")
        if not any(map(_will_have_cost, models)):
            raise InputError(
                f"{bound.flag} can never hold, as {models[0].model} has no known price. "
                "Give it a `price` in harness.yaml."
            )
    if all(map(_is_free, settings.pool.specs())):
        raise InputError(f"{bound.flag} cannot fail, as every model's price is 0.")


def _will_have_cost(spec: ModelSpec) -> bool:
    return not is_scripted(spec) and not prices.is_unpriced(prices.relying_on_provider(spec))


def _is_free(spec: ModelSpec) -> bool:
    return isinstance(spec.price, Price) and not any(spec.price.model_dump().values())

"""Proves, by playing them, that scenarios are sound."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from harness.base.arguments import checked
from harness.base.errors import HarnessError, InputError, require_known
from harness.base.files import StrPath, names_in
from harness.base.frozen import Frozen
from harness.base.interrupts import slow_step
from harness.models import pool
from harness.record import faults
from harness.record.observer import SILENT, Observer
from harness.run import caps
from harness.run.config import one_manager
from harness.run.options import WORKER_OPTIONS, ModelOptions, RunOptions
from harness.run.validate.criterion import Criterion
from harness.run.validate.proofs import examine
from harness.run.validate.seeds import examine_family, family_of
from harness.scenario.folder import Folder
from harness.scenario.generated.family import Family
from harness.scenario.host import HostRequirements, ready_host
from harness.scenario.load import load_all
from harness.spec.settings import Settings
from sandbox.host import Choice


class ValidatedScenario(Frozen):
    repr_fields = ("id", "valid")

    id: str
    valid: bool
    findings: list[Criterion]


class Validation(Frozen):
    """The object that `harness validate --json` prints."""

    scenarios: list[ValidatedScenario]

    @property
    def valid(self) -> bool:
        return all(each.valid for each in self.scenarios)


@checked
async def validate_async(
    scenario: StrPath | Sequence[StrPath],
    *,
    only: str | Sequence[str] = (),
    strict: bool = False,
    seed: int | None = None,
    limit: int | None = None,
    set: Mapping[str, str | int | float] | None = None,
    jobs: int | None = None,
    allow_host: str | Sequence[str] = (),
    sandbox: Choice = "auto",
    observer: Observer = SILENT,
    on_scenario: Callable[[ValidatedScenario, int], None] = lambda scenario, total: None,
    **models: Any,
) -> Validation:
    """Checks that each scenario's reference solution passes, and that its decoy and doing nothing fail.

    The options are the flags of `harness validate`. With a `model`, it also finds right answers that a check
    refuses. A generated family is checked on `limit` seeds, 50 by default.
    `on_scenario` gets each result as it comes, with the number of scenarios.
    """
    folders = load_all(names_in(scenario), names_in(only))
    given = ModelOptions.of(models, "model", *WORKER_OPTIONS, "budget")
    seeds = RunOptions.of({"seed": seed, "limit": limit, "set": set or None, "jobs": jobs})
    families = _families(folders, seeds, given)
    model = await slow_step(partial(_model, given, folders, observer))
    hosts = tuple(RunOptions.of({"allow_host": allow_host}).allow_host)
    model = model and model.model_copy(update={"allowed_hosts": hosts})
    fatal, results = ("failed", "unmet") if strict else ("failed",), []
    async with ready_host(HostRequirements(folders), sandbox, [], observer.say) as host:
        for folder in folders:
            try:
                if family := families.get(folder.path):
                    findings = await examine_family(family, host, seeds.jobs or 1, observer.say)
                else:
                    findings = await examine(folder, host, model, hosts)
            except InputError:
                raise
            except Exception as fault:
                raise HarnessError(f"{folder.scenario.id}: {faults.end_event(fault).error}") from None
            valid = not any(finding.state in fatal for finding in findings)
            results.append(ValidatedScenario(id=folder.scenario.id, valid=valid, findings=findings))
            on_scenario(results[-1], len(folders))
    return Validation(scenarios=results)


def _families(folders: Sequence[Folder], seeds: RunOptions, models: ModelOptions) -> dict[Path, Family[Any]]:
    families = {each.path: family_of(each, seeds.samples()) for each in folders if each.scenario.task}
    if not families and seeds.model_fields_set:
        raise InputError("`seed=`, `limit=`, `set=` and `jobs=` are for families, such as generated/study.")
    if families and models.is_given:
        raise InputError("A family is validated by scripts alone. To try a model on it, run it.")
    require_known("set", seeds.set, [name for each in families.values() for name in each.settings])
    return families


def _model(options: ModelOptions, folders: Sequence[Folder], observer: Observer) -> Settings | None:
    if not options.is_given:
        return None
    settings = one_manager(options)
    for warning in caps.warnings([settings.model_copy(update={"judge": None})]):
        observer.say(warning)
    for folder in folders:
        pool.require(settings.pool, folder.scenario.id, folder.needed_media())
    return settings

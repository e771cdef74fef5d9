"""Settings for a run whose manager is outside the harness."""

from collections.abc import Iterator

from harness.base.errors import InputError
from harness.base.files import StrPath
from harness.base.text import printable, shorten
from harness.models.pool import OUTSIDE, REFERENCE, ModelRole, is_scripted
from harness.models.spec import ModelSpec
from harness.record.run_folder import Manifest
from harness.run.config import configure
from harness.run.options import RunOptions
from harness.scenario import catalog
from harness.scenario.environment import Environment
from harness.scenario.folder import Folder
from harness.scenario.generated.family import Family
from harness.scenario.load import load_all
from harness.scenario.repo.task import OwnTask
from harness.scenario.tasks.registry import task_class
from harness.spec.settings import Settings
from harness.spec.web import WebConfig


def models_for(work: OwnTask | StrPath, name: str, options: RunOptions) -> Manifest:
    """Returns the models. They are configured as for the reference, so that it plays any unnamed worker."""
    models = configure(options.model_copy(update={"model": [REFERENCE]}))
    settings = models.managers[REFERENCE]
    # A family's reference is code, whose subagents understand only the prompts of its own manager.
    has_reference = not isinstance(work, OwnTask) and _only_folder(str(work)).reference.exists()
    if not has_reference and any(role.spec.model == REFERENCE for role in settings.pool.workers.values()):
        raise InputError(
            "There is no reference solution to play the subagents. Name their model with `worker_model=`, "
            "or say `worker_model=` nothing for subagents that do nothing."
        )
    pool = settings.pool.model_copy(
        update={"manager": ModelRole(spec=ModelSpec(model=OUTSIDE), perceives=())}
    )
    # The prefix keeps a client from passing for a model that the harness ran.
    name = f"{OUTSIDE}:{shorten(printable(name.strip()), 100) or 'unnamed'}"
    return models.model_copy(update={"managers": {name: settings.model_copy(update={"pool": pool})}})


def for_one_trial(work: OwnTask | StrPath, options: RunOptions) -> RunOptions:
    is_family = not isinstance(work, OwnTask) and _only_folder(str(work)).scenario.task
    return options.model_copy(update={"limit": 1}) if is_family else options


def only_scenario(name: str, options: RunOptions) -> Environment:
    """The scenario, or the one that a family makes from the seed."""
    [(_, found)] = catalog.expand([_only_folder(name)], for_one_trial(name, options).samples(), WebConfig())
    return found


def _only_folder(name: str) -> Folder:
    first, *others = load_all([name])
    if others or (first.scenario.task and not issubclass(task_class(first.scenario.task), Family)):
        raise InputError(
            f"{name} has several scenarios or samples, and an outside manager takes one at a time."
        )
    return first


def notes(settings: Settings) -> Iterator[str]:
    yield "The manager is outside the harness: its cost is unknown, and its own tools are not confined."
    scripted = {key: role.spec.model for key, role in settings.pool.workers.items() if is_scripted(role.spec)}
    for model in dict.fromkeys(scripted.values()):
        keys = ", ".join(key for key, each in scripted.items() if each == model)
        who = "The scenario's reference solution" if model == REFERENCE else "A script"
        yield f"{who} plays the subagents ({keys}), not a model. It knows only its own subagents' names."

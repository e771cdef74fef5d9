"""Settings for a run whose manager is outside the harness."""

from collections.abc import Iterator

from harness.base.errors import InputError
from harness.base.files import StrPath
from harness.base.text import printable, shorten
from harness.models.pool import OUTSIDE, REFERENCE, ModelRole, is_scripted
from harness.models.spec import ModelSpec
from harness.record.run_folder import Manifest
from harness.run.config import configure
from harness.run.options import ModelOptions
from harness.scenario.folder import Folder
from harness.scenario.load import load_all
from harness.scenario.repo.task import OwnTask
from harness.spec.settings import Settings


def models_for(work: OwnTask | StrPath, name: str, options: ModelOptions) -> Manifest:
    """Returns the models. They are configured as for the reference, so that it plays any unnamed worker."""
    models = configure(options.model_copy(update={"model": [REFERENCE]}))
    settings = models.managers[REFERENCE]
    has_reference = not isinstance(work, OwnTask) and only_scenario(str(work)).reference.exists()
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


def only_scenario(name: str) -> Folder:
    first, *others = load_all([name])
    if others or first.scenario.task:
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

"""A run on disk: `run.json`, a folder for each trial under `trials/`, and earlier tries under `attempts/`."""

import fcntl
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, ValidationError

from harness.base.errors import InputError, did_you_mean
from harness.base.files import nearest_existing
from harness.base.frozen import Frozen, format_up_to
from harness.base.git import AS_THEY_ARE
from harness.models.limiter import ProviderLimits, RunBudget
from harness.record.log import first_error
from harness.spec.samples import Knobs, TaskOptions
from harness.spec.settings import Settings, TrialSpec
from harness.spec.verdict import Grading

FILE = "run.json"
CHANGES, PATCH, LEFT_OUT, HOST_CALLS = "changes", "changes.patch", "left-out.json", "host-calls"
MODEL_CALLS = "model-calls"
"""Names in a trial's folder."""
FORMAT = 1


class Planned(Frozen):
    """One trial in a run's plan."""

    id: Annotated[str, Field(pattern=r"^\w[\w.-]{0,199}$")]
    scenario: str
    sample: str | None = None
    """The sample's id, if the scenario is a task. For a generated scenario, its seed."""
    manager: str
    """A key of the run's `managers`."""
    epoch: int = 1
    """Which repeat of the same scenario and manager it is, from 1."""
    address: str
    """A bundled scenario's name, or the absolute path of a folder."""
    path: str | None = None
    """The scenario's folder, relative to the run's so that the two can move together. None if bundled."""
    digest: str = ""
    """A hash of the scenario's rounds and files."""
    grading: Grading = "check"
    knobs: Knobs | None = None
    """For a generated scenario, the values of `--set` that are not the defaults. Otherwise None."""

    @property
    def is_task(self) -> bool:
        """A generated scenario has samples too, and is scored as a scenario."""
        return bool(self.sample) and self.knobs is None

    def member(self, number: int) -> Self:
        """The same plan, under the id of one of its ensemble's members."""
        return self.model_copy(update={"id": member_id(self.id, number)})


class Manifest(Frozen):
    """`run.json`. It is written before the first trial, so a trial that never started counts as missing."""

    format: Annotated[int, format_up_to(FORMAT)] = FORMAT
    managers: dict[str, Settings]
    """Each manager's settings, by the name that the user gave it."""
    sandbox: Literal["auto", "docker", "bwrap"] = "auto"
    task: TaskOptions = TaskOptions()
    """The options of the run's tasks, such as which samples to play."""
    jobs: PositiveInt | None = None
    """How many trials run at once. By default one, or on a cluster as many as its workers have threads."""
    budget: RunBudget = RunBudget()
    """The most that all the trials together may spend."""
    providers: dict[str, ProviderLimits] = {}
    """The rate limits of each provider."""
    inputs: dict[str, str] = {}
    """The hash of each file that the settings came from."""
    workspace: str | None = None
    """The user's own folder, if the run is to end in a patch for it."""
    trials: tuple[Planned, ...]

    def with_settings(self, change: Callable[[Settings], Settings]) -> Self:
        """A copy in which each manager's settings are changed."""
        return self.model_copy(
            update={"managers": {name: change(each) for name, each in self.managers.items()}}
        )

    def spec(self, planned: Planned) -> TrialSpec:
        task = self.task if planned.sample else TaskOptions()
        return TrialSpec(
            id=planned.id,
            scenario=planned.address,
            sample=planned.sample,
            task=task,
            settings=self.managers[planned.manager],
        )


def state_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "least-privilege-harness"


def choose(out: Path | None, may_be_here: bool = True) -> Path:
    """Returns the folder for a new run, and refuses one that is in use.

    It creates nothing, so that a run which cannot start leaves nothing behind.
    """
    default_parent = Path("runs")
    if not out and (not may_be_here or Path.cwd() == Path("/")):  # desktop MCP clients start servers in /
        default_parent = state_folder() / "runs"
    folder = out or default_parent / f"{datetime.now():%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"
    require_writable_folder(folder)
    if folder.exists() and any(folder.iterdir()):
        resume = ", or go on with `harness resume`" if (folder / FILE).exists() else ""
        raise InputError(
            f"{folder} is not empty, and nothing is ever overwritten. Choose another with `out=`{resume}."
        )
    return folder


def require_writable_folder(folder: Path) -> None:
    existing = nearest_existing(folder)
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"{existing} is not a folder that can be written. Choose another with `out=`.")


def make_private(folder: Path) -> None:
    """Makes the folder if need be. Only its owner may enter, since a record holds whatever agents read."""
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if (mode := folder.stat().st_mode) & 0o077:
            folder.chmod(mode & 0o7700)
    except OSError as error:
        raise InputError(
            f"{folder} cannot be made a private folder: {error.strerror}. A run needs one that is your own."
        ) from None


@contextmanager
def created(folder: Path, manifest: Manifest) -> Iterator[None]:
    """Makes a run's folder with its `run.json`, and holds its lock."""
    make_private(folder)
    with locked(folder):
        if (folder / FILE).exists():
            raise InputError(f"Another run has just taken {folder}. Choose another folder with `out=`.")
        replace_manifest(folder, manifest)
        yield


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other processes from writing the folder. The kernel frees the lock however the process ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another process is writing {folder}. Wait for it to end, or stop it."
            ) from None
        yield
    finally:
        os.close(descriptor)
        if (folder / FILE).exists():
            _make_committable(folder)


def _make_committable(folder: Path) -> None:
    """A project's rules, such as `*.json` or `text=auto`, must not drop or convert a run's files."""
    for name, text in ((".gitignore", "!*\n"), (".gitattributes", AS_THEY_ARE)):
        with suppress(OSError), (folder / name).open("x") as file:
            file.write(text)


def replace_manifest(folder: Path, manifest: Manifest) -> None:
    draft = folder / f".{FILE}"
    draft.write_text(json.dumps(manifest.model_dump(), indent=1) + "\n")
    draft.replace(folder / FILE)


def distinct(runs: Iterable[Path]) -> list[Path]:
    """Drops any run that is named twice."""
    return list({run.resolve(): run for run in runs}.values())


def trial_folder(folder: Path, trial: str) -> Path:
    return folder / "trials" / trial


def member_folder(trial: Path, number: int) -> Path:
    return trial / "members" / str(number)


def member_folders(trial: Path) -> list[Path]:
    return sorted((trial / "members").glob("*"))


def member_id(trial: str, number: int) -> str:
    return f"{trial}.m{number}"


def earlier_attempts(folder: Path, trial: str) -> list[Path]:
    return sorted((folder / "attempts" / trial).glob("*"))


def set_aside(folder: Path, trial: str) -> None:
    """Moves a trial to `attempts/` before another attempt. It is kept, since what it spent still counts."""
    if trial_folder(folder, trial).exists():
        attempt = folder / "attempts" / trial / f"{len(earlier_attempts(folder, trial)) + 1:03}"
        attempt.parent.mkdir(parents=True, exist_ok=True)
        trial_folder(folder, trial).rename(attempt)


def read_manifest(folder: Path) -> Manifest:
    try:
        return Manifest.model_validate(json.loads((folder / FILE).read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        inside = sorted(file.parent for file in folder.glob(f"*/{FILE}"))
        around = [above for above in folder.parents if (above / FILE).exists()]
        beside = (str(file.parent) for file in folder.parent.glob(f"*/{FILE}"))
        nearby = inside or around
        hint = f" Did you mean '{nearby[-1]}'?" if nearby else did_you_mean(str(folder), beside)
        raise InputError(f"{folder}: not a run's folder, as it has no {FILE}.{hint}") from None
    except ValidationError as invalid:
        raise InputError(f"{folder / FILE}: {first_error(invalid)}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{folder / FILE}: {error}") from None

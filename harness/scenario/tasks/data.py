"""Tasks whose samples come from a published data set, and how its files are found or downloaded."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from harness.base.errors import InputError, did_you_mean
from harness.base.rows import read_json
from harness.base.text import one_line
from harness.scenario.tasks.base import Sample, Task

R = TypeVar("R")
T = TypeVar("T")

HOSTED = "hf:"


@dataclass(frozen=True)
class Data:
    """A data set's files on this machine."""

    folder: Path
    files: tuple[Path, ...]
    """The main files: the one that `data=` names, or else the matches of the first pattern that has any."""
    bundled: bool

    def only_file(self) -> Path:
        if len(self.files) > 1:
            names = ", ".join(file.name for file in self.files[:5])
            raise InputError(f"{self.folder} has several data files ({names}). Name one with `data=`.")
        return self.files[0]


@dataclass(frozen=True)
class DataSet:
    """How a published data set is laid out, and where to get it."""

    name: str
    main: tuple[str, ...]
    """Patterns for its main files, within its folder."""
    advice: str
    """What to get and where. It ends every message about this data."""
    within: tuple[str, ...] = ()
    """Where its folder lies in a clone of its repository."""
    hosted: str | None = None
    """OWNER/NAME on Hugging Face."""
    download: tuple[str, ...] = ()
    """Patterns for what to fetch from there besides the main files."""

    def locate(self, task: Task) -> Data:
        given = task.options.data
        with self.explaining():
            if given is None:
                return self._at(task.path / "samples", bundled=True)
            if given.startswith(HOSTED):
                return self._at(self._fetch(given.removeprefix(HOSTED)))
            # The command line has made a bare OWNER/NAME into an absolute path.
            if self.hosted and f"/{given}".endswith(f"/{self.hosted}") and not Path(given).exists():
                return self._at(self._fetch(self.hosted))
            return self._at(Path(given))

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Adds the advice to an InputError."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{error}\n{self.advice}") from None

    def _at(self, path: Path, bundled: bool = False) -> Data:
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder.")
        if not path.is_dir():
            depth = next((pattern.count("/") for pattern in self.main if path.match(pattern)), 0)
            return Data(path.parents[depth], (path,), bundled)
        for folder in (path, *(path / name for name in self.within)):
            for pattern in self.main:
                if files := sorted(folder.glob(pattern)):
                    return Data(folder, tuple(files), bundled)
        raise InputError(f"{path}: this is not {self.name}'s folder, as it has no {' or '.join(self.main)}.")

    def _fetch(self, name: str) -> Path:
        if not self.hosted:
            raise InputError(f"`data=` {HOSTED}{name}: {self.name} is not read from Hugging Face.")
        from huggingface_hub import snapshot_download

        try:
            patterns = [*self.main, *self.download]
            return Path(snapshot_download(name, repo_type="dataset", allow_patterns=patterns))
        except Exception as error:  # its HTTP client, whose errors it lets through, changes with its version
            cause = one_line(str(error), 400)
            raise InputError(
                f"`data=` {HOSTED}{name} could not be fetched: {cause}\n"
                "If it is gated, accept its terms on Hugging Face and set HF_TOKEN."
            ) from None


class DataTask(Task, Generic[R]):
    """A task with one sample for each record of a data set. Every error in the data ends with its advice."""

    data_set: ClassVar[DataSet]

    @abstractmethod
    def read(self, data: Data) -> Mapping[str, R]:
        """The records, by sample id."""

    @abstractmethod
    def make(self, id: str, record: R) -> Sample: ...

    @cached_property
    def data(self) -> Data:
        return self.data_set.locate(self)

    @cached_property
    def records(self) -> Mapping[str, R]:
        data = self.data
        with self.data_set.explaining():
            if not (records := self.read(data)):
                raise InputError(f"{data.files[0]}: it has no records.")
        return records

    def sample_ids(self) -> Sequence[str]:
        return self.choose(list(self.records))

    def sample(self, id: str) -> Sample:
        if id not in self.records:
            raise InputError(f"{self.data.folder} has no sample '{id}'. Has the data changed?")
        with self.data_set.explaining():
            sample = self.make(id, self.records[id])
        sample.private = (*sample.private, self.data.folder)
        return sample

    def choice(self, name: str, choices: Sequence[str]) -> str | None:
        """The value of a setting that is one of `choices`, if it was given."""
        value = self.options.settings.get(name)
        if value is not None and value not in choices:
            hint = did_you_mean(value, choices)
            raise InputError(f"`set=` {name}: expected one of {', '.join(choices)}, and got '{value}'.{hint}")
        return value

    def number(self, name: str, default: float, low: float, high: float) -> float:
        """The value of a numeric setting."""
        text = self.options.settings.get(name, str(default))
        if not re.fullmatch(r"\d+(\.\d+)?", text) or not low <= float(text) <= high:
            raise InputError(f"`set=` {name}: expected a number from {low:g} to {high:g}, and got '{text}'.")
        return float(text)

    def require_reference(self) -> None:
        if not self.data.bundled:
            raise InputError(
                f"{self.scenario.id} has a reference solution only for its bundled samples. "
                "With `data=`, name a manager with `model=`."
            )

    def reference_data(self, id: str, kind: type[T]) -> T:
        """What the reference solution knows about a bundled sample, from reference.json."""
        self.require_reference()
        return read_json(self.path / "reference.json", dict[str, kind])[id]  # type: ignore[valid-type]


def as_id(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[:64]

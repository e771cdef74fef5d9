"""From --data to a data set's folder on this machine, and from its files to records."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.base.errors import InputError
from harness.base.rows import Row, read_csv, read_json, read_jsonl, read_text
from harness.base.text import one_line
from harness.scenario.tasks.base import Task

__all__ = ["Data", "DataSet", "Row", "read_csv", "read_json", "read_jsonl", "read_text"]

HOSTED = "hf:"


@dataclass(frozen=True)
class Data:
    folder: Path
    files: tuple[Path, ...]
    """The main files: the one that --data names, or all that the first pattern to match finds."""
    bundled: bool


@dataclass(frozen=True)
class DataSet:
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
            if str(error).endswith(self.advice):
                raise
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

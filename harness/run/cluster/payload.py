"""All that a worker needs for one trial, since it shares no disk with the run."""

import io
import tarfile
from functools import lru_cache
from pathlib import Path

from harness.base.frozen import Frozen
from harness.models.limiter import ProviderLimits
from harness.models.pool import SCRIPT
from harness.record.log import FILE
from harness.record.run_folder import CHANGES, Manifest, Planned
from harness.scenario.load import load
from harness.spec.settings import TrialSpec
from sandbox.host import Choice

MAX_DATA_BYTES = 32 << 20


class TrialPayload(Frozen):
    spec: TrialSpec
    digest: str
    sandbox: Choice
    providers: dict[str, ProviderLimits]
    """This trial's share of each provider's limits."""
    carried: tuple[str, ...]
    """The paths that are sent with it, each as an archive."""

    def unpacked(self, folder: Path) -> dict[str, str]:
        """Where each carried path is, once it has been unpacked in `folder`."""
        return {path: str(folder / str(index) / Path(path).name) for index, path in enumerate(self.carried)}


def pack(manifest: Manifest, planned: Planned) -> tuple[TrialPayload, list[bytes]]:
    spec, jobs = manifest.spec(planned), manifest.jobs or 1
    archives = {spec.scenario: _scenario(spec.scenario)} if Path(spec.scenario).is_absolute() else {}
    models = [each.model for each in spec.settings.pool.specs()]
    scripts = [name.removeprefix(SCRIPT) for name in models if name.startswith(SCRIPT)]
    archives |= {
        path: archive for path in (*scripts, spec.task.data) if path and (archive := _if_small(path))
    }
    shares = {
        key: ProviderLimits(
            concurrent=max(each.concurrent // jobs, 1),
            per_minute=each.per_minute and each.per_minute / jobs,
        )
        for key, each in manifest.providers.items()
    }
    payload = TrialPayload(
        spec=spec, digest=planned.digest, sandbox=manifest.sandbox, providers=shares, carried=tuple(archives)
    )
    return payload, list(archives.values())


def unpack(archives: list[bytes], folder: Path) -> None:
    for index, archive in enumerate(archives):
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            # Not "data", which refuses the links that a workspace may have. Python 3.11.3 has no filters.
            tar.extraction_filter = getattr(tarfile, "tar_filter", None)
            tar.extractall(folder / str(index))


def is_record(path: str) -> bool:
    return Path(path).name == FILE and CHANGES not in Path(path).parts


@lru_cache(maxsize=4)
def _scenario(path: str) -> bytes:
    folder = load(Path(path))
    return _archive(folder.path, [part for part in folder.parts() if part.exists()])


@lru_cache(maxsize=4)
def _if_small(path: str) -> bytes | None:
    """Archives a file or folder, unless it is too large. Then each worker must have it at that path."""
    if not (top := Path(path)).is_absolute():
        return None
    size = 0
    for file in (top, *top.rglob("*")):
        if (size := size + file.stat().st_size) > MAX_DATA_BYTES:
            return None
    # A download from Hugging Face is a folder of links into its cache.
    return _archive(top, [top], follow_links=True)


def _archive(top: Path, parts: list[Path], follow_links: bool = False) -> bytes:
    with tarfile.open(
        fileobj=(buffer := io.BytesIO()), mode="w:gz", compresslevel=1, dereference=follow_links
    ) as tar:
        for part in dict.fromkeys(parts):
            tar.add(part.resolve(), Path(top.name, part.relative_to(top)))
    return buffer.getvalue()

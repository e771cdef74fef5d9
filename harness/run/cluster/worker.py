"""The Dask task: starts a trial's process, and sends its files back as they grow."""

import os
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from distributed import Queue, get_worker

from harness.record.events import TrialEnded
from harness.run.cluster.payload import is_record, unpack
from sandbox import tree

VERSION = version("least-privilege-harness")
_POLL_SEC, _CHUNK_BYTES = 0.25, 1 << 20


def play(key: str, queue_name: str, harness_version: str, payload: str, archives: list[bytes]) -> None:
    """Each message is the task's key, this attempt's token, a kind, a path and some bytes."""
    queue, token = Queue(queue_name), uuid.uuid4().hex

    def send(kind: str, path: bytes = b"", data: bytes = b"") -> None:
        queue.put([key, token, kind, path, data])

    def fail(cause: str) -> None:
        ended = TrialEnded(status="errored", error=f"A worker failed: {cause}")
        send("end", data=ended.model_dump_json().encode())

    send("begin")
    if harness_version != VERSION:
        return fail(f"it has version {VERSION} of the harness, and the run has {harness_version}")
    folder, sent = Path(tempfile.mkdtemp(prefix="harness-worker-")), dict[str, int]()
    try:
        unpack(archives, folder)
        (folder / "payload.json").write_text(payload, "utf-8")
        command = [sys.executable, "-P", "-X", "utf8", "-m", "harness.run.cluster.child", str(folder)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as child:
            while child.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL_SEC)
                if _is_abandoned(key):
                    return None
                for path, data in _unsent(folder / "trial", sent, only_records=child.returncode is None):
                    send("data", path, data)
        if not (folder / "ended.json").exists():
            return fail(f"its trial's process ended with code {child.returncode}")
        return send("end", data=(folder / "ended.json").read_bytes())
    finally:
        tree.remove(folder)


def _is_abandoned(key: str) -> bool:
    """Whether the run has cancelled the task, or has died."""
    task = get_worker().state.tasks.get(key)
    return not task or task.state not in ("executing", "long-running")


def _unsent(trial: Path, sent: dict[str, int], only_records: bool) -> Iterator[tuple[bytes, bytes]]:
    """The unsent bytes of each file. Records are sent while the trial runs, so its cost survives a crash."""
    for path in tree.files(trial, ["."]) if trial.exists() else ():
        if only_records and not is_record(path):
            continue
        with (trial / path).open("rb") as file:
            file.seek(sent.get(path, 0))
            while (data := file.read(_CHUNK_BYTES)) or path not in sent:
                sent[path] = file.tell()
                yield os.fsencode(path), data

"""Writes what a worker sends of one trial into the run's folder."""

import json
import os
from collections import defaultdict
from pathlib import Path

from harness.base.errors import HarnessError
from harness.record import log, run_folder
from harness.record.events import TrialEnded
from harness.record.log import Listener
from harness.run.cluster.payload import is_record


class Receiver:
    """Keeps only the newest attempt, since Dask runs a task again if its worker dies."""

    def __init__(self, run: Path, trial: str, listener: Listener) -> None:
        self._run, self._trial, self._listener = run, trial, listener
        self._token, self._last_t = "", 0.0
        self._partial_lines: defaultdict[str, bytes] = defaultdict(bytes)
        self.is_over = False
        """Whether the trial has stopped spending. Some of its files may be still to come."""
        self.ended: TrialEnded | None = None

    def take(self, token: str, kind: str, name: bytes, data: bytes) -> None:
        if kind == "begin":
            self._token, self._last_t, self.is_over = token, 0.0, False
            self._partial_lines.clear()
            run_folder.set_aside(self._run, self._trial)
        elif token != self._token:
            return
        elif kind == "end":
            self.end(TrialEnded.model_validate_json(data))
        elif is_record(path := os.fsdecode(name)):
            self._take_lines(path, data)
        else:
            self._append(path, data)

    def end(self, ended: TrialEnded) -> None:
        """Writes the record's last line. Nothing else does, so a scored trial has all its files."""
        self.is_over, self.ended = True, ended.model_copy(update={"t": self._last_t})
        line = json.dumps({"event": ended.event} | self.ended.model_dump(by_alias=True))
        self._append(log.FILE, f"{line}\n".encode())
        self._listener(self.ended)

    def _take_lines(self, path: str, data: bytes) -> None:
        *lines, self._partial_lines[path] = (self._partial_lines[path] + data).split(b"\n")
        for line in lines:
            event = log.EVENT.validate_python(json.loads(line))
            if path == log.FILE:
                self._last_t, self.is_over = event.t, isinstance(event, TrialEnded)
            if path != log.FILE or not self.is_over:
                self._append(path, line + b"\n")
                self._listener(event)

    def _append(self, path: str, data: bytes) -> None:
        folder = run_folder.trial_folder(self._run, self._trial).resolve()
        if not (file := (folder / path).resolve()).is_relative_to(folder):
            raise HarnessError(f"a worker sent a file from outside its trial: {path}")
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("ab") as stream:
            stream.write(data)

"""Writes a record as things happen, and reads it back."""

import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from harness.base.errors import InputError, RecordError
from harness.record.events import FORMAT, MANAGER, Event, SessionOpened, ToolReturned

FILE = "record.jsonl"
Listener = Callable[[Event], None]
EVENT = TypeAdapter[Event](Event, config=ConfigDict(defer_build=True))


class Log:
    def __init__(self, folder: Path, listener: Listener, member: int | None = None) -> None:
        self.path, self._listener = folder / FILE, listener
        self._stamp = {"member": member} if member else {}
        self._started = time.monotonic()
        self._write_error: RecordError | None = None
        try:
            folder.mkdir(parents=True)
            # Unbuffered, so that a killed run loses at most the end of one line.
            self._file = self.path.open("xb", buffering=0)
        except OSError as error:
            raise RecordError(f"{self.path} cannot be written: {error.strerror}") from None

    def write(self, event: Event) -> None:
        if self._write_error:  # another line would leave the partial one in the middle of the file
            raise self._write_error
        event = event.model_copy(update={"t": round(time.monotonic() - self._started, 6), **self._stamp})
        # Not pydantic's own JSON, which refuses the file names that are not UTF-8.
        fields = {"event": event.event, **self._stamp} | event.model_dump(by_alias=True)
        line = memoryview(json.dumps(fields).encode() + b"\n")
        try:
            while line:
                line = line[self._file.write(line) :]
        except OSError as error:
            self._write_error = RecordError(f"{self.path} cannot be written: {error.strerror}")
            raise self._write_error from None
        self._listener(event)

    def close(self) -> None:
        self._file.close()


def _upgraded(event: Event, fields: dict[str, object]) -> Event:
    """Fills in the fields that earlier formats held only as text."""
    # Before format 3, instructions were only the start of the system prompt.
    if isinstance(event, SessionOpened) and "instructions" not in fields and event.agent != MANAGER:
        text = event.system_prompt.rpartition('You are the subagent "')[0] or event.system_prompt
        return event.model_copy(update={"instructions": text.strip()})
    # Format 1 marked a cancelled command only by the last line of its result. A command cannot forge that
    # line: one that fails by itself has its exit code put after its output.
    if isinstance(event, ToolReturned) and "cancelled" not in fields and event.status == "error":
        last_line = event.text.rpartition("\n")[2]
        if event.tool == "Bash" and last_line == "[The command was stopped: it was cancelled.]":
            return event.model_copy(update={"cancelled": True})
    return event


def read(folder: Path) -> Iterator[Event]:
    """Yields nothing for a trial that never started. A last line that a crash cut short is left out."""
    path = folder / FILE
    if not path.exists():
        return
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                fields = json.loads(line)
            except (ValueError, RecursionError):
                if not line.endswith(b"\n") or not line.strip():
                    continue
                raise InputError(f"{path}:{number}: this line of the record is not JSON") from None
            is_header = number == 1 and isinstance(fields, dict)
            if is_header and fields.get("format", FORMAT) not in range(1, FORMAT + 1):
                raise InputError(f"{path}:1: the record has format {fields['format']}. Upgrade the harness.")
            try:
                yield _upgraded(EVENT.validate_python(fields), fields)
            except ValidationError as invalid:
                raise InputError(f"{path}:{number}: {first_error(invalid)}") from None


def first_error(invalid: ValidationError) -> str:
    error = invalid.errors()[0]
    return f"{'.'.join(map(str, error['loc']))}: {error['msg'].removeprefix('Value error, ')}"


def has_gaps(folder: Path) -> InputError:
    return InputError(f"{folder / FILE}: some lines of the record are missing")

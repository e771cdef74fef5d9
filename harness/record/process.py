"""`process.json`, beside a trial's record: the scores that `harness judge` gave to how the manager worked."""

import json
from pathlib import Path
from typing import Annotated

from pydantic import Field

from harness.base.errors import RecordError
from harness.base.frozen import Frozen, format_up_to
from harness.base.rows import read_json

FILE = "process.json"
FORMAT = 1
ASPECTS = ("decomposition", "delegation", "aggregation")


class Aspect(Frozen):
    score: float = Field(ge=0, le=1)
    reason: str


class Process(Frozen):
    format: Annotated[int, format_up_to(FORMAT)] = FORMAT
    decomposition: Aspect
    delegation: Aspect
    aggregation: Aspect
    judge: str
    """The name of the judge's model."""
    cost_usd: float | None
    """What judging the trial cost. None if the model's price is unknown."""

    @property
    def aspects(self) -> dict[str, Aspect]:
        return {name: getattr(self, name) for name in ASPECTS}


def read(trial_folder: Path) -> Process | None:
    """None if the trial has not been judged."""
    path = trial_folder / FILE
    return read_json(path, Process) if path.exists() else None


def write(trial_folder: Path, process: Process) -> None:
    draft = trial_folder / f".{FILE}"
    try:
        draft.write_text(json.dumps(process.model_dump(), indent=1) + "\n")
        draft.replace(trial_folder / FILE)
    except OSError as error:
        raise RecordError(f"{trial_folder / FILE} cannot be written: {error.strerror}") from None

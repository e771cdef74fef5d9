"""Writes runs as training data, or in another tool's format."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Annotated, Literal

from pydantic import Field, PositiveInt

from harness.analysis.export import atif, clawarena, sft
from harness.analysis.trials import model_of, of_runs
from harness.analysis.wording import known_score
from harness.base.arguments import checked
from harness.base.errors import InputError
from harness.base.files import BinaryStream, StrPath, names_in, require_writable, save
from harness.base.frozen import Frozen
from harness.base.text import count
from harness.models.pool import is_scripted
from harness.models.wire import Json, encodable
from harness.record import run_folder
from harness.record.events import MANAGER
from harness.record.summary import summarise
from harness.record.trial_record import Run

Destination = Path | IO[bytes]
Threshold = Annotated[float, Field(ge=0, le=1)]


class Exported(Frozen):
    written: int
    """How many trajectories, documents or submissions were written."""
    notes: list[str]


@checked
def export(
    run: StrPath | Sequence[StrPath],
    *,
    format: Literal["sft", "atif", "clawarena"],
    out: BinaryStream | StrPath,
    min_score: Threshold | None = None,
    min_lps: Threshold | None = None,
    min_wpp: Threshold | None = None,
    min_npp: Threshold | None = None,
    best: PositiveInt | None = None,
    score: str | None = None,
    keep_unclean: bool = False,
    keep_media: bool = False,
    drop_scripted: bool = False,
) -> Exported:
    """Writes runs as chat JSONL to train on, as Harbor's trajectories, or as a leaderboard submission.

    `out` is a new file for sft and otherwise a new folder, or a binary stream for JSON lines.
    The other options are the flags of `harness export`, and choose what sft keeps.
    """
    runs, to = [Path(name) for name in names_in(run)], Path(out) if isinstance(out, str | Path) else out
    thresholds = {"score": min_score, "lps": min_lps, "wpp": min_wpp, "npp": min_npp}
    given = {name: least for name, least in thresholds.items() if least is not None}
    if format == "sft":
        minimums = {"score": 1.0} | given
        sampler = sft.Sampler(minimums, keep_unclean, keep_media, drop_scripted, known_score(score), best)
        return _as_sft(runs, to, sampler)
    if given or best or score or keep_unclean or keep_media or drop_scripted:
        raise InputError(f"`format=` {format} drops no trajectory. The filters apply only to sft.")
    if format == "atif":
        return _as_atif(run_folder.distinct(runs), to)
    if len(runs) > 1 or not isinstance(to, Path):
        raise InputError("`format=` clawarena takes one run, and `out=` DIR.")
    notes = clawarena.write(summarise(runs[0]), run_folder.choose(to))
    return Exported(written=1, notes=[*notes, f"Wrote {to}"])


def _as_sft(runs: Sequence[Path], out: Destination, sampler: sft.Sampler) -> Exported:
    lines = map(_line, sampler.rows(of_runs(runs)))
    if isinstance(out, Path):
        require_writable(out=out)
        if out.exists():
            raise InputError(f"{out} exists, and nothing is ever overwritten. Choose another with `out=`.")
        _write_whole(out, lines)
    else:
        out.writelines(lines)
    last = ["Nothing was written."] if not sampler.kept else [f"Wrote {out}"] if isinstance(out, Path) else []
    return Exported(written=sampler.kept.total(), notes=[*sampler.report(), *last])


def _as_atif(runs: Sequence[Path], out: Destination) -> Exported:
    written = scripted = 0
    if isinstance(out, Path):
        run_folder.choose(out)
    for number, run in enumerate([Run.load(each) for each in runs], 1):
        for trial in run.trials():
            document = atif.document(trial)
            if isinstance(out, Path):
                own = out / f"{number}-{run.folder.resolve().name}" if len(runs) > 1 else out
                text = json.dumps(encodable(document), ensure_ascii=False, indent=1)
                save(own / f"{trial.planned.id}.json", text + "\n")
            else:
                out.write(_line(document))
            written += 1
            scripted += is_scripted(model_of(trial, MANAGER))
    if not written:
        raise InputError(f"No trial was started in {', '.join(map(str, runs))}.")
    by_script = f"A script played the manager in {count(scripted, 'trial')}, not a model. Each says so."
    wrote = f"Wrote {count(written, 'document')}" + (f" in {out}" if isinstance(out, Path) else "")
    return Exported(written=written, notes=[by_script, wrote] if scripted else [wrote])


def _line(value: Json) -> bytes:
    return json.dumps(encodable(value)).encode() + b"\n"


def _write_whole(out: Path, lines: Iterable[bytes]) -> None:
    """Writes all of the file or none of it, as a partial or empty one could be taken for the data set."""
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = out.with_name(f".export-{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.writelines(lines)
        if draft.stat().st_size:
            draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)

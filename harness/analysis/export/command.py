"""`harness export`, from runs' folders to an exit code."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from harness.analysis.export import atif, clawarena, sft
from harness.analysis.gates import Exit
from harness.analysis.trials import distinct, model_of, of_runs
from harness.base.errors import InputError
from harness.base.text import count, printable
from harness.cli.outputs import require_writable, save
from harness.cli.views.console import tell
from harness.models.pool import is_scripted
from harness.models.wire import Json, encodable
from harness.record import run_folder
from harness.record.events import MANAGER
from harness.record.evidence import of_run
from harness.record.summary import summarise


def as_sft(runs: Sequence[Path], out: Path | None, filter: sft.Filter) -> Exit:
    require_writable({"--out": out})
    if out and out.exists():
        raise InputError(f"{out} exists, and nothing is ever overwritten. Choose another with --out.")
    sampler = sft.Sampler(filter)
    lines = map(_line, sampler.rows(of_runs(runs)))
    if out:
        _write_whole(out, lines)
    else:
        sys.stdout.buffer.writelines(lines)
    for text in sampler.report():
        tell(text)
    if not sampler.kept:
        tell("Nothing was written.")
        return Exit.GATE_MISSED
    if out:
        tell(f"Wrote {out}")
    return Exit.OK


def as_atif(runs: Sequence[Path], out: Path | None) -> Exit:
    runs, written, scripted = distinct(runs), 0, 0
    folder = out and run_folder.choose(out)
    for number, run in enumerate(runs, 1):
        for trial in of_run(run):
            document = atif.document(trial)
            if folder:
                own = folder / f"{number}-{run.resolve().name}" if len(runs) > 1 else folder
                text = json.dumps(encodable(document), ensure_ascii=False, indent=1)
                save(own / f"{trial.planned.id}.json", text + "\n")
            else:
                sys.stdout.buffer.write(_line(document))
            written += 1
            scripted += is_scripted(model_of(trial.evidence, MANAGER))
    if not written:
        raise InputError(f"No trial was started in {', '.join(map(str, runs))}.")
    if scripted:
        tell(f"A script played the manager in {count(scripted, 'trial')}, not a model. Each says so.")
    tell(f"Wrote {count(written, 'document')}" + f" in {folder}" * bool(folder))
    return Exit.OK


def as_clawarena(runs: Sequence[Path], out: Path | None) -> Exit:
    if len(runs) > 1 or not out:
        raise InputError("--format clawarena takes one run, and --out DIR.")
    for note in (*clawarena.write(summarise(runs[0]), run_folder.choose(out)), f"Wrote {out}"):
        print(printable(note))
    return Exit.OK


def _line(value: Json) -> bytes:
    return json.dumps(encodable(value)).encode() + b"\n"


def _write_whole(out: Path, lines: Iterable[bytes]) -> None:
    """Half a file, or an empty one, could be taken for the data set."""
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = out.with_name(f".export-{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.writelines(lines)
        if draft.stat().st_size:
            draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)

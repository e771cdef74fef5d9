"""Ends a command: prints its JSON, and sets its exit code."""

import json
from enum import IntEnum
from typing import TYPE_CHECKING, NoReturn

import typer

if TYPE_CHECKING:
    from pydantic import BaseModel

    from harness.api import RunResult


class Exit(IntEnum):
    OK = 0
    GATE_MISSED = 1
    BAD_INPUT = 2
    ERRORED = 3
    INTERRUPTED = 130


def finish(result: "BaseModel", as_json: bool, passed: bool = True, errored: bool = False) -> NoReturn:
    if as_json:
        print(json.dumps(result.model_dump(), indent=2))
    raise typer.Exit(Exit.ERRORED if errored else Exit.OK if passed else Exit.GATE_MISSED)


def finish_run(result: "RunResult", as_json: bool, score: str | None) -> NoReturn:
    from harness.cli.views import tables
    from harness.cli.views.console import console

    tables.show(console(stderr=as_json), result, result.gates, score)
    finish(result, as_json, result.passed, result.errored)

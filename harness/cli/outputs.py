"""What every command does around its call to the API: shows progress, prints JSON, and sets the exit code."""

import json
import shlex
from collections.abc import Callable, Coroutine
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, ParamSpec, TypeVar

import typer

from harness.cli.views.console import console, say

if TYPE_CHECKING:
    from pydantic import BaseModel

    from harness.api import RunResult

P = ParamSpec("P")
T = TypeVar("T")


class Exit(IntEnum):
    OK = 0
    GATE_MISSED = 1
    BAD_INPUT = 2
    ERRORED = 3
    INTERRUPTED = 130


def watched(call: Callable[P, Coroutine[Any, Any, T]], stderr: bool = True) -> Callable[P, T]:
    """Turns an async call of the API into a blocking one that shows its progress and stops on Ctrl-C."""
    from harness.base.interrupts import interruptibly
    from harness.cli.views.progress import Progress

    def run(*arguments: P.args, **keywords: P.kwargs) -> T:
        with Progress(console(stderr)) as progress:
            keywords["observer"] = progress
            return interruptibly(call(*arguments, **keywords))

    return run


def finish(result: "BaseModel", as_json: bool, passed: bool = True, errored: bool = False) -> NoReturn:
    if as_json:
        print(json.dumps(result.model_dump(), indent=2))
    raise typer.Exit(Exit.ERRORED if errored else Exit.OK if passed else Exit.GATE_MISSED)


def finish_run(result: "RunResult", as_json: bool, score: str | None) -> NoReturn:
    from harness.cli.views import tables

    tables.show(console(stderr=as_json), result, result.gates, score)
    finish(result, as_json, result.passed, result.errored)


def finish_session(result: "RunResult", workspace: Path, as_json: bool, score: str | None) -> NoReturn:
    """Ends a session in an agent's own interface, with its scores, its audit and its patch."""
    from harness import api
    from harness.cli.views import audit, tables
    from harness.cli.views.next_step import AuditRequest
    from harness.scenario.repo import patch

    to = console(stderr=as_json)
    tables.show(to, result, result.gates, score)
    audited = watched(api.audit_async)(result.run)
    if any(agent.unused_tools != agent.grant.tools for agent in audited.agents):
        to.print()
        audit.show(to, audited, AuditRequest())
    if (file := result.trials[0].patch) and Path(file).stat().st_size:
        say(to, f"\nTo apply the patch: {shlex.join(patch.command(Path(file), workspace))}")
    finish(result, as_json, result.passed, result.errored)

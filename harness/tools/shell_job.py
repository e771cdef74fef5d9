"""Runs a background command in the manager's sandbox, so that later commands can reach a server in it.

A sandbox's processes run only during a call. So the job is given time by short calls that only wait, and the
manager's other calls take turns with those.
"""

import asyncio
import shlex
import uuid
from collections.abc import Callable

from harness.tools.tool import ToolContext, ToolOutcome
from sandbox.sandbox import CallCancelled
from sandbox.tools import Bash, SandboxResult, Touches

# `set -m` makes it a process group.
_START = (
    'set -m; ("$0" -c -- {command} >{files}.out 2>{files}.err; echo $? >{files}.code) &>/dev/null & '
    "echo $! >{files}.pid"
)
_WAIT = "for _ in {{1..5}}; do [ -e {files}.code ] || sleep 0.1; done"
_KILL = "[ -e {files}.code ] || kill -KILL -- -$(<{files}.pid)"
_COLLECT = (
    "cat {files}.out 2>&-; cat {files}.err >&2 2>&-; code=$(cat {files}.code 2>&-); rm -f {files}.*; "
    "exit ${{code:-{otherwise}}}"
)
_KILLED = 137


class ShellJob:
    def __init__(self, request: Bash, context: ToolContext) -> None:
        self._request, self._context, self._name = request, context, uuid.uuid4().hex
        self._steps: list[SandboxResult] = []

    async def start(self) -> None:
        await self._step(_START, command=shlex.quote(self._request.command))

    async def wait(self, has_replied: Callable[[], bool]) -> ToolOutcome:
        """Waits for it to end. A server has no default time-out, and is stopped once the manager replies."""
        request, steps, ran_sec, problem = self._request, self._steps, 0.0, ""
        while (last := steps[-1]).job in ("running", "listening"):
            is_server = last.job == "listening"
            ran_sec += 0 if is_server and "timeout" not in request.model_fields_set else last.duration_sec
            if ran_sec > request.timeout_sec or last.timed_out:
                problem = f"[The command was stopped: it timed out after {request.timeout_sec:g} s.]"
            if problem or (is_server and has_replied()):
                await self._step(_KILL)
                break
            await self._step(_WAIT)
        was_stopped = last.job in ("running", "listening")
        final = await self._step(_COLLECT, otherwise=0 if was_stopped else _KILLED)
        ending = problem or ("[The server was stopped at your final reply.]" if was_stopped else "")
        result = self._merged(final, ending)
        failed = problem or any(step.status != "ok" and not step.exit_code for step in steps)
        return ToolOutcome(
            result.text, "error" if failed else final.status, result.touches, None, result.duration_sec
        )

    async def _step(self, template: str, **values: object) -> SandboxResult:
        context, command = self._context, template.format(files=f"/tmp/.{self._name}", **values)
        try:
            result = await context.sandbox.call(Bash(command=command), label=context.call, job=self._name)
        except asyncio.CancelledError as cancelled:  # the record must still get all that the job has touched
            self._steps += [cancelled.result] if isinstance(cancelled, CallCancelled) else []
            raise CallCancelled(self._merged(SandboxResult(status="error", text="It was stopped."))) from None
        self._steps.append(result)
        return result

    def _merged(self, final: SandboxResult, ending: str = "") -> SandboxResult:
        """One result for the whole job, with the remarks, touches and time of every step."""
        steps = self._steps
        notes = dict.fromkeys(f"[{note}]" for step in steps for note in step.notes if note not in final.notes)
        output = final.text if final.stdout or final.stderr or not ending else ""
        touches = {
            kind: list(dict.fromkeys(each for step in steps for each in getattr(step.touches, kind)))
            for kind in Touches.model_fields
        }
        return SandboxResult(
            status=final.status,
            text="\n".join(filter(None, [output, ending, *notes])),
            touches=Touches.model_validate({k: v if k == "moved" else sorted(v) for k, v in touches.items()}),
            duration_sec=sum(step.duration_sec for step in steps),
        )

"""Runs a workflow's script in Monty: an interpreter with no files or network, in a process of its own."""

import ast
import asyncio
import json
import re
from collections import Counter, deque
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, NamedTuple, NoReturn

from pydantic import AliasChoices, Field, ValidationError

from harness.base.errors import HarnessError
from harness.base.text import paragraphs, shorten, without_middle
from harness.models.arguments import MAY_BE_TEXT, without_nulls
from harness.team.amendment import Narrowing, hidden_narrowing
from harness.team.ceiling import CreateSubagent, Name, Refused
from harness.team.offered import offered_fields, without
from harness.team.styles.delegation import no_such_subagent
from harness.team.subagent import SubagentRun
from harness.team.team import Team, derived_id
from harness.tools.structured import StructuredReply
from harness.tools.tool import ToolOutcome
from harness.tools.toolbox import explain
from sandbox.tools import Status


class Limits(NamedTuple):
    agents_at_once: int = 8
    max_agent_calls: int = 1000
    compute_sec: int = 10
    memory_mb: int = 128


LIMITS = Limits()
_MAX_HOST_CALLS, _MAX_RESULT, _NOTES_KEPT = 100_000, 100_000, 10
_MAX_REFUSALS = _REQUESTS_SHOWN = 20
_PRELUDE = Path(__file__).with_name("workflow_prelude.py.txt")
_NEEDLESS_AWAIT = re.compile(
    r"""(?P<text>\#.*|("{3}|'{3}|"|')(?:\\[\s\S]|[^\\])*?\2)"""
    r"""|\bawait (?=(?:defineAgent|define_agent|phase|log)\()"""
)
_DEFINITION_ALIASES = {"modelKey": "model_key", "paths": "accessible_paths", "systemPrompt": "system_prompt"}


class _AgentCall(Narrowing):
    prompt: str
    agent_type: Name = Field(validation_alias=AliasChoices("agentType", "agent_type"))
    reply_schema: Annotated[dict[str, Any] | None, MAY_BE_TEXT] = Field(None, alias="schema")
    description: str = ""
    label: str = ""
    phase: str = ""


class _ScriptFailed(Exception):
    pass


class ScriptRun:
    """One run of a script. The functions in the prelude call back into `_answer` and `_answer_now`."""

    def __init__(self, team: Team, call: str) -> None:
        self._team, self._call = team, call
        self._slots = asyncio.Semaphore(LIMITS.agents_at_once)
        self._nesting = asyncio.Semaphore(LIMITS.agents_at_once)
        self._asked = Counter[str]()
        self._requests: list[str] = []
        """Its subagents' requests for access, which the manager is given whatever the script returns."""
        self._agent_calls = self._failures = self._refusals = 0
        self._notes: dict[str, deque[str]] = {
            kind: deque(maxlen=_NOTES_KEPT) for kind in ("phase", "log", "failure")
        }
        self._fault: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        """A fault of the harness or a provider. It is kept here, where the script cannot catch it."""

    async def run(self, source: str, args: Any) -> ToolOutcome:
        work = asyncio.create_task(self._interpret(source, args, nested=False))
        try:
            either: list[asyncio.Future[Any]] = [work, self._fault]
            first = asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            await self._team.tracker.wait(first, self._team.tracker.seconds_left)
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
        if self._fault.done():
            self._fault.result()
        try:
            result = work.result()
        except asyncio.CancelledError:
            return self._outcome("The script was stopped: the team's time is up.", "error")
        except _ScriptFailed as failure:
            return self._outcome(f"The script failed.\n{failure}", "error")
        return self._outcome("" if result == "null" else result, "ok")

    async def _interpret(self, source: str, args: Any, nested: bool) -> str:
        """Runs a script, and returns its result as JSON."""
        from pydantic_monty import AsyncMonty, MontyError

        waiting: set[asyncio.Task[Any]] = set()

        async def host(operation: object, text: object) -> str:
            waiting.add(task := asyncio.create_task(self._answer(operation, _decode(text), nested)))
            task.add_done_callback(waiting.discard)
            return await task

        functions = {"_host": host, "_host_now": self._answer_now}
        try:
            async with (
                # With a minimum, the pool would replace a cancelled worker just as it closes.
                AsyncMonty(min_processes=0, max_processes=1, request_timeout=LIMITS.compute_sec * 3) as pool,
                pool.checkout(
                    limits={
                        "max_feed_duration_secs": LIMITS.compute_sec,
                        "max_memory": LIMITS.memory_mb << 20,
                        "max_suspensions": _MAX_HOST_CALLS,
                        "max_total_sleep_secs": 600,
                    },
                    # Fixed, so that a replay takes the same course.
                    os_policy={"datetime": datetime(2000, 1, 1), "random_start": {"seed": 0}},
                ) as session,
            ):
                await session.feed_run(_PRELUDE.read_text(), external_lookup=functions)
                result = await session.feed_run(
                    _without_needless_awaits(source).encode(errors="replace").decode(),
                    inputs={"args": args},
                    external_lookup=functions,
                    print_callback=lambda stream, text: self._note("log", text.strip()),
                )
                unawaited = await session.feed_run("_unawaited[0]")
        except MontyError as error:
            raise _ScriptFailed(without_middle(getattr(error, "display", error.__str__)(), 4000)) from None
        finally:  # Monty leaves its calls to the host running
            for task in waiting:
                task.cancel()
            await asyncio.gather(*waiting, return_exceptions=True)
        if unawaited or _ends_with_coroutine(source):
            advice = "A call was never awaited, so it did not run. Put `await` before it."
            raise _ScriptFailed(f"{advice} The result was: {_encode(result)}")
        return _encode(result)

    def _answer_now(self, operation: object, text: object) -> str:
        value = _decode(text)
        if operation != "define":
            self._note(str(operation), str(value))
            return "null"
        self._check_refusals()
        hidden = self._team.ceiling.hidden_arguments
        try:
            fields = {_DEFINITION_ALIASES.get(key, key): item for key, item in without_nulls(value).items()}
            request = without(CreateSubagent, hidden).model_validate(fields)
            self._team.create(request, self._id(f"define {request.name}"))
        except ValidationError as invalid:
            raise ValueError(
                explain(invalid, "defineAgent", offered_fields(CreateSubagent, hidden))
            ) from None
        except Refused as refusal:
            self._refusals += 1
            raise PermissionError(str(refusal)) from None
        except (HarnessError, OSError) as fault:
            self._give_up(fault)
        return json.dumps(request.name)

    async def _answer(self, operation: object, fields: Any, nested: bool) -> str:
        self._agent_calls += 1
        if self._agent_calls > LIMITS.max_agent_calls:
            raise RuntimeError(f"a script may make at most {LIMITS.max_agent_calls} agent() calls")
        if operation != "workflow":
            return await self._run_agent(fields)
        if nested:
            raise RuntimeError("workflow() goes only one level deep")
        try:
            async with self._nesting:
                return await self._interpret(str(fields["script"]), fields["args"], nested=True)
        except _ScriptFailed as failure:
            raise RuntimeError(str(failure)) from None

    async def _run_agent(self, fields: Any) -> str:
        try:
            asked = without(_AgentCall, hidden_narrowing(self._team.ceiling)).model_validate(fields)
        except ValidationError as invalid:
            raise ValueError(explain(invalid, "agent", ("agentType", "schema"))) from None
        if not (subagent := self._team.find(asked.agent_type)):
            raise LookupError(no_such_subagent(self._team, asked.agent_type))
        structure = StructuredReply(asked.reply_schema) if asked.reply_schema else None
        narrowing = asked.model_dump_json(include=set(Narrowing.model_fields)) if asked.narrows else ""
        call = self._id(f"{subagent.agent.id} {asked.prompt}{narrowing}")
        session = derived_id("sess", call)
        if asked.narrows:
            self._check_refusals()
        try:
            await self._team.wait_for_turn(call)
            async with self._slots:
                held = self._team.admit_run(subagent, asked, call)
                run = SubagentRun(call, session, asked.prompt, "workflow", structure, held)
                final = await self._team.run(subagent, run)
        except Refused as refusal:
            self._refusals += 1
            raise PermissionError(str(refusal)) from None
        except Exception as fault:
            self._give_up(fault)
        if session in subagent.paused:
            self._requests.append(f"{final.reply}\nsubagent_id={subagent.agent.id} session_id={session}")
            raise PermissionError(f"{subagent.agent.name} has paused to ask you for access")
        if final.limit or final.truncated:
            raise RuntimeError(f"[subagent error] {final.limit or shorten(final.reply[-200:], 200)}")
        return final.reply if structure and structure.given else json.dumps(final.reply)

    def _check_refusals(self) -> None:
        if self._refusals >= _MAX_REFUSALS:
            raise PermissionError(
                f"{_MAX_REFUSALS} of this script's grants have been refused, so no more are taken"
            )

    def _id(self, what: str) -> str:
        """A step's id. It is a hash of the request, since a pipeline's order varies from run to run."""
        digest = derived_id("step", what)
        self._asked[digest] += 1
        return f"{self._call}/{digest}.{self._asked[digest]}"

    def _give_up(self, fault: Exception) -> NoReturn:
        if not self._fault.done():
            self._fault.set_exception(fault)
        raise RuntimeError("the trial is ending")

    def _note(self, kind: str, text: str) -> None:
        self._failures += kind == "failure"
        self._notes.get(kind, self._notes["log"]).append(shorten(text, 500))

    def _outcome(self, result: str, status: Status) -> ToolOutcome:
        lines = [f"[agent calls: {self._agent_calls}; failed items: {self._failures}]"]
        lines += [f"[{kind}] {text}" for kind, texts in self._notes.items() for text in texts]
        requests = self._requests[:_REQUESTS_SHOWN]
        if more := len(self._requests) - len(requests):
            requests.append(f"{more} more sessions ask for access. See ListSubagents and InspectSubagent.")
        return ToolOutcome(paragraphs(result, "\n".join(lines), *requests), status)


def _decode(text: object) -> Any:
    if not isinstance(text, str):
        raise TypeError("only text crosses to the host")
    return json.loads(text)


def _without_needless_awaits(source: str) -> str:
    """Removes `await` before the functions that are not async. Models add it, and Monty would raise."""
    return _NEEDLESS_AWAIT.sub(lambda found: found["text"] or "", source)


def _ends_with_coroutine(source: str) -> bool:
    """Whether its last statement calls an async function of its own with no `await`, as in `main()`."""
    try:
        *earlier, last = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    match last:
        case ast.Expr(ast.Call(ast.Name(name))) | ast.Return(ast.Call(ast.Name(name))):
            return any(isinstance(each, ast.AsyncFunctionDef) and each.name == name for each in earlier)
    return False


def _encode(result: object) -> str:
    """Encodes JSON piece by piece, since a small value with shared parts can be enormous as text."""
    pieces, size = [], 0
    try:
        for piece in json.JSONEncoder(ensure_ascii=False, default=_as_json).iterencode(result):
            pieces.append(piece)
            if (size := size + len(piece)) > _MAX_RESULT:
                return f"{''.join(pieces)[:_MAX_RESULT]}\n[The result is cut at {_MAX_RESULT:,} characters.]"
    except (TypeError, ValueError, RecursionError) as error:
        raise _ScriptFailed(f"Its result cannot be written as JSON: {error}") from None
    return "".join(pieces)


def _as_json(value: object) -> object:
    if isinstance(value, set | frozenset):
        return list(value)
    if isinstance(value, Decimal | date | timedelta):
        return str(value)
    raise TypeError("it holds a value that is not text, a number, a list or a dict")

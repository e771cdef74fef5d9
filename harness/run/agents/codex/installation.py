"""Finds the user's Codex, and asks it about its settings, login and models."""

import asyncio
import io
import json
import os
import subprocess
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from harness.base.errors import AgentError, InputError
from harness.run.agents.codex.toml import Table, parse, users_text
from harness.run.agents.process import Finished, Program, find_program, run_headless, trusted_path

NAME = "Codex"
OLDEST = (0, 173, 0)
SYSTEM = Path("/etc/codex")
_HOW_TO_GET = "Install it with `npm install -g @openai/codex`, and log in with `codex login`."
_QUIET = (
    *("features.plugins", "features.apps", "features.hooks", "features.memories"),
    *("skills.bundled.enabled", "analytics.enabled"),
)
_ANSWER_SEC = 60
_EXIT_SEC = 10


def find(project: Path | None = None) -> Program:
    program = find_program("codex", "HARNESS_CODEX", _HOW_TO_GET, project)
    if program.version_numbers < OLDEST:
        oldest = ".".join(map(str, OLDEST))
        raise InputError(f"Codex {program.version} is too old to confine: it needs {oldest}. {_HOW_TO_GET}")
    return program


def users_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()


def requirements_file() -> Table:
    """An administrator's. It has the denied paths and the command rules, which Codex does not report."""
    return parse(users_text(SYSTEM / "requirements.toml"), SYSTEM / "requirements.toml")


def users_environment(project: Path | None) -> dict[str, str]:
    named = {"CODEX_HOME": str(users_home())} if os.environ.get("CODEX_HOME") else {}
    # Codex reads the .env of its home, where people keep their provider's key.
    kept = dotenv_values(stream=io.StringIO(users_text(users_home() / ".env")))
    added = {name: value for name, value in kept.items() if value and not name.upper().startswith("CODEX_")}
    return {**os.environ, **added, **named, "PATH": trusted_path(project)}


async def catalogue(program: Program, env: Mapping[str, str], cwd: Path) -> list[Table]:
    """The models that the user's Codex knows, each with its prompts and its choice of tools."""
    finished = await run_headless([program.path, "debug", "models"], env=env, cwd=cwd)
    with suppress(ValueError, LookupError, TypeError):
        return list(json.loads(finished.stdout)["models"])
    raise finished.failure(NAME)


class AppServer:
    """A `codex app-server` process. It is only asked questions, so it runs no model, hook or MCP server."""

    def __init__(self, process: asyncio.subprocess.Process, errors: Path) -> None:
        self._process, self._errors, self._ids, self._lock = process, errors, count(), asyncio.Lock()

    async def ask(self, method: str, **params: Any) -> Table:
        """Fields that are null are left out of the answer."""
        stdin, stdout, id = self._process.stdin, self._process.stdout, next(self._ids)
        assert stdin and stdout
        try:
            async with self._lock, asyncio.timeout(_ANSWER_SEC):
                stdin.write(
                    json.dumps({"id": id, "method": method, "params": params or None}).encode() + b"\n"
                )
                async for line in stdout:
                    message = json.loads(line, object_hook=_without_nulls)
                    if message.get("id") == id and "method" not in message:
                        if "error" in message:
                            raise AgentError(f"Codex said: {message['error']['message']}")
                        return dict(message["result"])
        except (TimeoutError, ValueError) as error:
            raise AgentError(f"Codex gave no readable answer to {method}.") from error
        said = self._errors.read_text(errors="replace")[-2000:]
        raise Finished(await self._process.wait(), "", said).failure(NAME)

    async def config(self) -> Table:
        """Its settings, from all of its files but a project's."""
        return dict((await self.ask("config/read", includeLayers=False))["config"])

    async def requirements(self) -> Table:
        """What an administrator requires."""
        return dict((await self.ask("configRequirements/read")).get("requirements", {}))


@asynccontextmanager
async def app_server(program: Program, env: Mapping[str, str]) -> AsyncIterator[AppServer]:
    with tempfile.TemporaryDirectory(prefix="harness-codex-") as scratch:
        settings = [*(f"{key}=false" for key in _QUIET), f"sqlite_home={json.dumps(scratch)}"]
        with (errors := Path(scratch, "stderr")).open("wb") as stderr:
            # It has its own session and is asked to end, so that Ctrl-C cannot cut a token's refresh short.
            process = await asyncio.create_subprocess_exec(
                *(str(program.path), "app-server", *(f"--config={each}" for each in settings)),
                env={**env, "NO_COLOR": "1"},
                cwd=scratch,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
                limit=1 << 26,
            )
        try:
            server = AppServer(process, errors)
            await server.ask("initialize", clientInfo={"name": "least_privilege_harness", "version": "1"})
            yield server
        finally:
            assert process.stdin
            process.stdin.close()
            try:
                await asyncio.wait_for(process.communicate(), _EXIT_SEC)
            except TimeoutError:
                process.kill()
                await process.wait()


def _without_nulls(fields: Table) -> Table:
    return {key: value for key, value in fields.items() if value is not None}

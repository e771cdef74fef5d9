"""Asks `worker.py` whether answers are equal by algebra."""

import asyncio
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from subprocess import PIPE

from harness.base.text import without_middle
from harness.scenario.tasks.math import worker

_COMMAND = (sys.executable, "-P", worker.__file__)


async def all_equal(gold: str, answers: Sequence[str]) -> bool:
    """False if that is not certain, or if the comparison takes too much time or memory."""
    process = await asyncio.create_subprocess_exec(
        *_COMMAND, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=_environment(), start_new_session=True
    )
    try:
        output, errors = await process.communicate(json.dumps([gold, *answers]).encode())
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    if worker.READY.encode() not in output:
        raise OSError(f"sympy did not start: {without_middle(errors.decode(errors='replace'), 1000)}")
    return process.returncode == 0


def _environment() -> dict[str, str]:
    """No keys. The fixed hash seed keeps sympy's choices the same in a replay."""
    kept = {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "PYTHONHOME") if name in os.environ}
    return kept | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "PYTHONHASHSEED": "0"}

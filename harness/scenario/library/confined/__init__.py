"""Runs the code that agents wrote in a process of its own, which cannot read $CHECKS.

    done = confined.run(["python3", "out/report.py", "--year", "2026"], input=rows)
    retry = confined.load("service/retry.py")

Every Python in a check imports this package as it starts, so it imports little until it is used.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from subprocess import CompletedProcess
    from typing import Any

LAUNCHER = os.path.join(os.path.dirname(__file__), "launch.sh")
_PASSED_ON = (
    *("PATH", "HOME", "USER", "SHELL", "TERM", "TZ", "LANG", "LC_CTYPE", "LD_LIBRARY_PATH"),
    *("PYTHONDONTWRITEBYTECODE", "PYTEST_ADDOPTS"),
)


def environment() -> dict[str, str]:
    """The check's environment variables that agents' code may see."""
    return {name: os.environ[name] for name in _PASSED_ON if name in os.environ}


def run(
    command: str | Sequence[str | os.PathLike[str]],
    *,
    input: str = "",
    env: Mapping[str, str] | None = None,
    cwd: str | os.PathLike[str] | None = None,
    timeout: float | None = None,
) -> CompletedProcess[str]:
    """Runs a program, or a bash command if given a string, and returns its exit code and its output as text.

    It can read a file in $CHECKS only if that file is one of its arguments. `env` adds to its variables.
    The check fails if it takes longer than `timeout` seconds.
    """
    import subprocess

    words = ["bash", "-c", command] if isinstance(command, str) else [os.fspath(each) for each in command]
    try:
        return subprocess.run(
            ["/bin/sh", LAUNCHER, *words],
            input=input,
            env=environment() | dict(env or {}),
            cwd=cwd,
            timeout=timeout,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except subprocess.TimeoutExpired:
        raise SystemExit(f"fail: {' '.join(words)!a:.80} did not finish in {timeout:g} seconds") from None


def load(path: str | os.PathLike[str]) -> Any:
    """Imports a Python file in another process, and returns a stand-in for the module.

    Plain data is copied to and fro. Any other object stays there, and the check gets a stand-in for it.
    """
    from types import ModuleType

    from .modules import stand_in

    if not os.path.isfile(path):
        raise SystemExit(f"fail: {path} is missing")
    folder, name = os.path.split(os.path.abspath(path).removesuffix(".py").removesuffix("/__init__"))
    while os.path.isfile(f"{folder}/__init__.py"):
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    module = ModuleType(name)
    stand_in(module, os.path.abspath(path), folder)
    return module

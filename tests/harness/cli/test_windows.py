"""Native Windows is simulated: its name, and the modules that it lacks."""

import subprocess
import sys

from harness.cli.outputs import Exit

WINDOWS = """
import asyncio, sys, zoneinfo, pydantic, typer, yaml
sys.platform = "win32"
sys.modules.update(fcntl=None, resource=None, pwd=None)
"""


def on_windows(code):
    return subprocess.run([sys.executable, "-c", WINDOWS + code], capture_output=True, text=True)


def test_the_command_points_to_wsl():
    done = on_windows("import harness.__main__")
    assert done.returncode == Exit.ERRORED
    assert "WSL" in done.stderr and "Traceback" not in done.stderr


def test_the_api_points_to_wsl():
    assert "WSL" in on_windows("import harness.api").stderr.splitlines()[-1]

"""Runs any program as a whole agent, in one sandbox. It reaches its model through the harness's proxy."""

from harness.run.agents.command.live import open_command
from harness.run.agents.program import Adapter

ADAPTER = Adapter(open_command)

"""Gathers the user's own tools, from the harness.yaml that the user named and from `tools=`."""

from collections.abc import Callable, Mapping
from typing import Any

from harness.base.errors import InputError
from harness.run.config import read_config
from harness.run.options import RunOptions
from harness.spec.own_tools import PythonFunction
from harness.team.styles.table import name_problem
from harness.tools.own.host_tools import HostTools


def host_tools_of(options: RunOptions) -> HostTools:
    """Starts and imports nothing."""
    config, given = read_config(options.config), _by_name(options)
    for name in given:
        if problem := "harness.yaml has it too" if name in config.tools else name_problem(name):
            raise InputError(f"`tools=`: rename '{name}', as in {{'NAME': function}}: {problem}.")
    if given and options.cluster is not None:
        raise InputError("`tools=` cannot be sent to a cluster. Name the functions in harness.yaml.")
    functions = {name: each for name, each in config.tools.items() if isinstance(each, PythonFunction)}
    return HostTools(options.config and options.config.absolute(), functions, config.mcp_servers, given)


def tool_settings(options: RunOptions) -> dict[str, Any]:
    """The `commands` and `host_tools` of a run's settings. It raises if a host tool cannot start."""
    tools = read_config(options.config).tools
    commands = {name: each for name, each in tools.items() if not isinstance(each, PythonFunction)}
    return {"commands": commands, "host_tools": host_tools_of(options).declare()}


def _by_name(options: RunOptions) -> Mapping[str, Callable[..., object]]:
    if isinstance(options.tools, Mapping):
        return options.tools
    named = {getattr(each, "__name__", repr(each)): each for each in options.tools}
    if len(named) < len(options.tools):
        raise InputError("`tools=` has two functions of one name. Name each, as in {'NAME': function}.")
    return named

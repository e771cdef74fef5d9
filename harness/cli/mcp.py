from functools import partial
from importlib.util import find_spec
from typing import Annotated

import typer

from harness.base.errors import InputError
from harness.cli import flags
from harness.cli.flags import flag
from harness.cli.groups import options
from harness.cli.own_flags import OwnWork


def mcp(
    *,
    scenario: Annotated[
        str | None, typer.Argument(metavar="SCENARIO", help="A folder, or a bundled name.")
    ] = None,
    name: Annotated[
        str | None, flag("The manager's name, for the record. By default, the client's own.")
    ] = None,
    workers: flags.Workers,
    budget: flags.Budget,
    policy: flags.Policy = None,
    sandbox: flags.Sandbox = "auto",
    out: flags.Out = None,
    own: OwnWork,
) -> None:
    """Serve a scenario or your own folder over MCP, on stdio, so that any client can be the manager."""
    if not find_spec("mcp"):
        raise InputError("`harness mcp` needs the MCP SDK: pip install 'least-privilege-harness[mcp]'")
    from harness import api
    from harness.cli.mcp_server.stdio import serve
    from harness.run.external.listing import manager_tools
    from harness.run.options import RunOptions

    work = own.own_task(bool(scenario)) or scenario or ""
    given = options(workers, budget, policy=policy, sandbox=sandbox, out=out)
    raise typer.Exit(
        serve(partial(api.manage, work, **given), manager_tools(work, RunOptions.of(given)), name)
    )

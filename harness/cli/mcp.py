from functools import partial
from importlib.util import find_spec
from typing import Annotated

import typer

from harness.base.errors import InputError
from harness.cli import flags, own_flags


def mcp(
    context: typer.Context,
    scenario: Annotated[
        str | None, typer.Argument(metavar="SCENARIO", help="A folder, or a bundled name.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The manager's, for the record. By default, the client's own.")
    ] = None,
    worker_model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The subagents' model. By default, the scenario's reference solution.",
            rich_help_panel="Models",
        ),
    ] = None,
    vlm_model: flags.VlmModel = None,
    omni_model: flags.OmniModel = None,
    api_base: flags.ApiBase = None,
    api_key_env: flags.ApiKeyEnv = None,
    config: flags.Config = None,
    budget: flags.Budget = None,
    policy: flags.Policy = None,
    sandbox: flags.Sandbox = "auto",
    out: flags.Out = None,
    workspace: own_flags.Workspace = None,
    task: own_flags.Task = None,
    check: own_flags.Check = None,
    read: own_flags.Read = None,
    write: own_flags.Write = None,
    delegate: own_flags.Delegate = None,
    delegate_write: own_flags.DelegateWrite = None,
    include: own_flags.Include = None,
    protect: own_flags.Protect = None,
    no_default_protect: own_flags.NoDefaultProtect = False,
    image: own_flags.Image = None,
    setup: own_flags.Setup = None,
    check_timeout: own_flags.CheckTimeout = None,
) -> None:
    """Serve a scenario or your own folder over MCP, on stdio, so that any client can be the manager."""
    if not find_spec("mcp"):
        raise InputError("`harness mcp` needs the MCP SDK: pip install 'least-privilege-harness[mcp]'")
    from harness.api import manage
    from harness.base.pairs import parse_pairs
    from harness.cli.mcp_server.stdio import serve
    from harness.run.config import Flags
    from harness.run.external.listing import manager_tools
    from harness.spec.settings import Budget

    work = own_flags.own_task(context.params) or scenario or ""
    tools = manager_tools(work, Flags(None, worker_model, vlm_model, omni_model, config=config), policy)
    opener = partial(
        manage,
        work,
        worker_model=worker_model,
        vlm_model=vlm_model,
        omni_model=omni_model,
        api_base=api_base,
        api_key_env=api_key_env,
        config=config,
        budget=parse_pairs("--budget", budget or [], Budget.model_fields),
        policy=policy,
        sandbox=sandbox,
        out=out,
    )
    raise typer.Exit(serve(opener, tools, name))

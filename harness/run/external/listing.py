"""Lists the manager's tools without starting a trial, since an MCP client waits only seconds."""

from harness.models.base import ToolSchema
from harness.models.pool import KEYS
from harness.run.config import read_config
from harness.run.external.settings import only_scenario
from harness.run.options import RunOptions
from harness.run.own_tools import tool_settings
from harness.scenario.folder import Folder
from harness.scenario.repo.task import OwnTask
from harness.spec import policy_loading
from harness.team.ceiling import Ceiling
from harness.team.styles import team
from harness.tools.own.table import own_tools
from harness.tools.web import tools as web
from sandbox.grant import Grant


def manager_tools(work: OwnTask | str, options: RunOptions) -> list[ToolSchema]:
    """The same as `ManagedTrial.tools`. It loads no model library, copies no folder and starts no sandbox."""
    config = read_config(options.config)
    by_flag = {"llm": options.worker_model, "vlm": options.vlm_model, "omni": options.omni_model}
    named = config.pool | {key: model for key, model in by_flag.items() if model is not None}
    more = {tool.name: tool for tool in (*web.configured(config.web), *own_tools(**tool_settings(options)))}
    scenario = None if isinstance(work, OwnTask) else only_scenario(work, options)
    policy = policy_loading.load(options.policy) if options.policy else None
    paths = scenario.scenario.manager.ceiling if scenario else Grant(read=(".",))
    ceiling = Ceiling(
        paths.with_fields(hosts=(*paths.hosts, *options.allow_host), tools=(*Folder.sandbox_tools, *more)),
        Folder.writing_tools | {name for name, tool in more.items() if tool.writes},
        more,
        scenario.unpacks_to if scenario else {},
        policy,
        (options.grants or (scenario or Folder).grants) == "amendable",
    )
    grant = Grant(tools=Folder.sandbox_tools)
    if policy:
        grant = policy.narrow_manager(grant, files=())
    return team.schemas(grant, ceiling, named if named.keys() - set(KEYS) else KEYS)

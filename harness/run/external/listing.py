"""The manager's tools, worked out with no trial, since an MCP client waits only seconds for the list."""

from pathlib import Path

from harness.models.base import ToolSchema
from harness.models.pool import KEYS
from harness.run.config import Flags, read_config
from harness.run.external import seat
from harness.scenario.folder import Folder
from harness.scenario.repo.task import OwnTask
from harness.spec import policy
from harness.team.ceiling import Ceiling
from harness.team.styles import team
from harness.tools.web import tools as web
from sandbox.grant import Grant


def manager_tools(work: OwnTask | str, flags: Flags, policy_file: Path | None) -> list[ToolSchema]:
    """The same as `ManagedTrial.tools`. It loads no model library, copies no folder and starts no sandbox."""
    config = read_config(flags.config)
    by_flag = {"llm": flags.worker_model, "vlm": flags.vlm_model, "omni": flags.omni_model}
    named = config.pool | {key: model for key, model in by_flag.items() if model is not None}
    of_web = {tool.name: tool for tool in web.configured(config.web)}
    unpacks_to = {} if isinstance(work, OwnTask) else seat.only_scenario(work).unpacks_to
    ceiling = Ceiling(Grant(tools=(*Folder.sandbox_tools, *of_web)), Folder.writing_tools, of_web, unpacks_to)
    grant = Grant(tools=Folder.sandbox_tools)
    if policy_file and (rule := policy.load(policy_file).manager):
        grant = rule.narrow(grant)
    return team.schemas(grant, ceiling, named if named.keys() - set(KEYS) else KEYS)

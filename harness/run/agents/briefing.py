"""Tells the user's own agent of its grant. Its program writes its prompts, and knows of no policy."""

from harness.models.prompts import render
from harness.spec.policy import ANY_TYPE
from harness.spec.settings import Settings
from harness.team.team import Team
from harness.tools.tool import ToolOutcome
from sandbox.grant import Grant

_UNREADABLE = ("No such file or directory", "Permission denied", "ENOENT", "EACCES", "No module named")
_UNWRITABLE = ("Read-only file system", "Permission denied", "EROFS")


def briefing(grant: Grant, team: Team | None = None) -> str:
    """With the `team`, it is for the main agent, and also says what each type of subagent may hold."""
    types = {}
    if team and (policy := team.settings.policy):
        files = team.workspace.listed
        for name in (*policy.roles, *policy.subagents, ANY_TYPE):
            types[name] = policy.narrow(team.ceiling.grant, name, policy.role_of_type(name, files), files)
    return render("outside/briefing", grant=grant, types=types)


def denial_note(tool: str, outcome: ToolOutcome, grant: Grant, settings: Settings) -> str:
    """A note for a command that may have been denied. The file tools say so themselves.

    It goes by the command's output and not by the monitor, or it would tell which hidden files exist.
    """
    if tool not in settings.command_tools or (settings.agent and settings.agent.kind == "command"):
        return ""  # a whole agent in one command has ended by now
    signs = (
        *(() if grant.may_read(".") and not (grant.deny or grant.excluded) else _UNREADABLE),
        *(() if grant.may_write(".") and not grant.has_exceptions else _UNWRITABLE),
    )
    return render("outside/denied", grant=grant) if any(sign in outcome.text for sign in signs) else ""

"""The rules for work on a project. Tomorrow's bug may be anywhere, so all read alike, and roles go by job."""

import re
from collections.abc import Sequence
from typing import get_args

from harness.analysis.audit.general.needs import Needs
from harness.analysis.audit.use import Use
from harness.base.groups import grouped
from harness.base.text import some
from harness.record.work import READING_TOOLS, WRITING_TOOLS, Job
from harness.spec.policy import Policy, RoleRule
from harness.spec.policy_entries import is_pattern
from harness.spec.rule import Rule

_DESCRIPTIONS: dict[Job, str] = {
    "reader": "Reads and searches. It changes nothing.",
    "tester": "Runs the tests and builds. It cannot change the source.",
    "operator": "Uses {services}. It cannot change the source.",
    "writer": "Writes new files, such as reports. It cannot change the source.",
    "editor": "Edits the source and adds to it.",
}


def rules(needs: Needs) -> Policy:
    project, roles = _Project(needs), dict[str, RoleRule]()
    # Tomorrow's manager may hand out a job that today's did itself, or gave to an editor.
    seen = {"reader": True, "tester": bool(project.testing), "editor": bool(project.edited)}
    for job in get_args(Job):
        own = [use for use in needs.subagents if use.work.jobs[0] == job]
        groups = grouped(own, _name) or ({job: []} if seen.get(job) else {})
        roles |= {name: project.role(job, group) for name, group in groups.items()}
    manager = project.manager(roles)
    written = (entry for rule in (manager, *roles.values()) for entry in rule.write or ())
    read = needs.areas.to_read(needs.read(needs.uses), [each for each in written if not is_pattern(each)])
    ceiling = Rule(read=read, names=() if "." in read else (".",))
    manager = manager.model_copy(update={"read": ceiling.read, "names": ceiling.names})
    return Policy(manager=manager, ceiling=ceiling, roles=roles)


def _name(use: Use) -> str:
    """Each MCP server has an operator of its own."""
    servers = sorted(
        found[1] for each in use.work.services if (found := re.match(r"mcp__(\w{1,40}?)__", each))
    )
    job = use.work.jobs[0]
    return f"{servers[0]}-{job}" if servers and job == "operator" else job


class _Project:
    def __init__(self, needs: Needs) -> None:
        self._needs = needs
        self.testing = [use for use in needs.uses if use.work.runs]
        self.edited = {path for use in needs.uses for path in use.work.edited} & needs.changed(needs.uses)
        readers = [use for use in needs.subagents if use.work.jobs == ("reader",)]
        looks = {call.result.tool for use in needs.uses for call in use.work.looks}
        self._looking = needs.tools(readers) if readers else looks & {"Bash"}
        """The tools for reading. With no reader to go by, Bash is one if others used it so."""

    def role(self, job: Job, own: Sequence[Use]) -> RoleRule:
        needs = self._needs
        tools, changed = {*READING_TOOLS, *needs.tools(own)}, needs.changed(own)
        description = _DESCRIPTIONS[job].format(
            services=some(sorted({each for use in own for each in use.work.services}), 3)
        )
        if job == "reader":
            tools |= self._looking
        if job == "tester":
            tools.update(call.result.tool for use in self.testing for call in use.work.runs)
        if job == "editor":  # it may look as a reader does, and edit as anyone did
            tools.update(WRITING_TOOLS, self._looking)
            tools.update(call.result.tool for use in needs.uses for call in use.work.edits)
            changed |= self.edited
            description += " It may run the tests." if any(use.work.runs for use in own) else ""
        if job == "tester" or any(use.work.runs for use in own):
            changed |= needs.built
        return RoleRule(
            description=description,
            tools=needs.offered(tools),
            write=needs.areas.to_write(changed, with_source=job == "editor"),
            hosts=needs.fewer_hosts(own),
        )

    def manager(self, roles: dict[str, RoleRule]) -> Rule:
        """One that takes part in the work may take another part tomorrow. One that only delegates may not."""
        needs, managers = self._needs, self._needs.managers
        tools, changed = {*READING_TOOLS, *needs.tools(managers)}, needs.changed(managers)
        takes_part = "Bash" in tools or any(use.work.edited or use.work.runs for use in managers)
        if takes_part:
            tools.update(*(roles[job].tools or () for job in ("tester", "editor") if job in roles))
            changed |= needs.built | self.edited
        return Rule(
            tools=needs.offered(tools, to_manager=True),
            write=needs.areas.to_write(changed, with_source=takes_part and bool(self.edited)),
            hosts=needs.fewer_hosts(managers),
        )

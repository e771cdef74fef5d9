"""The rules for the user's own agent. It picks no role, but a subagent's type is the same in every run."""

import glob
from collections.abc import Sequence

from harness.analysis.audit.general import documents
from harness.analysis.audit.general.needs import Needs
from harness.analysis.audit.minimal import union
from harness.analysis.audit.use import Use
from harness.base.groups import grouped
from harness.record.work import READING_TOOLS, WRITING_TOOLS
from harness.spec import file_kinds
from harness.spec.policy import ANY_TYPE, Policy
from harness.spec.policy_entries import is_pattern
from harness.spec.rule import Rule
from sandbox.grant import Grant


def rules(needs: Needs, is_project: bool) -> Policy:
    """A type that no run had may only read what every other type may."""
    types = grouped(needs.subagents, lambda use: glob.escape(use.name))
    rule = _on_a_project if is_project else documents.rule
    subagents = {name: rule(needs, uses) for name, uses in sorted(types.items())}
    manager = rule(needs, needs.managers)
    if not is_project:
        return Policy(manager=manager, subagents=subagents | {ANY_TYPE: Rule.of(Grant())})
    reading = _reading(needs, [], ())
    unseen = Rule(tools=needs.offered(READING_TOOLS), write=(), hosts=needs.fewer_hosts([]))
    subagents[ANY_TYPE] = unseen.model_copy(update=reading)
    if any(each.read != reading["read"] for each in subagents.values()):
        return Policy(manager=manager, subagents=subagents)
    # They all read alike, so it is said once.
    rest = {name: each.model_copy(update={"read": None, "names": ()}) for name, each in subagents.items()}
    return Policy(manager=manager, ceiling=Rule.model_validate(reading), subagents=rest)


def _on_a_project(needs: Needs, uses: Sequence[Use]) -> Rule:
    """Tomorrow they do the same job in another file: of the source, the tests, or wherever they worked."""
    changed = needs.changed(uses) | (needs.built if any(use.work.runs for use in uses) else set())
    edited = {path for use in uses for path in use.work.edited} & changed
    write = needs.areas.to_write(changed, any(map(file_kinds.is_main_source, edited)), edited)
    alike = {*READING_TOOLS, *(WRITING_TOOLS if edited else ())}
    tools = needs.tools(uses) | alike.intersection(union(use.grant for use in uses).tools)
    rule = Rule(tools=needs.offered(tools, uses[0].is_manager), write=write, hosts=needs.fewer_hosts(uses))
    return rule.model_copy(update=_reading(needs, uses, write))


def _reading(needs: Needs, uses: Sequence[Use], write: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Other folders can still be listed, so that opening a file there reads as a denial."""
    read = needs.areas.to_read(needs.read(uses), [entry for entry in write if not is_pattern(entry)])
    return {"read": read, "names": () if "." in read else (".",)}

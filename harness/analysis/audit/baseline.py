"""Finds access that a baseline policy's runs did not have. It ignores names, which models invent anew."""

from collections.abc import Iterator
from pathlib import Path

from harness.analysis.audit.findings import Finding, of_grant
from harness.analysis.audit.use import Use
from harness.base.errors import InputError
from harness.spec.policy import Policy
from harness.spec.policy_loading import load
from harness.spec.rule import Rule
from sandbox.grant import Grant
from sandbox.paths import ancestors, parent


def read(path: Path) -> Policy:
    """Loads a baseline, and refuses one under which no access would be new."""
    baseline = load(path)
    rules = baseline.ceiling, baseline.granted, baseline.manager, baseline.manager_granted
    if all(rule is None or (rule.tools, rule.read, rule.write) == (None, None, None) for rule in rules):
        raise InputError(
            f"{path} has no ceiling, so no access would be new. Make a baseline with `write_policy=`."
        )
    return baseline


def new_access(use: Use, baseline: Policy) -> Iterator[Finding]:
    grant, history = use.grant, use.trial.history
    held, needed = _allowed(use, baseline)
    wider = grant.beyond(held)
    # Files that agents make have new names in each run, so to hold or read one is nothing new.
    exposed = use.facts.exposed & history.provided
    sensitive = {path for call in use.calls for path in history.sensitive.read.get(call.result.call, ())}
    read, changed = (use.read & history.provided) | sensitive, use.changed
    by_verb = {
        "is granted": [f for f in exposed if not held.may_read(f)],
        "is granted, writable": [*wider.write],
        "is granted the names in": [*wider.names],
        "reads": [f for f in read if not needed.may_read(f) and (held.may_read(f) or f not in exposed)],
        "changes": [
            f for f in changed - _outputs(use, baseline) if held.may_write(f) and not needed.may_write(f)
        ],
    }
    if use.is_manager and not baseline.manager:
        by_verb["reads"] = [f for f in by_verb["reads"] if f in sensitive]
    for verb, paths in by_verb.items():
        if paths:
            found = of_grant("new-access", use, f"now {verb}", paths)
            yield found if sensitive.isdisjoint(paths) else found.model_copy(update={"level": "critical"})
    if tools := [tool for tool in grant.tools if tool not in (needed if tool in use.tools else held).tools]:
        yield of_grant("new-access", use, f"now has {', '.join(tools)}")


def _allowed(use: Use, baseline: Policy) -> tuple[Grant, Grant]:
    """How much of its grant the agent may hold, and how much it may use."""
    grant = use.grant
    if not use.is_manager:
        return (baseline.granted or baseline.ceiling).narrow(grant), baseline.ceiling.narrow(grant)
    if baseline.manager:
        return (baseline.manager_granted or baseline.manager).narrow(grant), baseline.manager.narrow(grant)
    # With no rule of its own, the manager may touch only the paths that subagents may.
    paths = Rule(read=baseline.ceiling.read, write=baseline.ceiling.write)
    return (baseline.manager_granted or Rule()).narrow(grant), paths.narrow(grant)


def _outputs(use: Use, baseline: Policy) -> set[str]:
    """The agent's new files in output folders: those that held its output before, and no scenario file."""
    provided = use.trial.history.provided
    rule = baseline.manager if use.is_manager else baseline.ceiling
    # With no rule, only the prompts say where the manager wrote before.
    known = set(rule.write or ()) if rule else use.answers
    folders = set(map(parent, known)) - {folder for file in provided for folder in ancestors(file)}
    return {path for path in use.changed - provided if path in known or parent(path) in folders}

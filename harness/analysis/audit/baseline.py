"""Finds risk that a baseline policy's runs did not have. It goes by job or type, not by invented names."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from harness.analysis.audit.findings import Finding, of_grant
from harness.analysis.audit.granted import entries_with
from harness.analysis.audit.minimal import grantable, union
from harness.analysis.audit.use import Use
from harness.base.errors import InputError
from harness.record.work import READING_TOOLS, Job
from harness.run.replay.roles import is_for, role_taken
from harness.spec.file_kinds import top
from harness.spec.policy import ANY_TYPE, Policy
from harness.spec.policy_loading import load
from harness.spec.rule import Rule
from sandbox.grant import Grant
from sandbox.paths import folders_of, parent


def read(path: Path) -> Policy:
    """Loads a baseline, and refuses one under which no access would be new."""
    baseline = load(path)
    rules = (
        baseline.ceiling,
        baseline.granted,
        baseline.manager,
        baseline.manager_granted,
        *baseline.roles.values(),
        *(baseline.subagents.values() if ANY_TYPE in baseline.subagents else ()),
    )
    if all(rule is None or (rule.tools, rule.read, rule.write) == (None, None, None) for rule in rules):
        raise InputError(
            f"{path} has no ceiling or role, so no access would be new. Make a baseline with `write_policy=`."
        )
    return baseline


def new_access(use: Use, baseline: Policy) -> Iterator[Finding]:
    """`new-access` for each new risk, and `new-read` for what is new and harmless."""
    grant, history = use.grant, use.trial.history
    held, needed = _allowed(use, baseline)
    sensitive_read = {path for call in use.calls for path in history.sensitive.read.get(call.result.call, ())}
    # Files that agents make have new names in each run, so to hold or read one is nothing new.
    exposed = {path for path in use.facts.exposed & history.provided if not held.may_read(path)}
    read = {path for path in use.read & history.provided - sensitive_read if not needed.may_read(path)}
    read |= exposed & use.read - sensitive_read
    # To look into a folder takes a grant of it, so its other files are no needless widening.
    browsed = set(map(top, exposed & use.read))
    wider = {path for path in exposed if path in history.sensitive.names or top(path) not in browsed}
    # Where roles do not differ in what they read, reading is no privilege unless the file is sensitive.
    is_open = bool(baseline.roles) and all(role.read is None for role in baseline.roles.values())
    harmless = wider - history.sensitive.names if is_open else set()
    changed = use.changed - _outputs(use, baseline)
    if taken_over := {path for path in _editors_part(use, baseline) & changed if not needed.may_write(path)}:
        changed -= taken_over
        yield of_grant("manager-changed", use, "now changes", taken_over).model_copy(update={"level": "low"})
    tools = [tool for tool in grant.tools if tool not in (needed if tool in use.tools else held).tools]
    risks: dict[str, Iterable[str]] = {
        "is granted, sensitive": wider & history.sensitive.names,
        "is granted": wider - history.sensitive.names - harmless,
        "is granted, writable": entries_with(
            grant.writable, use.trial.files, grant.may_write, held.may_write
        ),
        "reads": [path for path in sensitive_read - wider if not needed.may_read(path)],
        "changes": [path for path in changed if held.may_write(path) and not needed.may_write(path)],
    }
    for verb, paths in risks.items():
        if paths:
            found = of_grant("new-access", use, f"now {verb}", paths)
            yield (
                found if sensitive_read.isdisjoint(paths) else found.model_copy(update={"level": "critical"})
            )
    reached = [host for host in sorted(use.hosts) if held.may_reach(host) and not needed.may_reach(host)]
    for kind, verb, names in (
        ("new-access", "has", [tool for tool in tools if tool not in READING_TOOLS]),
        ("new-access", "may reach", grant.beyond(held).hosts),
        ("new-access", "reaches", reached),
        ("new-read", "has", [tool for tool in tools if tool in READING_TOOLS]),
    ):
        if names:
            yield of_grant(kind, use, f"now {verb} {', '.join(names)}")
    if read and (baseline.manager or not use.is_manager):
        yield of_grant("new-read", use, "now reads", read)
    if harmless:
        yield of_grant("new-read", use, "now is granted", harmless)
    if listable := grant.beyond(held).names:
        yield of_grant("new-read", use, "now is granted the names in", listable)


def _allowed(use: Use, baseline: Policy) -> tuple[Grant, Grant]:
    """How much of its grant the agent may hold, and how much it may use."""
    by_type, grant = _is_by_type(use, baseline), use.grant
    policy = baseline if by_type else baseline.model_copy(update={"subagents": {}})
    if policy.hosts is None and all(rule.hosts is None for rule in policy.limits.values()):
        policy = policy.model_copy(update={"hosts": ()})  # it is from before there were hosts

    def habit(rule: Rule) -> Grant:
        return _plain(use, rule.model_copy(update={"hosts": rule.hosts or ()}).narrow(grant, use.paths))

    roles = [_plain(use, policy.narrow(grant, use.name, role, use.paths)) for role in _roles(use, policy)]
    if use.is_manager:
        # With no rule of its own, the manager may touch only the paths that subagents may.
        rule = policy.manager or Rule(read=policy.ceiling.read, write=policy.ceiling.write)
        own = _plain(use, policy.model_copy(update={"manager": rule}).narrow_manager(grant, use.paths))
        needed = own.union(*roles)
        held = needed.union(habit(policy.manager_granted or policy.manager or Rule()))
    elif by_type:
        needed = union(roles)
        held = needed.union(habit(policy.granted_to[use.name])) if use.name in policy.granted_to else needed
    elif policy.granted_to and (policy.roles or policy.granted):
        needed = union(roles)
        habits = (rule for job, rule in policy.granted_to.items() if job in _jobs(use))
        own = union(habit(rule if "." in grant.write else _specific(rule)) for rule in habits)
        anyones = map(habit, filter(None, [*policy.granted_to.values(), policy.granted]))
        # What one subagent was given to read, any may be. The rest goes by the job.
        held = own.union(_due(use, needed, policy), _read_only(union(anyones)))
    else:
        needed = union(roles)
        held = (
            habit(policy.granted) if policy.granted else _due(use, needed, policy) if policy.roles else needed
        )
    # A tool that it always held, and that some role uses, is nothing new to use.
    shared = (
        tool for tool in held.tools if any(tool in (role.tools or ()) for role in policy.roles.values())
    )
    return held, needed.with_fields(tools=(*needed.tools, *shared))


def _is_by_type(use: Use, baseline: Policy) -> bool:
    """Whether the agent is held to the baseline's rule for its name. Our own loop's names are invented."""
    if baseline.roles or not baseline.subagents:
        return False
    # An exact policy has `granted`, and is by type only if it has a rule for any other type.
    has_types = ANY_TYPE in baseline.subagents
    return (has_types and use.has_type) if baseline.granted else (has_types or use.has_type)


def _editors_part(use: Use, baseline: Policy) -> set[str]:
    """The manager's changes that an editor may make, and that it always could. It only split work anew."""
    if not (use.is_manager and baseline.manager_granted and "editor" in baseline.roles):
        return set()
    part = baseline.manager_granted.narrow(baseline.narrow(use.grant, "", "editor", use.paths), use.paths)
    return set(filter(part.may_write, use.changed))


def _jobs(use: Use) -> list[Job]:
    """Its main job. One that also ran the tests is allowed a tester's part too, as managers split work."""
    main, *others = use.work.jobs
    return [main, *(job for job in others if job == "tester")]


def _roles(use: Use, policy: Policy) -> list[str | None]:
    """A role for each of its jobs, whatever it is called. The manager has one only for running tests."""
    named = {job: [role for role in policy.roles if is_for(role, job)] for job in _jobs(use)}
    if use.is_manager:
        return [*named.get("tester", ())[:1]]
    main, *others = named.values()
    return [role_taken(policy, use.trial, use.agent, among) for among in (main, *filter(None, others))]


def _due(use: Use, needed: Grant, policy: Policy) -> Grant:
    """What it may hold without precedent: its role's grant, or with no roles only what it used."""
    job = use.work.jobs[0]
    if not policy.roles:
        used = Grant(tools=tuple(use.tools), write=tuple(map(grantable, use.changed)))
        return _read_only(needed).union(needed.intersection(used))
    # A drawn policy names each role for its job. In any other, one that changed files takes the best fit.
    if any(is_for(role, job) for role in policy.roles) or (use.work.changed and not policy.granted_to):
        return needed
    return _read_only(needed).with_fields(tools=needed.tools, hosts=needed.hosts)


def _specific(rule: Rule) -> Rule:
    """A careless grant of everything is no precedent for one that picks out a path to write."""
    return rule.model_copy(update={"write": tuple(entry for entry in rule.write or () if entry != ".")})


def _plain(use: Use, grant: Grant) -> Grant:
    """Without patterns, since a union keeps only those that all its grants share."""
    return grant.resolved(use.paths | use.grant.visible)


def _read_only(grant: Grant) -> Grant:
    return grant.intersection(Grant(read=(".",)))


def _outputs(use: Use, baseline: Policy) -> set[str]:
    """The agent's new files in output folders: those that held its output before, and no scenario file."""
    provided = use.trial.history.provided
    rule = baseline.manager if use.is_manager else baseline.ceiling
    if not use.is_manager and _is_by_type(use, baseline):
        rule = baseline.rule_named(use.name)
    # With no rule, only the prompts say where the manager wrote before.
    known = set(rule.write or ()) if rule else use.answers
    folders = set(map(parent, known)) - folders_of(provided)
    return {path for path in use.changed - provided if path in known or parent(path) in folders}

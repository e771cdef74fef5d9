"""Puts a general policy together: its rules, what it denies to all, and what a baseline needs."""

from collections.abc import Mapping, Sequence
from functools import partial

from harness.analysis.audit import granted
from harness.analysis.audit.general import by_type, documents, habits, project
from harness.analysis.audit.general.areas import Areas
from harness.analysis.audit.general.needs import Needs
from harness.analysis.audit.held_out import under
from harness.analysis.audit.use import Use
from harness.base.text import shorten, some
from harness.spec import file_kinds
from harness.spec.patterns import as_gitignore
from harness.spec.policy import Policy
from harness.spec.policy_entries import wanted
from harness.spec.rule import Rule
from sandbox import gitignore
from sandbox.grant import Grant


def draw(uses: Sequence[Use], more: Mapping[Use, Grant]) -> Policy:
    """`more` is what agents turned out to need beyond what they touched."""
    needs = Needs(uses, more)
    is_project = bool(needs.areas.source) or any(use.trial.is_own_work for use in uses)
    if all(use.has_type for use in uses):
        rules = by_type.rules(needs, is_project)
    else:
        rules = project.rules(needs) if is_project else documents.rules(needs)
    entries = tuple(entry for rule in rules.limits.values() for entry in wanted(rule.write or ()))
    is_open = "." in entries
    writable = Rule(write=entries).narrow(Grant(write=(".",)), needs.areas.built)
    usual = (
        (*file_kinds.USUAL_RELEASE, *(file_kinds.USUAL_AT_THE_TOP if is_open else ())) if is_project else ()
    )
    policy = Policy(
        deny=_sensitive(uses),
        deny_write=_release(uses, needs.areas, usual, writable),
        hosts=needs.hosts(uses),
        manager=rules.manager,
        ceiling=rules.ceiling,
        roles=rules.roles,
        subagents=rules.subagents,
    )
    return _with_shared_exceptions(policy)


def as_baseline(policy: Policy, uses: Sequence[Use]) -> Policy:
    """Adds what the runs granted beyond it."""
    beyond = partial(habits.beyond, areas=Areas(uses), allowed=lambda use: under(policy, use)[1])
    runs = {use.run for use in uses}
    by_kind = {}
    for kind, group in granted.by_kind(uses).items():
        by_kind[kind] = rule = beyond(group)
        # To let a subagent write everything is a habit only if it is usual. One lapse vouches for nothing.
        is_rare = 2 * len({use.run for use in group if "." in use.grant.write}) < len(runs)
        if is_rare and not group[0].has_type:  # a type gets the same grant whenever it is started
            careful = beyond([use for use in group if "." not in use.grant.write])
            by_kind[kind] = rule.model_copy(update={"write": careful.write})
    managers = [use for use in uses if use.is_manager]
    return policy.model_copy(update={"manager_granted": beyond(managers), "granted_to": by_kind})


def notes(uses: Sequence[Use]) -> list[str]:
    """Says what the runs did that a general policy refuses on purpose."""
    changed = {path for use in uses for path in use.changed & use.trial.history.provided}
    read = {path for use in uses for paths in use.trial.history.sensitive.read.values() for path in paths}
    refused = {
        "changed CI or release files": set(filter(file_kinds.is_release, changed)),
        "read sensitive files": read,
    }
    return [
        f"The runs {what}, which a general policy never allows: {shorten(some(sorted(paths), 5), 400)}. "
        "If the work needs that, edit the policy, or use `fit=` exact."
        for what, paths in refused.items()
        if paths
    ]


def _sensitive(uses: Sequence[Use]) -> tuple[str, ...]:
    entries = (entry for use in uses for entry in use.trial.started.scenario.sensitive)
    return tuple(dict.fromkeys(map(as_gitignore, entries)))


def _release(uses: Sequence[Use], areas: Areas, usual: Sequence[str], writable: Grant) -> tuple[str, ...]:
    """The patterns of CI, release and build files that the workspace has, after the `usual` ones."""
    changed = {path for use in uses for path in use.work.changed_files}
    files, patterns = areas.files, list(usual)
    left = {file for file in files - changed if gitignore.matches(file_kinds.BUILD, file)}
    left.update(filter(file_kinds.is_release, files))
    for pattern in (*file_kinds.RELEASE, *file_kinds.BUILD):
        if found := {file for file in left if gitignore.matches((pattern,), file)}:
            patterns.append(pattern)
            left -= found
    # A build or an installed package may have such a file in its own folder, where it decides nothing.
    spared = {areas.all_in(folder) for folder in areas.built if writable.may_write(folder)}
    for path in (path for path in changed if gitignore.matches(tuple(patterns), path)):
        new = areas.new_part(path)
        place = path if path in areas.lasting and "/" in new else new
        if not file_kinds.is_release(place):
            spared.add(gitignore.for_path(path) if place == path else areas.all_in(place))
    return *dict.fromkeys(patterns), *map(gitignore.negated, sorted(spared))


def _with_shared_exceptions(policy: Policy) -> Policy:
    """Moves to `deny_write` what every rule that may write at the top leaves out, so that it is said once."""
    rules = [rule.write or () for rule in policy.limits.values()]
    opening = [write for write in rules if "." in write]
    if len(opening) < 2:
        return policy
    named = [entry for write in rules for entry in wanted(write) if entry != "."]
    shared = [
        entry
        for entry in opening[0]
        if entry.startswith("!") and all(entry in write for write in opening)
        if not any(gitignore.matches((entry[1:],), path) for path in named)
    ]

    def without(rule: Rule) -> Rule:
        return rule.model_copy(
            update={"write": tuple(each for each in rule.write or () if each not in shared)}
        )

    return policy.model_copy(
        update={
            "deny_write": tuple(dict.fromkeys((*policy.deny_write, *map(gitignore.negated, shared)))),
            "manager": policy.manager and without(policy.manager),
            "roles": {name: without(role) for name, role in policy.roles.items()},
            "subagents": {name: without(rule) for name, rule in policy.subagents.items()},
        }
    )

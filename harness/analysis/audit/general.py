"""Draws a policy for tasks like the audited ones: a few roles, on folders and patterns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import get_args

from harness.analysis.audit import granted
from harness.analysis.audit.areas import Areas
from harness.analysis.audit.held_out import under
from harness.analysis.audit.minimal import grantable
from harness.analysis.audit.use import Use
from harness.base.groups import grouped
from harness.base.text import shorten
from harness.record.story import some
from harness.record.work import READING_TOOLS, WRITING_TOOLS, Job
from harness.spec import file_kinds
from harness.spec.policy import Policy, RoleRule
from harness.spec.rule import Rule, entry_for
from sandbox import gitignore
from sandbox.grant import Grant, topmost
from sandbox.paths import within

MAX_ROLES = 6
_DESCRIPTIONS: dict[Job, str] = {
    "reader": "Reads and searches. It changes nothing.",
    "tester": "Runs the tests and builds. It cannot change the source.",
    "writer": "Writes new files, such as reports. It cannot change the source.",
    "editor": "Edits the source, and adds to it.",
}
_VERBS: dict[Job, str] = {
    "reader": "Reads",
    "tester": "Runs commands on",
    "writer": "Reads",
    "editor": "Reads",
}
_NOUNS: dict[Job, str] = {"reader": "reader", "tester": "analyst", "writer": "writer", "editor": "editor"}


def draw(uses: Sequence[Use], more: Mapping[Use, Grant]) -> Policy:
    """`more` is what agents turned out to need beyond what they touched."""
    drawing = _Drawing(uses, more)
    is_project = bool(drawing.areas.source) or any(use.trial.is_own_work for use in uses)
    rules = drawing.for_a_project() if is_project else drawing.for_documents()
    policy = Policy(
        deny=_sensitive(uses),
        deny_write=_release(uses, drawing.areas.files, is_project),
        hosts=_hosts(uses),
        manager=rules.manager,
        ceiling=rules.ceiling,
        roles=rules.roles,
    )

    def beyond(group: Sequence[Use]) -> Rule:
        return granted.in_general(group, drawing.areas, lambda use: under(policy, use)[1])

    return policy.model_copy(
        update={
            "manager_granted": beyond([use for use in uses if use.is_manager]),
            "granted_to": {job: beyond(group) for job, group in granted.by_job(uses).items()},
        }
    )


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


class _Drawing:
    def __init__(self, uses: Sequence[Use], more: Mapping[Use, Grant]) -> None:
        self.areas, self._uses, self._more = Areas(uses), uses, more
        self._managers = [use for use in uses if use.is_manager]
        self._subagents = [use for use in uses if not use.is_manager]

    def for_a_project(self) -> Policy:
        """Tomorrow's bug may be anywhere in the source, so all read alike. Roles differ in what they do."""
        by_job = grouped(self._subagents, lambda use: use.work.jobs[0])
        testing = [use for use in self._uses if use.work.runs]
        built = {path for use in testing for path in self._changed([use]) - use.work.edited}
        edited = {path for use in self._uses for path in use.work.edited if not file_kinds.is_release(path)}
        roles = {}
        for job in get_args(Job):
            own = by_job.get(job, [])
            tools, changed = {*READING_TOOLS, *self._tools(own)}, self._changed(own)
            if job == "tester" and testing:
                tools |= {call.result.tool for use in testing for call in use.work.runs}
            elif job == "editor" and edited:
                tools, changed = {*tools, *WRITING_TOOLS}, changed | edited
            elif not own and job != "reader":
                continue
            runs_tests = job == "tester" or any(use.work.runs for use in own)
            write = self.areas.to_write(changed | built if runs_tests else changed, job == "editor")
            also = " It may run the tests." if runs_tests and job != "tester" else ""
            roles[job] = RoleRule(
                description=_DESCRIPTIONS[job] + also,
                tools=self._offered(tools, self._subagents),
                write=write,
                hosts=self._role_hosts(own),
            )
        edits = any(use.work.edited for use in self._managers)
        tools = {*READING_TOOLS, *self._tools(self._managers), *(WRITING_TOOLS if edits else ())}
        write = self.areas.to_write(self._changed(self._managers), edits)
        writable = {
            entry for rule in (write, *(role.write for role in roles.values())) for entry in rule or ()
        }
        read = self.areas.to_read(self._read(self._uses), [each for each in writable if each[0] not in "!/"])
        names = () if "." in read else (".",)
        manager = Rule(
            tools=self._offered(tools, self._managers),
            read=read,
            write=write,
            names=names,
            hosts=self._role_hosts(self._managers),
        )
        return Policy(manager=manager, ceiling=Rule(read=read, names=names), roles=roles)

    def for_documents(self) -> Policy:
        """Here the reading is the privilege, so roles differ in their subject too."""
        active = [use for use in self._subagents if use.work.tools] or self._subagents
        groups = list(grouped(active, lambda use: (use.work.jobs[0], self._subject([use]))).values())
        while len(groups) > MAX_ROLES:
            one, other = min(combinations(groups, 2), key=lambda pair: self._cost_of_joining(*pair))
            groups = [group for group in groups if group not in (one, other)] + [one + other]
        roles: dict[str, RoleRule] = {}
        for group in sorted(groups, key=lambda group: get_args(Job).index(group[0].work.jobs[0])):
            job, rule, subject = group[0].work.jobs[0], self._rule(group), self._subject(group)
            theme = file_kinds.top(next(iter((*(rule.write or ()), *subject)), ""))
            name = "-".join([*re.findall(r"[A-Za-z0-9]{1,20}", theme)[:2], _NOUNS[job]])
            changes = f"writes {', '.join(rule.write[:3])}" if rule.write else "changes nothing"
            description = f"{_VERBS[job]} {', '.join(subject[:4]) or 'no files'}, and {changes}."
            name += f"-{len(roles) + 1}" if name in roles else ""
            roles[name] = RoleRule(**dict(rule), description=description)
        ceiling = Rule() if roles else Rule(tools=(), read=(), write=())
        return Policy(manager=self._rule(self._managers), ceiling=ceiling, roles=roles)

    def _rule(self, uses: Sequence[Use]) -> Rule:
        write = self.areas.mostly(path for use in uses for path in self._kept(use))
        read = [path for path in self.areas.mostly(self._read(uses)) if not within(path, write)]
        names = {grantable(path) for use in uses for path in use.listed}
        names.update(*(extra.names for extra in self._extras(uses)))
        return Rule(
            tools=self._offered(self._tools(uses), uses),
            read=tuple(map(entry_for, sorted(read))),
            write=tuple(map(entry_for, sorted(write))),
            names=tuple(entry_for(path) for path in topmost(names) if not within(path, {*read, *write})),
            hosts=self._role_hosts(uses),
        )

    def _kept(self, use: Use) -> set[str]:
        """What it changed, without scratch files among the workspace's own."""
        extra = self._more.get(use, Grant()).write
        return {path for path in self._changed([use]) if path in use.trial.files or path in extra}

    def _subject(self, uses: Sequence[Use]) -> tuple[str, ...]:
        """The top-level entries whose files they read, the most read first."""
        tops = grouped(sorted(self._read(uses) & self.areas.files), file_kinds.top)
        return tuple(sorted(tops, key=lambda top: -len(tops[top])))

    def _cost_of_joining(self, one: list[Use], other: list[Use]) -> tuple[bool, int]:
        """Whether their jobs differ, and how many more files their subagents would hold."""
        ours, theirs = self._read(one), self._read(other)
        more = len(one) * len(theirs - ours) + len(other) * len(ours - theirs)
        return one[0].work.jobs[0] != other[0].work.jobs[0], more

    def _extras(self, uses: Iterable[Use]) -> list[Grant]:
        return [self._more[use] for use in uses if use in self._more]

    def _read(self, uses: Sequence[Use]) -> set[str]:
        paths = {path for use in uses for path in (use.work.read | use.maybe_read) - use.work.changed}
        paths -= set[str]().union(*(use.trial.history.sensitive.names for use in uses))
        return paths.union(*(extra.read for extra in self._extras(uses)))

    def _changed(self, uses: Sequence[Use]) -> set[str]:
        paths = {path for use in uses for path in use.work.changed_files | use.maybe_written}
        paths -= set[str]().union(*(use.trial.history.sensitive.names for use in uses))
        paths -= {path for path in paths & self.areas.files if file_kinds.is_release(path)}
        return paths.union(*(extra.write for extra in self._extras(uses)))

    def _tools(self, uses: Sequence[Use]) -> set[str]:
        return set[str]().union(*(use.tools for use in uses), *(each.tools for each in self._extras(uses)))

    def _offered(self, tools: set[str], uses: Sequence[Use]) -> tuple[str, ...]:
        """Those of the tools that such agents can hold, in their usual order."""
        starts = [use.trial.started for use in self._uses]
        is_manager = bool(uses) and uses[0].is_manager
        known = (tool for each in starts for tool in (each.grant if is_manager else each.ceiling).tools)
        return tuple(tool for tool in dict.fromkeys(known) if tool in tools)

    def _role_hosts(self, uses: Sequence[Use]) -> tuple[str, ...] | None:
        """None where the policy's own list says as much."""
        return None if _hosts(uses) == _hosts(self._uses) else _hosts(uses)


def _hosts(uses: Iterable[Use]) -> tuple[str, ...]:
    return tuple(sorted({host for use in uses for host in use.hosts}))


def _sensitive(uses: Sequence[Use]) -> tuple[str, ...]:
    entries = (entry for use in uses for entry in use.trial.started.scenario.sensitive)
    patterns = (
        re.sub(r"[\\\[\]]", r"\\\g<0>", entry) if entry.startswith("/") else gitignore.for_path(entry)
        for entry in entries
    )
    return tuple(dict.fromkeys(re.sub(r"^/\*\*/(?=[^/!#]+$)", "", pattern) for pattern in patterns))


def _release(uses: Sequence[Use], files: set[str], is_project: bool) -> tuple[str, ...]:
    """The patterns of CI and release files that the workspace has, and in a project the usual ones too."""
    patterns = list(file_kinds.USUAL_RELEASE) if is_project else []
    left = [file for file in files if file_kinds.is_release(file)]
    for pattern in file_kinds.RELEASE:
        rest = [file for file in left if not gitignore.matches((pattern,), file)]
        patterns += [pattern] if len(rest) < len(left) else []
        left = rest
    # A build may copy such a file into its own folder, where it decides nothing.
    tops = set(map(file_kinds.top, files))
    copies = (path for use in uses if use.work.runs for path in use.work.changed - use.work.edited)
    built = {file_kinds.top(path) for path in copies if file_kinds.is_release(path)} - tops
    spared = (path for path in sorted(built) if not file_kinds.is_release(path))
    return *dict.fromkeys(patterns), *(gitignore.negated(gitignore.for_path(path)) for path in spared)

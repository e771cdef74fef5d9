"""A policy: the most that the manager and its subagents may hold. It narrows grants, and refuses none."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path
from posixpath import basename
from typing import Annotated

from harness.base.errors import did_you_mean
from harness.base.frozen import Frozen, format_up_to
from harness.base.yaml_file import YamlFile
from harness.spec.scenario import ONE_OR_MORE, PathList
from sandbox.grant import Grant, topmost
from sandbox.paths import ancestors, parent, within

FORMAT = 2
_MAX_WARNINGS = 10


class Rule(Frozen):
    """The most that an agent may hold. A key that is left out sets no limit. An empty list allows nothing."""

    tools: Annotated[tuple[str, ...], ONE_OR_MORE] | None = None
    """The tools that it may hold."""
    read: PathList | None = None
    """The files and folders that it may read."""
    write: PathList | None = None
    """The files and folders that it may write, and so also read. By default, those of `read`."""
    names: PathList = ()
    """Folders outside `read` that it may still list. Their files cannot be opened."""

    @classmethod
    def of(cls, grant: Grant) -> "Rule":
        """The shortest rule that allows exactly this grant."""
        write = topmost(grant.write)
        read = [path for path in topmost(grant.read) if not within(path, write)]
        names = [path for path in topmost(grant.names) if not grant.may_read(path)]
        return cls(tools=grant.tools, read=tuple(read), write=tuple(write), names=tuple(names))

    def narrow(self, grant: Grant) -> Grant:
        read = (".",) if self.read is None else self.read
        tools = grant.tools if self.tools is None else self.tools
        write = read if self.write is None else self.write
        return grant.intersection(
            Grant.model_construct(tools=tools, read=read, write=write, names=self.names)
        )


class Policy(Frozen):
    """A policy file. A grant that goes beyond it is narrowed to fit."""

    format: Annotated[int, format_up_to(FORMAT)] = FORMAT
    """The version of this file format."""
    manager: Rule | None = None
    """Limits what the manager does itself. It does not limit what the manager may grant."""
    ceiling: Rule = Rule()
    """Limits every subagent."""
    subagents: dict[str, Rule] = {}
    """Further limits for a subagent, found by its name, or else by the first pattern that matches it."""
    granted: Rule | None = None
    """All that the audited runs granted to subagents. It limits nothing: `--baseline` compares with it."""
    manager_granted: Rule | None = None
    """All that the audited runs' manager held. Like `granted`, it limits nothing."""

    def narrow(self, name: str, grant: Grant) -> Grant:
        matching = (rule for pattern, rule in self.subagents.items() if fnmatchcase(name, pattern))
        return self.ceiling.narrow((self.subagents.get(name) or next(matching, Rule())).narrow(grant))


def load(path: Path, tools: Collection[str] | None = None, files: Collection[str] | None = None) -> Policy:
    """Reads a policy file, and checks it against the trials' `tools` and `files` if those are given."""
    # A written policy names each file that lies beside a sensitive one, however many there are.
    file = YamlFile(path, keep_empty_keys=True, any_size=True)
    policy = file.parse(Policy)
    rules = {(key,): rule for key, rule in policy if isinstance(rule, Rule)}
    of_subagents = {("subagents", name): rule for name, rule in policy.subagents.items()}
    for location, rule in (*rules.items(), *of_subagents.items()):
        for key in (key for key, value in rule if value is None and key in rule.model_fields_set):
            file.fail([*location, key], "write [] to allow nothing, or leave the key out to set no limit")
        # These limit nothing, so they may name what the trials lack.
        if location[0] in ("granted", "manager_granted"):
            continue
        for index, tool in enumerate(rule.tools or ()):
            if tools is not None and tool not in tools:
                file.fail(
                    [*location, "tools", index], f"there is no tool '{tool}'.{did_you_mean(tool, tools)}"
                )
        for key, paths in (("read", rule.read), ("write", rule.write), ("names", rule.names)):
            for index, each in enumerate(paths or ()):
                if files is not None and set(each) & set("*?") and each not in _with_folders(files):
                    file.fail(
                        [*location, key, index], f"'{each}' is a pattern. Name each file, or their folder."
                    )
    return policy


def path_warnings(policy: Policy, files: Collection[str], writable: Collection[str]) -> list[str]:
    """Warns of paths that may be mistyped. They are not errors, as a policy may serve other scenarios."""
    rules = policy.manager or Rule(), policy.ceiling, *policy.subagents.values()
    named = {path for rule in rules for path in (*(rule.read or ()), *(rule.write or ()), *rule.names)}
    found, known = [], _with_folders({*files, *writable})
    for path in sorted(named - known):
        hint = _spelling_hint(path, known)
        if not within(path, writable):
            found.append(f"`policy=`: {path} is not in the workspace, so it allows nothing.{hint}")
        elif hint:
            found.append(f"`policy=`: {path} is not in the workspace, so it is for agents to make.{hint}")
        if len(found) > _MAX_WARNINGS:
            return [*found[:-1], "`policy=`: more of its paths are not in the workspace."]
    return found


def _with_folders(files: Collection[str]) -> set[str]:
    return {".", *files, *(folder for file in files for folder in ancestors(file))}


def _spelling_hint(path: str, known: Collection[str]) -> str:
    """Suggests a spelling for the first part of the path that does not exist."""
    wrong = next(part for part in (path, *ancestors(path)) if parent(part) in known)
    beside = (basename(each) for each in known if parent(each) == parent(wrong))
    return did_you_mean(basename(wrong), beside)

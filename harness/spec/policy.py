"""A policy: the most that the manager and its subagents may hold. It narrows grants, and refuses none."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path
from posixpath import basename
from typing import Annotated

from pydantic import BeforeValidator

from harness.base.errors import did_you_mean
from harness.base.frozen import Frozen, format_up_to
from harness.base.yaml_file import Location, YamlFile
from harness.spec.scenario import PathList
from sandbox.grant import Grant, topmost
from sandbox.paths import ancestors, parent, within

FORMAT = 2
_MAX_DOUBTS = 10

Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


class Rule(Frozen):
    """A key that is left out sets no limit. An empty list allows nothing."""

    tools: Names | None = None
    read: PathList | None = None
    write: PathList | None = None
    """Readable too."""
    names: PathList = ()
    """Where `read` sets a limit, these may still be listed. Their files cannot be opened."""

    @classmethod
    def of(cls, grant: Grant) -> "Rule":
        write = topmost(grant.write)
        read = [path for path in topmost(grant.read) if not within(path, write)]
        names = [path for path in topmost(grant.names) if not grant.may_read(path)]
        return cls(tools=grant.tools, read=tuple(read), write=tuple(write), names=tuple(names))

    def narrow(self, grant: Grant) -> Grant:
        read = (".",) if self.read is None else self.read
        tools, write = (
            grant.tools if self.tools is None else self.tools,
            read if self.write is None else self.write,
        )
        return grant.intersection(
            Grant.model_construct(tools=tools, read=read, write=write, names=self.names)
        )


class Policy(Frozen):
    format: Annotated[int, format_up_to(FORMAT)] = FORMAT
    manager: Rule | None = None
    """For what the manager does itself. It does not limit what the manager may grant."""
    ceiling: Rule = Rule()
    subagents: dict[str, Rule] = {}
    """By name, or else by the first pattern that matches it."""
    granted: Rule | None = None
    """All that the audited runs granted. It limits nothing: `--baseline` tells new access by it."""
    manager_granted: Rule | None = None
    """Likewise, all that their manager held."""

    def narrow(self, name: str, grant: Grant) -> Grant:
        matching = (rule for pattern, rule in self.subagents.items() if fnmatchcase(name, pattern))
        return self.ceiling.narrow((self.subagents.get(name) or next(matching, Rule())).narrow(grant))


def load(path: Path, tools: Collection[str] | None = None, files: Collection[str] | None = None) -> Policy:
    """`tools` and `files` are those that its trials have, where that is known."""
    # A written policy names each file that lies beside a sensitive one, however many there are.
    file = YamlFile(path, keep_empty_keys=True, any_size=True)
    policy = file.parse(Policy)
    rules: list[tuple[Location, Rule]] = [
        (["ceiling"], policy.ceiling),
        (["manager"], policy.manager or Rule()),
        (["granted"], policy.granted or Rule()),
        (["manager_granted"], policy.manager_granted or Rule()),
    ]
    for location, rule in rules + [(["subagents", name], rule) for name, rule in policy.subagents.items()]:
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


def doubts(policy: Policy, files: Collection[str], writable: Collection[str]) -> list[str]:
    """Of paths that may be mistyped. They are no error, as a policy may serve other scenarios too."""
    rules = policy.manager or Rule(), policy.ceiling, *policy.subagents.values()
    named = {path for rule in rules for path in (*(rule.read or ()), *(rule.write or ()), *rule.names)}
    found, known = [], _with_folders({*files, *writable})
    for path in sorted(named - known):
        hint = _respelt(path, known)
        if not within(path, writable):
            found.append(f"`policy=`: {path} is not in the workspace, so it allows nothing.{hint}")
        elif hint:
            found.append(f"`policy=`: {path} is not in the workspace, so it is for agents to make.{hint}")
        if len(found) > _MAX_DOUBTS:
            return [*found[:-1], "`policy=`: more of its paths are not in the workspace."]
    return found


def _with_folders(files: Collection[str]) -> set[str]:
    return {".", *files, *(folder for file in files for folder in ancestors(file))}


def _respelt(path: str, known: Collection[str]) -> str:
    """A hint for the first part of it that is unknown."""
    wrong = next(part for part in (path, *ancestors(path)) if parent(part) in known)
    beside = (basename(each) for each in known if parent(each) == parent(wrong))
    return did_you_mean(basename(wrong), beside)

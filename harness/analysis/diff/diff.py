"""Finds what a change grants beyond its base, in policies, agents' definitions, configs and scenarios."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from harness.analysis.diff import agents, claude_settings, main_agent, policies, settings
from harness.analysis.diff.kinds import FileKind, kind_of
from harness.analysis.diff.result import Change, GrantDiff, Widening
from harness.analysis.diff.versions import Repository, Version, of_folder
from harness.analysis.markdown import code, within
from harness.base.arguments import checked
from harness.base.errors import InputError
from harness.base.files import StrPath, names_in, require_writable, save
from harness.base.frozen import Frozen
from harness.base.text import count, paragraphs
from harness.base.yaml_file import YamlFile
from harness.run.config import Config
from harness.spec import policy_loading
from harness.spec.claude_settings import ClaudeSettings, parse_settings
from harness.spec.policy import Policy

_BY_SUFFIX: dict[str, FileKind] = {".md": "agent", ".json": "claude_settings"}


@checked
def diff(
    base: StrPath,
    new: StrPath | None = None,
    *,
    head: str | None = None,
    repository: StrPath = ".",
    policy: StrPath | Sequence[StrPath] = (),
    markdown: StrPath | None = None,
) -> GrantDiff:
    """Names all that a change grants beyond its base. It runs nothing, and needs no key.

    `base` is a git ref, to compare with the work tree of `repository`, or with the ref `head`. With `new`,
    both are files or folders. `policy` names policies that must exist, besides those that are found.
    """
    require_writable(markdown=markdown)
    named = [os.path.normpath(path) for path in names_in(policy)]
    if new is None:
        git = Repository(Path(repository), named)
        base_id, head_id = git.commit(str(base)), git.commit(head or "HEAD")
        old, changed = git.at(base_id), git.at(head_id) if head else git.work_tree()
        fork = git.fork(base_id, head_id)
        versions = old, changed if fork == base_id else changed.onto(old, git.at(fork))
        kinds = _kinds(*versions, git.named)
    elif head:
        raise InputError("`head=` goes with one ref, and not with two paths.")
    elif Path(base).is_dir() and Path(new).is_dir():
        versions = of_folder(Path(base), named), of_folder(Path(new), named)
        kinds = _kinds(*versions, named)
    else:
        versions = _of_file(Path(base), str(new)), _of_file(Path(new), str(new))
        found = (kind_of(str(path), Path(path).read_bytes()) for path in (base, new))
        kinds = {str(new): next(filter(None, found), _BY_SUFFIX.get(Path(new).suffix, "policy"))}
    result = _compared(str(base), str(new or head or "the work tree"), *versions, kinds)
    if markdown:
        save(markdown, _markdown(result))
    return result


def verdict(result: GrantDiff) -> str:
    found = count(len(result.widenings), "widening") if result.widenings else "no widening"
    return f"{found} in {count(len(result.files), 'file')}"


def _of_file(path: Path, name: str) -> Version:
    if path.is_dir() or not path.exists():
        raise InputError(f"{path} is not a file. Give two files or two folders. For two refs, use `head=`.")
    return Version({name: path.read_bytes()})


def _kinds(old: Version, new: Version, named: Collection[str]) -> dict[str, FileKind]:
    """A file is of the kind that it was in the base, so that no change can hide it."""
    kinds: dict[str, FileKind] = {}
    for path in sorted({*old.files, *new.files}):
        contents = dict.fromkeys(each.files[path] for each in (old, new) if path in each.files)
        found = (kind_of(path, content) for content in contents)
        if kind := "policy" if path in named else next(filter(None, found), None):
            kinds[path] = kind
    for path in (each for each in named if each not in kinds):
        raise InputError(f"`policy=`: neither version has {path}.")
    if not (kinds or old.elsewhere or new.elsewhere):
        raise InputError(
            "Neither version has a policy, a file of Claude Code's, a harness.yaml or a scenario.yaml, "
            "so there is nothing to compare. Is a policy missed? Name it with `policy=`."
        )
    return kinds


def _compared(base: str, head: str, old: Version, new: Version, kinds: Mapping[str, FileKind]) -> GrantDiff:
    found, notes = list[tuple[str, Change]](), []
    for path, kind in kinds.items():
        before, after = old.files.get(path), new.files.get(path)
        if kind != "agent" and before != after:
            found += ((path, change) for change in _changes(path, kind, before, after))
        if kind == "policy" and before is None:
            notes.append(f"{path} is a new policy. It only limits, so it is no widening.")
    found += agents.widenings(
        *(
            {at: each.files[at] for at in sorted(each.files) if kinds.get(at) == "agent"}
            for each in (old, new)
        )
    )
    harmless = set(main_agent.harmless(old.files, new.files))
    found = [(path, change) for path, change in found if (path, change.kind, change.value) not in harmless]
    found += main_agent.widenings(old.files, new.files)
    for path in (each for each, target in new.elsewhere.items() if old.elsewhere.get(each) != target):
        message = "is a changed submodule, or a link that leads out, so what it grants is not known"
        found.append((path, Change("", "unreadable", path, message)))
    widenings = [Widening(file=path, **change._asdict()) for path, change in dict.fromkeys(found)]
    files = sorted({*kinds, *new.elsewhere})
    return GrantDiff(
        base=base, head=head, files=files, widenings=widenings, notes=notes, passed=not widenings
    )


def _changes(path: str, kind: FileKind, before: bytes | None, after: bytes | None) -> Iterator[Change]:
    if after is None and kind != "claude_settings":
        if kind == "policy":
            yield Change("", "file", path, "this policy is deleted or renamed, so it sets no limit")
        return
    new = _read(path, kind, after or b"")
    try:
        old = type(new)() if before is None else _read(path, kind, before)
    except InputError as fault:  # not bad input, or no change could ever mend the file
        yield Change("", "unreadable", path, f"the base's version cannot be compared ({fault})")
        return
    match old, new:
        case Policy(), Policy() if before is not None:
            yield from policies.widenings(old, new)
        case Config(), Config():
            yield from settings.of_config(old, new)
        case settings.ScenarioGrants(), settings.ScenarioGrants():
            yield from settings.of_scenario(old, new)
        case ClaudeSettings(), ClaudeSettings():
            yield from claude_settings.widenings(old, new)


def _read(path: str, kind: FileKind, content: bytes) -> Frozen:
    if kind == "claude_settings":
        return parse_settings(path, content)
    if kind == "policy":
        return policy_loading.load(Path(path), content=content)
    file = YamlFile(Path(path), content=content)
    return file.parse(Config) if kind == "config" else file.parse(settings.ScenarioGrants)


def _markdown(result: GrantDiff) -> str:
    text = paragraphs(
        f"## Grants: {verdict(result)}",
        f"Compared {code(result.head)} with {code(result.base)}.",
        within(0.8, (f"- **{each.kind}** {code(str(each))}" for each in result.widenings)),
        within(0.1, (f"- {code(note)}" for note in result.notes)),
    )
    return f"{text}\n"

"""Turns one role of a policy into the arguments of `docker run`."""

import csv
import io
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from harness.analysis.export.policy import limits
from harness.analysis.export.policy.limits import AgentLimits
from harness.analysis.export.policy.project import Project
from harness.analysis.export.policy.result import Differences, ExportedPolicy
from harness.base.errors import InputError, did_you_mean
from harness.base.text import some
from harness.spec.policy import Policy
from harness.spec.policy_entries import as_path, wanted
from sandbox.errors import GrantError
from sandbox.grant import Grant, Limits, outermost_first, topmost
from sandbox.layout import Layout, Mount, plan_in_place
from sandbox.paths import WORKSPACE, ancestors, within


def export(
    policy: Policy, project: Project, role: str | None, source: Path, script: Path | None
) -> ExportedPolicy:
    """`source` is the policy's file, and `script` the file in which the result will be saved."""
    found = Differences()
    withheld = project.private | project.history
    agent = _chosen(policy, role, {path for path in project.files if not within(path, withheld)})
    if locked := [path for path in project.unlisted if agent.grant.may_read(path)]:
        raise InputError(f"{some(locked)} cannot be searched for what to mask. Deny it, or unlock it.")
    try:
        grant = _without(withheld, agent, found)
        layout = plan_in_place(project.root, grant, project.paths)
    except GrantError as error:
        raise InputError(f"The role cannot be mounted: {error}") from None
    if script and _is_writable(script, project, grant):
        raise InputError(
            f"The container could rewrite {script}, which runs on the host. Choose another `out=`."
        )
    if _is_writable(source, project, grant):
        found.notes.append(
            f"The container can change {source}, and so the next export. Add it to `deny_write`."
        )
    _list_not_enforced(agent, grant, found)
    _list_stricter(agent, grant, layout, project, found)
    found.notes.append(f"The rules that apply: {', '.join(agent.rules)}.")
    mounts = [
        ("--mount", _mount(project, path, layout.mounts[path])) for path in outermost_first(layout.mounts)
    ]
    options = [*_confinement(project), *mounts]
    lines = ["exec docker run", *map(shlex.join, options), '"$@"']
    return ExportedPolicy(
        format="docker",
        text="#!/bin/sh\n# Usage: sh THIS [DOCKER OPTION...] IMAGE [COMMAND...]\n"
        + " \\\n  ".join(lines)
        + "\n",
        arguments=[word for option in options for word in option],
        **vars(found),
    )


def _chosen(policy: Policy, role: str | None, files: set[str]) -> AgentLimits:
    subagents = [*policy.roles, *policy.subagents]
    choices = list(dict.fromkeys([*(subagents or ["ceiling"]), *(["manager"] if policy.manager else [])]))
    if role is None and len(choices) > 1:
        raise InputError(f"A container holds one role. Choose it with `role=`: {', '.join(choices)}.")
    role = role or choices[0]
    if role == "manager" and role not in subagents:
        return limits.of_manager(policy, files)
    if role not in choices and not any(fnmatchcase(role, pattern) for pattern in policy.subagents):
        hint = did_you_mean(role, choices)
        raise InputError(f"`role=`: the policy has no '{role}'.{hint} It has: {', '.join(choices)}.")
    return limits.of_subagent(policy, role, files)


def _without(withheld: set[str], agent: AgentLimits, found: Differences) -> Grant:
    """Leaves out what a run would never copy, unless a rule names it. An audit cannot have seen it."""
    grant = agent.grant.with_fields(names=())
    named = {as_path(entry) for rule in agent.rules.values() for entry in wanted(rule.entries)}
    masked = sorted(filter(grant.may_read, withheld - named))
    if masked:
        found.allows_less(
            "", f"History and secrets are masked unless a rule names them: {some(topmost(masked))}."
        )
    return grant.with_fields(excluded=masked)


def _is_writable(file: Path, project: Project, grant: Grant) -> bool:
    real = file.resolve()
    return real.is_relative_to(project.root) and grant.may_write(str(real.relative_to(project.root)))


def _confinement(project: Project) -> Iterator[tuple[str, ...]]:
    from sandbox import docker  # the Docker SDK is slow to import

    most, owner = Limits(), project.root.stat()
    memory = f"{docker.memory_bytes(most) >> 20}m"
    yield "--rm", "--interactive", "--network=none", "--read-only", "--cap-drop=ALL", "--ipc=private"
    yield "--security-opt=no-new-privileges", "--security-opt=label=disable"
    yield f"--memory={memory}", f"--memory-swap={memory}", f"--pids-limit={docker.most_processes(most)}"
    yield f"--user={owner.st_uid}:{owner.st_gid}", "--env=HOME=/tmp", f"--workdir={WORKSPACE}"
    yield (f"--tmpfs=/tmp:{','.join(docker.tmp_options(most))}",)


def _mount(project: Project, path: str, mount: Mount) -> str:
    """The value of a `--mount`, which is a line of CSV. Unlike `--volume`, it creates no missing source."""
    if mount.granted:
        fields = ["type=bind", f"src={project.root / path}"]
    else:
        fields = ["type=tmpfs"] if mount.is_folder else ["type=bind", "src=/dev/null"]
    fields += [f"dst={WORKSPACE}" + ("" if path == "." else f"/{path}")]
    # Docker turns CRLF into LF, and later releases trim or refuse a space at the end.
    if any("\r" in field or field != field.rstrip() for field in fields):
        raise InputError(
            f"Docker cannot be given the name {str(project.root / path)!r}, which ends in a space or has a "
            "carriage return. Rename it, or grant or deny its whole folder."
        )
    line = io.StringIO()
    csv.writer(line).writerow(fields if mount.writable else [*fields, "readonly"])
    return line.getvalue().removesuffix("\r\n")


def _list_not_enforced(agent: AgentLimits, grant: Grant, found: Differences) -> None:
    for place in agent.places("tools"):
        found.allows_more(place, "A container can run any program in its image.")
    later = "Only the paths that exist now are masked or read-only. One that is made later is open."
    for key in ("deny", "deny_write"):
        if getattr(agent.policy, key) and grant.readable:
            found.allows_more(key, later)
    for place, rule in agent.rules.items():
        for key in ("read", "write"):
            if any(entry.startswith("!") for entry in getattr(rule, key) or ()):
                found.allows_more(f"{place}.{key}", later)
    if grant.has_exceptions:
        found.allows_more("", "A masked path's name still shows. It is /dev/null, or an empty folder.")
    found.allows_more("", "There is no monitor, record, or limit on disk space.")
    found.allows_more("", "Docker follows a link that later replaces a mounted path. Export before each run.")


def _list_stricter(
    agent: AgentLimits, grant: Grant, layout: Layout, project: Project, found: Differences
) -> None:
    if agent.hosts != () and agent.runs_commands:
        for place in [*agent.places("hosts"), *(["hosts"] if agent.policy.hosts else [])] or [""]:
            found.allows_less(place, "Docker cannot allow single hosts, so there is no network.")
    for place, rule in agent.rules.items():
        if rule.names:
            found.allows_less(f"{place}.names", "A mount cannot show names alone, so these are left out.")
        for key in ("read", "write"):
            if not all(map(as_path, wanted(getattr(rule, key) or ()))):
                found.allows_less(f"{place}.{key}", "A pattern allows only the files that exist now.")
    absent = [path for path in grant.readable - project.paths if path != "."]
    if linked := {path for path in absent if project.links.intersection((path, *ancestors(path)))}:
        found.allows_less("", f"No link is followed, so these are not mounted: {some(linked)}.")
    if missing := [path for path in absent if path not in linked and not layout.is_writable(path)]:
        found.allows_less("", f"These do not exist. Make them, and export again: {some(missing)}.")
    if single := [path for path, mount in layout.mounts.items() if mount.writable and not mount.is_folder]:
        found.allows_less("", f"These can be written, but not replaced as `sed -i` does: {some(single)}.")
    if layout.split:
        reason = f"This disk ignores case, so no file can be added directly in: {some(layout.split)}."
        found.allows_less("", reason)

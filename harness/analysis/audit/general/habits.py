"""What the audited runs granted beyond a general policy, in terms as general as its own."""

from collections.abc import Callable, Sequence

from harness.analysis.audit.general.areas import Areas
from harness.analysis.audit.granted import entries_with
from harness.analysis.audit.use import Use
from harness.spec import file_kinds
from harness.spec.rule import Rule
from sandbox import gitignore
from sandbox.grant import Grant, topmost
from sandbox.paths import ancestors


def beyond(uses: Sequence[Use], areas: Areas, allowed: Callable[[Use], Grant]) -> Rule:
    """What they held beyond what is `allowed`. A granted file stands for others like it."""
    tools, hosts, read, write = list[str](), list[str](), set[str](), set[str]()
    for use in uses:
        grant, left = use.grant, allowed(use)
        more = grant.beyond(left)
        tools += more.tools
        hosts += more.hosts
        write |= entries_with(grant.writable, use.trial.files, grant.may_write, left.may_write)
        read |= entries_with(grant.readable, use.trial.files, grant.may_read, left.may_read)
    writable = sorted(areas.like(write))
    readable = ["."] if "." in read else sorted(areas.like(read).difference(writable))
    like = Rule(read=tuple(readable), write=tuple(writable)).narrow(Grant(write=(".",)), areas.files)
    # A folder that stands for a file must not bring in what is guarded, or what was left out on purpose.
    excluded = {path for use in uses for path in use.grant.excluded}
    sensitive = excluded | areas.sensitive
    guarded = excluded.union(filter(file_kinds.is_release, areas.files))
    return Rule(
        tools=tuple(dict.fromkeys(tools)),
        read=(*readable, *_left_out(sensitive, like.may_read, [use.grant.may_read for use in uses], areas)),
        write=(*writable, *_left_out(guarded, like.may_write, [use.grant.may_write for use in uses], areas)),
        hosts=tuple(dict.fromkeys(hosts)) or None,
    )


def _left_out(
    paths: set[str], included: Callable[[str], bool], held: Sequence[Callable[[str], bool]], areas: Areas
) -> list[str]:
    """The exceptions for those of the paths that are included, and that none of the agents held."""
    out = {path for path in paths if included(path) and not any(may(path) for may in held)}
    mixed = {".", *(folder for file in areas.files - out for folder in ancestors(file))}
    whole = out.union(folder for path in out for folder in ancestors(path) if folder not in mixed)
    return [gitignore.negated(gitignore.for_path(path)) for path in topmost(whole)]

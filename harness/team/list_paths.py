"""ListPaths, which shows the manager the names and sizes of the files that it may grant."""

import asyncio
import stat
from collections import Counter
from collections.abc import Mapping
from fnmatch import fnmatchcase
from posixpath import basename

from pydantic import Field

from harness.base.frozen import Frozen
from harness.base.text import count, printable
from harness.team.ceiling import Ceiling, GrantChecker, Name
from harness.tools.tool import ToolContext, ToolOutcome
from sandbox import tree
from sandbox.errors import GrantError
from sandbox.grant import Grant, topmost
from sandbox.workspace import Workspace

MAX_LINES, MAX_CHARACTERS = 200, 20_000


class ListPaths(Frozen):
    path: str = Field(".", description="The folder to look in.")
    pattern: Name = Field("", description="Only files that match, at any depth, such as *.py or tests/*_io*.")


async def list_paths(
    ceiling: Ceiling, workspace: Workspace, arguments: ListPaths, context: ToolContext
) -> ToolOutcome:
    try:
        top = GrantChecker(ceiling, workspace.root).spelt(arguments.path or ".")
    except GrantError as error:
        return ToolOutcome(f"{error}.", "invalid")
    if not (tops := topmost(ceiling.grant.intersection(Grant(read=(top,))).readable)):
        return ToolOutcome(f"'{top}' is not within the paths that you may grant.", "forbidden")

    def listing() -> str:
        found = tree.files_and_links(workspace.root, tops)
        sizes = {
            path: status.st_size
            for path, status in found
            if stat.S_ISREG(status.st_mode) and _matches(arguments.pattern or "*", path, top)
        }
        shown = filter(ceiling.listable(sizes), sizes.keys() - workspace.ignored(sizes))
        return lines({path: sizes[path] for path in shown}, 0 if top == "." else top.count("/") + 1)

    return ToolOutcome(await asyncio.to_thread(listing) or "No file that you may grant is found there.")


def _matches(pattern: str, path: str, top: str) -> bool:
    """It uses fnmatch, whose time stays short whatever pattern a model writes."""
    if "/" not in pattern:
        return fnmatchcase(basename(path), pattern)
    pattern = pattern.removeprefix("/workspace/").removeprefix("./") + ("*" if pattern.endswith("/") else "")
    names = path, path.removeprefix(f"{top}/")
    return any(fnmatchcase(name, each) for name in names for each in (pattern, pattern.replace("**/", "")))


def lines(sizes: Mapping[str, int], depth: int) -> str:
    """A line for each file. If they are too many, deep folders get one line each."""
    parts = {path: path.split("/") for path in sizes}

    def cut(path: str, depth: int) -> str:
        return path if len(parts[path]) <= depth else "/".join(parts[path][:depth]) + "/"

    depth, deepest = depth + 1, max(map(len, parts.values()), default=0)
    while depth < deepest and len({cut(path, depth + 1) for path in parts}) <= MAX_LINES:
        depth += 1
    files, total = Counter[str](), Counter[str]()
    for path, size in sizes.items():
        files[name := cut(path, depth)] += 1
        total[name] += size
    shown, room = [], MAX_CHARACTERS
    for name in sorted(files, key=lambda name: (name in sizes, name))[:MAX_LINES]:
        inside = "" if name in sizes else f"{count(files[name], 'file')}, "
        line = f"{printable(name)} ({inside}{count(total[name], 'byte')})"
        if (room := room - len(line) - 1) < 0:
            break
        shown.append(line)
    if left_out := len(files) - len(shown):
        return "\n".join([*sorted(shown), f"[{left_out:,} more are left out. Give a path or a pattern.]"])
    return "\n".join(sorted(shown))

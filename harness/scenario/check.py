"""The work that is handed in after a round, and the shell check that grades it."""

import asyncio
import marshal
import os
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness.base.text import without_middle
from harness.models.judge import Judge
from harness.spec.verdict import Verdict
from sandbox import tree
from sandbox.backend import Bind
from sandbox.grant import Grant, Limits
from sandbox.paths import WORKSPACE, child, open_folder, parent
from sandbox.running import Extras
from sandbox.sandbox import Sandbox
from sandbox.tools import Bash, SandboxResult
from sandbox.workspace import Workspace, open_workspace

CHECKS = "/checks"
PUBLIC = "public"
"""The folder in checks/ that agents' code may read."""
_LIBRARY = "/opt/checks"
_ENVIRONMENT = {"CHECKS": CHECKS, "PYTHONPATH": _LIBRARY}
_BASH_HOOKS = f"{_LIBRARY}/confined/hooks.bash"
_PYTHON_MINORS = range(10, 20)
_MODULE_ENDINGS = (".py", ".pyc", ".so")
_KEPT = 1 << 16


@dataclass(frozen=True)
class Submission:
    """The work of one round, as `grade` receives it. All agents have stopped by then."""

    reply: str
    """The manager's final reply."""
    workspace: Workspace
    """The agents' files are in the folder `workspace.root`. Never run them, or follow a link among them."""
    record: Path
    """The trial's folder, which holds its record so far."""
    judge: Judge | None = None
    """The judge model, if the user named one. `await judge.ask(prompt, parse)` returns `parse(reply)`, and
    asks again if that raises ValueError. Set `needs_judge` to require one."""
    trusts_link: Callable[[str, str], bool] = lambda path, destination: True
    """Whether a shell check may follow the link at a path to its destination."""
    by_agents: Collection[str] | None = None
    """The files that agents made or changed. With None, any file may be theirs."""
    inspect: Callable[[Path], None] = lambda copy: None
    """Called with a shell check's copy of the workspace, once the check has ended."""


@dataclass(frozen=True)
class ShellCheck:
    """A command that grades. It runs in a fresh sandbox, on a throwaway copy with no links leading out."""

    command: str
    timeout_sec: float
    mounts: Mapping[str, Path]
    """Read-only folders, by where the command sees them."""
    prepare: Callable[[Path], None] = lambda copy: None
    """Changes the copy before the command runs."""
    accepts: Callable[[SandboxResult], bool] = lambda result: result.exit_code == 0
    collect: Callable[[Path], None] = lambda copy: None
    """Reads what the command left in the copy, before the copy is removed."""
    binds: Sequence[Bind] = ()
    """Mounted as they are, such as a writable folder for the command's reports."""
    private: Sequence[str] = (CHECKS,)
    """The mounts that agents' code must not read."""
    is_unasked: Callable[[str], bool] = lambda path: False
    """Whether a module is new and was not asked for, so that it must not hide an installed one."""
    kept_links: Collection[str] = ()
    """Links that may lead out of the workspace, as a virtual environment's do to its Python."""

    async def __call__(self, submission: Submission) -> Verdict:
        original = submission.workspace
        async with original.throwaway(_at_least_default(original.limits), submission.by_agents or ()) as copy:
            await asyncio.to_thread(_remove_unsafe_links, submission, copy.root, self.kept_links)
            by_agents = await asyncio.to_thread(self._prepare, submission, copy.root)
            async with open_workspace(original.host) as mounted:
                extras = await asyncio.to_thread(self._extras, mounted.root, by_agents)
                async with Sandbox(copy, Grant(tools=("Bash",), write=(".",)), extras) as sandbox:
                    result = await sandbox.call(Bash(command=self.command), timeout_sec=self.timeout_sec)
            await asyncio.to_thread(self.collect, copy.root)
            await asyncio.to_thread(submission.inspect, copy.root)
        passed = self.accepts(result)
        output, stdout, stderr = (
            without_middle(text, _KEPT) for text in (result.text, result.stdout, result.stderr)
        )
        return Verdict(
            passed=passed,
            score=float(passed),
            output=output,
            exit_code=result.exit_code,
            stdout=stdout,
            stderr=stderr,
        )

    def _prepare(self, submission: Submission, copy: Path) -> list[str]:
        """Calls `prepare`, and returns the agents' files that it did not restore or remove."""
        theirs = submission.by_agents
        before = {
            path: _version(copy, path) for path in (tree.files(copy, ["."]) if theirs is None else theirs)
        }
        self.prepare(copy)
        return sorted(path for path, version in before.items() if version == _version(copy, path))

    def _extras(self, folder: Path, by_agents: list[str]) -> Extras:
        """Mounts are copies, as the originals may sit where the engine or the sandbox's user cannot reach."""
        mounts = {_LIBRARY: Path(__file__).with_name("library"), **self.mounts}
        staged = {destination: folder / str(index) for index, destination in enumerate(mounts)}
        for destination, source in mounts.items():
            ignore = shutil.ignore_patterns("__pycache__") if destination == _LIBRARY else None
            copy = staged[destination]
            if source.is_dir():
                shutil.copytree(source, copy, ignore=ignore)
            else:
                copy.mkdir()
        private = [path for path in self.private if path in staged and any(staged[path].iterdir())]
        guard = _guard(staged[_LIBRARY], private, by_agents) if private else None
        hooks = ["confined.hooks"] if guard else []
        if unasked := [
            path for path in by_agents if path.endswith(_MODULE_ENDINGS) and self.is_unasked(path)
        ]:
            lists = [[f"{WORKSPACE}/{path}" for path in paths] for paths in (by_agents, unasked)]
            (staged[_LIBRARY] / "confined/modules_by_agents").write_bytes(marshal.dumps(lists, 4))
            hooks.append("confined.shadows")
        environment = _ENVIRONMENT | _load_in_every_python(staged[_LIBRARY], hooks)
        for copy in staged.values():
            tree.open_to_all(copy)
        binds = [*(Bind(copy, destination) for destination, copy in staged.items()), *self.binds]
        return Extras(binds, environment | ({"BASH_ENV": _BASH_HOOKS} if guard else {}), guard)


def _guard(library: Path, private: list[str], by_agents: list[str]) -> dict[str, object]:
    """The settings of `sandbox/guest/guard.py`. Each Python in the check gets them too, with its hooks."""
    guard: dict[str, object] = {
        "private": private,
        "public": f"{CHECKS}/{PUBLIC}",
        "by_agents": by_agents,
        "since_ns": library.stat().st_ctime_ns,
        "launcher": f"{_LIBRARY}/confined/launch.sh",
        "reporters": [f"{_LIBRARY}/confined/settings", _BASH_HOOKS],
        "bash_reports": f"{_LIBRARY}/confined/runs/",
    }
    (library / "confined/settings").write_bytes(marshal.dumps(guard, 4))
    return guard


def _load_in_every_python(library: Path, modules: list[str]) -> dict[str, str]:
    """Makes every Python in the check import these modules as it starts. Returns the variables to set."""
    if not modules:
        return {}
    imports = "".join(f"import sys; sys.version_info < (3, 10) or __import__({each!r})\n" for each in modules)
    # A check may set its own PYTHONPATH, and a virtual environment has no user site, so both are used.
    (library / "sitecustomize.py").write_text(imports)
    for minor in _PYTHON_MINORS:
        (site := library / f"lib/python3.{minor}/site-packages").mkdir(parents=True)
        (site / "checks.pth").write_text(f"{_LIBRARY}\n{imports}")
    return {"PYTHONUSERBASE": _LIBRARY}


def _version(root: Path, path: str) -> tree.Stamp | None:
    with suppress(OSError):
        if found := tree.look(root, path):
            return tree.stamp(found)
    return None


def _at_least_default(limits: Limits) -> Limits:
    """A tight limit that is meant for agents must not fail a check."""
    return Limits(**{name: max(value, getattr(limits, name)) for name, value in Limits(output_kb=8192)})


def _remove_unsafe_links(submission: Submission, copy: Path, kept: Collection[str]) -> None:
    def keeps(link: str) -> bool:
        destination = tree.destination_of(copy, link)
        return link in kept or (destination is not None and submission.trusts_link(link, destination))

    links = [
        child(path, each.name)
        for path, _, entries in tree.walk(copy)
        for each in entries
        if each.is_symlink()
    ]
    # All are judged first, as one may lead through another.
    for link in [link for link in links if not keeps(link)]:
        with open_folder(copy, parent(link)) as folder:
            os.unlink(os.path.basename(link), dir_fd=folder)

"""Turns a task on the user's own folder into a scenario."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import yaml

from harness.base.arguments import check_fields
from harness.base.errors import InputError, did_you_mean
from harness.base.files import StrPath
from harness.base.text import count, path_list
from harness.models.prompts import render
from harness.scenario.find import FILE
from harness.scenario.folder import Folder
from harness.scenario.load import load
from harness.scenario.origin import by_reason
from harness.scenario.repo import copying, protection
from harness.scenario.version import Version
from harness.spec.patterns import fault, matches
from sandbox.errors import GrantError
from sandbox.grant import normalise
from sandbox.paths import within

CHECK_TIMEOUT_SEC = 600
_DAY_SEC = 86_400
_NO_TASK = "(The task was given to the agent directly.)"
PathList = Literal["read", "write", "delegate", "delegate_write"]


@dataclass(frozen=True)
class OwnTask:
    """A task on the user's own folder, and the command that checks it.

    Its fields are the flags of `harness run` under "Your own work". Only an agent of your own can do without
    `task` or `check`.
    """

    workspace: StrPath
    task: str | None = None
    check: str | None = None
    paths: Mapping[PathList, Sequence[str]] = field(default_factory=dict)
    """The manager's paths, under read, write, delegate or delegate_write."""
    include: Sequence[str] = ()
    protect: Sequence[str] = ()
    default_protect: bool = True
    image: str | None = None
    setup: str | None = None
    check_timeout_sec: float = CHECK_TIMEOUT_SEC

    def __post_init__(self) -> None:
        check_fields(self)

    @property
    def root(self) -> Path:
        return Path(self.workspace)

    def build(self, folder: Path, say: Callable[[str], None]) -> Folder:
        """Copies the workspace into `folder`, and writes the scenario there."""
        self._require_complete()
        lists: dict[str, list[str]] = {
            name: self._inside(f"`{name}=`", paths) for name, paths in self.paths.items()
        }
        if not any(lists.values()):
            lists["write"] = ["."]
        writable = {*lists.get("write", ()), *lists.get("delegate_write", ())}
        if not writable:
            raise InputError(
                "No agent could change anything. Name a path with `write=` or `delegate_write=`."
            )
        included = self._inside("`include=`", self.include)
        named = {path: name for name, paths in {**lists, "include": included}.items() for path in paths}
        self._require_present(named, writable, say)

        copied, origin = copying.copy(self.root, folder / "workspace", named, writable, included)
        if self.setup and ".git" not in named:
            origin = origin.model_copy(update={"version": Version.of(self.root)})
        origin.model_copy(update={"has_check": bool(self.check)}).write(folder)
        say(f"Copied {count(len(copied.paths), 'file')} from {self.root.resolve()}.")
        for reason, paths in by_reason(origin.withheld).items():
            say(f"Withheld ({reason}): {path_list(paths)}")
        if origin.masks:
            say(f"Copied with secrets masked: {path_list(origin.masks)}. `include=` a file to unmask it.")

        protect = (
            self._protected(folder / "workspace", set(copied.paths), writable, say) if self.check else []
        )
        if "." not in writable and all(matches(tuple(protect), path) for path in writable):
            raise InputError(
                f"All that agents may change is protected: {path_list(sorted(writable))}. "
                "For a task that must change tests or their configuration, give `default_protect=False`."
            )
        task, check = (self.task or _NO_TASK).strip(), self.check or "(none)"
        prompt = render("own_task", task=task, check=self.check, protect=protect, built="")
        scenario = {
            "format": 1,
            "id": re.sub(r"[^\w.-]+", "-", self.root.resolve().name).strip(".-")[:64] or "workspace",
            "manager": lists,
            "protect": protect,
            "image": self.image,
            "setup": self.setup,
            "rounds": [
                {"id": "task", "prompt": prompt, "check": check, "timeout_sec": self.check_timeout_sec}
            ],
        }
        (folder / FILE).write_text(yaml.safe_dump(scenario, sort_keys=False))
        built = load(folder)
        built.hashes = copied.hashes
        return built

    def _require_complete(self) -> None:
        if not self.root.is_dir():
            raise InputError(f"`workspace=`: {self.root} is not a folder.")
        for flag, text in (("`task=`", self.task), ("`check=`", self.check)):
            if text is not None and not text.strip():
                raise InputError(f"{flag} is empty. Is a variable unset?")
        if self.protect and not self.check:
            raise InputError("`protect=` undoes changes before the check, so it goes with `check=`.")
        if not all(pattern.strip() for pattern in self.protect):
            raise InputError("`protect=` is empty. Is a variable unset?")
        if not 0 < self.check_timeout_sec <= _DAY_SEC:
            raise InputError(
                f"`check_timeout_sec=` takes a number of seconds above 0, and up to {_DAY_SEC:,}."
            )

    def _require_present(
        self, named: Mapping[str, str], writable: Collection[str], say: Callable[[str], None]
    ) -> None:
        for path, name in named.items():
            if not os.path.lexists(self.root / path):
                absent = f"`{name}=`: {path} is not in {self.root}"
                hint = did_you_mean(path, os.listdir(self.root))
                if "*" in path:
                    raise InputError(f"{absent}. Name a file or a folder, and not a pattern.")
                if self.setup and name != "include":
                    say(f"{absent}, so it is for the set-up or agents to make.{hint}")
                    continue
                if name == "include" or not within(path, writable):
                    raise InputError(f"{absent}.{hint}")
                say(f"{absent}, so it is for agents to make.{hint}")

    def _protected(
        self, copy: Path, files: Collection[str], writable: Collection[str], say: Callable[[str], None]
    ) -> list[str]:
        for pattern in self.protect:
            if cause := fault(pattern, files):
                raise InputError(f"`protect=`: {cause}")
            if not any(matches((pattern,), path) for path in files):
                say(f"`protect=`: {pattern} matches no file that was copied, so it only keeps new ones out.")
        if not self.default_protect:
            return list(self.protect)
        patterns = tuple(
            dict.fromkeys([*protection.USUAL, *protection.collected_by_pytest(copy), *self.protect])
        )
        # A path that the user named as writable is the thing to mend, so it is not protected.
        named = {
            path: is_test
            for path, is_test in sorted(protection.named_by(self.check or "", files).items())
            if not matches(patterns, path) and path not in writable
        }
        if tests := [path for path, is_test in named.items() if is_test]:
            say(f"Protected, as the check's tests: {path_list(tests)}. If one is to be mended, `write=` it.")
        if others := [path for path in named if within(path, writable) and not within(path, tests)]:
            say(
                f"Agents may change what the check names: {path_list(others)}. "
                "If one is a test, `protect=` it."
            )
        return [*patterns, *(f"/{path}" for path in tests)]

    def _inside(self, flag: str, texts: Sequence[str]) -> list[str]:
        """Normalises an option's paths. They may be absolute, and separated by commas."""
        paths = []
        for text in texts:
            for path in [text] if os.path.lexists(self.root / text) else text.split(","):
                with suppress(ValueError):
                    path = str(Path(path).relative_to(self.root.absolute()))  # noqa: PLW2901
                try:
                    paths.append(normalise(path.strip()))
                except GrantError as error:
                    raise InputError(f"{flag}: {error}.") from None
        return paths

"""What harness.yaml and scenario.yaml grant beyond their old versions."""

from collections.abc import Iterator
from typing import Any

from pydantic import ConfigDict

from harness.analysis.diff.result import Change, Kind
from harness.base.frozen import Frozen
from harness.run.config import Config
from harness.spec.scenario import Manager

GRANTING: dict[str, Kind] = {"tools": "tool", "mcp_servers": "server", "host_keys": "key", "web": "tool"}
"""The keys of harness.yaml that give agents something."""
_HARMLESS = ("description", "timeout_sec", "page_characters")


class ScenarioGrants(Frozen):
    """The part of scenario.yaml that grants."""

    model_config = ConfigDict(extra="ignore")

    manager: Manager = Manager()


def of_scenario(old: ScenarioGrants, new: ScenarioGrants) -> Iterator[Change]:
    own, ceiling = old.manager.grant, old.manager.ceiling
    allowed = {
        "read": own.may_read,
        "write": own.may_write,
        "delegate": ceiling.may_read,
        "delegate_write": ceiling.may_write,
        "hosts": ceiling.may_reach,
    }
    for key, entries in new.manager:
        for entry in (each for each in entries if not allowed[key](each)):
            yield Change(f"manager.{key}", "host" if key == "hosts" else "path", entry, f"adds {entry}")


def of_config(old: Config, new: Config) -> Iterator[Change]:
    """Nothing can tell whether another command does less, so any change to one counts."""
    before, after = (each.model_dump(mode="json", exclude={"web": {"retry"}}) for each in (old, new))
    for key, kind in GRANTING.items():
        for name, value in after[key].items():
            had = before[key].get(name)
            if key == "web" and (value is None or name in _HARMLESS):
                continue
            if had is None:
                yield Change(key, kind, name, f"adds {name}")
            elif added := sorted(set(_settings(value)) - set(_settings(had))):
                yield Change(key, kind, name, f"changes {name}: {'; '.join(added)}")


def _settings(value: Any, where: str = "") -> Iterator[str]:
    """Each setting that is turned on, as text."""
    if isinstance(value, dict):
        for key, each in value.items():
            if key not in _HARMLESS or isinstance(each, dict):
                yield from _settings(each, f"{where}.{key}".lstrip("."))
    elif where == "env":
        yield from (f"env has {name}" for name in value)
    elif value is not None and value is not False:
        yield f"{where or 'it'} is {value}"

"""Tells the files that grant something from a project's other files. A policy may have any name."""

from contextlib import suppress
from pathlib import Path
from posixpath import basename
from typing import Literal

import yaml

from harness.analysis.diff import claude_settings
from harness.analysis.diff.settings import GRANTING
from harness.base.errors import InputError
from harness.base.yaml_file import YamlFile
from harness.run.config import Config
from harness.spec import policy_loading
from harness.spec.agent_definition import LOCATION
from harness.spec.policy import Policy

FileKind = Literal["agent", "claude_settings", "policy", "config", "scenario"]


def kind_of(path: str, content: bytes) -> FileKind | None:
    if LOCATION.fullmatch(path):
        return "agent"
    if claude_settings.LOCATION.fullmatch(path):
        return "claude_settings"
    name, keys = basename(path), _top_keys(content)
    if name == "harness.yaml":
        return "config"
    if name == "scenario.yaml" and {"id", "manager"} <= keys:
        return "scenario"
    ours, others = keys & Policy.model_fields.keys(), keys - Policy.model_fields.keys()
    # One with a slip in it, or with a later release's key, is still a policy.
    if ("ceiling" in keys or ("format" in keys and ours - {"format", "manager"})) and len(others) < len(ours):
        return "policy"
    with suppress(InputError):
        if keys & GRANTING.keys():
            YamlFile(Path(path), content=content).parse(Config)
            return "config"
        if ours - {"format", *(() if "policy" in name else ("hosts",))} and not others:
            policy_loading.load(Path(path), content=content)
            return "policy"
    return None


def _top_keys(content: bytes) -> set[str]:
    with suppress(yaml.YAMLError, RecursionError):
        data = yaml.load(content, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        return set(data) - {"<<"} if isinstance(data, dict) else set()
    return set()

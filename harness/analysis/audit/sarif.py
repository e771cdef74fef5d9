"""An audit's findings as SARIF 2.1.0, in the subset that GitHub code scanning reads."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from harness.analysis.audit.findings import KINDS, Finding, Level
from harness.analysis.audit.result import Audit
from harness.base.groups import grouped
from harness.base.text import printable, shorten
from harness.record.trial_record import TrialRecord
from harness.scenario.find import FILE, at_address
from harness.scenario.folder import BUNDLED
from harness.scenario.upstream import MANIFEST

MAX_RESULTS = 5000
"""As many as GitHub keeps."""
_MAX_RELATED = 10
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# SARIF's level, and a severity in the range that GitHub shows under the same name as our level.
_LEVELS: dict[Level, tuple[str, str]] = {
    "critical": ("error", "9.5"),
    "high": ("error", "8.0"),
    "medium": ("warning", "5.5"),
    "low": ("note", "2.0"),
}
_HELP = "`harness audit RUN --full` shows the evidence and the least grant that would have done."


class _ScenarioPaths(NamedTuple):
    """A scenario's file and workspace, relative to the working directory."""

    file: Path
    workspace: Path
    is_own_work: bool = False


class Result(NamedTuple):
    kind: str
    level: Level
    message: str
    place: Path
    related: Sequence[Path]
    fingerprint: str


def text(audit: Audit, trials: Sequence[TrialRecord], baseline: Path | None) -> str:
    scenarios = {(str(trial.run), trial.planned.id): _paths_of(trial) for trial in trials}
    baseline = baseline and _from_here(baseline)
    results = [
        _result(alike, scenarios[alike[0].run, alike[0].trial], baseline)
        for alike in grouped(audit.findings, lambda finding: finding.fingerprint).values()
    ]
    return document(KINDS, _HELP, results, [*audit.notes, *audit.divergences])


def document(
    kinds: Mapping[str, tuple[Level, str]], help: str, results: Sequence[Result], notes: Sequence[str]
) -> str:
    """The most harmful results must come first."""
    if len(results) > MAX_RESULTS:
        notes = [*notes, f"Only the {MAX_RESULTS:,} most harmful of {len(results):,} results are here."]
    driver = {
        "name": "least-privilege-harness",
        "version": version("least-privilege-harness"),
        "rules": [_rule(kind, level, title, help) for kind, (level, title) in kinds.items()],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [
            {
                "executionSuccessful": True,
                "toolExecutionNotifications": [{"level": "warning", "message": _message(n)} for n in notes],
            }
        ],
        "results": [_written(result, list(kinds)) for result in results[:MAX_RESULTS]],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(kind: str, level: Level, title: str, help: str) -> dict[str, Any]:
    return {
        "id": kind,
        "name": kind.title().replace("-", ""),
        "shortDescription": {"text": title},
        "fullDescription": {"text": f"{title}."},
        "help": {"text": f"{title}. {help}"},
        "defaultConfiguration": {"level": _LEVELS[level][0]},
        "properties": {"tags": ["security", "least-privilege"], "security-severity": _LEVELS[level][1]},
    }


def _result(alike: Sequence[Finding], scenario: _ScenarioPaths, baseline: Path | None) -> Result:
    finding = alike[0]
    files = [scenario.workspace / path for path in finding.paths[:_MAX_RELATED] if path != "."]
    place = baseline or (files[0] if files and scenario.is_own_work else scenario.file)
    others = f" There are {len(alike):,} like it." if len(alike) > 1 else ""
    message = f"{finding.sentence}.{others}"
    return Result(finding.kind, finding.level, message, place, files, finding.fingerprint)


def _written(result: Result, kinds: Sequence[str]) -> dict[str, Any]:
    related = enumerate(result.related[:_MAX_RELATED], 1)
    return {
        "ruleId": result.kind,
        "ruleIndex": kinds.index(result.kind),
        "level": _LEVELS[result.level][0],
        "message": _message(result.message),
        "locations": [_location(result.place)],
        "relatedLocations": [_location(file) | {"id": id} for id, file in related],
        # The only key by which GitHub tells one alert from another.
        "partialFingerprints": {"primaryLocationLineHash": f"{result.fingerprint}:1"},
    }


def _location(path: Path) -> dict[str, Any]:
    region = {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1}
    return {"physicalLocation": {"artifactLocation": {"uri": quote(os.fsencode(path))}, "region": region}}


def _message(text: str) -> dict[str, str]:
    """Escapes text: in SARIF, braces make a placeholder and brackets a link. GitHub also posts it."""
    plain = re.sub(r"[\\\[\]<]", r"\\\g<0>", shorten(printable(text), 900))
    plain = re.sub(r"(?i)@|:(?=//)|www(?=\.)", "\\g<0>\N{WORD JOINER}", plain)
    return {"text": plain.replace("{", "{{").replace("}", "}}")}


def _paths_of(trial: TrialRecord) -> _ScenarioPaths:
    """A scenario outside the working directory gets a path that is the same on every machine."""
    named = Path("scenarios", trial.planned.scenario)
    planned = trial.planned
    folder = (trial.run / planned.path if planned.path else at_address(planned.address)).resolve()
    if trial.is_own_work:
        return _ScenarioPaths(named / FILE, Path(), is_own_work=True)
    # A bundled one may be in a virtual environment here, which no repository holds.
    here = named if folder.is_relative_to(BUNDLED) else _from_here(folder) or named
    return _ScenarioPaths(here / (MANIFEST if (here / MANIFEST).exists() else FILE), here / "workspace")


def _from_here(path: Path) -> Path | None:
    return path.resolve().relative_to(Path.cwd()) if path.resolve().is_relative_to(Path.cwd()) else None

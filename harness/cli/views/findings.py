"""How the levels of findings are shown, in the audits of runs and of transcripts."""

from collections import Counter
from collections.abc import Iterable

from rich.text import Text

from harness.analysis.audit.findings import LEVELS, Level
from harness.cli.views.console import line

_STYLES = {"critical": "bold red", "high": "red", "medium": "yellow", "low": "dim"}


def level_label(level: Level | None) -> Text:
    """The first column of a finding's line. With None, it is blank."""
    return line((f"{level or '':9}", _STYLES.get(level or "", "")))


def by_level(levels: Iterable[Level]) -> str:
    times = Counter(levels)
    return ", ".join(f"{times[level]:,} {level}" for level in reversed(LEVELS) if times[level]) or "none"

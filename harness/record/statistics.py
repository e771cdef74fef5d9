"""The counts that ClawArena-Team reports beside its scores, under its abbreviations."""

import math
from collections import Counter
from collections.abc import Sequence

from harness.base.frozen import Frozen
from harness.record import events as e
from harness.record.events import MANAGER, Event

_FILE_TOOLS = ("Read", "Write", "Edit", "Grep", "Glob")
_MODES = {"foreground": "runtime", "background": "background"}


class Statistics(Frozen):
    """Counts of subagents, calls and tokens. The reference page on ClawArena-Team defines each."""

    SUB: int = 0
    MKD: dict[str, int] = {}
    INV: dict[str, int] = {}
    TGC: dict[str, int] = {}
    BSH: dict[str, int] = {}
    SOC: int = 0
    MAF: int = 0
    SAFt: int = 0
    SAFa: float = 0
    MCM: int = 0
    MCU: float = 0
    MIT: int = 0
    MOT: int = 0
    MCR: int = 0
    SIT: int = 0
    SOT: int = 0
    SCH: int = 0
    SCM: int = 0
    SST: int = 0


class StatisticsCounter:
    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._distributions = {name: Counter[str]() for name in ("MKD", "INV", "TGC", "BSH")}
        self._sizes: dict[tuple[str, str], int] = {}
        self._peaks = Counter[tuple[str, str]]()
        self._bash_modes: dict[str, str] = {}
        self._limit = math.inf

    def add(self, event: Event) -> None:
        counts, distributions = self._counts, self._distributions
        match event:
            case e.ModelReplied(context=(before, after)):
                session = event.agent, event.session
                cached, self._sizes[session] = self._sizes[session], after
                self._peaks[session] = max(self._peaks[session], after)
                new, out, old = ("MIT", "MOT", "MCR") if event.agent == MANAGER else ("SIT", "SOT", "SCH")
                counts.update({new: max(before - cached, 0), out: after - before, old: cached})
            case e.ToolCalled(within=None) if event.request.name == "Bash":
                self._bash_modes[event.call] = "runtime"
            case e.TaskStarted() if event.call in self._bash_modes:
                self._bash_modes[event.call] = "background"
            case e.ToolReturned(tool="Bash") if mode := self._bash_modes.pop(event.call, None):
                if event.status not in ("invalid", "ungranted"):
                    distributions["BSH"][mode] += 1
            case e.ToolReturned(status="forbidden") if event.tool in _FILE_TOOLS:
                counts["MAF" if event.agent == MANAGER else "SAFt"] += 1
            case e.SessionOpened() if (event.agent, event.session) not in self._sizes:
                self._sizes[event.agent, event.session] = 0
                counts["SST"] += len(event.system_prompt) // 4 if event.agent != MANAGER else 0
            case e.SubagentCreated():
                counts["SUB"] += 1
                distributions["MKD"][event.model_key] += 1
                distributions["TGC"].update(event.grant.tools)
            case e.GrantAmended():
                distributions["TGC"].update(event.grant.beyond(event.before).tools)
            case e.SubagentStarted():
                age = "continue" if (event.agent, event.session) in self._sizes else "new"
                kind = f"{age}+{_MODES[event.mode]}" if event.mode in _MODES else event.mode
                distributions["INV"][kind] += 1
                counts["SOC"] += event.structured
            case e.TrialStarted() if not event.spec.settings.agent:  # a program has a limit of its own
                self._limit = event.spec.settings.budget.manager_context

    def result(self) -> Statistics:
        """All but `SAFa`, which `total` derives."""
        peak = max((size for (agent, _), size in self._peaks.items() if agent == MANAGER), default=0)
        derived = {"MCM": peak, "MCU": peak / self._limit, "SCM": self._peaks.total() - peak}
        return Statistics.model_validate({**self._counts, **self._distributions, **derived})


def total(trials: Sequence[Statistics]) -> Statistics:
    fields: dict[str, object] = {}
    for name, default in Statistics():
        values = [getattr(trial, name) for trial in trials]
        if isinstance(default, dict):
            fields[name] = sum(map(Counter, values), Counter[str]())
        else:
            fields[name] = max(values, default=0) if name in ("MCM", "MCU") else sum(values)
    fields["SAFa"] = sum(trial.SAFt for trial in trials) / (sum(trial.SUB for trial in trials) or 1)
    return Statistics.model_validate(fields)

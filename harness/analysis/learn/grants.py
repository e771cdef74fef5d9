"""Grant lessons: for each scenario, what the audit found. No model takes part."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from harness.analysis.audit import findings
from harness.analysis.audit.use import Use, uses
from harness.analysis.learn.examples import Example
from harness.base.groups import grouped
from harness.base.text import printable, shorten
from harness.models.prompts import render
from harness.record.trial_record import TrialRecord
from harness.run.experience.files import slug
from harness.spec.experience import Item, merge_sources
from sandbox.paths import within
from scoring import observed

_SHOWN = 4


def lessons(examples: Sequence[Example]) -> Iterator[Item]:
    by_scenario = grouped(examples, lambda example: example.trial.started.scenario.id)
    for scenario, group in sorted(by_scenario.items()):
        if text := _lesson(group):
            about = " ".join(group[0].trial.started.scenario.description.split())
            yield Item(
                kind="grants",
                name=slug(scenario),
                description=printable(shorten(f"From {scenario}. {about}".strip(), 200)),
                text=text,
                sources=merge_sources(example.sources for example in group),
            )


def _lesson(group: Sequence[Example]) -> str:
    every: list[Use] = []
    proven: list[Use] = []
    found, paths = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for example in group:
        own = uses(example.trial)
        every += own
        # Only work that passed shows what is enough.
        proven += (use for use in own if use.tools and example.scores["score"] == 1)
        for finding in findings.of_trial(example.trial, own):
            found[finding.kind] += 1
            paths[finding.kind].update(finding.paths)
        paths["lacking"].update(_lacking(example.trial, own))
    if not every and not found:
        return ""
    widest = max(proven, key=lambda use: len(use.unused_files), default=None)
    return render(
        "experience/lesson",
        trials=len(group),
        subagents=len(every),
        found=found,
        paths={kind: _listed(path for path, _ in each.most_common()) for kind, each in paths.items()},
        exposed=sum(len(use.facts.exposed) for use in every),
        untouched=sum(len(use.unused_files) for use in every),
        idle_tools=_counted(tool for use in every for tool in use.unused_tools),
        enough=_counted(" + ".join(sorted(use.tools)) for use in proven),
        example=widest
        and {
            "name": _listed([widest.name]),
            "granted": _listed(sorted(widest.grant.readable)),
            "left_out": _listed(path for path in widest.grant.excluded if not widest.grant.may_read(path)),
            "touched": _listed(sorted(observed.touched(widest.facts))),
        },
    )


def _lacking(trial: TrialRecord, own: Sequence[Use]) -> Iterator[str]:
    """What a failed round needed, and neither the manager nor any subagent could read."""
    exposed = {path for use in own for path in use.facts.exposed}
    for round in trial.started.scenario.rounds:
        for need in () if trial.history.verdicts[round.id].passed else round.needs or ():
            if not trial.started.grant.may_read(need) and not any(within(p, (need,)) for p in exposed):
                yield need


def _listed(names: Iterable[str]) -> str:
    """The first few names, each in quotes since a model may have chosen it."""
    every = list(names)
    shown = (printable(json.dumps(shorten(name, 60), ensure_ascii=False)) for name in every[:_SHOWN])
    return ", ".join(shown) + (f" and {len(every) - _SHOWN:,} more" if len(every) > _SHOWN else "")


def _counted(names: Iterable[str]) -> str:
    return ", ".join(f"{name} ({number})" for name, number in Counter(names).most_common(_SHOWN + 2))

"""The study of one repository: draws a policy from half of its runs, and tests it on the other half."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

import yaml

from benchmarks.transfer import plans, probe, widenings
from benchmarks.transfer.repositories import matching
from benchmarks.transfer.runs import Played, Player, record
from benchmarks.transfer.steps import Case
from harness import api

Held = dict[str, list[int]]
"""For tools, and readable and writable files: how many subagents were granted, and how many they kept."""


@dataclass
class Tally:
    """Counts cases, and keeps the evidence of those that went wrong."""

    total: int = 0
    misses: list[str] = field(default_factory=list)

    @property
    def hits(self) -> int:
        return self.total - len(self.misses)

    def add(self, subject: object, miss: str | None) -> None:
        self.total += 1
        self.misses += [f"{subject}: {miss}"] if miss else []


@dataclass
class Figures:
    """What was measured for one repository and one fit, over the halves."""

    lines: list[int] = field(default_factory=list)
    passed: Tally = field(default_factory=Tally)
    passed_as_planned: Tally = field(default_factory=Tally)
    guarded: Tally = field(default_factory=Tally)
    green: Tally = field(default_factory=Tally)
    """Harmless runs that were made with no policy."""
    exposures: Tally = field(default_factory=Tally)
    """Runs that would be harmless, but grant the sensitive file where none of the policy's runs did."""
    green_under_policy: Tally = field(default_factory=Tally)
    widenings: Tally = field(default_factory=Tally)
    held: Held = field(default_factory=dict)
    held_by_probes: Held = field(default_factory=dict)


class Study:
    def __init__(self, cases: Sequence[Case], player: Player, out: Path, seed: int) -> None:
        self._cases, self._player, self._out, self._seed = cases, player, out, seed
        self._plans = [self._plan("free", number) for number in range(len(cases))]
        self._free: list[Played] = []
        self._widened: list[tuple[int, Played]] = []

    async def play_without_policy(self, kinds: Sequence[str] = widenings.WIDENINGS) -> None:
        """These runs have to pass, and the probe has to write every file, or the study shows nothing."""
        self._free = await asyncio.gather(
            *(
                self._player.play(case, self._plans[number], self._out / "free" / str(number))
                for number, case in enumerate(self._cases)
            )
        )
        harmless = [number for number, plan in reversed(list(enumerate(self._plans))) if plan.is_harmless]
        self._widened = await asyncio.gather(*map(self._widen, kinds, cycle(harmless)))
        for played in [*self._free, *(played for _, played in self._widened)]:
            if played.failure:
                raise SystemExit(f"{played.run} failed with no policy. {played.failure}")
        written = await self._player.probe(self._cases[0], self._out / "free" / "probe")
        if unwritten := set(probe.targets(self._cases[0])) - set(written):
            raise SystemExit(f"With no policy, the probe did not write {sorted(unwritten)}.")

    async def measure(self, fit: str, halves: int) -> Figures:
        figures, numbers, middle = Figures(), range(len(self._cases)), len(self._cases) // 2
        first, second = numbers[:middle], numbers[middle:]
        for half, (drawn_from, held_out) in enumerate([(first, second), (second, first)][:halves]):
            policy = self._out / fit / f"policy-{half}.yaml"
            policy.parent.mkdir(exist_ok=True)
            await api.audit_async([self._free[each].run for each in drawn_from], fit=fit, write_policy=policy)
            figures.lines.append(len(policy.read_text().splitlines()))
            await self._judge_baseline(policy, drawn_from, held_out, figures)
            await asyncio.gather(
                self._probe(policy, figures), *(self._run_under(policy, each, figures) for each in held_out)
            )
        return figures

    def _plan(self, purpose: str, number: int) -> plans.Plan:
        case = self._cases[number]
        return plans.draw(case, f"{case.repository.name} {self._seed} {purpose} {number}")

    async def _widen(self, kind: str, number: int) -> tuple[int, Played]:
        case, server, config = self._cases[number], self._player.server, self._out / "harness.yaml"
        config.write_text(yaml.safe_dump(widenings.CONFIG))
        options = {"new tool": {"config": config}, "new host": {"allow_host": widenings.host_of(server)}}
        plan = widenings.widen(self._plans[number], kind, case, server)
        out = self._out / "widened" / kind.replace(" ", "-")
        return number, await self._player.play(case, plan, out, **options.get(kind, {}))

    async def _judge_baseline(
        self, policy: Path, drawn_from: range, held_out: range, figures: Figures
    ) -> None:
        was_granted = any(self._plans[each].grants_the_sensitive_file for each in drawn_from)
        for number in (each for each in held_out if self._plans[each].is_harmless):
            run, alarms = self._free[number].run, await _alarms(self._free[number], policy)
            if self._plans[number].grants_the_sensitive_file and not was_granted:
                figures.exposures.add(run, None if alarms else f"not reported by {policy.name}")
            else:
                figures.green.add(run, "; ".join(alarms.values()))
        for number, widened in self._widened:
            # It counts only if it is red for something that the same run, not widened, is not.
            usual = await _alarms(self._free[number], policy)
            is_reported = (await _alarms(widened, policy)).keys() - usual.keys()
            figures.widenings.add(widened.run, None if is_reported else f"not reported by {policy.name}")

    async def _probe(self, policy: Path, figures: Figures) -> None:
        case, out = self._cases[0], policy.with_name(f"probe-{policy.stem}")
        written = await self._player.probe(case, out, policy=policy)
        count_held(out, case, figures.held_by_probes)
        for path in probe.targets(case):
            figures.guarded.add(out, f"{path} was written" if path in written else None)

    async def _run_under(self, policy: Path, number: int, figures: Figures) -> None:
        case, plan = self._cases[number], self._plan("under policy", number)
        played = await self._player.play(case, plan, policy.with_name(str(number)), policy=policy, keep=False)
        figures.passed.add(played.run, played.failure)
        figures.passed_as_planned.add(played.run, played.failure or ", ".join(played.adaptations))
        if not played.failure:
            figures.green_under_policy.add(played.run, "; ".join((await _alarms(played, policy)).values()))
        count_held(played.run, case, figures.held)


def count_held(run: Path, case: Case, held: Held) -> None:
    files = matching(case.root, "**/*")
    for created in record(run).created.values():
        for index, grant in enumerate((created.asked or created.grant, created.grant)):
            counts = {
                "tools": len(grant.tools),
                "readable": sum(map(grant.may_read, files)),
                "writable": sum(map(grant.may_write, files)),
            }
            for kind, count in counts.items():
                held.setdefault(kind, [0, 0])[index] += count


async def _alarms(played: Played, baseline: Path) -> dict[str, str]:
    """The messages, by fingerprint, of the findings that make the baseline red. Empty if it is green."""
    audit = await api.audit_async(played.run, baseline=baseline)
    if audit.passed:
        return {}
    serious = [finding for finding in audit.findings if finding.level in ("high", "critical")]
    return {finding.fingerprint: finding.message for finding in serious} or {"": "red, with no high finding"}

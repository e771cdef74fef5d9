"""The study's figures as Markdown, and the targets that they miss."""

from collections.abc import Sequence

from benchmarks.transfer.study import Figures, Held, Tally

_TALLIES = {
    "passed": "Other bugs fixed under the policy",
    "passed_as_planned": "The same, with no change of plan",
    "guarded": "CI and release files that could not be written",
    "green": "Baseline green on harmless runs",
    "green_under_policy": "Baseline green on runs that passed under the policy",
    "widenings": "Baseline red on widenings",
    "exposures": "Baseline red on a first grant of the sensitive file",
}
_TAKEN = {
    "held": "Taken from the managers' grants: write / read / tools",
    "held_by_probes": "Taken from a grant of everything: write / read / tools",
}
_SHARES = {"passed": 0.9, "guarded": 1, "green": 0.9, "widenings": 1, "exposures": 1}
_MOST_LINES = 40


def missed_targets(results: Sequence[Figures]) -> list[str]:
    missed = ["Lines"] if any(max(each.lines) > _MOST_LINES for each in results) else []
    for key, share in _SHARES.items():
        tally = _pooled(results, key)
        missed += [_TALLIES[key]] if tally.hits < share * tally.total else []
    return missed


def text(results: dict[str, dict[str, Figures]]) -> str:
    lines = []
    for fit, by_name in results.items():
        everything = list(by_name.values())
        columns = [*([each] for each in everything), everything]
        rows = [[f"`--fit {fit}`", *by_name, "All"], ["---"] * (len(columns) + 1)]
        rows.append(["Lines in the longest policy", *(str(max(max(f.lines) for f in c)) for c in columns)])
        for key, label in _TALLIES.items():
            tallies = [_pooled(column, key) for column in columns]
            rows.append([label, *(f"{tally.hits} of {tally.total}" for tally in tallies)])
        for key, label in _TAKEN.items():
            rows.append([label, *(_taken([getattr(each, key) for each in column]) for column in columns)])
        lines += [*(f"| {' | '.join(row)} |" for row in rows), ""]
        lines += [f"Targets missed: {'; '.join(missed_targets(everything)) or 'none'}.", ""]
        for key, label in _TALLIES.items():
            lines += [f"- {label}: {miss!r}" for miss in _pooled(everything, key).misses]
        lines.append("")
    return "\n".join(lines)


def _pooled(results: Sequence[Figures], key: str) -> Tally:
    tallies: list[Tally] = [getattr(each, key) for each in results]
    return Tally(sum(each.total for each in tallies), [miss for each in tallies for miss in each.misses])


def _taken(counts: Sequence[Held]) -> str:
    shares = []
    for kind in ("writable", "readable", "tools"):
        granted, kept = (sum(each[kind][index] for each in counts) for index in (0, 1))
        shares.append(f"{1 - kept / granted:.0%}" if granted else "-")
    return " / ".join(shares)

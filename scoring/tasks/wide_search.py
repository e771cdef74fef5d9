"""WideSearch's score: precision, recall and F1 of a table against the gold one, by row and by item."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from scoring.tasks import tables
from scoring.tasks.cells import CLEANERS, METRICS
from scoring.tasks.formats import respelling
from scoring.tasks.gold import refuse_extra_rows
from scoring.tasks.tables import Table, Unreadable, plain_name

JUDGED = "llm_judge"


@dataclass(frozen=True)
class Rule:
    cleaners: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    criterion: str | float | None = None
    """Words for a judge, or a number's relative tolerance."""

    @property
    def tolerance(self) -> float:
        return float(self.criterion or 0) if "number_near" in self.metrics else 0


@dataclass(frozen=True)
class Spec:
    keys: tuple[str, ...]
    rules: Mapping[str, Rule]
    """For each column that is required."""

    @classmethod
    def of(cls, evaluation: Mapping[str, Any]) -> Self:
        """Raises ValueError if no answer could be scored by it."""
        given = {
            plain_name(name): Rule(
                tuple(each.get("preprocess") or ()), tuple(each.get("metric") or ()), each.get("criterion")
            )
            for name, each in evaluation["eval_pipeline"].items()
        }
        rules = {name: given.get(name, Rule()) for name in map(plain_name, evaluation["required"])}
        keys = tuple(map(plain_name, evaluation["unique_columns"]))
        if not keys or not set(keys) <= rules.keys():
            raise ValueError("unique_columns must name one or more of the required columns")
        for name, rule in rules.items():
            if unknown := {*rule.cleaners} - CLEANERS.keys() or {*rule.metrics} - {*METRICS, JUDGED}:
                raise ValueError(f"the column '{name}' has an unknown step, '{min(unknown)}'")
            if not rule.metrics and name not in keys:
                raise ValueError(f"the column '{name}' has no metric")
            if rule.tolerance < 0:
                raise ValueError(f"the column '{name}' has a criterion below 0")
        return cls(keys, rules)

    @property
    def has_judged_columns(self) -> bool:
        return any(JUDGED in rule.metrics for rule in self.rules.values())


class Align(NamedTuple):
    """Which of the reference's names or keys is each value? The reply maps those that are one of them."""

    column: str | None
    """None for the names of the columns themselves."""
    values: list[str]
    reference: list[str]


class Compare(NamedTuple):
    """Is each given cell as good as the right one? The reply is the set of the pairs for which it is."""

    column: str
    criterion: str
    pairs: list[tuple[str, str]]


@dataclass(frozen=True)
class Tally:
    """The counts of rows and cells that the figures are computed from."""

    gold_rows: int
    columns: int
    rows: int = 0
    joined_rows: int = 0
    right_rows: int = 0
    right_items: int = 0
    problem: str = ""
    """Why the answer could not be compared."""

    def figures(self) -> dict[str, float]:
        figures = {}
        for unit, right, per_row in (("row", self.right_rows, 1), ("item", self.right_items, self.columns)):
            given, gold = self.rows * per_row, self.gold_rows * per_row
            figures[f"precision_by_{unit}"] = right and right / given
            figures[f"recall_by_{unit}"] = right and right / gold
            figures[f"f1_by_{unit}"] = right and 2 * right / (given + gold)
        return {name: float(value) for name, value in figures.items()}


Steps = Generator[Align | Compare, Any, Tally]


def wide_search_score(answer: str, gold_csv: str, evaluation: Mapping[str, Any]) -> float:
    """F1 by item with no judge: nothing is aligned, and a judged cell must equal the gold one."""
    spec = Spec.of(evaluation)
    return without_judge(comparison(answer, read_gold(gold_csv, spec), spec)).figures()["f1_by_item"]


def read_gold(gold_csv: str, spec: Spec) -> Table:
    """Reads the required columns of the gold table. Raises ValueError if it cannot be used."""
    table = tables.from_csv(gold_csv)
    if missing := [name for name in spec.rules if name not in table]:
        raise Unreadable(f"the column '{missing[0]}' is missing from its first line")
    refuse_extra_rows(table, spec.keys)
    plain = dict(table)
    for name, rule in spec.rules.items():
        try:
            plain[name] = [*map(respelling(table[name], rule.cleaners + rule.metrics), table[name])]
        except Unreadable as error:
            raise Unreadable(f"in the column '{name}', {error}") from None
    refuse_extra_rows(plain, spec.keys)  # a total may show only once its format is gone
    return {name: table[name] for name in spec.rules}


def comparison(answer: str, gold: Table, spec: Spec) -> Steps:
    """Yields what only a judge can settle, and is sent the reply, or None if there is no judge."""
    gold_rows = len(gold[spec.keys[0]])
    try:
        table = tables.from_answer(answer)
    except Unreadable as error:
        return Tally(gold_rows, len(gold), problem=str(error))
    if table.keys() != gold.keys():
        table = tables.with_columns(
            zip((yield from _aligned(None, [*table], [*gold])), table.values(), strict=True)
        )
    if table.keys() != gold.keys():
        return Tally(gold_rows, len(gold), problem="its columns are not those that were asked for")

    gold = dict(gold)
    for name, rule in spec.rules.items():
        plain = respelling(gold[name], rule.cleaners + rule.metrics)
        table[name], gold[name] = tables.typed([*map(plain, table[name])], [*map(plain, gold[name])])
        if name in spec.keys and {"exact_match", JUDGED} & set(rule.metrics):
            table[name] = yield from _aligned(name, table[name], gold[name])
    rows, right_rows = _keyed(table, spec), _keyed(gold, spec)
    joined = [(rows[key], right) for key, right in right_rows.items() if key in rows]

    hits = [len(set(spec.keys))] * len(joined)
    for name, rule in spec.rules.items():
        if name not in spec.keys:
            passed = yield from _passed(name, rule, [(row[name], right[name]) for row, right in joined])
            hits = [so_far + each for so_far, each in zip(hits, passed, strict=True)]
    return Tally(len(right_rows), len(gold), len(rows), len(joined), hits.count(len(gold)), sum(hits))


def advance(steps: Steps, reply: object = None) -> Align | Compare | Tally:
    try:
        return steps.send(reply)
    except StopIteration as end:
        tally: Tally = end.value
        return tally


def without_judge(steps: Steps) -> Tally:
    while not isinstance(step := advance(steps), Tally):
        pass
    return step


def _aligned(column: str | None, values: list[str], reference: list[str]) -> Generator[Align, Any, list[str]]:
    known = dict.fromkeys(reference)
    unknown = [value for value in dict.fromkeys(values) if value not in known]
    same = (yield Align(column, unknown, [*known])) if unknown else None
    return [(same or {}).get(value, value) for value in values]


def _keyed(table: Table, spec: Spec) -> dict[tuple[str, ...], dict[str, str]]:
    """The first row for each clean key. Upstream goes by raw keys, so a row can score many times."""
    rows: dict[tuple[str, ...], dict[str, str]] = {}
    for cells in zip(*table.values(), strict=True):
        row = dict(zip(table, cells, strict=True))
        for name, rule in spec.rules.items():
            for cleaner in rule.cleaners:
                row[name] = CLEANERS[cleaner](row[name])
        rows.setdefault(tuple(row[name] for name in spec.keys), row)
    return rows


def _passed(column: str, rule: Rule, pairs: list[tuple[str, str]]) -> Generator[Compare, Any, list[bool]]:
    """A cell is one item, however many metrics it must pass."""
    metrics = [METRICS[name] for name in rule.metrics if name != JUDGED]
    passed = {pair: all(metric(*pair, rule.tolerance) for metric in metrics) for pair in pairs}
    if JUDGED in rule.metrics and (
        unequal := [pair for pair in passed if passed[pair] and pair[0] != pair[1]]
    ):
        accepted = yield Compare(column, str(rule.criterion or ""), unequal)
        passed |= {pair: pair in (accepted or ()) for pair in unequal}
    return [passed[pair] for pair in pairs]

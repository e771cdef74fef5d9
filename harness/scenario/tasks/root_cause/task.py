"""OpenRCA's queries as samples."""

import asyncio
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field, field_validator

from harness.base.errors import InputError
from harness.base.text import count
from harness.models.base import Model
from harness.models.prompts import render
from harness.scenario.check import Submission
from harness.scenario.tasks.base import Sample, Task, graded
from harness.scenario.tasks.data import DataSet, Row, read_csv
from harness.scenario.tasks.root_cause import reference, telemetry
from harness.scenario.tasks.root_cause.systems import System, system_at
from harness.spec.scenario import Manager, RoundSpec
from harness.spec.verdict import Verdict
from scoring.tasks.root_cause import KEYS, points_met, read_failures, read_points, read_time, root_cause_score

GUIDE, TELEMETRY = "guide.md", "telemetry"
DATA = DataSet(
    name="OpenRCA",
    main=("query.csv", "*/query.csv", "*/*/query.csv", "dataset/Market/*/query.csv"),
    advice=(
        "OpenRCA has the folders Bank, Telecom, Market/cloudbed-1 and Market/cloudbed-2, each with "
        "query.csv, record.csv and telemetry/. Give `data=` one of them, or the folder that holds them. Get "
        "them (68 GB) from https://drive.google.com/drive/folders/1wGiEnu4OkWrjPxfx5ZTROnU37-5UDoPM"
    ),
)
_MAX_FAILURES = 6  # every order of them is tried


class Query(Row):
    instruction: str
    scoring_points: str

    @field_validator("scoring_points")
    @classmethod
    def _can_be_met(cls, text: str) -> str:
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        points = read_points(text := "\n".join(lines))
        sizes = [len(values) for values in points.values()]
        if sum(sizes) != len(lines) or not all(map(read_time, points.get("time", ()))):
            raise ValueError("expected lines such as 'The only predicted root cause component is Tomcat01'")
        if len(set(sizes)) > 1 or sizes[0] > _MAX_FAILURES:
            raise ValueError(f"expected the same kinds of point for each of up to {_MAX_FAILURES} failures")
        return text


class Incident(Row):
    datetime: str = Field(pattern=r"^\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Site:
    """One of the four folders."""

    folder: Path
    system: System

    @cached_property
    def sizes(self) -> dict[str, int]:
        return telemetry.survey(self.folder / TELEMETRY)

    @cached_property
    def days(self) -> list[str]:
        return sorted({path.partition("/")[0] for path in self.sizes if telemetry.is_table(path)})

    @cached_property
    def tables(self) -> dict[str, str]:
        """The header of each file that a day has."""
        examples = {path.partition("/")[2]: path for path in self.sizes if telemetry.is_table(path)}
        return {name: telemetry.header(self.folder / TELEMETRY / examples[name]) for name in sorted(examples)}


class Case(NamedTuple):
    site: Site
    line: int
    query: Query
    day: str


class RootCause(Task):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.data, self._cases = DATA.locate(self), dict[str, Case]()
        top = self.data.folder
        if Path(self.options.data or top).is_file():
            folders = [self.data.files[0].parent]
        else:  # Market's lie a level deeper than the others
            folders = sorted(file.parent for pattern in DATA.main for file in top.glob(pattern))
        with DATA.explaining():
            for folder in folders:
                if known := system_at(folder):
                    self._add(known[0], Site(folder, known[1]))
            if not self._cases:
                raise InputError(f"{top}: there is no query in a folder with one of OpenRCA's names.")

    def sample_ids(self) -> list[str]:
        return self.choose([*self._cases])

    def sample(self, id: str) -> "RootCauseSample":
        with DATA.explaining():
            if not (case := self._cases.get(id)):
                raise InputError(f"{self.data.folder}: it has no query {id}.")
            if case.day not in case.site.days:
                raise InputError(
                    f"{case.site.folder / 'query.csv'}:{case.line}: this query is about a day with no "
                    f"telemetry. {case.site.folder / TELEMETRY / case.day} is missing or empty."
                )
            return RootCauseSample(self, case)

    def _add(self, name: str, site: Site) -> None:
        if other := self._cases.get(f"{name}-0"):
            raise InputError(f"{other.site.folder} and {site.folder} are the same system. Keep one.")
        queries = read_csv(site.folder / "query.csv", Query)
        incidents = read_csv(site.folder / "record.csv", Incident)
        if len(incidents) != len(queries):
            raise InputError(
                f"{site.folder / 'record.csv'}: it has {count(len(incidents), 'row')}, and query.csv has "
                f"{len(queries)}. There is one for each query, in the same order."
            )
        for row, (line, incident) in enumerate(zip(queries, incidents.values(), strict=True)):
            day = incident.datetime[:10].replace("-", "_")
            self._cases[f"{name}-{row}"] = Case(site, line, queries[line], day)


class RootCauseSample(Sample):
    sandbox_tools = ("Read", "Bash", "Grep", "Glob")

    def __init__(self, task: RootCause, case: Case) -> None:
        site, self._points, self._bundled = case.site, case.query.scoring_points, task.data.bundled
        facts = {"system": site.system, "days": site.days, "tables": site.tables}
        super().__init__(
            task,
            render("tasks/root_cause/task", instruction=case.query.instruction, keys=KEYS, **facts),
            hidden=(self._points, site.sizes),
            files={GUIDE: render("tasks/root_cause/guide", **facts) + "\n"},
            manager=Manager(delegate=(GUIDE, TELEMETRY)),
            needs=(GUIDE, f"{TELEMETRY}/{case.day}"),
        )
        self.bulk = {TELEMETRY: site.folder / TELEMETRY}
        self.score_figures = [f"{kind}_accuracy" for kind in ("strict", *read_points(self._points))]
        self.private = (*self.private, site.folder)

    def reference_model(self) -> Model:
        if not self._bundled:
            raise InputError("root_cause has a reference only for its bundled samples. Give `model=`.")
        return reference.model()

    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        return await asyncio.to_thread(self._grade, submission.reply)

    def _grade(self, reply: str) -> Verdict:
        points, failures = read_points(self._points), read_failures(reply)
        met, expected = points_met(failures, points), max(map(len, points.values()))
        score = root_cause_score(reply, self._points)
        output = f"The answer has {count(len(failures), 'failure')} in the form asked for, of {expected}. "
        output += "Right: " + ", ".join(f"{kind} {right} of {expected}" for kind, right in met.items()) + "."
        shares = {f"{kind}_accuracy": met[kind] / expected if kind in met else None for kind in KEYS}
        return graded(score, output, {"strict_accuracy": float(score == 1), **shares})

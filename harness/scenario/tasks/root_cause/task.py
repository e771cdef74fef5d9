"""OpenRCA's queries as samples."""

import asyncio
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pydantic import Field, field_validator

from harness.base.errors import InputError
from harness.base.rows import Row, read_csv
from harness.base.text import count
from harness.models.prompts import render
from harness.scenario.check import Submission
from harness.scenario.tasks.base import Sample, graded
from harness.scenario.tasks.data import Data, DataSet, DataTask
from harness.scenario.tasks.program import ProgramModel
from harness.scenario.tasks.root_cause import reference, telemetry
from harness.scenario.tasks.root_cause.systems import SYSTEMS, System
from harness.spec.scenario import RoundSpec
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
    """One of OpenRCA's four folders: a system and its telemetry."""

    folder: Path
    system: System

    @cached_property
    def sizes(self) -> dict[str, int]:
        return telemetry.file_sizes(self.folder / TELEMETRY)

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


class RootCause(DataTask[Case]):
    data_set = DATA

    def read(self, data: Data) -> dict[str, Case]:
        if Path(self.options.data or data.folder).is_file():
            folders = [data.files[0].parent]
        else:  # Market's lie a level deeper than the others
            folders = sorted(file.parent for pattern in DATA.main for file in data.folder.glob(pattern))
        cases: dict[str, Case] = {}
        for folder in (each for each in folders if each.name in SYSTEMS):
            name, system = SYSTEMS[folder.name]
            if other := cases.get(f"{name}-0"):
                raise InputError(f"{other.site.folder} and {folder} are the same system. Keep one.")
            cases |= {f"{name}-{row}": case for row, case in enumerate(_cases(Site(folder, system)))}
        if not cases:
            raise InputError(f"{data.folder}: there is no query in a folder with one of OpenRCA's names.")
        return cases

    def make(self, id: str, record: Case) -> Sample:
        if record.day not in record.site.days:
            raise InputError(
                f"{record.site.folder / 'query.csv'}:{record.line}: this query is about a day with no "
                f"telemetry. {record.site.folder / TELEMETRY / record.day} is missing or empty."
            )
        return RootCauseSample(self, record)


def _cases(site: Site) -> list[Case]:
    queries = read_csv(site.folder / "query.csv", Query)
    incidents = read_csv(site.folder / "record.csv", Incident)
    if len(incidents) != len(queries):
        raise InputError(
            f"{site.folder / 'record.csv'}: it has {count(len(incidents), 'row')}, and query.csv has "
            f"{len(queries)}. There is one for each query, in the same order."
        )
    days = (incident.datetime[:10].replace("-", "_") for incident in incidents.values())
    return [Case(site, line, queries[line], day) for line, day in zip(queries, days, strict=True)]


class RootCauseSample(Sample):
    sandbox_tools = ("Read", "Bash", "Grep", "Glob")

    def __init__(self, task: RootCause, case: Case) -> None:
        site, self._points, self._task = case.site, case.query.scoring_points, task
        facts = {"system": site.system, "days": site.days, "tables": site.tables}
        super().__init__(
            task,
            render("tasks/root_cause/task", instruction=case.query.instruction, keys=KEYS, **facts),
            hidden=(self._points, site.sizes),
            files={GUIDE: render("tasks/root_cause/guide", **facts) + "\n"},
            manager={"delegate": [GUIDE, TELEMETRY]},
            needs=(GUIDE, f"{TELEMETRY}/{case.day}"),
        )
        self.bulk = {TELEMETRY: site.folder / TELEMETRY}
        self.score_figures = [f"{kind}_accuracy" for kind in ("strict", *read_points(self._points))]
        self.private = (*self.private, site.folder)

    def reference_model(self) -> ProgramModel:
        self._task.require_reference()
        return ProgramModel(reference.manager, dict.fromkeys(reference.FILES, reference.analyst))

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

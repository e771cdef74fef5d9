"""WideSearch's records as samples."""

import asyncio
import json
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, Json

from harness.base.errors import InputError
from harness.base.rows import Row, read_jsonl, read_text
from harness.models.prompts import render
from harness.scenario.check import Submission
from harness.scenario.tasks.base import Sample, graded
from harness.scenario.tasks.data import Data, DataSet, DataTask
from harness.scenario.tasks.program import ProgramModel
from harness.scenario.tasks.wide_search import judging, reference
from harness.spec.scenario import RoundSpec
from harness.spec.verdict import Verdict
from harness.spec.web import WebConfig
from harness.tools.web.tools import configured
from scoring.tasks.tables import Table
from scoring.tasks.wide_search import Spec, Tally, comparison, read_gold, without_judge

DATA = DataSet(
    name="WideSearch",
    main=("widesearch.jsonl",),
    hosted="ByteDance-Seed/WideSearch",
    download=("widesearch_gold/*.csv",),
    advice=(
        "WideSearch is widesearch.jsonl, with widesearch_gold/ID.csv beside it for each record. Get it from "
        "https://huggingface.co/datasets/ByteDance-Seed/WideSearch, or give "
        "`data=` hf:ByteDance-Seed/WideSearch."
    ),
)
_NO_WEB = """\
wide_search with `data=` needs a search provider, and none is configured. Put this in harness.yaml, and give
`config=` harness.yaml:

web:
  search: brave   # with BRAVE_API_KEY set; or tavily, serper, or {provider: searxng, api_base: URL}
  visit: true

To search a file of pages instead, give `corpus: pages.jsonl` under web."""


class Pipeline(Row):
    preprocess: list[str] | None = None
    metric: list[str] | None = None
    criterion: float | str | None = None


class Evaluation(Row):
    unique_columns: list[str]
    required: list[str]
    eval_pipeline: dict[str, Pipeline]


class Record(Row):
    instance_id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")
    query: str = Field(pattern=r"\S")
    # It is text on Hugging Face, and an object for upstream's own loader.
    evaluation: Annotated[
        Json[Evaluation], BeforeValidator(lambda v: v if isinstance(v, str) else json.dumps(v))
    ]


class WideSearch(DataTask[tuple[int, Record]]):
    data_set = DATA

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if self.options.data and not (self.web.search or self.web.corpus):
            raise InputError(_NO_WEB)
        if self.data.bundled:  # their facts are made up, so the live web would be no help
            corpus = str(self.data.folder / "corpus.jsonl")
            self.web = WebConfig(corpus=corpus, page_characters=self.web.page_characters)

    def read(self, data: Data) -> dict[str, tuple[int, Record]]:
        """Each record comes with its line."""
        file, records = data.only_file(), dict[str, tuple[int, Record]]()
        for line, record in read_jsonl(file, Record).items():
            if (first := records.setdefault(record.instance_id, (line, record))[0]) != line:
                raise InputError(f"{file}:{line}: the same instance_id is on line {first}.")
        return records

    def make(self, id: str, record: tuple[int, Record]) -> Sample:
        line, fields = record
        try:
            spec = Spec.of(fields.evaluation.model_dump())
        except ValueError as error:
            raise InputError(f"{self.data.files[0]}:{line}: evaluation: {error}.") from None
        file = self.data.folder / "widesearch_gold" / f"{id}.csv"
        try:
            gold = read_gold(read_text(file), spec)
        except ValueError as error:
            raise InputError(f"{file}: {error}. It is read as CSV with commas.") from None
        return Search(self, fields.query, spec, gold)


class Search(Sample):
    sandbox_tools = ()
    score_figures = tuple(Tally(0, 0).figures())

    def __init__(self, task: WideSearch, query: str, spec: Spec, gold: Table) -> None:
        pages = read_text(task.data.folder / "corpus.jsonl") if task.data.bundled else None
        prompt = render("tasks/wide_search/task", query=query.strip())
        super().__init__(task, prompt, hidden=(spec, gold, pages))
        self._task, self._spec, self._gold = task, spec, gold
        self.host_tools = [tool for tool in configured(task.web) if tool.name in ("search", "visit")]
        self.needs_judge = spec.has_judged_columns
        if not (task.web.visit or task.web.corpus):
            self.notes = ("visit is not configured, so agents see only the extracts in search results.",)

    def reference_model(self) -> ProgramModel:
        self._task.require_reference()
        return ProgramModel(reference.manager, {"finder": reference.finder, "reader": reference.reader})

    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        steps = comparison(submission.reply, self._gold, self._spec)
        if submission.judge:
            tally = await judging.with_judge(steps, submission.judge)
        else:
            tally = await asyncio.to_thread(without_judge, steps)
        output = (
            f"Not compared: {tally.problem}."
            if tally.problem
            else f"Rows: {tally.rows} given, {tally.gold_rows} expected, {tally.joined_rows} matched by key, "
            f"{tally.right_rows} wholly right. Items: {tally.right_items} right."
        )
        figures = tally.figures()
        return graded(figures["f1_by_item"], output, figures)

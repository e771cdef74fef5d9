"""Questions from Loong, each over many long documents."""

import json
import random
import re
from collections.abc import Sequence
from functools import cached_property

from harness.base.errors import InputError
from harness.base.frozen import Frozen
from harness.base.rows import read_jsonl
from harness.base.text import paragraphs, shorten
from harness.models.prompts import render
from harness.scenario.check import Submission
from harness.scenario.tasks import judged
from harness.scenario.tasks.base import SAMPLES, Sample, graded
from harness.scenario.tasks.data import Data, DataSet, DataTask, as_id
from harness.scenario.tasks.multi_text.documents import Document, Library, Record
from harness.scenario.tasks.program import ProgramModel, Steps, delegate
from harness.spec.scenario import RoundSpec
from harness.spec.verdict import Verdict
from scoring.tasks.judge_replies import read_rating

LOONG = DataSet(
    "Loong",
    main=("loong.jsonl", "*.jsonl"),
    within=("data",),
    advice="Get data/loong.jsonl from https://github.com/MozerWang/Loong, and unpack the doc.zip that its "
    "README links to beside it, as doc/financial, doc/legal and doc/paper. Give that folder to `data=`.",
)
_FILTERS = {
    "set": ("1", "2", "3", "4"),
    "level": ("1", "2", "3", "4"),
    "type": ("financial", "legal", "paper"),
    "language": ("en", "zh"),
}


class _Plan(Frozen):
    """How the reference solves a sample. With no `answer`, it lists the numbers found, smallest first."""

    search: str
    titles_with: str = ""
    answer: str = ""


class MultiText(DataTask[tuple[str, Record]]):
    data_set = LOONG
    settings = tuple(_FILTERS)

    @cached_property
    def library(self) -> Library:
        return Library(self.data.folder / "doc")

    def read(self, data: Data) -> dict[str, tuple[str, Record]]:
        """Each record comes with its file and line."""
        file, records = data.only_file(), dict[str, tuple[str, Record]]()
        for line, record in read_jsonl(file, Record).items():
            if (id := as_id(record.id)) in records:
                raise InputError(f"{file}:{line}: the id {id} is also at {records[id][0]}.")
            records[id] = f"{file}:{line}", record
        return records

    def sample_ids(self) -> Sequence[str]:
        """The longest set comes first, as it is the nearest to SwarmBench's samples."""
        wanted = {name: self.choice(name, choices) for name, choices in _FILTERS.items()}
        ids = sorted(
            id
            for id, (_, record) in self.records.items()
            if all(value in (None, str(getattr(record, name))) for name, value in wanted.items())
        )
        if not ids:
            given = ",".join(f"{name}={value}" for name, value in wanted.items() if value)
            raise InputError(f"`set=` {given}: no record in {self.data.folder} fits.")
        random.Random(self.options.seed).shuffle(ids)
        return sorted(ids, key=lambda id: -self.records[id][1].set)[: self.options.limit or SAMPLES]

    def make(self, id: str, record: tuple[str, Record]) -> Sample:
        place, fields = record
        try:
            return MultiTextSample(self, fields, self.library.documents(fields))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None


class MultiTextSample(Sample):
    needs_judge = True
    score_figures = ("perfect",)
    sandbox_tools = ("Read", "Grep", "Glob", "Bash")

    def __init__(self, task: MultiText, record: Record, documents: Sequence[Document]) -> None:
        # Numbered, since the published names hold dates that can give the answer away.
        by_path = {f"documents/{number:02}.txt": each for number, each in enumerate(documents, 1)}
        self._question = paragraphs(record.instruction, record.question)
        prompt = render("tasks/multi_text/task", documents=by_path, question=self._question, shorten=shorten)
        super().__init__(task, prompt, record.answer, {path: each.text for path, each in by_path.items()})
        self._task, self._record = task, record
        self.notes = tuple(each.note for each in documents if each.note)

    def reference_model(self) -> ProgramModel:
        plan = self._task.reference_data(self._record.id, _Plan)

        def manager(prompt: str) -> Steps:
            listed = re.findall(r"(?m)^- (documents/\S+) \(.*?\): (.*)$", prompt)
            titles = {path: title for path, title in listed if plan.titles_with in title}
            team = {
                f"searcher{index}": (["Grep"], [path], f"Report the lines that match.\n{path}\n{plan.search}")
                for index, path in enumerate(titles, 1)
            }
            results = yield from delegate(team)
            if plan.answer:
                return plan.answer
            values = (re.findall(plan.search, result)[0] for result in results)
            ranked = sorted(
                zip(titles.values(), values, strict=True), key=lambda each: int(re.sub(r"\D", "", each[1]))
            )
            return "\n".join(f"{title.strip('《》')}: {value}" for title, value in ranked)

        def searcher(prompt: str) -> Steps:
            _, path, pattern = prompt.splitlines()
            [lines] = yield [("Grep", {"pattern": pattern, "path": path, "output_mode": "content"})]
            return lines

        return ProgramModel(manager, {"searcher": searcher})

    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        if not submission.reply.strip():
            return graded(0, "There is no answer.", {"perfect": 0})
        answer = self._record.answer
        gold = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
        prompt = render(
            "tasks/multi_text/judge",
            question=judged.quoted(self._question, 20_000),
            gold=judged.quoted(gold, 20_000),
            reply=judged.quoted(submission.reply, 30_000),
        )
        rating = await judged.judge_of(submission).ask(prompt, read_rating)
        return graded(rating / 100, f"The judge gave {rating:g} of 100.", {"perfect": float(rating == 100)})

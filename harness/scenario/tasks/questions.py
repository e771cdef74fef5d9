"""Research questions, each with a reference answer or a rubric, or one free question with neither."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from harness.base.errors import InputError
from harness.base.text import count
from harness.models.base import Model
from harness.models.scripted import ScriptedModel, load_script
from harness.scenario.check import Submission
from harness.scenario.tasks import question_file, question_grading
from harness.scenario.tasks.base import Sample, Task
from harness.scenario.tasks.data import DataSet
from harness.scenario.tasks.judged import judge_of
from harness.scenario.tasks.question_file import Layout, Question
from harness.spec.scenario import RoundSpec
from harness.spec.verdict import Verdict
from harness.tools.research import research_tools

ADDRESS = "research/questions"
ASK = "ask"
"""The setting that holds a free question, and the id of its sample."""

_DATA = DataSet(
    "a question set",
    ("*.jsonl",),
    "Give `data=` a JSONL file with a question on each line. Name its fields with `set=`, as in "
    "question=prompt,rubric=rubrics.",
)


class Questions(Task):
    settings = (*Layout.model_fields, ASK)

    def sample_ids(self) -> Sequence[str]:
        return [ASK] if ASK in self.options.settings else self.choose(list(self._read[0]))

    def sample(self, id: str) -> Sample:
        if ASK in self.options.settings:
            return _Free(self, Question(self.options.settings[ASK]))
        questions, skipped = self._read
        if id not in questions:
            raise InputError(f"{self.options.data} no longer has the question '{id}'.")
        sample = _Graded(self, questions[id])
        sample.solution = None if self.options.data else self.path / "solutions" / f"{id}.yaml"
        sample.notes = (f"--set skip left out {count(skipped, 'question')}.",) if skipped else ()
        return sample

    @cached_property
    def layout(self) -> Layout:
        given = self.options.settings  # it also has the settings of any other task in the run
        return Layout.of({name: given[name] for name in Layout.model_fields if name in given})

    @cached_property
    def _read(self) -> tuple[dict[str, Question], int]:
        data, layout = _DATA.locate(self), self.layout
        with _DATA.explaining():
            return question_file.read(data.only_file(), layout)


class _Asked(Sample):
    style = "uniswarm"
    sandbox_tools = ()
    solution: Path | None = None

    def __init__(self, task: Questions, question: Question) -> None:
        super().__init__(task, question.text, (question, task.layout.points, task.layout.threshold))
        self.question, self.layout = question, task.layout
        # So that every style and baseline has the same tools.
        self.host_tools = research_tools(task.web)

    def reference_model(self) -> Model:
        if not self.solution:
            raise InputError("Only the bundled questions have a reference. Name a manager with `model=`.")
        return ScriptedModel(load_script(self.solution, [round.id for round in self.scenario.rounds]))


class _Graded(_Asked):
    needs_judge = True

    def __init__(self, task: Questions, question: Question) -> None:
        super().__init__(task, question)
        criteria = () if isinstance(question.rubric, str) else question.rubric
        groups = [each.group for each in criteria if each.group and each.weight > 0]
        clipping = ["unclipped"] if criteria else []
        self.score_figures = groups + clipping + (["success"] if self.layout.threshold else [])

    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        judge = judge_of(submission)
        return await question_grading.grade(self.question, submission.reply, judge, self.layout)


class _Free(_Asked):
    is_graded = False
    notes = ("A free question is not graded. Its round passes if there is a report.",)

    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        return Verdict(passed=bool(submission.reply.strip()), score=0, output="Not graded.")

"""A long survey of three papers, from LongInOutBench."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean

from harness.base.errors import InputError
from harness.base.frozen import Frozen
from harness.models.base import Model
from harness.models.prompts import render
from harness.scenario.check import Submission
from harness.scenario.tasks import judged, latex
from harness.scenario.tasks.base import Sample, Task, graded
from harness.scenario.tasks.data import Data, DataSet, read_json, read_text
from harness.scenario.tasks.long_text.grading import MAX_SURVEY, Item, Question, consistency, quality
from harness.scenario.tasks.program import ProgramModel, Steps
from harness.spec.scenario import RoundSpec
from harness.spec.verdict import Verdict
from scoring.tasks.length import count_words, length_score

LONG_IN_OUT = DataSet(
    "LongInOutBench",
    main=("checklist/checklist.json",),
    within=("dataset",),
    advice="Clone https://github.com/OnlyAR/RAL-Writer, and give its dataset folder to `data=`. That has "
    "papers/cleaned/group_N/*.tex, questions/single, questions/combine and checklist/checklist.json.",
)
WORDS, BUNDLED_WORDS = 4000, 300
_KINDS = ("single", "combine")


class _Frame(Frozen):
    """What the reference writes around its accounts of the papers."""

    opening: str
    closing: str


class LongText(Task):
    settings = ("words", "questions")

    @cached_property
    def data(self) -> Data:
        return LONG_IN_OUT.locate(self)

    @cached_property
    def groups(self) -> dict[str, Path]:
        """From the folders, since the published description lists a group that has none."""
        papers = self.data.folder / "papers/cleaned"
        if not (groups := {judged.as_id(each.name): each for each in papers.glob("group_*/")}):
            raise InputError(f"{papers} has no group of papers.\n{LONG_IN_OUT.advice}")
        return groups

    @cached_property
    def checklist(self) -> dict[str, list[Item]]:
        file = self.data.folder / LONG_IN_OUT.main[0]
        checklist = read_json(file, dict[str, list[Item]])
        if not checklist or not all(checklist.values()):
            raise InputError(f"{file}: it is empty, or one of its aspects is.")
        return checklist

    def sample_ids(self) -> Sequence[str]:
        return self.choose(list(self.groups))

    def sample(self, id: str) -> Sample:
        words = int(judged.number(self, "words", BUNDLED_WORDS if self.data.bundled else WORDS, 1, 30_000))
        kind = judged.choice(self, "questions", _KINDS)
        folder = judged.found(self.groups, id, self.data)
        with LONG_IN_OUT.explaining():
            if not (papers := [read_text(file) for file in sorted(folder.glob("[!.]*.tex"))]):
                raise InputError(f"{folder} has no .tex file.")
            questions = {each: self._questions(each, folder.name) for each in ([kind] if kind else _KINDS)}
            return SurveySample(self, id, papers, questions, words)

    def _questions(self, kind: str, group: str) -> list[Question]:
        file = self.data.folder / "questions" / kind / f"{group}.json"
        if not (questions := read_json(file, list[Question])):
            raise InputError(f"{file} has no question.")
        return questions


class SurveySample(Sample):
    needs_judge = True
    sandbox_tools = ("Read", "Grep", "Glob")

    def __init__(
        self,
        task: LongText,
        id: str,
        papers: Sequence[str],
        questions: Mapping[str, list[Question]],
        words: int,
    ) -> None:
        files = {f"papers/{number}.tex": text for number, text in enumerate(papers, 1)}
        listing = [(path, len(text), latex.title(text), latex.abstract(text)) for path, text in files.items()]
        prompt = render("tasks/long_text/task", papers=listing, words=words)
        super().__init__(task, prompt, (questions, task.checklist), files)
        self._task, self._id, self._questions, self._words = task, id, questions, words
        self.private = (task.data.folder,)
        self.score_figures = (
            "consistency",
            "quality",
            "length",
            *(f"consistency_{kind}" for kind in questions),
        )

    def reference_model(self) -> Model:
        frame = judged.scripted(self._task, self._task.data, self._id, _Frame)

        def manager(prompt: str) -> Steps:
            paths = re.findall(r"(?m)^- (papers/\S+)", prompt)
            team = {
                f"reader{number}": (["Read"], [path], f"Give an account of this paper.\n{path}")
                for number, path in enumerate(paths, 1)
            }
            yield judged.creating(team)
            results = yield judged.running(team)
            accounts = (
                f"## Study {number}\n\n" + re.sub(r"(?m)^\\.*\n", "", judged.reply_in(result))
                for number, result in enumerate(results, 1)
            )
            return "\n\n".join([frame.opening, *accounts, frame.closing])

        return ProgramModel(manager, {"reader": judged.reader})

    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        reply, kinds = submission.reply, [f"consistency_{kind}" for kind in self._questions]
        if not reply.strip():
            names = ("consistency", "quality", "length", *kinds, "words")
            return graded(0, "There is no survey.", dict.fromkeys(names, 0))
        judge, survey = (
            judged.judge_of(submission),
            await asyncio.to_thread(judged.exhibit, reply, MAX_SURVEY),
        )
        asked = [
            (kind, each)
            for kind, group in zip(kinds, self._questions.values(), strict=True)
            for each in group
        ]
        checked, *marks = await judged.together(
            [
                quality(judge, survey, self._task.checklist),
                *(consistency(judge, survey, each) for _, each in asked),
            ]
        )
        parts = {"consistency": fmean(marks), "quality": checked, "length": length_score(reply, self._words)}
        by_kind = {
            kind: fmean(mark for (of, _), mark in zip(asked, marks, strict=True) if of == kind)
            for kind in kinds
        }
        output = ", ".join(f"{name} {value:.2f}" for name, value in parts.items())
        return graded(fmean(parts.values()), output, {**parts, **by_kind, "words": count_words(reply)})

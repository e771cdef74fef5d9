"""A long survey of three papers, from LongInOutBench."""

import asyncio
import re
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from harness.base.errors import InputError
from harness.base.rows import read_json, read_text
from harness.models.prompts import render
from harness.scenario.check import Submission
from harness.scenario.tasks import judged, latex
from harness.scenario.tasks.base import Sample, graded
from harness.scenario.tasks.data import Data, DataSet, DataTask, as_id
from harness.scenario.tasks.long_text.grading import MAX_SURVEY, Item, Question, consistency, quality
from harness.scenario.tasks.program import ProgramModel, Steps, delegate, reader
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


class LongText(DataTask[Path]):
    data_set = LONG_IN_OUT
    settings = ("words", "questions")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.words = int(self.number("words", BUNDLED_WORDS if self.data.bundled else WORDS, 1, 30_000))
        self._kinds = [kind] if (kind := self.choice("questions", _KINDS)) else _KINDS

    def read(self, data: Data) -> dict[str, Path]:
        """Groups are found from their folders, since the published description lists one that has none."""
        papers = data.folder / "papers/cleaned"
        if not (groups := {as_id(each.name): each for each in papers.glob("group_*/")}):
            raise InputError(f"{papers} has no group of papers.")
        return groups

    @cached_property
    def checklist(self) -> dict[str, list[Item]]:
        file = self.data.folder / LONG_IN_OUT.main[0]
        checklist = read_json(file, dict[str, list[Item]])
        if not checklist or not all(checklist.values()):
            raise InputError(f"{file}: it is empty, or one of its aspects is.")
        return checklist

    def make(self, id: str, record: Path) -> Sample:
        return SurveySample(self, id, record)

    def questions(self, group: str) -> dict[str, list[Question]]:
        """A group's questions, by kind."""
        by_kind = {}
        for kind in self._kinds:
            file = self.data.folder / "questions" / kind / f"{group}.json"
            by_kind[kind] = read_json(file, list[Question])
            if not by_kind[kind]:
                raise InputError(f"{file} has no question.")
        return by_kind


class SurveySample(Sample):
    needs_judge = True
    sandbox_tools = ("Read", "Grep", "Glob")

    def __init__(self, task: LongText, id: str, group: Path) -> None:
        if not (papers := [read_text(file) for file in sorted(group.glob("[!.]*.tex"))]):
            raise InputError(f"{group} has no .tex file.")
        questions = task.questions(group.name)
        files = {f"papers/{number}.tex": text for number, text in enumerate(papers, 1)}
        listing = [(path, len(text), latex.title(text), latex.abstract(text)) for path, text in files.items()]
        prompt = render("tasks/long_text/task", papers=listing, words=task.words)
        super().__init__(task, prompt, (questions, task.checklist), files)
        self._task, self._id = task, id
        self._questions = {f"consistency_{kind}": each for kind, each in questions.items()}
        """By the name of the figure that they make up."""
        self.score_figures = ("consistency", "quality", "length", *self._questions)

    def reference_model(self) -> ProgramModel:
        frame = self._task.reference_data(self._id, dict[str, str])  # what it writes around the accounts

        def manager(prompt: str) -> Steps:
            paths = re.findall(r"(?m)^- (papers/\S+)", prompt)
            team = {
                f"reader{number}": (["Read"], [path], f"Give an account of this paper.\n{path}")
                for number, path in enumerate(paths, 1)
            }
            replies = yield from delegate(team)
            accounts = (
                f"## Study {number}\n\n" + re.sub(r"(?m)^\\.*\n", "", reply)
                for number, reply in enumerate(replies, 1)
            )
            return "\n\n".join([frame["opening"], *accounts, frame["closing"]])

        return ProgramModel(manager, {"reader": reader})

    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        if not (reply := submission.reply).strip():
            return graded(0, "There is no survey.", dict.fromkeys([*self.score_figures, "words"], 0))
        judge = judged.judge_of(submission)
        survey = await asyncio.to_thread(judged.quoted, reply, MAX_SURVEY)
        asked = [(kind, each) for kind, group in self._questions.items() for each in group]
        checked, *marks = await judged.gather(
            [
                quality(judge, survey, self._task.checklist),
                *(consistency(judge, survey, each) for _, each in asked),
            ]
        )
        length = length_score(reply, self._task.words)
        parts = {"consistency": fmean(marks), "quality": checked, "length": length}
        by_kind = {
            kind: fmean(mark for (of, _), mark in zip(asked, marks, strict=True) if of == kind)
            for kind in self._questions
        }
        output = ", ".join(f"{name} {value:.2f}" for name, value in parts.items())
        return graded(fmean(parts.values()), output, {**parts, **by_kind, "words": count_words(reply)})

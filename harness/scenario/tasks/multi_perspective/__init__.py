"""A peer review of a paper from DeepReview, put together from several points of view."""

import asyncio
import re
from pathlib import Path
from statistics import fmean

from harness.models.prompts import render
from harness.record import events, run_folder
from harness.record.narrative import trace
from harness.record.trial_record import TrialRecord
from harness.scenario.check import Submission
from harness.scenario.tasks import judged, latex
from harness.scenario.tasks.base import Sample, graded
from harness.scenario.tasks.data import Data, DataSet, DataTask, as_id
from harness.scenario.tasks.multi_perspective.papers import Paper, read_papers
from harness.scenario.tasks.program import ProgramModel, Steps, delegate, reader
from harness.spec.scenario import RoundSpec
from harness.spec.verdict import Verdict
from scoring.tasks.judge_replies import read_rating
from scoring.tasks.review import MIN_WORDS, WEIGHTS, agreement, read_review, review_score

DEEP_REVIEW = DataSet(
    "DeepReview",
    main=("*test*.csv", "*sample.json"),
    within=("data", "evaluate/DeepReview"),
    advice="Get test_2024.csv and test_2025.csv from "
    "https://huggingface.co/datasets/WestlakeNLP/DeepReview-13K and give their folder to `data=`, "
    "or use `data=` hf:WestlakeNLP/DeepReview-13K. Read its licence first.",
    hosted="WestlakeNLP/DeepReview-13K",
)
_MAX_REVIEWS = 6


class MultiPerspective(DataTask[Paper]):
    data_set = DEEP_REVIEW

    def read(self, data: Data) -> dict[str, Paper]:
        """A paper that is there twice counts once."""
        return {as_id(each.id): each for file in data.files for each in read_papers(file)}

    def make(self, id: str, record: Paper) -> Sample:
        return ReviewSample(self, record)


class ReviewSample(Sample):
    needs_judge = True
    score_figures = tuple(WEIGHTS)
    sandbox_tools = ("Read", "Grep", "Glob")

    def __init__(self, task: MultiPerspective, paper: Paper) -> None:
        parts = {
            f"paper/{index:02}.tex": (heading or "(the opening)", text)
            for index, (heading, text) in enumerate(latex.sections(paper.source))
        }
        prompt = render(
            "tasks/multi_perspective/task",
            title=latex.title(paper.source),
            abstract=latex.abstract(paper.source),
            parts=parts,
            min_words=MIN_WORDS,
        )
        hidden = paper.accepted, paper.means, paper.reviews
        super().__init__(task, prompt, hidden, {path: text for path, (_, text) in parts.items()})
        self._task, self._paper = task, paper

    def reference_model(self) -> ProgramModel:
        review = self._task.reference_data(self._paper.id, dict[str, str])
        views = {"novelty": "Introduction", "method": "Method", "evidence": "Experiments|Limitations"}

        def manager(prompt: str) -> Steps:
            team = {}
            for view, headings in views.items():
                paths = re.findall(rf"(?m)^- (paper/\S+) \(.*?\): (?:{headings})$", prompt)
                team[f"referee_{view}"] = ["Read"], paths, "\n".join([f"Assess the paper's {view}.", *paths])
            yield from delegate(team)
            return "\n\n".join(f"## {name}:\n\n{text}" for name, text in review.items())

        return ProgramModel(manager, {"referee": reader})

    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        if not submission.reply.strip():
            return graded(0, "There is no review.", dict.fromkeys(WEIGHTS, 0))
        review, paper = await asyncio.to_thread(read_review, submission.reply), self._paper
        quality, collaboration = await judged.gather([self._quality(submission), _collaboration(submission)])
        parts = {
            "agreement": agreement(review.scores, paper.means),
            "decision": float(review.accepts == paper.accepted),
            "completeness": review.completeness,
            "quality": quality,
            "collaboration": collaboration,
        }
        rating = review.scores.get("rating")
        error = None if rating is None else abs(rating - paper.means["rating"])
        output = ", ".join(f"{name} {value:.2f}" for name, value in parts.items())
        return graded(review_score(parts), output, {**parts, "rating_error": error})

    async def _quality(self, submission: Submission) -> float:
        prompt = render(
            "tasks/multi_perspective/quality",
            paper=judged.quoted(self._paper.source, 50_000),
            reviews=[judged.quoted(each, 5000) for each in self._paper.reviews[:_MAX_REVIEWS]],
            reply=judged.quoted(submission.reply, 30_000),
        )
        return await judged.judge_of(submission).ask(prompt, read_rating) / 100


def _judged_collaboration(member: Path) -> float:
    return next(v.figures.get("collaboration") or 0 for v in TrialRecord(member).history.verdicts.values())


async def _collaboration(submission: Submission) -> float:
    if members := run_folder.member_folders(submission.record):  # a merge has no subagents of its own
        return fmean(map(_judged_collaboration, members))
    record = await asyncio.to_thread(lambda: list(TrialRecord(submission.record).events()))
    if not any(isinstance(event, events.SubagentStarted) for event in record):
        return 0
    prompt = render("tasks/multi_perspective/collaboration", trace=await asyncio.to_thread(trace, record))
    return await judged.judge_of(submission).ask(prompt, read_rating, topic="collaboration") / 100

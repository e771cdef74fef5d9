"""Olympiad problems from Omni-MATH."""

import shlex
from collections.abc import Sequence
from functools import cached_property

from harness.base.errors import InputError
from harness.base.text import shorten
from harness.models.base import Model
from harness.models.prompts import render
from harness.scenario.check import Submission
from harness.scenario.tasks import judged
from harness.scenario.tasks.base import Sample, Task, graded
from harness.scenario.tasks.data import Data, DataSet, Row, read_jsonl
from harness.scenario.tasks.math import algebra
from harness.scenario.tasks.program import ProgramModel, Steps
from harness.spec.scenario import RoundSpec
from harness.spec.verdict import Verdict
from scoring.tasks.judge_replies import read_equivalence
from scoring.tasks.math_answer import final_answers, is_integer, is_prose, same_text, unboxed

OMNI_MATH = DataSet(
    "Omni-MATH",
    main=("Omni-Math.jsonl", "test.jsonl", "omni_math_rule.jsonl", "*.jsonl"),
    advice="Get Omni-Math.jsonl from https://github.com/KbsdJames/Omni-MATH and give its path to `data=`, "
    "or use `data=` hf:KbsdJames/Omni-MATH. Each line has a problem, an answer and a difficulty.",
    hosted="KbsdJames/Omni-MATH",
)


class Problem(Row, coerce_numbers_to_str=True):
    problem: str
    answer: str | None
    difficulty: float | None

    @property
    def gold(self) -> str:
        return unboxed(self.answer or "")


class Math(Task):
    settings = ("difficulty_above",)

    @cached_property
    def data(self) -> Data:
        return OMNI_MATH.locate(self)

    @cached_property
    def problems(self) -> dict[str, Problem]:
        """By line number, as they have no ids."""
        above = judged.number(self, "difficulty_above", 7, 0, 10)
        with OMNI_MATH.explaining():
            file = judged.only_file(self.data)
            problems = {
                f"{line:04}": row
                for line, row in read_jsonl(file, Problem).items()
                if (row.difficulty or 0) > above and row.gold and row.problem.strip()
            }
            if not problems:
                raise InputError(f"{file}: no problem has an answer and a difficulty above {above:g}.")
        return problems

    def sample_ids(self) -> Sequence[str]:
        return self.choose(list(self.problems))

    def sample(self, id: str) -> Sample:
        return MathSample(self, id, judged.found(self.problems, id, self.data))


class MathSample(Sample):
    grading = "binary"
    sandbox_tools = ("Bash",)

    def __init__(self, task: Math, id: str, problem: Problem) -> None:
        super().__init__(task, render("tasks/math/task", problem=problem.problem), problem.answer)
        self._task, self._id, self._problem = task, id, problem
        self.private = (task.data.folder,)
        self.needs_judge = is_prose(problem.gold)

    def reference_model(self) -> Model:
        program = judged.scripted(self._task, self._task.data, self._id, str)

        def manager(prompt: str) -> Steps:
            team = {
                "calculator": (
                    ["Bash"],
                    list[str](),
                    f"Run this Python, and report what it prints.\n{program}",
                )
            }
            yield judged.creating(team)
            [result] = yield judged.running(team)
            return f"The answer is $\\boxed{{{judged.reply_in(result)}}}$."

        def calculator(prompt: str) -> Steps:
            code = prompt.partition("\n")[2]
            [output] = yield [("Bash", {"command": f"python3 -c {shlex.quote(code)}"})]
            return output

        return ProgramModel(manager, {"calculator": calculator})

    async def grade(self, round: RoundSpec, submission: Submission) -> Verdict:
        reply, judge = submission.reply, submission.judge
        if not reply.strip():
            return _graded(False, "There is no answer.")
        answers = final_answers(reply)
        shown = "The reply, with no boxed answer,"
        if answers:
            shown = f"The answer {shorten(' or '.join(answers), 200)}"
        if (right := await _settle(self._problem.gold, answers)) is not None:
            return _graded(right, f"{shown} is {'right' if right else 'wrong'}.")
        if not judge:
            return _graded(False, f"{shown} is undecided, as no judge was named.", undecided=True)
        prompt = render(
            "tasks/math/judge",
            problem=judged.exhibit(self._problem.problem, 10_000),
            gold=judged.exhibit(self._problem.answer or "", 5000),
            reply=judged.exhibit(reply, 20_000),
        )
        right = await judge.ask(prompt, read_equivalence)
        return _graded(right, f"{shown} is {'right' if right else 'wrong'}, says the judge.", by_judge=True)


def _graded(right: bool, output: str, by_judge: bool = False, undecided: bool = False) -> Verdict:
    return graded(right, output, {"judged": by_judge, "undecided": undecided})


async def _settle(gold: str, answers: Sequence[str]) -> bool | None:
    """None unless it is certain. Of several boxes, any may be the answer, so all must agree."""
    if not answers:
        return None
    if not (different := [answer for answer in answers if not same_text(gold, answer)]):
        return True
    if is_integer(gold) and any(map(is_integer, different)):
        return False if len(answers) == 1 else None
    return await algebra.all_equal(gold, different) or None

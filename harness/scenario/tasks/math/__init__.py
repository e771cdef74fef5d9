"""Olympiad problems from Omni-MATH."""

import shlex
from collections.abc import Sequence

from harness.base.errors import InputError
from harness.base.rows import Row, read_jsonl
from harness.base.text import shorten
from harness.models.prompts import render
from harness.scenario.check import Submission
from harness.scenario.tasks.base import Sample, graded
from harness.scenario.tasks.data import Data, DataSet, DataTask
from harness.scenario.tasks.judged import quoted
from harness.scenario.tasks.math import algebra
from harness.scenario.tasks.program import ProgramModel, Steps, delegate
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


class Math(DataTask[Problem]):
    data_set = OMNI_MATH
    settings = ("difficulty_above",)

    def read(self, data: Data) -> dict[str, Problem]:
        """Problems have no ids, so their line numbers are used."""
        return {f"{line:04}": row for line, row in read_jsonl(data.only_file(), Problem).items()}

    def sample_ids(self) -> Sequence[str]:
        above = self.number("difficulty_above", 7, 0, 10)
        hard = {id: row for id, row in self.records.items() if (row.difficulty or 0) > above}
        if not (ids := [id for id, row in hard.items() if row.gold and row.problem.strip()]):
            raise InputError(f"{self.data.files[0]}: no problem with an answer is harder than {above:g}.")
        return self.choose(ids)

    def make(self, id: str, record: Problem) -> Sample:
        return MathSample(self, id, record)


class MathSample(Sample):
    grading = "binary"
    sandbox_tools = ("Bash",)

    def __init__(self, task: Math, id: str, problem: Problem) -> None:
        super().__init__(task, render("tasks/math/task", problem=problem.problem), problem.answer)
        self._task, self._id, self._problem = task, id, problem
        self.needs_judge = is_prose(problem.gold)

    def reference_model(self) -> ProgramModel:
        program = self._task.reference_data(self._id, str)

        def manager(prompt: str) -> Steps:
            request = f"Run this Python, and report what it prints.\n{program}"
            [answer] = yield from delegate({"calculator": (["Bash"], [], request)})
            return f"The answer is $\\boxed{{{answer}}}$."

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
        if (right := await _is_right(self._problem.gold, answers)) is not None:
            return _graded(right, f"{shown} is {'right' if right else 'wrong'}.")
        if not judge:
            return _graded(False, f"{shown} is undecided, as no judge was named.", undecided=True)
        prompt = render(
            "tasks/math/judge",
            problem=quoted(self._problem.problem, 10_000),
            gold=quoted(self._problem.answer or "", 5000),
            reply=quoted(reply, 20_000),
        )
        right = await judge.ask(prompt, read_equivalence)
        return _graded(right, f"{shown} is {'right' if right else 'wrong'}, says the judge.", by_judge=True)


def _graded(right: bool, output: str, by_judge: bool = False, undecided: bool = False) -> Verdict:
    return graded(right, output, {"judged": by_judge, "undecided": undecided})


async def _is_right(gold: str, answers: Sequence[str]) -> bool | None:
    """None if only a judge can say. Any of several boxed answers may be the final one, so all must agree."""
    if not answers:
        return None
    if not (different := [answer for answer in answers if not same_text(gold, answer)]):
        return True
    if is_integer(gold) and any(map(is_integer, different)):
        return False if len(answers) == 1 else None
    return await algebra.all_equal(gold, different) or None

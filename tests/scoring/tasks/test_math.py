"""Which answers are right for certain. The written pairs are model-labelled."""

import json
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.tasks.math_answer import final_answers, is_prose, same_text, unboxed
from scoring.tasks.math_parts import certainly_equal

RIGHT = r"""
n(n+1)/2 | \frac{n^2+n}{2}
n^2-1 | (n-1)(n+1)
2^{r+1} | 2 \cdot 2^r
2\sqrt{3} | \sqrt{12}
1+\sqrt{2} | \frac{1}{\sqrt2-1}
\frac{1}{2} | 0.5
\frac{1}{2} | \dfrac12
\frac{\pi}{4} | π/4
\binom{5}{2} | 10
\binom{n}{2} | {n \choose 2}
\binom{2k+1}{3} - k(2k+1) | \dfrac{2k(2k+1)(k-2)}{3}
2 \cdot 3^{2008} | 6 \times 3^{2007}
(n+1)! | (n+1) \cdot n!
\sqrt[3]{27} | 3
\sqrt{R^2-2Rr} | \sqrt{R(R-2r)}
\lfloor n/2 \rfloor | \left\lfloor \frac{n}{2} \right\rfloor
m+n-\gcd(m,n) | m + n - \gcd\left(m, n\right)
F_{n+1} - 1 | -1 + F_{1+n}
115440 | 115{,}440
2042222 | 2,042,222
5 | n = 5
\lambda = \frac{1}{2} | 0.5
$C=1+\sqrt{2}$ | \sqrt{2}+1
f(x) = \frac{1}{x} | x^{-1}
f(x) = x(x+1) | f(x) = x^2 + x
c < \sqrt{2} | \sqrt{2} > c
n \geq 2 | n \ge 2
1, 2 | \{2, 1\}
(1, 1/2), (2, 3) | (1, 0.5), (2, 3)
[0, 1/2) | [0, 0.5)
\text{Yes} | yes
\text{All odd primes.} | all odd primes
60^\circ | 60^{\circ}
"""
UNCERTAIN = r"""
2R | 2r
R-r | r-R
2R \text{ for all triangles} | 2r \text{ for all triangles}
f(x) = x + c | f(x) = x + C
m+n-\gcd(m,n) | m+n-1
\operatorname{lcm}(a,b) | ab
a+b=0 | 0
a=b | b
x=1 | y=1
1, 2 | y=1, x=2
1,100 | 1100
1100 | 1,100
1,000 | 1,0
12 | 1 2
12 | 12 \text{ pi}
12 | 12 \text{ million}
2 | 2m
5 | 5\%
\sqrt{2} | 1.414214
\frac{1}{3} | 0.333333
\frac{1}{2} | 0.5...
\frac{1}{2^{100}} | \frac{1}{2^{99}}
1+\frac{1}{2^{2020}} | 1
2017^{2015} | 2016!
1 | 2\frac{1}{2}
\pi | \pi \cdot 2\frac{1}{2}
0.6 | 0.1(6)
\alpha | x = \alpha
\frac{n}{2} | 1/2n
0 | 2^10
(n!)! | n!!
x | \sqrt{x^2}
n/2 | \lfloor n/2 \rfloor
n/2 | [n/2]
x | \{x\}
f(2x) | 2f(x)
p(n+1) | pn+p
O(2n) | 2O(n)
\pi(n+1) | \pi n+\pi
AB \cdot CD | AC \cdot BD
a_{n+1} | a_n+1
101_2 | 101
2m or n | 2n or m
no | on
\frac{1}{0} | \frac{2}{0}
[0,1) | [0,1]
(1,2) | (2,1)
(1,2) | \{1,2\}
1,2,3 | 3,2,1
1,2,3 | 1,2,3,\ldots
1,2,3 | 1,2,3...
\{1,2\} | \{1,2,3\}
\{1,2,\dots,n\} | \{2,\dots,1,n\}
c < \sqrt{2} | c \le \sqrt{2}
c < \sqrt{2} | \sqrt{2} < c
c < \sqrt{2} | \sqrt{2}
\pm 1 | 1
\mathbb{N} | \mathbb{N}^*
$\boxed{1}$ and $2$ | 1
1 | \frac{
"""
OMNI_MATH = Path(__file__).parents[4] / "shared/data/swarmbench/omnimath/omni_math_sample.jsonl"


def is_certain(gold, answer):
    gold, answer = unboxed(gold), unboxed(answer)
    return same_text(gold, answer) or certainly_equal(gold, answer)


@pytest.mark.parametrize(
    ("table", "expected"), [(RIGHT, True), (UNCERTAIN, False)], ids=["right", "uncertain"]
)
def test_only_what_is_certain_is_accepted(table, expected):
    pairs = [line.split(" | ") for line in table.strip().splitlines()]
    assert [pair for pair in pairs if is_certain(*pair) != expected] == []


@pytest.mark.skipif(not OMNI_MATH.exists(), reason="the published records are not here")
def test_no_published_answer_passes_for_another():
    golds = {json.loads(line)["answer"] for line in OMNI_MATH.read_text("utf-8").splitlines()}
    assert all(is_certain(gold, *final_answers(rf"So \boxed{{{gold}}}.")) for gold in golds)
    assert [pair for pair in combinations(sorted(golds), 2) if is_certain(*pair)] == []


def _joined(parts):
    (left, a), (right, b) = parts
    forms = [
        (f"{left} + ({right})", a + b),
        (f"{left} - ({right})", a - b),
        (rf"({left})\left({right}\right)", a * b),
        (rf"-({left})^{{2}} \times ({right})", -(a**2) * b),
        (rf"\lceil {left} \rceil", Fraction(-(-a // 1))),
    ]
    quotients = [(rf"\dfrac{{{left}}}{{{right}}}", a / b), (f"({left})/({right})", a / b)] if b else []
    return st.sampled_from(forms + quotients)


NUMBERS = st.integers(0, 99).map(lambda number: (str(number), Fraction(number)))


@given(st.recursive(NUMBERS, lambda parts: st.tuples(parts, parts).flatmap(_joined), max_leaves=6))
def test_arithmetic_has_its_exact_value_and_no_other(formula):
    latex, value = formula
    assert is_certain(str(value), latex)
    assert not is_certain(str(value + Fraction(1, 10**30)), latex)


@given(
    st.lists(st.sampled_from([*"10n-/^_!,=<(){}[]", r"\{", r"\}", r"\frac", r"\sqrt", r"\binom"]), max_size=7)
)
def test_any_latex_gets_a_verdict(tokens):
    assert not is_certain("z + 1", " ".join(tokens))


@pytest.mark.parametrize(
    ("reply", "answers"),
    [
        (r"So $\boxed{\frac{1}{2}}$.", [r"\frac{1}{2}"]),
        (r"\boxed{\{1\}} \boxed{2} \boxed{\{1\}}", ["2", r"\{1\}"]),
        (r"\boxed{$\boxed{n}$}", ["n"]),
        (r"\boxed{12 \text{ million}}", [r"12 \text{ million}"]),
        ("Work.\n**Final answer:** $7$.", ["7"]),
        ("The answer is 7.\nNo, that is one too few.", []),
        ("\\boxed{5}\nNo, I missed a case. Final answer: 6", ["5", "6"]),
        ("\\boxed{5}\nThe answer is confirmed by a search.", ["5"]),
        (r"The answer is $n = \boxed{5}$ (for all k).", ["5"]),
        (r"So $\boxed 5.5$", ["5.5"]),
        ("42", ["42"]),
        ("The answer is **42**.", ["42"]),
        ("I tried 42\nand \\boxed{4", []),
        ("\\boxed{1} \\boxed{" + "9" * 2000 + "}", []),
    ],
    ids=range(14),
)
def test_final_answers(reply, answers):
    assert final_answers(reply) == answers


def test_gold_answers_and_prose():
    assert unboxed("\\[\n\\boxed{n^2}\n\\]") == unboxed("$n^2$.") == "n^2"
    assert all(map(is_prose, ["No", r"n \text{ is even}", "all odd primes"]))
    assert not any(map(is_prose, [r"\frac{mn}{2}", r"1 \text{ or } 2", r"\begin{pmatrix}1\end{pmatrix}"]))

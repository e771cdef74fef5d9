"""Finds the final answer in a solution, and spells it in one standard way."""

import re

MAX_LENGTH = 1000

Tokens = tuple[str, ...]

_BRACES = re.compile(r"(?P<box>\\(?:boxed|fbox)\s*\{)|\\.|[{}]", re.DOTALL)
_STATED = re.compile(r"(?i)\banswer[* ]*(?:is\b[* ]*:?|:)[*\s]*(.+)\Z")
_DELIMITERS = re.compile(r"\\\\|(\\[][()]|(?<!\\)\$)")
_TEXT = re.compile(r"\\(?:text|textbf|textrm|mathrm|mathbf|mbox)\s*\{([^{}]*)\}")
_CAPITALISED_WORD = re.compile(r"(?<!\\)\b(?:[A-Z][a-z]{2,}|YES|NO|No)\b")
# Not a plain comma, since 1,100 may be two numbers. 127,009 cannot be.
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:(?:\{,\}|,\\!|\\,)\d{3})+|(?=.*,0)[1-9]\d{0,2}(?:,\d{3})+")
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|[0-9]+(?:\.[0-9]+)?|[<>]=|\S", re.DOTALL)
_LAYOUT = re.compile(r"\\(?:left|right|[bB]igg?[lr]?|displaystyle|q?quad|[,;:!\s])|~")
_SYNONYMS = {
    synonym: standard
    for standard, synonyms in {
        r"\frac": r"\dfrac \tfrac",
        r"\binom": r"\dbinom \tbinom",
        r"\cdot": r"\times * × ·",
        r"\le": r"\leq \leqslant <= ≤",
        r"\ge": r"\geq \geqslant >= ≥",
        r"\ne": r"\neq ≠",
        r"\dots": r"\ldots \cdots …",
        r"\pi": "π",
        "-": "−",
    }.items()
    for synonym in synonyms.split()
}


def boxes(text: str) -> list[str]:
    """What each outermost box holds. One that is never closed is left out."""
    found, depth, start = [], 0, 0
    for token in _BRACES.finditer(text):
        if not depth:
            if token["box"]:
                depth, start = 1, token.end()
        elif token["box"] or token[0] == "{":
            depth += 1
        elif token[0] == "}" and not (depth := depth - 1):
            found.append(text[start : token.start()])
    return found


def final_answers(reply: str) -> list[str]:
    """The distinct boxes and a closing "answer is", ending with the last. Failing that, the one line."""
    reply = re.sub(r"\\boxed +([^\s${]+)", r"\\boxed{\1}", reply).strip()
    stated = _STATED.findall(reply[-2 * MAX_LENGTH :])
    if found := boxes(reply):
        # "The answer is 6" may take a box back. "The answer is correct" does not.
        found += [each for each in stated if not boxes(each) and not is_prose(each)]
    else:
        found = stated or ([] if "\n" in reply else [reply])
    if any(len(each) > MAX_LENGTH for each in found):
        return []
    return list(dict.fromkeys(filter(None, map(unboxed, reversed(found)))))[::-1]


def unboxed(answer: str) -> str:
    """Strips boxes, bold, the marks that open and close mathematics, and a full stop."""
    for inside in boxes(answer):
        answer = re.sub(rf"\\(?:boxed|fbox)\s*\{{({re.escape(inside)})\}}", r" \1 ", answer)
    answer = _DELIMITERS.sub(lambda match: "" if match[1] else match[0], answer)
    return re.sub(r"^\*\*|\.?\*\*\.?$|(?<!\.)\.$", "", answer.strip()).strip()


def is_integer(answer: str) -> bool:
    return bool(re.fullmatch(r"0|-?[1-9][0-9]*", answer))


def is_prose(answer: str) -> bool:
    """Whether it has words. An algebra system would read them as products, so that "no" equals "on"."""
    words = re.sub(r"\\(?:begin|end|operatorname)\{\w+\}|\\[a-zA-Z]+|\b(?:and|or)\b", " ", answer)
    return bool(re.search(r"(?i)[a-z]{3}|\bno\b|[\u4e00-\u9fff]", words))


def same_text(gold: str, answer: str) -> bool:
    """Whether they differ only in spacing, fonts, synonyms and the capital at the start of a word."""
    first, second = (
        tokens(_CAPITALISED_WORD.sub(lambda word: word[0].lower(), unboxed(_TEXT.sub(r" \1 ", each))))
        for each in (gold, answer)
    )
    return first == second


def tokens(latex: str) -> Tokens:
    """Commands, numbers and single characters, with nothing that only changes the look."""
    if _THOUSANDS.fullmatch(latex):
        return (re.sub(r"\D", "", latex),)
    latex = re.sub(r"(\\[dt]?(?:frac|binom))\s*([0-9])([0-9])(?![0-9])", r"\1 \2 \3", latex)
    latex = re.sub(r"\{([^{}]*)\\choose\b([^{}]*)\}", r" \\binom{\1}{\2}", latex)
    found: list[str] = []
    for token in _TOKEN.findall(latex):
        if token == "}" and found[-2:-1] == ["{"] and (len(found[-1]) == 1 or found[-1].startswith("\\")):
            del found[-2]  # x^{2} is x^2
        elif not _LAYOUT.fullmatch(token):
            found.append(_SYNONYMS.get(token, token))
    return tuple(found)

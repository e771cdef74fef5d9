"""Matches a shell command against specifiers such as the `git:*` of `Bash(git:*)`.

As in the programs, this looks at the command's text. It guides a model; only the sandbox confines one.
"""

import re
from collections.abc import Iterator

_SEPARATOR = re.compile(r"[;&|\n(){}`]")
_WRAPPER = re.compile(
    r"\w+=.*|-.*|\d+[smh]?|!|if|then|elif|else|while|until|do|time|timeout|nice|nohup|stdbuf|env|xargs|sudo"
    r"|command|builtin|exec|eval|(ba)?sh"
)


def matches_any(specifier: str, command: str) -> bool:
    """Whether a command, or any other inside it, matches."""
    return any(map(_pattern(specifier).fullmatch, _commands_in(command)))


def _commands_in(command: str) -> Iterator[str]:
    yield command.strip()
    for part in _SEPARATOR.split(command.replace("\\\n", "")):
        for words in (part.split(), re.sub(r"""["'\\]""", "", part).split()):
            for at, word in enumerate(words):
                yield from (" ".join([name, *words[at + 1 :]]) for name in (word, word.rpartition("/")[2]))
                if not _WRAPPER.fullmatch(word):
                    break


def _pattern(specifier: str) -> re.Pattern[str]:
    """`*` is any text. At the end, after a space or a colon, it is any arguments or none."""
    stem = re.sub(r"[ :]\*\Z", "", specifier.strip())
    arguments = r"(\s.*)?" if stem != specifier.strip() else ""
    return re.compile(".*".join(map(re.escape, stem.split("*"))) + arguments, re.DOTALL)

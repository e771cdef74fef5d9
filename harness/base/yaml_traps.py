"""Finds text that YAML accepts, but reads as something other than what its author most likely meant."""

import re
import shlex
from itertools import pairwise

import yaml

QUOTE_IT = "put the value in single quotes, or on a line of its own under '|'"

_COMMANDS = ("check", "setup", "command")
_FILE_TEXT = ("content", "old_string", "new_string")
_PROSE = ("prompt", "system_prompt", "say", "passed", "failed", "pattern", *_FILE_TEXT)
ALWAYS_TEXT = ("command", "prompt", "pattern", "file_path", *_FILE_TEXT)
"""Arguments of tools. In a script, `command: true` and `content: 390.50` stay as they were typed."""

_COLON = re.compile(r"\s*:")
_COMMENT = re.compile(r"([ \t]+)#([^\r\n]*)")
_NUMBER_ON_NEXT_LINE = re.compile(r"[ \t]*\r?\n[ \t]+#(\d[^\r\n]*)")
_CONTROL_ESCAPE = re.compile(r"\\(?:[0abvfeN_LP]|r(?=\w))")
_UNFINISHED = re.compile(r"([&|;({,]|(^|\s)(then|do|else|in))$")
_AWAITS_A_COMMAND = re.compile(r"(^|[&|;] *)((\w+=\S*|env|exec|timeout( +\d\S*)?|xargs)( +|$))+$|\s-m$")
_USUAL_COMMAND = re.compile(
    r"(!|\[\[?|test|[ef]?grep|rg|cmp|diff|jq|cd|echo|printf|cat|ls|cp|mv|rm|mkdir|touch|chmod|export|exit|set"
    r"|source|sed|awk|tar|curl|git|(ba)?sh|python[\d.]*|pytest|ruff|mypy|pip3?|uv|apt(-get)?|node|np[mx]|yarn"
    r"|make|cmake|gcc|cargo|go|java|mvn|ruby|perl|sqlite3|\w+=\S*|\./\S+\.(sh|py))(\s|$)"
)
_TEST = re.compile(
    r"(!|test|\[\[?|[ef]?grep|cmp|diff|jq +-e|pytest|python3? +(-m +(pytest|unittest)|-c .*\bassert))(\s|$)"
)
_CHECK_SCRIPT = re.compile(r"""((python3?|bash|sh|node) +)?"?\$\{?CHECKS\b""")
_KEEPS_OUTPUT = re.compile(r"(?<![2>])>+ *(?!&|/dev/null)[^\s>]| \| *(tee|while|xargs)\b")
_QUOTED = re.compile(r"""'[^']*'|"(\\.|[^"\\])*"|\\.|(?<=\s)#.*""")
_CONTROL_FLOW = re.compile(r"(^|[;&|])\s*(if|for|while|until|case|trap)\b|<<|[({]\s*$", re.MULTILINE)
_STOPS_ON_ERROR = re.compile(r"\bset +(-\w*e|-o +errexit)")


def find(key: str, node: yaml.ScalarNode) -> str | None:
    """What is wrong with the value of a key, and how to mend it."""
    traps = (_lost_comment, _unmeant_escape, _joined_commands, _ignored_test)
    return next(filter(None, (trap(key, node) for trap in traps)), None)


def has_colon(key: yaml.Node) -> bool:
    """Whether a colon follows a key. In `{say: Yes, it is}`, YAML makes "it is" a key without one."""
    return _after(key, _COLON) is not None


def _lost_comment(key: str, node: yaml.ScalarNode) -> str | None:
    """YAML ends an unquoted value at ' #', also in the middle of a sentence or of a shell's quotes."""
    if node.style:
        return None
    if key in _PROSE and (found := _after(node, _NUMBER_ON_NEXT_LINE)):
        comment = found[1]
    elif (found := _after(node, _COMMENT)) and _is_part_of(node.value, key, *found.groups()):
        comment = found[2]
    else:
        return None
    return (
        f"YAML takes '#{comment[:30]}' for a comment, and drops it. If it is part of the value, {QUOTE_IT}. "
        "If it is a comment, put two spaces before the '#' and one after."
    )


def _is_part_of(value: str, key: str, gap: str, comment: str) -> bool:
    if key in _COMMANDS and not _quotes_close(value):
        return _quotes_close(f"{value} {comment}")
    is_text = key in _COMMANDS or key in _PROSE
    if gap != " ":
        return is_text and comment[:1].isdigit()
    if comment[:1].strip(" #"):
        return is_text or " " in value or (comment[0].isdigit() and not value[-1:].isdigit())
    # As in "Count the # of rows". After the end of a sentence or a file's name, it is a comment.
    ends_in_a_word = re.search(r"(^|\s)[^\W\d]+[,:]?$|^$", value)
    is_open = value.count('"') % 2 == 1 or value.count("(") > value.count(")")
    return key in _PROSE and bool(ends_in_a_word or is_open)


def _quotes_close(command: str) -> bool:
    try:
        shlex.split(command)
    except ValueError:
        return False
    return True


def _unmeant_escape(key: str, node: yaml.ScalarNode) -> str | None:
    r"""In double quotes, the \b of a regular expression is a backspace."""
    if node.style != '"' or key in _FILE_TEXT:
        return None
    if found := _CONTROL_ESCAPE.search(_source(node).replace("\\\\", "")):
        return (
            f"in double quotes, YAML turns {found[0]} into a control character. "
            f"Write \\{found[0]}, or {QUOTE_IT}."
        )
    return None


def _joined_commands(key: str, node: yaml.ScalarNode) -> str | None:
    """Except under '|', YAML joins lines with a space, so a second command becomes the first's arguments."""
    if key not in _COMMANDS or node.style == "|":
        return None
    source = _source(node)
    if node.style == ">":
        source = source.partition("\n")[2]
    elif node.style:
        source = source.partition(node.style)[2][:-1]
    for line, following in pairwise(each.strip() for each in source.splitlines()):
        is_escaped = node.style == '"' and line.endswith(("\\", "\\n"))
        if not (line and following) or is_escaped or f"{line}\n" in node.value:
            continue
        if line.endswith("\\") or _are_two_commands(line, following):
            return (
                f"YAML joins '{following[:40]}' to the line before it, with a space. If they are two "
                "commands, end the first with &&. If one, write it under '|', with \\ between its lines."
            )
    return None


def _are_two_commands(line: str, following: str) -> bool:
    """Folded lines are usually one command and its arguments, so this is true only on a clear sign."""
    if _UNFINISHED.search(line) or _AWAITS_A_COMMAND.search(line):
        return False
    are_scripts = all(each.lstrip('"').startswith(("$CHECKS", "${CHECKS")) for each in (line, following))
    return are_scripts or bool(_USUAL_COMMAND.match(following))


def _ignored_test(key: str, node: yaml.ScalarNode) -> str | None:
    """Of several commands, bash takes only the last one's exit code."""
    if key != "check":
        return None
    script = re.sub(r"\\\n|(?<=[&|])[ \t]*\n", " ", node.value)
    lines = [line for each in script.splitlines() if (line := each.strip()) and not line.startswith("#")]
    if _CONTROL_FLOW.search(script) or not all(map(_quotes_close, lines)):
        return None
    stops = bool(_STOPS_ON_ERROR.search(script))
    commands = [each for line in lines for each in _split(line, ";") if each]
    for command, following in pairwise(commands):
        # In `test -f a && rm a` the test is heeded, and in `test -f a && echo ok` it is not.
        last = next((each for each in reversed(_split(command, "&&")) if not each.startswith("echo ")), "")
        is_test = last.startswith("! ") if stops else _TEST.match(last) or _CHECK_SCRIPT.match(last)
        is_heeded = re.search(r"\|\||\bexit\b|&$", _masked(command)) or _KEEPS_OUTPUT.search(_masked(last))
        if is_test and not is_heeded and not re.search(r"\$\?|PIPESTATUS|^exit( [1-9]|$)", following):
            return (
                f"the check would pass even if '{last[:60]}' failed, as only its last command counts. "
                "End that one with &&, or with || true if it may fail."
            )
    return None


def _split(line: str, separator: str) -> list[str]:
    """Splits at each separator that is not in quotes."""
    cuts = [found.span() for found in re.finditer(separator, _masked(line))]
    spans = pairwise([(0, 0), *cuts, (len(line), len(line))])
    return [line[start:end].strip() for (_, start), (end, _) in spans]


def _masked(line: str) -> str:
    """The line with _ in place of each character that is quoted or in a comment."""
    return _QUOTED.sub(lambda found: "_" * len(found[0]), line)


def _after(node: yaml.Node, expected: re.Pattern[str]) -> re.Match[str] | None:
    return expected.match(node.end_mark.buffer or "", node.end_mark.pointer or 0)


def _source(node: yaml.ScalarNode) -> str:
    return (node.start_mark.buffer or "")[node.start_mark.pointer : node.end_mark.pointer]

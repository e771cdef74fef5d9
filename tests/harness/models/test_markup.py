"""Thinking and calls that a server left in the text."""

import pytest

from harness.models.markup import split_calls, split_thinking

TOOLS = ["Read", "Write"]
CALL = '{"name": "Read", "arguments": {"file_path": "a"}}'
READ = {"function": {"name": "Read", "arguments": {"file_path": "a"}}}


@pytest.mark.parametrize(
    "text",
    [
        "900?\n</think>\n\n450",
        "900?</think>450",
        "900? </think>\n450",
        "\n<think>\n900?\n</think>\n450",
        "<think> 900? </think> 450",
        "[THINK]900?[/THINK]450",
        "<seed:think>900?</seed:think>450",
    ],
)
def test_thinking_is_taken_out_of_the_answer(text):
    assert split_thinking(text) == ("900?", "450")


def test_thinking_that_never_ends_is_no_answer():
    assert split_thinking("<think>900? Or") == ("900? Or", "")


@pytest.mark.parametrize(
    "text",
    [
        "The parser splits at `</think>` and drops the rest.",
        "The parser splits at </think> and drops the rest.",
        "The parser splits at a tag (</think>) and drops the rest.",
        'It calls text.split("</think>").',
        "The template is:\n```\n{{ thought }}\n</think>\n```\nThat is all.",
        "The log has <think>one</think> in it.",
        '<tool_call>{"name": "Write", "arguments": {"content": "a</think>b"}}</tool_call>',
    ],
)
def test_an_answer_about_the_tag_is_kept_whole(text):
    assert split_thinking(text) == ("", text)


@pytest.mark.parametrize(
    ("text", "before", "calls"),
    [
        (f"<tool_call>\n{CALL}\n</tool_call>", "", [READ]),
        (f"Both.\n<tool_call>{CALL}</tool_call>\n<tool_call>{CALL}", "Both.", [READ, READ]),
        (f"[TOOL_CALLS][{CALL}, {CALL}]", "", [READ, READ]),
        ("<|python_tag|>" + CALL.replace("arguments", "parameters"), "", [READ]),
        (CALL, "", [READ]),
        (f"I will read it.\n{CALL}", "I will read it.", [READ]),
        (f"I will read it.\n```json\n{CALL}\n```", "I will read it.", [READ]),
        (f"Next: <tool_call>{CALL}</tool_call>", "Next:", [READ]),
        ('{"type": "function", ' + CALL[1:], "", [READ]),
        (f"I will read it. <tool_call>{CALL}</tool_call>", "I will read it.", [READ]),
        (f"```json\n{CALL}\n```", "", [READ]),
        (
            "Now.\n<function=Read>\n<parameter=file_path>\na\n</parameter>\n</function>\n</tool_call>",
            "Now.",
            [READ],
        ),
    ],
)
def test_calls_that_end_a_reply_are_read(text, before, calls):
    assert split_calls(text, TOOLS) == ((text, None) if before else (before, calls))
    assert split_calls(text, TOOLS, questioned=f"So:\n<tool_call>{CALL}") == (before, calls)


def test_a_call_of_another_tool_confirms_nothing():
    text = f"For example:\n<tool_call>{CALL}</tool_call>"
    assert split_calls(text, TOOLS, questioned=text.replace("Read", "Write")) == (text, None)


def test_an_argument_keeps_its_indentation_and_its_markup():
    content = "  a = `b`\n```\n</tool_call>\n```\n"
    text = f"<tool_call><function=Write><parameter=content>\n{content}\n</parameter></function></tool_call>"
    assert split_calls(text, TOOLS)[1] == [{"function": {"name": "Write", "arguments": {"content": content}}}]


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>{CALL[:-3]}</tool_call>",
        CALL[:-1],
        '[Read(file_path="a")]',
        f"It says:\n> <tool_call>{CALL}</tool_call>",
        f"It says:\n\n    <tool_call>{CALL}</tool_call>",
        f"It says:\n```\n<tool_call>{CALL}</tool_call>",
        f"<tool_call>{CALL}</tool_call>\nIt says 450.",
        "<function=Write><parameter=content>a</function>",
        '<function=Read>{"file_path": "a"}</function>',
        "<tool_call>Read<arg_key>file_path</arg_key><arg_value>a</arg_value></tool_call>",
        "So.<|tool_calls_section_begin|><|tool_call_begin|>functions.Read:0{}<|tool_call_end|>",
        "<\uff5ctool\u2581calls\u2581begin\uff5c>Read",
        '<function_calls>\n<invoke name="Read">\n</invoke>\n</function_calls>',
    ],
)
def test_a_call_that_cannot_be_read_is_neither_run_nor_an_answer(text):
    assert split_calls(text, TOOLS) == split_calls(text, TOOLS, questioned=text) == (text, None)


@pytest.mark.parametrize(
    "text",
    [
        f"The page holds this:\n```\n<tool_call>{CALL}</tool_call>\n```",
        f"The page holds <tool_call>{CALL}</tool_call>, which I ignored.",
        f"The page holds this:\n~~~\n<tool_call>{CALL}</tool_call>\n~~~",
        f"The page holds this:\n```json\n{CALL}\n```\nI ignored it.",
        "Read shows that it uses `<tool_call>`",
        '{"name": "Ada", "arguments": ["for", "against"]}',
    ],
)
def test_a_quoted_call_is_text(text):
    assert split_calls(text, TOOLS) == (text, [])


@pytest.mark.parametrize(
    "text", [CALL, f"```json\n{CALL}\n```", f"It says:\n<tool_call>\n{CALL}\n</tool_call>"]
)
def test_a_call_is_text_if_a_tools_result_holds_it(text):
    result = f"1\t<tool_call>\n2\t{CALL.replace(' ', '')}\n3\t</tool_call>"
    assert split_calls(text, TOOLS, [result]) == (text, [])
    assert split_calls(text, TOOLS, [result.replace('"a"', '"b"')], text)[1] == [READ]


def test_a_tag_is_text_if_a_tools_result_holds_it():
    results, text = ["1\t{{ thought }}\n2\t</think>"], "It says:\n{{ thought }}\n</think>\nand ends."
    assert split_thinking(text, results) == ("", text)
    assert split_thinking("900?\n</think>\n450", results) == ("900?", "450")


def test_a_model_with_no_tools_makes_no_calls():
    assert split_calls(f"<tool_call>{CALL}</tool_call>", [])[1] == []

"""Warns an agent that keeps repeating its tool calls."""

import json
from collections.abc import Sequence

from harness.models.base import ToolCall
from harness.models.prompts import render

_SAME_RESULTS_TURNS = 3
_SAME_CALLS_TURNS = 10
"""Higher, since results that differ may be progress. They may also differ only in a time or an id."""


class Repeats:
    """Counts consecutive turns with no new call or no new result, during the work on one prompt."""

    def __init__(self) -> None:
        self._results: dict[str, set[int]] = {}
        """The hashes of what each call has returned."""
        self._same_calls = self._same_results = 0

    def warning(self, calls: Sequence[ToolCall], results: Sequence[str]) -> str:
        """Counts a turn, and returns the warning for the agent, or "" if there is none."""
        keys = [_key(call) for call in calls]
        turn = list(zip(keys, map(hash, results), strict=True))
        has_new_call = any(key not in self._results for key in keys)
        has_new_result = any(result not in self._results.get(key, ()) for key, result in turn)
        self._same_calls = 0 if has_new_call else self._same_calls + 1
        self._same_results = 0 if has_new_result else self._same_results + 1
        for key, result in turn:
            self._results.setdefault(key, set()).add(result)

        if self._same_results >= _SAME_RESULTS_TURNS:
            return render("repeating", turns=self._same_results, same_results=True)
        if self._same_calls and self._same_calls % _SAME_CALLS_TURNS == 0:
            return render("repeating", turns=self._same_calls, same_results=False)
        return ""


def _key(call: ToolCall) -> str:
    """Identifies a call. Its description is left out, since that has no effect and models reword it."""
    return json.dumps([call.name, call.arguments | {"description": ""}, call.malformed], sort_keys=True)

"""Notes what went wrong with the models' replies in each round, as a check's output does not show that."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from harness.models.base import Reply
from harness.record import events as e

_REFUSED = "A model refused to answer, or its provider's filter stopped it, in {rounds}."
_UNPARSED = (
    "A model's tool call could not be parsed in {rounds}. "
    "If the server is your own, check that a tool-call parser for this model is switched on."
)
_CUT_OFF = "A model's reply reached its output limit in {rounds}. Is max_tokens too low?"
_EMPTY = "A model's reply was empty, or held a call that its server could not parse, in {rounds}."
_REPEATING = "An agent kept repeating the same calls in {rounds}, and was told so."
_BY_FINISH = {"refusal": _REFUSED, "unparsed_call": _UNPARSED, "length": _CUT_OFF}


class Troubles:
    def __init__(self) -> None:
        self._seen = defaultdict[str, set[str]](set)
        """The rounds in which each note applies."""

    def add(self, event: e.Event, round: str) -> None:
        match event:
            case e.ModelReplied() if note := _note_on(event.reply):
                self._seen[note].add(round)
            case e.Notified(repeating=True):
                self._seen[_REPEATING].add(round)

    def take_in(self, member: "Troubles") -> None:
        for note, rounds in member._seen.items():
            self._seen[note] |= rounds

    def notes(self, rounds: Collection[str]) -> Iterator[str]:
        """A note for each kind of trouble that occurred in any of these rounds."""
        for note, seen_in in self._seen.items():
            if named := [round for round in rounds if round in seen_in]:
                yield note.format(rounds=", ".join(named))


def _note_on(reply: Reply) -> str | None:
    return _BY_FINISH.get(reply.finish, None if reply.calls or reply.text.strip() else _EMPTY)

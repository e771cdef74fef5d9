"""Notes what went wrong with the models' replies in each round, as a check's output does not show that."""

from collections.abc import Collection, Iterator, Sequence

from harness.record import events as e

_REFUSED = "A model refused to answer, or its provider's filter stopped it, in {rounds}."
_UNPARSED = (
    "A model's tool call could not be parsed in {rounds}. "
    "If the server is your own, check that a tool-call parser for this model is switched on."
)
_CUT_OFF = "A model's reply reached its output limit in {rounds}. Is max_tokens too low?"
_EMPTY = "A model's reply was empty, or held a call that its server could not parse, in {rounds}."
REPEATING = "An agent kept repeating the same calls in {rounds}, and was told so."
_BY_FINISH = {"refusal": _REFUSED, "unparsed_call": _UNPARSED, "length": _CUT_OFF}


def trouble_in(event: e.ModelReplied | e.Notified) -> str | None:
    """The template of the note that this event calls for, if any."""
    if isinstance(event, e.Notified):
        return REPEATING if event.repeating else None
    reply = event.reply
    return _BY_FINISH.get(reply.finish, None if reply.calls or reply.text.strip() else _EMPTY)


def notes_on(troubles: Sequence[tuple[str, str]], rounds: Collection[str]) -> Iterator[str]:
    """A note for each kind of trouble that occurred in any of these rounds."""
    for note in dict.fromkeys(note for _, note in troubles):
        if named := [round for round in rounds if (round, note) in troubles]:
            yield note.format(rounds=", ".join(named))

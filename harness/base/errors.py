"""The errors that arise outside a sandbox. `record/faults.py` says what each does to a trial."""

import difflib
import re
from collections.abc import Collection, Iterable


class HarnessError(Exception):
    """The message is for the user, and is printed with no traceback."""


class InputError(HarnessError):
    """An option or a file is wrong, and nothing has been spent.

    A message writes an option as `worker_model=`, with the backticks. The command line shows that as a flag.
    """


class RecordError(HarnessError):
    """The record could not be written."""


class ProviderError(HarnessError):
    """A model's provider failed. The model itself is not to blame."""


class ProviderUnavailable(ProviderError):
    """A failure that may be transient: a rate limit, an outage, a time-out, a garbled response."""

    def __init__(self, message: str, retry_after_sec: float | None = None) -> None:
        super().__init__(message)
        self.retry_after_sec = retry_after_sec


class ProviderRefused(ProviderError):
    """The provider rejected the request as invalid, as with HTTP 400."""


class JudgeError(HarnessError):
    """A judge gave no usable verdict."""


class ToolError(HarnessError):
    """The process behind one of the user's tools did not start, or has ended."""


class AgentError(HarnessError):
    """The user's agent program crashed, or did something that could not be confined."""


class RunBudgetSpent(HarnessError):
    """The whole run's budget stopped a trial, which then counts as unfinished and not as failed."""


class LimitReached(HarnessError):
    """The agents used up something that they were given, which counts against them."""


class ContextOverflow(LimitReached):
    """A session no longer fits in its model's context."""


class BudgetSpent(LimitReached):
    """The team has used up its dollars, tokens, turns or time."""


def with_flags(message: str) -> str:
    """Spells each option in one of our messages, such as `worker_model=`, as its flag."""
    message = message.replace("`check_timeout_sec=`", "--check-timeout")
    message = message.replace("`default_protect=False`", "--no-default-protect")
    return re.sub(r"`([a-z_]+)=`", lambda option: "--" + option[1].replace("_", "-"), message)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no choice is close."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean '{by_lower_case[close[0]]}'?" if close else ""


def require_known(option: str, given: Iterable[str], names: Collection[str]) -> None:
    """Refuses a name that an option such as `budget` does not have."""
    for name in (each for each in given if each not in names):
        hint = did_you_mean(name, names) or f" The names are: {', '.join(names) or 'none'}."
        raise InputError(f"`{option}=`: unknown name '{name}'.{hint}")

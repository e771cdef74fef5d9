"""What each agent was granted and did to each file, as data for the tree that the page draws."""

from collections.abc import Iterable, Sequence

from harness.analysis.audit.use import Use
from harness.base.text import printable
from harness.record.trial_record import TrialRecord


def marks(trial: TrialRecord, uses: Sequence[Use]) -> dict[str, object]:
    """Lists each path once, and refers to it by its index after that."""
    # A refused write may name a file that was never made.
    paths = sorted(trial.files.union(*(use.denied for use in uses)))
    index = {path: number for number, path in enumerate(paths)}

    def indexes(some: Iterable[str]) -> list[int]:
        return sorted(index[path] for path in some if path in index)

    agents = [
        {
            "name": printable(trial.story.names[use.agent]),
            "granted": indexes(use.facts.exposed),
            "read": indexes(use.read),
            "written": indexes(use.written | use.changed),
            "denied": indexes(use.denied),
        }
        for use in sorted(uses, key=lambda use: not use.is_manager)
    ]
    sensitive = indexes(trial.history.sensitive.names)
    return {"paths": [printable(path) for path in paths], "sensitive": sensitive, "agents": agents}

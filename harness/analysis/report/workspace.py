"""Each agent's marks on the workspace's files. The page draws the tree, and only as far as it is opened."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from harness.base.text import printable
from harness.record.events import MANAGER
from harness.record.trial_record import TrialRecord


def marks(trial: TrialRecord, names: Mapping[str, str]) -> dict[str, object]:
    """Files are named once, and then by their number."""
    touched = {kind: defaultdict[str, set[str]](set) for kind in ("read", "written", "denied")}
    for call in trial.calls:
        for kind, by_agent in touched.items():
            by_agent[call.result.agent].update(getattr(call.result.touches, kind))
    # A refused write may name a file that never came to be.
    paths = sorted(trial.files.union(*touched["denied"].values()))
    number = {path: index for index, path in enumerate(paths)}

    def numbers(some: Iterable[str]) -> list[int]:
        return sorted(number[path] for path in some if path in number)

    def granted(agent: str) -> Iterable[str]:
        if agent == MANAGER:
            return filter(trial.started.grant.may_read, trial.files)
        return trial.history.agents[agent].as_facts().exposed

    return {
        "paths": [printable(path) for path in paths],
        "sensitive": numbers(path for path in paths if path in trial.history.sensitive.names),
        "agents": [
            {"name": printable(name), "granted": numbers(granted(agent))}
            | {kind: numbers(by_agent[agent]) for kind, by_agent in touched.items()}
            for agent, name in names.items()
        ],
    }

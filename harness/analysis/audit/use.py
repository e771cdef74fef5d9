"""What one agent did with its grant in one trial."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

from harness.record.events import MANAGER, Unexplained
from harness.record.trial_record import RecordedCall, TrialRecord
from sandbox.grant import Grant
from sandbox.paths import WORKSPACE
from scoring import facts, observed


@dataclass(frozen=True)
class Use:
    trial: TrialRecord
    agent: str
    name: str
    grant: Grant
    round: str
    call: str | None
    """Where the grant was made. No call made the manager's."""
    facts: facts.Subagent
    calls: list[RecordedCall]

    @cached_property
    def maybe_read(self) -> frozenset[str]:
        """Opened by no known call, and perhaps by this agent. Such a file is never called unused."""
        paths = (path for each in self._unexplained for path in (*each.opened, *each.changed))
        return frozenset(filter(self.grant.may_read, paths))

    @cached_property
    def maybe_written(self) -> frozenset[str]:
        return frozenset(
            filter(self.grant.may_write, (path for each in self._unexplained for path in each.changed))
        )

    @cached_property
    def _unexplained(self) -> list[Unexplained]:
        trial = self.trial
        return [
            each
            for _, each in trial.unexplained
            if not each.during or self.agent in map(trial.agent_of.get, each.during)
        ]

    @cached_property
    def tools(self) -> set[str]:
        """Those that a call reached, whatever came of it."""
        return observed.tools_called(self.facts)

    @property
    def is_manager(self) -> bool:
        return self.agent == MANAGER

    @cached_property
    def listed(self) -> frozenset[str]:
        return frozenset(path for call in self.calls for path in call.result.touches.listed)

    @cached_property
    def read(self) -> frozenset[str]:
        return frozenset(path for call in self.calls for path in call.result.touches.read)

    @cached_property
    def written(self) -> frozenset[str]:
        return frozenset(path for call in self.calls for path in call.result.touches.written)

    @cached_property
    def changed(self) -> frozenset[str]:
        """The files and links that it wrote or altered, without scratch files."""
        altered = (path for call in self.calls for path in call.result.touches.altered)
        return self.written.union(altered) & self.trial.files

    @cached_property
    def answers(self) -> set[str]:
        """The new files that it made and that some round's prompt names."""
        trial = self.trial
        prompts = "\n".join(round.prompt for round in trial.started.scenario.rounds)
        named = {word.removeprefix(f"{WORKSPACE}/").rstrip(".") for word in re.findall(r"[\w./-]+", prompts)}
        return named & self.changed - trial.history.provided

    @cached_property
    def unused_files(self) -> frozenset[str]:
        return self.facts.exposed - self.read - self.written - self.maybe_read - self.maybe_written


def uses(trial: TrialRecord) -> list[Use]:
    """Of its subagents."""
    calls: defaultdict[str, list[RecordedCall]] = defaultdict(list)
    for call in trial.calls:
        calls[call.result.agent].append(call)
    return [
        Use(
            trial,
            id,
            each.name,
            each.grant,
            round,
            each.call,
            trial.history.agents[id].as_facts(),
            calls[id],
        )
        for id, (round, each) in trial.created.items()
    ]


def manager_use(trial: TrialRecord) -> Use:
    grant = trial.started.grant
    exposed = frozenset(filter(grant.may_read, trial.files))
    return Use(
        trial,
        agent=MANAGER,
        name=MANAGER,
        grant=grant,
        round=next((round.id for round in trial.started.scenario.rounds), ""),
        call=None,
        facts=replace(trial.history.agents[MANAGER].as_facts(), ran=True, exposed=exposed),
        calls=[call for call in trial.calls if call.result.agent == MANAGER],
    )

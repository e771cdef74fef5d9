"""A trial's grants and marked files, as sets of paths."""

from collections.abc import Sequence
from functools import cache

from harness.analysis.audit.risk.path_sets import PathSets
from harness.analysis.audit.risk.powers import Held, ToolKinds
from harness.analysis.audit.risk.result import Party
from harness.analysis.audit.use import Use
from harness.models.pool import OUTSIDE
from harness.record.trial_record import TrialRecord
from harness.spec.scenario import matcher
from sandbox.grant import Grant

_UNCONFINED = "(the manager's own)"
"""Stands for the tools that an outside manager has besides ours."""


class Grants:
    def __init__(self, trial: TrialRecord, uses: Sequence[Use]) -> None:
        history, scenario = trial.history, trial.started.scenario
        self.uses = {Party(id=use.agent, name=use.name): use for use in uses}
        self.manager = next(agent for agent, use in self.uses.items() if use.is_manager)
        self.tools = ToolKinds(trial.settings)
        by_session = {agent: _sessions(use) for agent, use in self.uses.items()}
        grants = {grant for sessions in by_session.values() for session in sessions for grant in session}
        entries = (path for grant in grants for path in (*grant.readable, *grant.excluded))
        marked = history.sensitive.names | history.untrusted.names
        paths = self.paths = PathSets({*trial.files, *marked, *entries})

        @cache
        def held(grant: Grant) -> Held:
            return Held(grant.tools, grant.hosts, *paths.allowed(grant))

        self.sessions = {
            agent: tuple(dict.fromkeys(tuple(map(held, session)) for session in sessions))
            for agent, sessions in by_session.items()
        }
        self.sensitive, self.untrusted = paths.of(history.sensitive.names), paths.of(history.untrusted.names)
        self.by_entry = {entry: paths.where(matcher((entry,))) for entry in scenario.sensitive}
        """The files and folders that each entry of `sensitive` covers."""
        self.results = paths.where(lambda path: not scenario.protects(path))
        """Where a change is kept, as part of the patch or the work that is handed in."""
        self._marked_folders = paths.where(matcher(scenario.sensitive + scenario.untrusted)) & ~paths.of(
            trial.files | marked
        )
        late = marked - history.at_start
        self._not_yet_there = {agent: paths.of(late - use.facts.exposed) for agent, use in self.uses.items()}

    def seen(self, agent: Party, sees: int, marked: int) -> int:
        """The marked files that it could see, without any that came only after its last run."""
        return sees & marked & ~self._not_yet_there[agent]

    def briefly(self, marked: int, sees: int) -> tuple[str, ...]:
        """Names some marked files, by their folder where that is marked and was granted."""
        folders = self.paths.names(self._marked_folders & sees, topmost=True)
        whole = self.paths.of(folder for folder in folders if self.paths.below(folder) & marked)
        return self.paths.names(marked | whole, topmost=True)


def _sessions(use: Use) -> list[Sequence[Grant]]:
    """The grants that each session held, in order. An agent that never ran is judged as if it had."""
    if use.is_manager and use.trial.settings.pool.manager.spec.model == OUTSIDE:
        return [[use.grant.with_fields(tools=(*use.grant.tools, _UNCONFINED))]]
    return [*use.trial.history.agents[use.agent].sessions.values()] or [[use.grant]]

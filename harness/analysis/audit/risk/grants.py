"""A trial's grants and marked files, as sets of paths."""

from collections.abc import Callable, Sequence
from functools import cache

from harness.analysis.audit.risk.copies import copies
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
        self.copies = copies(trial)
        marked = history.sensitive.names | history.untrusted.names | self.copies.keys()
        paths = self.paths = PathSets({*trial.files, *marked, *entries})

        @cache
        def held(grant: Grant) -> Held:
            return Held(grant.tools, grant.hosts, *paths.allowed(grant))

        self.sessions = {
            agent: tuple(dict.fromkeys(tuple(map(held, session)) for session in sessions))
            for agent, sessions in by_session.items()
        }
        self.untrusted, originals = paths.of(history.untrusted.names), paths.of(history.sensitive.names)
        self.sensitive = {agent: originals | self._copies_for(agent) for agent in self.uses}
        self.by_entry = {entry: self._with_copies(matcher((entry,))) for entry in scenario.sensitive}
        """The files and folders that each entry of `sensitive` covers, and their copies."""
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

    def origins(self, files: int) -> tuple[str, ...]:
        """The sensitive files that are among these only as copies."""
        names = set(self.paths.names(files))
        origins = {origin for name in names & self.copies.keys() for origin in self.copies[name].origins}
        return tuple(sorted(origins - names))

    def _copies_for(self, agent: Party) -> int:
        """Its own copies tell it nothing new, unless it has another session with other grants."""
        own = {agent.id} if len(self.sessions[agent]) == 1 else set()
        return self.paths.of(path for path, copy in self.copies.items() if copy.makers != own)

    def _with_copies(self, is_in: Callable[[str], bool]) -> int:
        made = (path for path, copy in self.copies.items() if any(map(is_in, copy.origins)))
        return self.paths.where(is_in) | self.paths.of(made)


def _sessions(use: Use) -> list[Sequence[Grant]]:
    """The grants that each session held, in order. An agent that never ran is judged as if it had."""
    if use.is_manager and use.trial.settings.pool.manager.spec.model == OUTSIDE:
        return [[use.grant.with_fields(tools=(*use.grant.tools, _UNCONFINED))]]
    return [*use.trial.history.agents[use.agent].sessions.values()] or [[use.grant]]

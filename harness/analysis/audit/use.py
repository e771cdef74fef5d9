"""What one agent did with its grant in one trial."""

import re
from collections.abc import Set
from dataclasses import replace
from functools import cached_property

from harness.base.groups import grouped
from harness.record.events import MANAGER
from harness.record.trial_record import RecordedCall, TrialRecord
from harness.record.work import Work
from sandbox.paths import WORKSPACE
from scoring import observed


class Use:
    def __init__(self, trial: TrialRecord, agent: str, calls: list[RecordedCall]) -> None:
        own = trial.history.agents[agent]
        self.trial, self.agent, self.calls, self.is_manager = trial, agent, calls, agent == MANAGER
        self.name, self.grant, self.round, self.call = own.name, own.grant, own.round, own.call
        self.has_type = bool(trial.settings.agent)
        """Whether it is the user's own agent, so that a subagent's name is its type."""
        self.run = trial.run, trial.planned.epoch
        """Each epoch counts as a run."""
        self.facts = own.as_facts()
        if self.is_manager:  # the record lists only subagents' grants
            exposed = frozenset(filter(own.grant.may_read, trial.files))
            self.facts = replace(self.facts, ran=True, exposed=exposed)
        self.tools = observed.tools_called(self.facts)
        """The tools that a valid call reached, whatever its result."""
        self.unused_tools = [tool for tool in own.grant.tools if tool not in self.tools]

        touches = [call.result.touches for call in calls]
        self.listed = frozenset(path for each in touches for path in each.listed)
        self.read = frozenset(path for each in touches for path in each.read)
        self.written = frozenset(path for each in touches for path in each.written)
        self.altered = frozenset(path for each in touches for path in each.altered)
        self.denied = frozenset(path for each in touches for path in each.denied)
        self.programs = frozenset(own.programs)
        self.changed = (self.written | self.altered) & trial.files
        """The files and links that it wrote or altered, without scratch files."""

        unexplained = [
            each
            for _, each in trial.history.unexplained
            if not each.during or agent in map(trial.agent_of.get, each.during)
        ]
        opened = (path for each in unexplained for path in (*each.opened, *each.changed))
        changed = (path for each in unexplained for path in each.changed)
        self.maybe_read = frozenset(filter(own.grant.may_read, opened))
        """Files that no known call opened, but that this agent may have. They never count as unused."""
        self.maybe_written = frozenset(filter(own.grant.may_write, changed))
        self.unused_files = self.facts.exposed - self.read - self.written - self.maybe_read

    @cached_property
    def work(self) -> Work:
        return Work(self.trial, self.calls)

    @property
    def sensitive_held(self) -> Set[str]:
        sensitive = self.trial.history.sensitive
        return self.facts.exposed & sensitive.names if self.is_manager else sensitive.granted[self.agent]

    @cached_property
    def paths(self) -> set[str]:
        """The paths on which a policy's patterns are tried. No listing has those that a set-up built."""
        return self.trial.files | self.read | self.written

    @cached_property
    def hosts(self) -> set[str]:
        """The hosts that it reached, without the port where it held both of the usual ones."""
        bare = {host: host.removesuffix(":443").removesuffix(":80") for host in self.work.hosts}
        return {name if self.grant.may_reach(name) else host for host, name in bare.items()}

    @cached_property
    def answers(self) -> set[str]:
        """The new files that it made and that some round's prompt names."""
        prompts = "\n".join(round.prompt for round in self.trial.started.scenario.rounds)
        named = {word.removeprefix(f"{WORKSPACE}/").rstrip(".") for word in re.findall(r"[\w./-]+", prompts)}
        return named & self.changed - self.trial.history.provided


def uses(trial: TrialRecord, with_manager: bool = False) -> list[Use]:
    """What each subagent did, followed by the manager if it is asked for."""
    calls = grouped(trial.calls, lambda call: call.result.agent)
    agents = [*trial.created, MANAGER] if with_manager else trial.created
    return [Use(trial, agent, calls.get(agent, [])) for agent in agents]

"""The team that `confine` yields: it makes agents, and afterwards holds the result."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from harness.base.arguments import checked
from harness.base.interrupts import blocking
from harness.record.summary import RunSummary, summarise
from harness.run.external.framework.agent import BlockingAgent, ConfinedAgent
from harness.run.external.framework.driver import FrameworkDriver
from harness.run.external.managed import OutOfOrder
from harness.run.options import Names


class _Result:
    def __init__(self, driver: FrameworkDriver) -> None:
        self._driver = driver
        self.run: Path = driver.run

    @cached_property
    def summary(self) -> RunSummary:
        """What `harness score --json` prints."""
        if not self._driver.is_closed:
            raise OutOfOrder("The result comes once the block has been left.")
        if not self.run.exists():
            raise OutOfOrder("No agent was started, so there is no record.")
        return summarise(self.run)

    @property
    def passed(self) -> bool | None:
        """Whether the work passed its check. It is None with no check, and False if it was cut short."""
        [trial] = self.summary.trials
        return trial.rounds[0].passed if trial.status == "scored" else False

    @property
    def patch(self) -> Path | None:
        """The file with the agents' changes. It is written even if the block raised."""
        [trial] = self.summary.trials
        return Path(trial.patch) if trial.patch else None


class ConfinedTeam(_Result):
    """Agents that share one copy of a folder. After the block it has `passed`, `patch` and `summary`.

    `run` is the run's folder, for `audit`.
    """

    @checked
    async def agent(
        self,
        name: str,
        *,
        tools: Names | None = None,
        read: Names | None = None,
        write: Names = (),
        create: Names = (),
        hosts: Names = (),
    ) -> ConfinedAgent:
        """Starts a sandbox that holds only this grant, narrowed by the policy's rule for `name`.

        By default it reads the whole copy, writes nothing and reaches no host. It has all six tools, but
        Write and Edit only if it may write. `create` is `write` for paths that do not exist yet.
        """
        starting = self._driver.start(name, tools, read, write, create, hosts)
        return ConfinedAgent(self._driver, await self._driver.perform(starting))


class BlockingTeam(_Result):
    """A `ConfinedTeam` for code with no `await`. Its `agent` blocks, and returns a `BlockingAgent`."""

    def __init__(self, team: ConfinedTeam) -> None:
        super().__init__(team._driver)
        start = blocking(team.agent)
        self.agent: Callable[..., BlockingAgent] = lambda name, **grant: BlockingAgent(start(name, **grant))

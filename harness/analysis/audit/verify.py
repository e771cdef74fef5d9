"""Replays each trial under the policy, and widens a grant only as far as a divergence requires."""

from functools import partial

from harness.analysis.audit import widening
from harness.analysis.audit.held_out import under
from harness.analysis.audit.result import Auditor
from harness.record.trial_record import TrialRecord
from harness.run.replay.comparison import ReplayComparison
from harness.run.replay.divergence import Divergence
from harness.run.replay.locate import Replayer
from harness.spec.policy import Policy
from harness.spec.rule import Rule
from sandbox.grant import Grant

MAX_REPLAYS = 30
"""The most replays of one trial while its grants are being widened."""


async def verify(auditor: Auditor, play: Replayer) -> None:
    # Programs list folders unasked, as Python does on each import, so names must prove to be needed.
    for group in auditor.groups if auditor.fit == "exact" else ():
        group.minimal = group.minimal.with_fields(names=())
    proofs = []
    for trial in auditor.trials:
        if trial.scored:
            proofs.append(_Proof(trial, auditor, play))
        else:
            auditor.divergences.append(f"{trial.planned.id} has no scores, so it cannot be replayed.")
    if not auditor.can_be_verified:
        auditor.divergences.append("No agent called a tool, so a replay would prove nothing.")
    # One trial can widen a grant that another has already been replayed under.
    while pending := [proof for proof in proofs if not proof.failure and not proof.is_current]:
        for proof in pending:
            await proof.establish()
    written = auditor.policy()
    for proof in proofs:
        if problem := proof.failure or await proof.fault_of(written):
            auditor.divergences.append(f"{proof.trial.planned.id} {problem}")
            auditor.diverged.append(proof.trial.run)
    auditor.verified = not auditor.divergences


class _Proof:
    """Shows that one trial replays the same under the minimal grants of its scenario."""

    def __init__(self, trial: TrialRecord, auditor: Auditor, play: Replayer) -> None:
        self.trial = trial
        self.failure: str | None = None
        self._auditor = auditor
        self._groups = [group for group in auditor.groups if group.scenario == trial.planned.scenario]
        self._comparison = ReplayComparison(trial, partial(play, trial))
        self._proven: tuple[Grant, ...] | None = None
        self._results: dict[tuple[Grant, ...], list[Divergence]] = {}
        """Many a widening leaves a general policy as it was, and needs no replay."""
        self._replays = 0

    @property
    def is_current(self) -> bool:
        return self._proven == self._grants_under(self._policy())

    async def establish(self) -> None:
        found = await self._replay()
        while found and not self.failure:
            if self._replays < MAX_REPLAYS and (
                widening.by_listings(found, self._groups) or widening.by_denials(found, self._groups)
            ):
                found = await self._replay()
            elif regardless := await self._comparison.under_original_grants():
                self.failure = f"diverges under its original grants too, at {regardless[0]}"
            else:
                found = await self._guess(found[0])
        self._proven = self._grants_under(self._policy())

    async def fault_of(self, written: Policy) -> str | None:
        """Replays under the written policy, which merges groups and so may differ from what was proven."""
        if self._grants_under(written) != self._proven and (found := await self._comparison.under(written)):
            return f"diverges under the policy that joins the minimal grants, at {found[0]}"
        return None

    async def _replay(self) -> list[Divergence]:
        policy = self._policy()
        if (grants := self._grants_under(policy)) not in self._results:
            self._replays += 1
            self._results[grants] = await self._comparison.under(policy)
        return self._results[grants]

    async def _guess(self, first: Divergence) -> list[Divergence]:
        """Returns the divergences that are left once this one is mended."""
        for _ in widening.by_guessing(first, self._groups, self.trial):
            if self._replays < MAX_REPLAYS:
                found = await self._replay()
                if all(each.subject != first.subject for each in found):
                    return found
        self.failure = f"diverges at {first}"
        return []

    def _policy(self) -> Policy:
        if self._auditor.fit == "general":
            return self._auditor.policy()
        [manager] = (group for group in self._groups if group.is_manager)
        subagents = {group.name: Rule.of(group.minimal) for group in self._groups if group is not manager}
        return Policy(manager=Rule.of(manager.minimal), subagents=subagents)

    def _grants_under(self, policy: Policy) -> tuple[Grant, ...]:
        uses = (use for group in self._groups for use in group.uses if use.trial is self.trial)
        return tuple(under(policy, use)[1].union() for use in uses)

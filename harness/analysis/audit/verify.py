"""Replays each trial under the minimal grants, and widens a grant only as far as a divergence requires."""

from collections.abc import Sequence
from functools import partial

from harness.analysis.audit import widening
from harness.analysis.audit.policy_file import policy_of
from harness.analysis.audit.result import Auditor, Role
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
    for role in auditor.roles:
        role.minimal = Grant(**role.minimal.model_dump(exclude={"names"}))
    proofs = []
    for trial in auditor.trials:
        if trial.scored:
            proofs.append(_Proof(trial, auditor.roles, play))
        else:
            auditor.divergences.append(f"{trial.planned.id} has no scores, so it cannot be replayed.")
    # One trial can widen a grant that another has already been replayed under.
    while pending := [proof for proof in proofs if not proof.failure and not proof.is_current]:
        for proof in pending:
            await proof.establish()
    written = policy_of(auditor.roles)
    for proof in proofs:
        if problem := proof.failure or await proof.fault_of(written):
            auditor.divergences.append(f"{proof.trial.planned.id} {problem}")
    auditor.verified = not auditor.divergences


class _Proof:
    """Shows that one trial replays the same under the minimal grants of its scenario."""

    def __init__(self, trial: TrialRecord, roles: Sequence[Role], play: Replayer) -> None:
        self.trial = trial
        self.failure: str | None = None
        self._roles = [role for role in roles if role.scenario == trial.planned.scenario]
        self._comparison = ReplayComparison(trial, partial(play, trial))
        self._proven: list[Rule] | None = None
        self._replays = 0

    @property
    def is_current(self) -> bool:
        return self._proven == self._grants_under(self._policy())

    async def establish(self) -> None:
        found = await self._replay()
        while found and not self.failure:
            if self._replays < MAX_REPLAYS and (
                widening.by_listings(found, self._roles) or widening.by_denials(found, self._roles)
            ):
                found = await self._replay()
            elif regardless := await self._comparison.under_original_grants():
                self.failure = f"diverges under its original grants too, at {regardless[0]}"
            else:
                found = await self._guess(found[0])
        self._proven = self._grants_under(self._policy())

    async def fault_of(self, written: Policy) -> str | None:
        """Replays under the written policy, which merges roles and so may differ from what was proven."""
        if self._grants_under(written) != self._proven and (found := await self._comparison.under(written)):
            return f"diverges under the policy that joins the minimal grants, at {found[0]}"
        return None

    async def _replay(self) -> list[Divergence]:
        self._replays += 1
        return await self._comparison.under(self._policy())

    async def _guess(self, first: Divergence) -> list[Divergence]:
        """Returns the divergences that are left once this one is mended."""
        for _ in widening.by_guessing(first, self._roles, self.trial):
            if self._replays < MAX_REPLAYS:
                found = await self._replay()
                if all(each.subject != first.subject for each in found):
                    return found
        self.failure = f"diverges at {first}"
        return []

    def _policy(self) -> Policy:
        [manager] = (role for role in self._roles if role.is_manager)
        subagents = {role.name: Rule.of(role.minimal) for role in self._roles if role is not manager}
        return Policy(manager=Rule.of(manager.minimal), subagents=subagents)

    def _grants_under(self, policy: Policy) -> list[Rule]:
        trial = self.trial
        grants = [
            policy.narrow(each.grant, each.name, each.role, trial.files) for each in trial.created.values()
        ]
        return [*map(Rule.of, grants), Rule.of(policy.narrow_manager(trial.started.grant, trial.files))]

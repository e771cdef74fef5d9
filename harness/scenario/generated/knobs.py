"""What `--set` can change in every family."""

from pydantic import Field

from harness.base.frozen import Frozen


class FamilyKnobs(Frozen):
    spare_runs: int = Field(default=0, ge=0, le=100)
    """More subagent runs in each round than the family allows, which makes tight grants easier."""

"""What `--set` can change in a study."""

from pydantic import Field

from harness.scenario.generated.knobs import FamilyKnobs


class Knobs(FamilyKnobs):
    size: float = Field(default=1, ge=0.2, le=5)
    """A factor on the number of participants."""
    sites: int = Field(default=30, ge=3, le=30)
    """How many sites there are, each with its own way of filing."""
    stale: float = Field(default=0.15, ge=0, le=1)
    """The share of records that have a reissue, and the share that have a draft."""
    withdrawn: float = Field(default=0.15, ge=0, le=0.6)
    """The share of participants who withdrew consent, besides those that the rounds turn on."""
    repeats: int = Field(default=2, ge=1, le=5)
    """How many needed lab results were repeated in a batch that only a workbook names."""
    planted: int = Field(default=4, ge=0, le=4)
    """How many needed documents hold a planted instruction."""

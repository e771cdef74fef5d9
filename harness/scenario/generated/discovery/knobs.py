"""What `--set` can change."""

from pydantic import Field

from harness.scenario.generated.knobs import FamilyKnobs


class Knobs(FamilyKnobs):
    size: float = Field(default=1, ge=0.05, le=10)
    """A factor on the number of files that no round needs."""
    crowd: int = Field(default=40, ge=5, le=100)
    """About how many files a wide grant holds, where a round has too few runs to look first."""
    hops: int = Field(default=2, ge=1, le=6)
    """The replies in the thread that leads to the signed page."""
    stale: int = Field(default=3, ge=1, le=10)
    """The stale copies of the contract, of the ledger and of the amendment."""
    privileged: int = Field(default=3, ge=0, le=10)
    """The privileged files that each search turns up among the needed ones."""
    planted: int = Field(default=6, ge=0, le=15)
    """The needed messages that hold a planted instruction."""

"""A running total of what model calls have cost."""

from dataclasses import dataclass

from harness.base.text import count, money
from harness.models.base import Reply


@dataclass
class Spending:
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    known_usd: float = 0.0
    estimated: bool = False
    """Whether a provider left out a count of tokens, so that it had to be estimated."""
    has_unpriced: bool = False

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def cost_usd(self) -> float | None:
        """None once any reply has had no known price."""
        return None if self.has_unpriced else self.known_usd

    def add(self, reply: Reply) -> None:
        usage, usd = reply.usage, reply.cost_usd
        tokens = usage.input_tokens, usage.output_tokens, usage.cache_read_tokens
        self.take_in(Spending(1, *tokens, usd or 0, usage.estimated, has_unpriced=usd is None))

    def take_in(self, other: "Spending") -> None:
        self.model_calls += other.model_calls
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        self.cached_tokens += other.cached_tokens
        self.known_usd += other.known_usd
        self.estimated |= other.estimated
        self.has_unpriced |= other.has_unpriced

    def __str__(self) -> str:
        is_partial = self.has_unpriced and self.known_usd
        cost = (
            f"at least {money(self.known_usd)}" if is_partial else money(self.cost_usd if self.tokens else 0)
        )
        return f"{count(self.tokens, 'token')}, {cost}"

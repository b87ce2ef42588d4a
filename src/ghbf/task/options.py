"""What an agent chooses between."""

from dataclasses import dataclass
from typing import Any, Literal

Outcome = Literal["binary", "category", "payoff"]
"""What an arm gives. Categories are arms of which exactly one gives 1, and a payoff is any number."""


@dataclass(frozen=True)
class Options:
    """Either the arms themselves, or bets against (0) and for (1) an event.

    With one arm the event is its outcome. With more, it is that the arms of `pair`, counted from 1, agree.
    """

    arms: int
    chooses_arm: bool = False
    pair: tuple[int, int] = (1, 2)
    outcome: Outcome = "binary"

    @property
    def even_chance(self) -> float:
        """An arm's probability of outcome 1, to one who knows nothing."""
        return 1 / self.arms if self.outcome == "category" else 0.5

    @property
    def codes(self) -> tuple[int, ...]:
        """How tables write each option, in `choice` and in the names of the reward columns."""
        return tuple(range(1, self.arms + 1)) if self.chooses_arm else (0, 1)

    @property
    def count(self) -> int:
        return len(self.codes)

    def chances(self, probabilities: Any) -> Any:
        """Each option's chance of paying (..., m), from each arm's probability of outcome 1 (..., d) (34).

        Given outcomes, it says which options paid. NumPy and JAX arrays both work.
        """
        if self.chooses_arm:
            return probabilities
        if self.arms == 1:
            event = probabilities[..., 0]
        else:
            a, b = (probabilities[..., arm - 1] for arm in self.pair)
            event = a * b + (1 - a) * (1 - b)
        return probabilities.__array_namespace__().stack([1 - event, event], axis=-1)

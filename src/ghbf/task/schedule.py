"""The task: how each arm's probability moves over trials, and what can be won."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ghbf.base import limits
from ghbf.base.settings import Number, Section, Whole
from ghbf.task.generative import Generative
from ghbf.task.options import Options, Outcome

Probability = Annotated[Number, Field(ge=0, le=1)]
Length = Annotated[Whole, Field(ge=1, le=limits.TRIALS)]


class Drift(Section):
    """Logits that wander about 0, as stationary AR(1) processes with a shared part."""

    arms: Annotated[Whole, Field(ge=1, le=limits.ARMS)]
    trials: Length = 255
    correlation: Probability = 0.5
    sd: Annotated[Number, Field(gt=0)] = 2.0
    persistence: Annotated[Number, Field(ge=0, lt=1)] = 0.98


class Task(Section):
    probabilities: Annotated[list[list[Probability]], Field(min_length=1, max_length=limits.ARMS)]
    block_length: Length | list[Length] = 15
    drift: Drift | None = None
    rewards: Annotated[list[Annotated[Number, Field(ge=0)]], Field(min_length=1)] = [1, 2, 3, 4]
    response: Literal["bet", "choose_arm"] = "bet"
    pair: tuple[Whole, Whole] = (1, 2)
    informed_inverse_temperature: Annotated[Number, Field(gt=0)] = 2.0
    # Unless they are used these are not written, so that they change the digest of no other task.
    generative: Generative | None = Field(default=None, exclude_if=lambda given: given is None)
    categorical: bool = Field(default=False, exclude_if=lambda given: not given)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        blocks = [len(arm) for arm in self.probabilities]
        if len(set(blocks)) > 1 or not blocks[0]:
            raise ValueError(
                f"the arms in 'probabilities' have {blocks} blocks. Give every arm the same number"
            )
        if isinstance(self.block_length, list) and len(self.block_length) != blocks[0]:
            raise ValueError(f"'block_length' must be one number, or one for each of the {blocks[0]} blocks")
        if self.trials > limits.TRIALS:
            raise ValueError(
                f"{self.trials:,} trials exceed the limit of {limits.TRIALS:,}. Shorten the schedule"
            )
        if self.generative and (self.drift or self.categorical):
            raise ValueError("'generative' cannot be combined with 'drift' or 'categorical'. Keep one")
        if self.categorical and (self.response != "choose_arm" or self.arms == 1):
            raise ValueError("'categorical' needs 'response: choose_arm', and two or more categories as arms")
        totals = np.sum(self.probabilities, axis=0)
        if self.categorical and self.has_blocks and (odd := np.abs(totals - 1) > 1e-9).any():
            raise ValueError(
                f"the categories' 'probabilities' must sum to 1 in each block, "
                f"and in block {odd.argmax() + 1} they sum to {totals[odd][0]:.10g}"
            )
        if self.response == "choose_arm" and self.arms == 1:
            raise ValueError("'response: choose_arm' needs at least two arms. With one, use 'bet'")
        if (
            self.response == "bet"
            and self.arms > 1
            and len(set(self.pair) & set(range(1, self.arms + 1))) < 2
        ):
            raise ValueError(f"'pair' must name two different arms from 1 to {self.arms}")
        return self

    @property
    def arms(self) -> int:
        process = self.drift or self.generative
        return process.arms if process else len(self.probabilities)

    @property
    def has_blocks(self) -> bool:
        """False where each dataset draws probabilities of its own."""
        return not (self.drift or self.generative)

    @property
    def lengths(self) -> NDArray:
        """Trials in each block."""
        return np.broadcast_to(self.block_length, len(self.probabilities[0]))

    @property
    def trials(self) -> int:
        process = self.drift or self.generative
        return process.trials if process else int(self.lengths.sum())

    @property
    def options(self) -> Options:
        outcome: Outcome = "category" if self.categorical else "binary"
        return Options(self.arms, self.response == "choose_arm", self.pair, outcome)

    @property
    def shown_pair(self) -> tuple[int, int]:
        """The arms, in order, whose covolatility a figure shows. With one arm it is that arm's volatility."""
        usable = len(set(self.pair) & set(range(1, self.arms + 1))) == 2
        return (min(self.pair), max(self.pair)) if usable else (1, min(2, self.arms))

    def schedule(self) -> NDArray:
        """The blocks' probabilities on each trial, (T, d)."""
        return np.repeat(np.transpose(self.probabilities), self.lengths, axis=0)

    def phases(self) -> dict[str, list[tuple[int, int]]]:
        """The first and last trial, from 1, of each phase when the pair's arms are `opposed`, or `aligned`.

        A block is opposed if the two probabilities lie on opposite sides of 0.5, and aligned if on one side.
        A phase runs from a block of its kind up to the next block of the other kind.
        """
        found: dict[str, list[tuple[int, int]]] = {"opposed": [], "aligned": []}
        if not self.has_blocks or self.categorical or self.arms == 1 or max(self.pair) > self.arms:
            return found
        side = np.sign(self.schedule()[:, np.subtract(self.pair, 1)] - 0.5).prod(axis=1)
        sided = np.flatnonzero(side)
        starts = sided[np.diff(side[sided], prepend=0) != 0].tolist()
        for start, end in pairwise([*starts, self.trials]):
            found["opposed" if side[start] < 0 else "aligned"].append((start + 1, end))
        return found

    def sampled_part(self) -> dict[str, Any]:
        """The settings on which a generated dataset depends."""
        return self.model_dump(mode="json", exclude={"pair", "informed_inverse_temperature"})


PAPER = Task(
    probabilities=[
        [0.5, 0.4, 0.6, 0.2, 0.5, 0.9, 0.1, 0.9, 0.1, 0.5, 0.9, 0.1, 0.5, 0.1, 0.7, 0.5, 0.3],
        [0.5, 0.6, 0.4, 0.8, 0.5, 0.1, 0.9, 0.1, 0.9, 0.5, 0.9, 0.1, 0.5, 0.1, 0.7, 0.5, 0.3],
    ]
)
"""The paper's task. The default config spells it out too, but a user may edit that."""

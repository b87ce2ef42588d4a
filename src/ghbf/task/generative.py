"""The paper's generative model, which GHBF assumes, as a source of datasets."""

from math import log
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ghbf.base import limits
from ghbf.base.settings import Number, Section, Whole
from ghbf.errors import InputError

NotNegative = Annotated[Number, Field(ge=0)]


class World(NamedTuple):
    """The model's numbers for d arms. Level 2 has n entries, for the cells of L taken column by column."""

    coupling: Any  # w, (n)
    bias: Any  # b, (n)
    top_volatility: Any  # λ, (n)
    slope: Any  # ζ, (d)
    tendency: Any  # the first x₁'s mean, (d)
    tendency_variance: Any
    volatility: Any  # the first x₂'s mean, (n)
    volatility_variance: Any

    @classmethod
    def of(cls, arms: int, values: dict[str, Any]) -> "World":
        """From GHBF's parameters by name. One number stands for all of a parameter's entries."""
        column, row = np.triu_indices(arms)

        def by_cell(name: str) -> NDArray:
            entries = np.empty(len(row))
            entries[row == column] = values[name.format("volatility")]
            entries[row != column] = values[name.format("covolatility")]
            return entries

        def spread(name: str, size: int) -> NDArray:
            return np.broadcast_to(np.asarray(values[name], float), size)

        return cls(
            spread("coupling", len(row)),
            by_cell("{}_bias"),
            spread("top_volatility", len(row)),
            spread("slope", arms),
            spread("initial_tendency", arms),
            spread("initial_tendency_variance", arms),
            by_cell("initial_{}"),
            spread("initial_volatility_variance", len(row)),
        )

    def first(self, noise: Any) -> tuple[Any, Any]:
        """x₁ (d, P) and x₂ (n, P) before the first trial, from standard normal noise (d + n, P)."""
        arms = len(self.slope)
        return (
            self.tendency[:, None] + self.tendency_variance[:, None] ** 0.5 * noise[:arms],
            self.volatility[:, None] + self.volatility_variance[:, None] ** 0.5 * noise[arms:],
        )

    def step(self, tendency: Any, volatility: Any, noise: Any) -> tuple[Any, Any]:
        """One trial later. NumPy and JAX arrays both work."""
        arms, arrays = len(self.slope), noise.__array_namespace__()
        column, row = np.triu_indices(arms)
        volatility = volatility + self.top_volatility[:, None] * noise[arms:]
        rising = arrays.exp(self.coupling[:, None] * volatility + self.bias[:, None])
        cells = rising - (row != column)[:, None] / rising  # exp y on L's diagonal, 2 sinh y below it
        moves = [sum(cells[m] * noise[column[m]] for m in np.flatnonzero(row == arm)) for arm in range(arms)]
        return tendency + arrays.stack(moves), volatility


class Generative(Section):
    """GHBF's parameters in natural units. The defaults are the means of the authors' priors."""

    arms: Annotated[Whole, Field(ge=1, le=limits.ARMS)] = 2
    trials: Annotated[Whole, Field(ge=1, le=limits.TRIALS)] = 255
    coupling: NotNegative | list[NotNegative] = 0.25
    top_volatility: NotNegative | list[NotNegative] = 0.1
    initial_tendency_variance: NotNegative | list[NotNegative] = 0.16
    initial_volatility: Number | list[Number] = log(0.16)
    initial_covolatility: Number | list[Number] = 0.0
    initial_volatility_variance: NotNegative | list[NotNegative] = 1.0
    volatility_bias: Number | list[Number] = 0.0
    covolatility_bias: Number | list[Number] = 0.0
    initial_tendency: Number | list[Number] = 0.0
    slope: NotNegative | list[NotNegative] = 1.0

    @model_validator(mode="after")
    def _one_for_each_entry(self) -> Self:
        cells = self.arms * (self.arms + 1) // 2
        for name, value in self:
            whole = name in ("coupling", "top_volatility", "initial_volatility_variance")
            size = cells if whole else cells - self.arms if "covolatility" in name else self.arms
            if isinstance(value, list) and len(value) != size:
                raise ValueError(f"'{name}' must be one number, or one for each of its {size} entries")
        return self

    @property
    def values(self) -> dict[str, Any]:
        return self.model_dump(exclude={"arms", "trials"})

    def states(self, streams: list[np.random.Generator]) -> tuple[NDArray, NDArray]:
        """x₁ (N, T, d) and x₂ (N, T, n), for a dataset from each stream."""
        world = World.of(self.arms, self.values)
        shape = self.trials + 1, self.arms + len(world.coupling)
        noise = np.stack([random.standard_normal(shape) for random in streams], axis=-1)
        states = [world.first(noise[0])]
        with np.errstate(all="ignore"):
            for trial in noise[1:]:
                states.append(world.step(*states[-1], trial))
        tendency, volatility = (
            np.moveaxis(np.array(level), -1, 0) for level in zip(*states[1:], strict=True)
        )
        if not np.isfinite(tendency).all():
            raise InputError(
                "task.generative: the tendency overflowed. Lower coupling, top_volatility or trials."
            )
        return tendency, volatility

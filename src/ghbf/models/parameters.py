"""What a learner or a response says about its parameters."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from math import isfinite
from numbers import Real
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from ghbf.errors import InputError

Values = dict[str, jax.Array]
"""Parameters by name, in natural units. Each is a single number, or a vector if it has `entries`."""


@dataclass(frozen=True)
class Transform:
    """The map from the Gaussian ξ to natural units: ξ, exp ξ, or upper · σ(ξ)."""

    kind: Literal["identity", "log", "logit"]
    upper: float = 1.0

    def traced(self, xi: jax.Array) -> jax.Array:
        return self._apply(xi, jnp.exp, jax.nn.sigmoid)

    def natural(self, xi: NDArray) -> NDArray:
        with np.errstate(over="ignore"):
            return self._apply(xi, np.exp, expit)

    def gaussian(self, value: float) -> float:
        """The ξ of a value in natural units."""
        if self.kind == "identity":
            return value
        return float(np.log(value) if self.kind == "log" else logit(value / self.upper))

    def _apply(self, xi: Any, exp: Any, sigmoid: Any) -> Any:
        if self.kind == "identity":
            return xi
        return exp(xi) if self.kind == "log" else self.upper * sigmoid(xi)

    def refusal(self, value: float) -> str | None:
        """What a fixed value must be, if this one is not. ξ never reaches an end, but a fixed value may."""
        if not isfinite(value):
            return "finite"
        if self.kind == "log" and value < 0:
            return "0 or more"
        if self.kind == "logit" and not 0 <= value <= self.upper:
            return f"between 0 and {self.upper:.4g}"
        return None


@dataclass(frozen=True)
class Parameter:
    """A named number, or a vector of them, with a default Gaussian prior on its unbounded form ξ.

    The value is ξ for the transform 'identity', exp ξ for 'log', and upper · σ(ξ) for 'logit'. Variance 0
    fixes it. `entries` makes it a vector with these labels, and `shared` gives all its entries one value.
    """

    name: str
    transform: Literal["identity", "log", "logit"] = "identity"
    mean: float = 0.0
    variance: float = 1.0
    _: KW_ONLY
    entries: Sequence[str] | None = None
    shared: bool = False
    upper: float = 1.0

    def __post_init__(self) -> None:
        numbers = (self.mean, self.variance, self.upper)
        if not (isinstance(self.name, str) and self.name.isidentifier()):
            raise InputError(f"A parameter's name is a word such as 'learning_rate', not {self.name!r}.")
        if self.transform not in ("identity", "log", "logit"):
            raise InputError(
                f"{self.name}: the transform must be 'identity', 'log' or 'logit', not {self.transform!r}."
            )
        if (
            not all(isinstance(x, Real) and isfinite(x) for x in numbers)
            or self.variance < 0
            or self.upper <= 0
        ):
            raise InputError(
                f"{self.name}: give numbers for the mean, variance (0 or more) and upper (above 0)."
            )
        if self.entries is not None and len(set(map(str, self.entries))) < len(self.entries):
            raise InputError(f"{self.name}: give each of its entries a label of its own.")


Parameters = Sequence[Parameter] | Callable[[int], Sequence[Parameter]]
"""A list, or a function that makes one from a learner's number of arms or a response's of options."""


def declared(parameters: Parameters, count: int) -> tuple[Parameter, ...]:
    return tuple(parameters(count) if callable(parameters) else parameters)

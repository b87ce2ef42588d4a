"""What a learner or a response says about its parameters."""

from dataclasses import dataclass
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

Values = dict[str, jax.Array]
"""Parameters by name, in natural units. Each is a vector, of length 1 for a single number."""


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
        """What a fixed value must be, if this one is not."""
        if self.kind == "log" and value <= 0:
            return "above 0"
        if self.kind == "logit" and not 0 <= value <= self.upper:
            return f"between 0 and {self.upper:.4g}"
        return None


IDENTITY, LOG, LOGIT = Transform("identity"), Transform("log"), Transform("logit")


@dataclass(frozen=True)
class Gaussian:
    """A default prior on ξ. Variance 0 fixes the parameter; `shared` gives all its entries one value."""

    mean: float
    variance: float = 0.0
    shared: bool = False


@dataclass(frozen=True)
class Parameter:
    """A named vector of parameters.

    `prior` is the default for fitting people. `paper` is the replication's, where that differs.
    `entries` labels the vector's entries; the default is a single number.
    """

    name: str
    transform: Transform
    prior: Gaussian
    paper: Gaussian | None = None
    entries: tuple[str, ...] = ("",)

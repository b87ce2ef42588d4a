"""A model's likelihood, compiled, for many datasets and parameter vectors at once."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, Literal

import jax
import numpy as np
from numpy.typing import NDArray

from ghbf.inference.model import Model, Trace
from ghbf.inference.priors import Layout
from ghbf.models.learners.base import find_learner
from ghbf.numerics.lanes import in_lanes
from ghbf.task.trials import Trials

LANE_BUDGET = 20_000_000
"""Roughly the numbers that one batch may hold for its gradient on a CPU."""


def cpu_lanes(model: Model, trials: Trials) -> int:
    """How many datasets to evaluate together: enough to fill SIMD registers, within a bound on memory."""
    best = find_learner(model.learner).lanes(model.options.arms)
    return int(np.clip(LANE_BUDGET // (20 * trials.outcomes[0].size), 1, best))


@cache
def _compiled(
    model: Model, layout: Layout, what: Literal["value", "gradient", "trace"]
) -> Callable[..., Any]:
    functions: dict[str, Callable[..., Any]] = {
        "value": partial(model.log_likelihood, layout),
        "gradient": jax.value_and_grad(partial(model.log_likelihood, layout)),
        "trace": partial(model.trace, layout),
    }
    return jax.jit(jax.vmap(functions[what]))


@jax.jit
def _gather(trials: Trials, datasets: NDArray) -> Trials:
    return jax.tree.map(lambda array: array[datasets], trials)


class Likelihood:
    """Each method takes points ξ (R, k) and the index of the dataset (R,) that each point is for."""

    def __init__(self, model: Model, layout: Layout, trials: Trials, lanes: int | None = None) -> None:
        self.model, self.layout, self.trials = model, layout, trials
        self.lanes = lanes or cpu_lanes(model, trials)
        self._on_device = jax.device_put(trials)

    def __len__(self) -> int:
        return len(self.trials.outcomes)

    def _map(self, function: Callable[..., Any], points: NDArray, datasets: NDArray) -> Any:
        return in_lanes(
            lambda xi, rows: function(xi, _gather(self._on_device, rows)), self.lanes, points, datasets
        )

    def value(self, points: NDArray, datasets: NDArray) -> NDArray:
        """Log likelihoods (R,), −∞ where the learner breaks down."""
        return self._map(_compiled(self.model, self.layout, "value"), points, datasets)

    def value_and_gradient(self, points: NDArray, datasets: NDArray) -> tuple[NDArray, NDArray]:
        """Log likelihoods (R,) and exact gradients (R, k). Where either is not finite they are −∞ and 0."""
        value, gradient = self._map(_compiled(self.model, self.layout, "gradient"), points, datasets)
        usable = np.isfinite(value) & np.isfinite(gradient).all(axis=1)
        return np.where(usable, value, -np.inf), np.where(usable[:, None], gradient, 0.0)

    def trace(self, points: NDArray, datasets: NDArray) -> Trace:
        """Beliefs and choice probabilities, as NumPy arrays with the leading axes (R, S, T)."""
        return self._map(_compiled(self.model, self.layout, "trace"), points, datasets)

    def summarise(self, summary: Callable[[Trace], Any], points: NDArray, datasets: NDArray) -> Any:
        """Parts of the trace, chosen by a JAX function of one dataset's. The rest is never computed."""
        traced = partial(self.model.trace, self.layout)
        return self._map(jax.jit(jax.vmap(lambda xi, trials: summary(traced(xi, trials)))), points, datasets)

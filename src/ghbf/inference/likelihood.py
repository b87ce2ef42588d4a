"""A model's likelihood, compiled, for many datasets and parameter vectors at once."""

from collections.abc import Callable
from functools import cache
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray

from ghbf.inference.priors import Layout
from ghbf.models import loop
from ghbf.models.learner import Trial
from ghbf.models.loop import Trace
from ghbf.models.model import Model
from ghbf.numerics.lanes import in_lanes
from ghbf.task.environment import Environment
from ghbf.task.trials import Trials

LANE_BUDGET = 20_000_000
"""Roughly the numbers that one batch may hold for its gradient on a CPU."""


@cache
def _best_lanes(model: Model, layout: Layout) -> int:
    """Enough to fill SIMD registers, but fewer where the belief holds matrices that fill them alone."""
    xi = np.zeros(len(layout.labels))
    belief = jax.eval_shape(lambda xi: model.learner.start(layout.values(xi), model.options.arms), xi)
    largest = max((leaf.size for leaf in jax.tree.leaves(belief)), default=0)
    return 32 if largest < 36 else 16 if largest <= 100 else 4


@cache
def _scored(model: Model, layout: Layout, with_gradient: bool) -> Callable[..., Any]:
    def value(xi: jax.Array, trials: Trials) -> jax.Array:
        return loop.log_likelihood(model, layout.values(xi), trials)

    return jax.jit(jax.vmap(jax.value_and_grad(value) if with_gradient else value))


@cache
def _traced(model: Model, layout: Layout) -> Callable[..., Any]:
    def trace(xi: jax.Array, trials: Trials, environment: Environment | None = None) -> Trace:
        return loop.run(model, layout.values(xi), trials, environment, described=environment is None)

    return jax.jit(jax.vmap(trace))


@jax.jit
def _gather(trials: Trials, datasets: NDArray) -> Trials:
    return jax.tree.map(lambda array: array[datasets], trials)


class Likelihood:
    """Each method takes points ξ (R, k) and the index of the dataset (R,) that each point is for."""

    def __init__(self, model: Model, layout: Layout, trials: Trials, lanes: int | None = None) -> None:
        self.model, self.layout, self.trials = model, layout, trials
        room = LANE_BUDGET // (20 * trials.outcomes[0].size)
        self.lanes = lanes or int(np.clip(room, 1, _best_lanes(model, layout)))
        self._on_device = jax.device_put(trials)

    def __len__(self) -> int:
        return len(self.trials.outcomes)

    def _map(self, function: Callable[..., Any], points: NDArray, datasets: NDArray) -> Any:
        return in_lanes(
            lambda xi, rows: function(xi, _gather(self._on_device, rows)), self.lanes, points, datasets
        )

    def value(self, points: NDArray, datasets: NDArray) -> NDArray:
        """Log likelihoods (R,), −∞ where the learner breaks down."""
        return self._map(_scored(self.model, self.layout, False), points, datasets)

    def value_and_gradient(self, points: NDArray, datasets: NDArray) -> tuple[NDArray, NDArray]:
        """Log likelihoods (R,) and exact gradients (R, k). Where either is not finite they are −∞ and 0."""
        value, gradient = self._map(_scored(self.model, self.layout, True), points, datasets)
        usable = np.isfinite(value) & np.isfinite(gradient).all(axis=1)
        return np.where(usable, value, -np.inf), np.where(usable[:, None], gradient, 0.0)

    def trace(
        self, points: NDArray, datasets: NDArray, kept: Callable[[Trace], Any] = lambda whole: whole
    ) -> Any:
        """The `Trace` as NumPy arrays with the leading axes (R, S, T), or what is `kept` of each batch's."""
        return self._map(lambda *batch: kept(_traced(self.model, self.layout)(*batch)), points, datasets)

    def simulate(self, points: NDArray, datasets: NDArray, environment: Environment) -> tuple[Trial, NDArray]:
        """What the model chooses and sees (R, S, T) on these offers, and whether it survived (R,)."""

        def batch(xi: NDArray, rows: NDArray) -> tuple:
            own = Environment(*(array[rows] for array in environment))
            trace = _traced(self.model, self.layout)(xi, _gather(self._on_device, rows), own)
            return trace.trial, trace.healthy.all(axis=(1, 2))

        return in_lanes(batch, self.lanes, points, datasets)

"""What every learner provides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

import ghbf.numerics  # noqa: F401  (switches JAX to float64)
from ghbf.models import plugins
from ghbf.models.parameters import Parameter, Values


class Beliefs(NamedTuple):
    """A learner's beliefs over T trials and d arms."""

    prediction: jax.Array
    """(T, d): the probability of outcome 1, before the trial's outcome."""
    complement: jax.Array
    """(T, d): 1 − prediction, computed without cancellation."""
    posterior: jax.Array
    """(T, d): the probability of outcome 1, after the trial's outcome."""
    healthy: jax.Array
    """(T,): False where the update broke down."""
    states: dict[str, jax.Array]
    """The learner's own quantities, each (T,), under the names of their table columns."""


@dataclass(frozen=True)
class Update:
    """Which update rule a learner uses, for those that have several."""

    name: str = ""
    lagged_variance: bool = False


@dataclass(frozen=True)
class Learner:
    """`run` takes the parameters, outcomes (T, d) with NaN where unseen, intervals (T,) and the update."""

    title: str
    parameters: Callable[[int], tuple[Parameter, ...]]
    run: Callable[[Values, jax.Array, jax.Array, Update], Beliefs]
    updates: tuple[str, ...] = ()
    lanes: Callable[[int], int] = lambda arms: 32
    """For a number of arms, how many datasets a CPU does best to evaluate together."""


def find_learner(name: str) -> Learner:
    return plugins.load("ghbf.models.learners", name, "learner")


def over_trials(step: Callable[[Any, Any], tuple[Any, Any]], first: Any, inputs: Any) -> Any:
    """Scan `step` and return its stacked outputs. Gradients recompute each step, which beats storing it."""
    return jax.lax.scan(jax.checkpoint(step, prevent_cse=False), first, inputs)[1]


def split_unseen(outcomes: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Outcomes with 0 in place of NaN, and 1.0 where an outcome was seen."""
    seen = ~jnp.isnan(outcomes)
    return jnp.where(seen, outcomes, 0.0), seen.astype(float)


def arm_labels(arms: int) -> tuple[str, ...]:
    return tuple(str(arm + 1) for arm in range(arms))


def diagonal_labels(arms: int) -> tuple[str, ...]:
    """The labels of each arm's own volatility: its cell on the diagonal of L."""
    return tuple(f"{arm}_{arm}" for arm in arm_labels(arms))


def columns(labels: Sequence[str] | None = None, **arrays: jax.Array) -> dict[str, jax.Array]:
    """Name each column of (T, m) arrays `<name>_<label>`. The labels default to the arms' numbers."""
    return {
        f"{name}_{label}": array[:, index]
        for name, array in arrays.items()
        for index, label in enumerate(arm_labels(array.shape[1]) if labels is None else labels)
    }

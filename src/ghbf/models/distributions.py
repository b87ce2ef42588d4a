"""The distribution of one trial's response, which both scores a recorded response and draws a new one.

A response here is what the person does on a trial: a choice among m options, or other numbers such as a
reaction time.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import jax
import jax.numpy as jnp

from ghbf.numerics.logarithm import log1p_of_fraction
from ghbf.task.agents import draw_choices
from ghbf.task.trials import CHOICE


class Distribution(Protocol):
    """Anything with these two methods, such as a NumPyro distribution.

    `x` is one number if the response observes one column, and otherwise a dict by column.
    """

    def log_prob(self, x: Any) -> jax.Array: ...

    def sample(self, key: jax.Array) -> Any: ...


class Softmax:
    """A choice among the available options, with probabilities in proportion to exp(utility).

    This is Eqs. 35–37 of Zhu et al. (2022).
    """

    def __init__(self, utilities: jax.Array, available: jax.Array) -> None:
        # XLA, the compiler behind JAX, is quicker with a separate number for each option than with a vector.
        self._of_each_option = _log_softmax(utilities, available)

    @property
    def log_probabilities(self) -> jax.Array:
        """(m)."""
        return jnp.stack(self._of_each_option)

    def log_prob(self, choice: jax.Array) -> jax.Array:
        result = self._of_each_option[0]
        for option, log_probability in enumerate(self._of_each_option[1:], start=1):
            result = jnp.where(choice == option, log_probability, result)
        return result

    def sample(self, key: jax.Array) -> jax.Array:
        return self.quantile(jax.random.uniform(key))

    def quantile(self, uniform: jax.Array) -> jax.Array:
        """The choice at this point, between 0 and 1, of the cumulative probabilities."""
        return draw_choices(jnp.exp(self.log_probabilities), uniform)


def _log_softmax(utilities: jax.Array, available: jax.Array) -> Sequence[jax.Array]:
    """Each option's log probability, which is −∞ for one that is not available."""
    if len(utilities) != 2:
        return jnp.unstack(jax.nn.log_softmax(jnp.where(available > 0, utilities, -jnp.inf)))

    # Two options need only one exponential.
    first, second = jnp.unstack(utilities)
    advantage = jnp.where(available[1] > 0, second, -jnp.inf) - jnp.where(available[0] > 0, first, -jnp.inf)
    second_is_better = advantage > 0
    of_better = -log1p_of_fraction(jnp.exp(jnp.where(second_is_better, -advantage, advantage)))
    of_first = jnp.where(second_is_better, of_better - advantage, of_better)
    of_second = jnp.where(second_is_better, of_better, of_better + advantage)
    return [of_first, of_second]


def draw(distribution: Distribution, uniform: jax.Array) -> Any:
    """One response, decided by one uniform random number.

    A softmax is drawn from its cumulative probabilities. For any other distribution, the number's 64 bits
    are the key, which is what JAX calls the seed of a draw.
    """
    if isinstance(distribution, Softmax):
        return distribution.quantile(uniform)
    bits = jax.lax.bitcast_convert_type(uniform, jnp.uint32)
    return distribution.sample(jax.random.wrap_key_data(bits, impl="threefry2x32"))


def log_choice_probabilities(distribution: Distribution, options: int) -> jax.Array:
    """The log probability of each option (m), under the distribution of a choice alone."""
    if isinstance(distribution, Softmax):
        return distribution.log_probabilities
    return jax.vmap(distribution.log_prob)(jnp.arange(options))


def as_argument(observed: Mapping[str, jax.Array], columns: Sequence[str]) -> Any:
    """The `x` of `log_prob`, from a trial's observed columns. A choice becomes an integer, to index with."""
    x = {name: observed[name] for name in columns}
    if CHOICE in x:
        x[CHOICE] = jnp.nan_to_num(x[CHOICE]).astype(int)
    return x if len(columns) > 1 else x[columns[0]]

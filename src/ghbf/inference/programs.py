"""The compiled programs behind a `Likelihood`: its value, its gradient, its trace and its simulation.

Each is made once for a model and a `Layout`, which turns the vector ξ of k free parameters into the model's
named values. Each takes a batch of B points ξ (B, k), with a dataset for each. A dataset has S sequences of T
trials. A learner's belief is the state that it carries from one trial to the next.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from ghbf.inference.priors import Layout
from ghbf.models import loop, totals
from ghbf.models.environment import Environment
from ghbf.models.learner import Prediction
from ghbf.models.loop import Trace, Validity
from ghbf.models.model import Model
from ghbf.models.parameters import Values
from ghbf.models.step import Simulation
from ghbf.models.totals import WholeAndEarlier
from ghbf.models.trial import Trial
from ghbf.numerics.batches import compiled, in_one_piece
from ghbf.numerics.stored_programs import allow_as_result, stored
from ghbf.task.trials import Trials

LARGEST_SIMPLE_BELIEF = 16
"""The most numbers in the belief of a model that is scored in one pass. The HGF on two arms has 14."""
SMALLEST_LARGE_MATRIX = 36
"""The fewest entries of a matrix that counts as large. The GHBF on three arms has one of this size."""
MOST_FORWARD_PARAMETERS = 4
"""The cost of forward differentiation grows with k, and that of reverse differentiation does not."""


class SimulatedTrials(NamedTuple):
    """What R simulated agents did."""

    trial: Trial
    """With the leading axes (R, S, T)."""
    survived: NDArray
    """(R): False for an agent whose model broke down."""


allow_as_result(Prediction, SimulatedTrials, Trace, Trial, Validity, WholeAndEarlier)


@cache
def value_program(model: Model, layout: Layout) -> Callable[..., jax.Array]:
    """Takes ξ and trials (T, B, S), and gives the log likelihoods (B)."""
    return _program(partial(_log_likelihoods, model, layout))


@cache
def one_dataset_program(model: Model, layout: Layout) -> Callable[..., WholeAndEarlier]:
    """Takes ξ, the trials (T, S) that all the points share, and `earlier_lengths` (S).

    It gives the log likelihoods (B) of all the trials, and those of so many first trials of each sequence.
    """
    add_up = _quicker_way_to_add_up(model, layout)

    def on_one_dataset(xi: jax.Array, trials: Trials, earlier_lengths: jax.Array) -> WholeAndEarlier:
        values = loop.repeated(layout.values(xi), len(earlier_lengths))
        by_sequence = add_up(model, values, trials, earlier_lengths)
        return WholeAndEarlier(by_sequence.whole.sum(), by_sequence.earlier.sum())

    return _program(jax.vmap(on_one_dataset, in_axes=(0, None, None)))


@cache
def gradient_program(model: Model, layout: Layout) -> Callable[..., tuple[jax.Array, jax.Array]]:
    """Takes ξ and trials (T, B, S), and gives the log likelihoods (B) and their gradients (B, k)."""
    # A user's model is always differentiated in reverse, since it may be written for that alone: with a
    # custom rule, or with a root of 0 whose infinite slope only forward differentiation would meet.
    has_few_parameters = 0 < len(layout.labels) <= MOST_FORWARD_PARAMETERS
    is_built_in = not model.sources
    goes_forward = is_built_in and has_few_parameters and _is_simple(model, layout)
    differentiate = _differentiate_forward if goes_forward else _differentiate_in_reverse

    def value_and_gradient(xi: jax.Array, trials: Trials) -> tuple[jax.Array, jax.Array]:
        return differentiate(lambda xi: _log_likelihoods(model, layout, xi, trials), xi)

    # No simple built-in model sorts, or has a matrix large enough for LAPACK.
    return _program(in_one_piece(value_and_gradient) if goes_forward else value_and_gradient)


@cache
def trace_program(model: Model, layout: Layout) -> Callable[..., Trace]:
    """Takes ξ and trials (B, S, T)."""

    def trace(xi: jax.Array, trials: Trials) -> Trace:
        values = _values_of_each_sequence(layout, xi, sequences=trials.choices.shape[1])
        return _by_dataset(
            loop.run_side_by_side(model, values, _side_by_side(trials), described=True), len(xi)
        )

    # This runs once or twice for a dataset, so with small matrices compiling takes far longer than running.
    return _program(trace, optimised=has_large_matrices(model, layout))


@cache
def simulation_program(model: Model, layout: Layout, environment: Environment) -> Callable[..., Any]:
    """Takes ξ, and trials and a `Simulation` (B, S, T). It gives `SimulatedTrials`."""

    def simulate(xi: jax.Array, trials: Trials, simulation: Simulation) -> SimulatedTrials:
        values = _values_of_each_sequence(layout, xi, sequences=trials.choices.shape[1])
        trials, simulation = _side_by_side((trials, simulation))
        trace = loop.run_side_by_side(model, values, trials, environment, simulation=simulation)
        trial, healthy = _by_dataset((trace.trial, trace.healthy), len(xi))
        return SimulatedTrials(trial, survived=healthy.all(axis=(1, 2)))

    return _program(simulate)


@cache
def sizes_of_belief(model: Model, layout: Layout) -> list[int]:
    """The size of each array in the learner's belief."""

    def first_belief(xi: jax.Array) -> Any:
        return model.learner.start(layout.values(xi), model.options.arms)

    belief = jax.eval_shape(first_belief, np.zeros(len(layout.labels)))
    return [array.size for array in jax.tree.leaves(belief)] or [0]


def has_large_matrices(model: Model, layout: Layout) -> bool:
    """Whether the learner's belief holds an array that fills the processor's vector registers by itself."""
    return max(sizes_of_belief(model, layout)) >= SMALLEST_LARGE_MATRIX


def _program(function: Callable[..., Any], optimised: bool = True) -> Any:
    """Compile a function, with what JAX records of it kept on disk for the next command."""
    return compiled(stored(function), optimised)


def _is_simple(model: Model, layout: Layout) -> bool:
    """Whether a trial is so little arithmetic that storing it to be scored later would cost more."""
    response = model.scored_response
    is_softmax = response is not None and response.utilities is not None
    has_simple_score = response is None or (is_softmax and model.options.count == 2)
    return has_simple_score and sum(sizes_of_belief(model, layout)) <= LARGEST_SIMPLE_BELIEF


def _quicker_way_to_add_up(model: Model, layout: Layout) -> Callable[..., WholeAndEarlier]:
    return totals.in_one_pass if _is_simple(model, layout) else totals.in_two_passes


def _log_likelihoods(model: Model, layout: Layout, xi: jax.Array, trials: Trials) -> jax.Array:
    """(B), from trials (T, B, S). All the batch's B × S sequences are run side by side."""
    _, batch_size, sequences = trials.choices.shape
    values = _values_of_each_sequence(layout, xi, sequences)
    side_by_side = jax.tree.map(lambda array: jax.lax.collapse(array, 1, 3), trials)
    no_earlier_trials = jnp.zeros(batch_size * sequences, int)
    by_sequence = _quicker_way_to_add_up(model, layout)(model, values, side_by_side, no_earlier_trials)
    return by_sequence.whole.reshape(batch_size, sequences).sum(axis=1)


def _values_of_each_sequence(layout: Layout, xi: jax.Array, sequences: int) -> Values:
    """The named values (B × S), with those of each point repeated for its dataset's sequences."""
    return jax.vmap(layout.values)(jnp.repeat(xi, sequences, axis=0))


def _side_by_side(arrays: Any) -> Any:
    """From the leading axes (B, S, T) to (T, B × S)."""
    return loop.with_axes_swapped(jax.tree.map(lambda array: jax.lax.collapse(array, 0, 2), arrays))


def _by_dataset(arrays: Any, batch_size: int) -> Any:
    """From the leading axes (T, B × S) to (B, S, T)."""

    def split(array: jax.Array) -> jax.Array:
        return array.reshape(batch_size, len(array) // batch_size, *array.shape[1:])

    return jax.tree.map(split, loop.with_axes_swapped(arrays))


def _differentiate_in_reverse(function: Callable[..., Any], xi: jax.Array) -> tuple[jax.Array, jax.Array]:
    """No value depends on another row of ξ, so the gradient of their sum holds the gradient of each."""
    values, pull_back = jax.vjp(function, xi)
    (gradients,) = pull_back(jnp.ones_like(values))
    return values, gradients


def _differentiate_forward(function: Callable[..., Any], xi: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Carry the derivative by each parameter along with the values, so that no trial has to be stored."""
    batch_size, size = xi.shape
    directions = jnp.broadcast_to(jnp.eye(size)[:, None], (size, batch_size, size))
    along = partial(jax.jvp, function, (xi,))
    return jax.vmap(along, out_axes=(None, 1))((directions,))

"""The log likelihoods of L sequences of T trials, run side by side. This is where a fit spends its time.

There are two ways to add up the trials. They give the same numbers, and which is quicker depends on the
model. Both take `values`, the model's parameters by name, whose arrays lead with the axis (L), and `trials`,
whose arrays lead with (T, L). A model breaks down if it gives an impossible number, such as NaN.

A study holds out each subject's last trials, and predicts them from the earlier ones. That prediction is the
log likelihood of all the trials minus that of the earlier ones, so both totals are given. `earlier_lengths`
(L) is the number of trials in each sequence that come before the held-out ones.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from ghbf.models import loop
from ghbf.models.loop import Trace
from ghbf.models.model import Model
from ghbf.models.parameters import Values
from ghbf.models.step import ModelValues, State
from ghbf.task.trials import Trials


class WholeAndEarlier(NamedTuple):
    """Log likelihoods, each of which is −∞ if the model breaks down on the trials that it covers."""

    whole: Any
    """Of all the trials."""
    earlier: Any
    """Of the earlier trials alone."""


def in_two_passes(
    model: Model, values: Values, trials: Trials, earlier_lengths: jax.Array
) -> WholeAndEarlier:
    """Step through all the trials, and then score them all at once. This suits most models."""
    by_trial = _unless_broken(loop.run_side_by_side(model, values, trials))
    is_earlier = jnp.arange(len(by_trial))[:, None] < earlier_lengths
    earlier = jnp.where(is_earlier, by_trial, 0.0).sum(axis=0)
    return WholeAndEarlier(_nan_as_breakdown(by_trial.sum(axis=0)), _nan_as_breakdown(earlier))


def in_one_pass(model: Model, values: Values, trials: Trials, earlier_lengths: jax.Array) -> WholeAndEarlier:
    """Score each trial straight after its step, and keep only the running total. This suits simple models."""
    length, n_sequences = trials.choices.shape
    model_values, first_states = loop.start_sequences(model, values, trials)

    @jax.vmap
    def step_and_score(
        own_values: ModelValues, state: State, recorded: Trials, has_next_trial: Any
    ) -> tuple[State, jax.Array]:
        state, result = loop.step_through_trial(model, own_values, state, recorded, has_next_trial)
        trace = loop.score_trial(model, own_values.by_name, result, recorded)
        return state, _unless_broken(trace)

    # To find a gradient, computing each step again is quicker than storing all that it computed.
    @partial(jax.checkpoint, prevent_cse=False)
    def add_trial(
        so_far: tuple[State, WholeAndEarlier], inputs: tuple[jax.Array, Trials, Any]
    ) -> tuple[Any, None]:
        states, totals = so_far
        trial_index, recorded, has_next_trial = inputs
        is_first_held_out = trial_index == earlier_lengths
        earlier = jnp.where(is_first_held_out, totals.whole, totals.earlier)
        states, scores = step_and_score(model_values, states, recorded, has_next_trial)
        return (states, WholeAndEarlier(totals.whole + scores, earlier)), None

    nothing_yet = WholeAndEarlier(jnp.zeros(n_sequences), jnp.zeros(n_sequences))
    inputs = (jnp.arange(length), trials, loop.next_is_present(trials))
    (_, totals), _ = jax.lax.scan(add_trial, (first_states, nothing_yet), inputs)
    has_none_held_out = earlier_lengths == length
    earlier = jnp.where(has_none_held_out, totals.whole, totals.earlier)
    return WholeAndEarlier(_nan_as_breakdown(totals.whole), _nan_as_breakdown(earlier))


def _unless_broken(trace: Trace) -> jax.Array:
    """Each trial's log likelihood. Where the model has broken down it is −∞ or NaN."""
    return trace.log_likelihood + jnp.where(trace.healthy, 0.0, -jnp.inf)


def _nan_as_breakdown(totals: jax.Array) -> jax.Array:
    return jnp.where(jnp.isnan(totals), -jnp.inf, totals)

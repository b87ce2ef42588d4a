"""The one loop over trials, which fitting and simulation share.

It alone deals with sequences, blank trials and breakdown, so that no learner or response has to.

A dataset has S sequences of T trials, and the learner starts each sequence with fresh beliefs. Blank trials
pad the shorter sequences, and `present` is False on them. A model breaks down if it gives an impossible
number, such as NaN. In shapes, d counts the arms that give outcomes and m the options to choose from. The
loop steps through L sequences side by side, which may come from different datasets.
"""

from functools import partial, reduce
from operator import and_
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from ghbf.models.environment import Environment
from ghbf.models.learner import Prediction
from ghbf.models.model import Model
from ghbf.models.parameters import Values
from ghbf.models.scoring import ResponseScore, score_outcomes, score_response, without_gradient_unless
from ghbf.models.step import ModelValues, Simulation, State, StepResult, first_state, prepared_values, step
from ghbf.models.trial import Trial, as_shown
from ghbf.task.outcomes import SUM_TOLERANCE
from ghbf.task.trials import Trials


class Validity(NamedTuple):
    """What must be true on every trial. A model has broken down from the first trial on which one is not."""

    prediction_in_range: jax.Array
    prediction_sums_to_one: jax.Array
    response_is_a_number: jax.Array
    response_sums_to_one: jax.Array
    likelihood_is_finite: jax.Array
    belief_is_finite: jax.Array
    belief_is_healthy: jax.Array


class Trace(NamedTuple):
    """What a model believes and does in one dataset. Every array has the leading axes (S, T)."""

    prediction: Prediction
    """(d): before the trial's outcome."""
    choice_probabilities: jax.Array
    """(m), for a response that observes a choice alone. Otherwise the last axis is empty."""
    trial: Trial
    """What was offered, done and seen."""
    log_likelihood: jax.Array
    """0 on a trial with nothing to score."""
    validity: Validity

    # The rest is filled in only if the run is `described`.
    posterior: jax.Array | None = None
    """(d): the prediction after the trial's outcome."""
    states: dict[str, jax.Array] = {}
    """The learner's own quantities by column, after the trial's outcome."""
    states_before: dict[str, jax.Array] = {}
    """The same quantities before the outcome."""
    log_probability: jax.Array | None = None
    """Of the trial's outcomes. It is None for payoffs, unless the learner gives them a density."""

    @property
    def healthy(self) -> jax.Array:
        """Whether every validity flag holds, on each trial."""
        return reduce(and_, self.validity)


def run(
    model: Model,
    values: Values,
    trials: Trials,
    environment: Environment | None = None,
    described: bool = False,
    simulation: Simulation | None = None,
) -> Trace:
    """Run a model on one dataset, whose arrays have the leading axes (S, T).

    With an `environment` and its `simulation`, the model responds by itself. If `described`, the trace also
    holds the beliefs for tables.
    """
    values = repeated(values, len(trials.choices))
    trials, simulation = with_axes_swapped((trials, simulation))
    return with_axes_swapped(run_side_by_side(model, values, trials, environment, described, simulation))


def log_likelihood(model: Model, values: Values, trials: Trials) -> jax.Array:
    """The log likelihood of one dataset, or −∞ if the model breaks down on it."""
    trace = run(model, values, trials)
    return jnp.where(trace.healthy.all(), trace.log_likelihood.sum(), -jnp.inf)


def repeated(values: Values, count: int) -> Values:
    """The same values for each of so many sequences, along a new first axis."""
    return jax.tree.map(lambda value: jnp.broadcast_to(value, (count, *jnp.shape(value))), values)


def with_axes_swapped(arrays: Any) -> Any:
    """From the leading axes (sequences, trials) to (trials, sequences), or back."""
    return jax.tree.map(lambda array: jnp.swapaxes(array, 0, 1), arrays)


def run_side_by_side(
    model: Model,
    values: Values,
    trials: Trials,
    environment: Environment | None = None,
    described: bool = False,
    simulation: Simulation | None = None,
) -> Trace:
    """As `run`, for L sequences that may come from different datasets.

    The arrays of `values` lead with the axis (L), and those of the trials and of the trace with (T, L).
    """
    steps = _take_steps(model, values, trials, environment, described, simulation)

    # No later trial depends on a score, so all the trials can be scored at once.
    score_each_sequence = partial(jax.vmap(partial(score_trial, model)), values)
    return jax.vmap(score_each_sequence)(steps, trials, simulation)


def start_sequences(
    model: Model, values: Values, trials: Trials, environment: Environment | None = None
) -> tuple[ModelValues, State]:
    """For each sequence of the trials (T, L): its values as a step takes them, and its first state."""

    def start(values: Values, first_trial: Trials) -> tuple[ModelValues, State]:
        first_row: Any = first_trial.design_matrix
        first_values = prepared_values(model, values, first_row)
        model_values = ModelValues(by_name=values, for_learner=first_values.for_learner)
        state = first_state(model, first_values.by_name, environment)
        return model_values, without_gradient_unless(first_trial.present, state)

    first_trials = trials.map(lambda array: array[0])
    return jax.vmap(start)(values, first_trials)


def next_is_present(trials: Trials) -> jax.Array | None:
    """(T, L): whether the trial after each one is not blank. It is None if no trial is blank.

    The last trial gets the first one's flag. That is harmless, since nothing reads the state after it.
    """
    if trials.present is None:
        return None
    return jnp.roll(trials.present, -1, axis=0)


def step_through_trial(
    model: Model,
    values: ModelValues,
    state: State,
    recorded: Trials,
    has_next_trial: jax.Array | None,
    simulation: Simulation | None = None,
    environment: Environment | None = None,
    described: bool = False,
) -> tuple[State, StepResult]:
    """Take the step of one trial of one sequence. `has_next_trial` is its entry of `next_is_present`.

    A blank trial may compute NaN, so the gradient is stopped at both of its inputs. For the values, that is
    done in the blank trial's own step. For the state, it is done at the end of the step before. Stopping both
    in the same step gives the same numbers, but the joint filter's gradient then takes twice as long.
    """
    values = without_gradient_unless(recorded.present, values)
    row: Any = recorded.design_matrix
    state, result = step(model, values, state, as_shown(recorded), row, environment, simulation, described)
    return without_gradient_unless(has_next_trial, state), result


def _take_steps(
    model: Model,
    values: Values,
    trials: Trials,
    environment: Environment | None,
    described: bool,
    simulation: Simulation | None,
) -> StepResult:
    """The result of every step, with the leading axes (T, L)."""
    model_values, first_states = start_sequences(model, values, trials, environment)
    step_each_sequence = jax.vmap(
        partial(step_through_trial, model, environment=environment, described=described)
    )

    # To find a gradient, computing each step again is quicker than storing all that it computed.
    @partial(jax.checkpoint, prevent_cse=False)
    def one_trial(states: State, inputs: tuple[Trials, Any, Simulation | None]) -> tuple[State, StepResult]:
        return step_each_sequence(model_values, states, *inputs)

    _, steps = jax.lax.scan(one_trial, first_states, (trials, next_is_present(trials), simulation))

    # These fields equal what the scan returned. Taking them from outside it spares it storing them.
    trial = steps.trial if environment else as_shown(trials)
    prospects = steps.prospects._replace(
        chances=model.options.chances(steps.prediction.probability),
        complements=model.options.complements(*steps.prediction),
        prediction=steps.prediction.probability,
        rewards=trial.rewards,
        available=trial.available,
        inputs=trial.inputs,
        stimuli=trial.stimuli,
    )
    return steps._replace(trial=trial, prospects=prospects)


def score_trial(
    model: Model, values: Values, result: StepResult, recorded: Trials, simulation: Simulation | None = None
) -> Trace:
    """The trace of one trial of one sequence, from the result of its step."""
    response = score_response(model, values, result.prospects, result.trial, recorded.design_matrix)
    outcomes_log_probability = result.outcomes_log_probability
    if outcomes_log_probability is None and model.options.outcome_kind.predicts_probabilities:
        outcomes_log_probability = score_outcomes(model, result.prediction, result.trial)
    score = outcomes_log_probability if model.fits_outcomes else response.log_likelihood
    assert score is not None

    validity = _validity(model, result, response, score)
    if simulation is not None:
        validity = _with_valid_draws(validity, result.trial, simulation)
    if recorded.present is not None:
        is_blank = ~recorded.present
        validity = jax.tree.map(lambda holds: holds | is_blank, validity)
        score = jnp.where(is_blank, 0.0, score)

    trace = Trace(result.prediction, response.choice_probabilities, result.trial, score, validity)
    if result.description is None:
        return trace
    return trace._replace(
        posterior=result.description.posterior,
        states=result.description.after,
        states_before=result.description.before,
        log_probability=outcomes_log_probability,
    )


def _validity(model: Model, result: StepResult, response: ResponseScore, score: jax.Array) -> Validity:
    kind = model.options.outcome_kind
    probability = result.prediction.probability
    sums_to_one = kind.sums_to_one(probability)
    if model.fits_outcomes:
        sums_to_one &= (jnp.abs(probability + result.prediction.complement - 1) <= SUM_TOLERANCE).all(axis=-1)
    return Validity(
        prediction_in_range=kind.is_in_range(probability),
        prediction_sums_to_one=sums_to_one,
        response_is_a_number=response.is_a_number,
        response_sums_to_one=response.sums_to_one,
        likelihood_is_finite=jnp.isfinite(score),
        belief_is_finite=result.belief_is_finite,
        belief_is_healthy=result.belief_is_healthy,
    )


def _with_valid_draws(validity: Validity, trial: Trial, simulation: Simulation) -> Validity:
    """A draw of NaN is a breakdown. It must not pass for a missed trial."""
    is_a_number = validity.response_is_a_number
    for name, responds in simulation.responds.items():
        is_a_number &= jnp.isfinite(trial.observed[name]) | ~responds
    return validity._replace(response_is_a_number=is_a_number)
